"""Uplinks that disturb one another, since their cells use the same band."""

import math

import numpy as np

from vecsim.engine.clock import Clock
from vecsim.engine.link import Link, Medium
from vecsim.engine.part import Part, Step
from vecsim.model.radio import weakened_rate
from vecsim.scenario.network import Interference
from vecsim.world.channel import RadioChannel
from vecsim.world.world import World


class Band:
    """What each RSU hears of other cells, over its own noise."""

    def __init__(self, spec: Interference, world: World) -> None:
        assert isinstance(world.rsu_channel, RadioChannel)
        self.channel, self.points = world.rsu_channel, world.layout.sites.points
        self.reuse, self.range = spec.reuse, spec.range or 4 * world.scenario.rsus.radius
        self.heard: list[dict[int, float]] = [{} for _ in self.points]  # by RSU, then by source
        self.links: dict[int, InterferedLink] = {}

    def victims(self, rsu: int) -> list[int]:
        same = np.arange(rsu % self.reuse, len(self.points), self.reuse)
        near = np.hypot(*(self.points[same] - self.points[rsu]).T) <= self.range
        return same[near & (same != rsu)].tolist()

    def level(self, rsu: int) -> float:
        return sum(self.heard[rsu].values())


class InterferedLink(Link):
    """A cell's senders take turns, so other cells hear their mean, weighted as their airtime is.

    Gains are read when a transfer's SNR is; rates change the instant that the senders do.
    """

    def __init__(self, clock: Clock, medium: Medium, on_sent: Step, band: Band) -> None:
        super().__init__(clock, medium, self._sent)
        self.band, self._victims, self._pass_on = band, band.victims(self.node), on_sent
        band.links[self.node] = self
        self._whole_rates: dict[int, float] = {}  # by vehicle
        self._leaks: dict[Part, list[float]] = {}  # what each victim hears of it
        self._slowdown: dict[Part, tuple[float, float]] = {}  # bits left, and extra time per bit
        self._next_tick = math.inf

    def send(self, part: Part, now: float, rate: float = 0.0) -> None:
        if not self.transfers:
            self._whole_rates.clear()
            self._next_tick = self._next_refresh = self._tick_after(now)
        part.noted()
        self._whole_rates[part.vehicle.id] = rate = rate or self.rate_of(part.vehicle.id, now)
        self._measure(part, now)
        super().send(part, now, rate)
        self._spread(now)

    def cancel(self, part: Part, now: float) -> None:
        super().cancel(part, now)
        self._forget(part, part.bits, now)

    def _sent(self, part: Part, now: float) -> None:
        self._forget(part, 0.0, now)
        self._pass_on(part, now)

    def _forget(self, part: Part, bits_left: float, now: float) -> None:
        self._account(part, bits_left)
        del self._leaks[part]
        self._spread(now)

    def _measure(self, part: Part, now: float) -> None:
        channel, vehicle, notes = self.band.channel, part.vehicle.id, part.notes
        place, scale = channel.motion.locate(vehicle, now), notes.power * notes.weight
        self._leaks[part] = [
            scale * channel.snr_at(rsu, vehicle, now, *place) for rsu in self._victims
        ]

    def _spread(self, now: float) -> None:
        band, crowd = self.band, len(self.transfers) + self._more_weight
        totals = map(sum, zip(*self._leaks.values(), strict=True))
        for victim in self._victims:
            band.heard[victim][self.node] = next(totals) / crowd if self._leaks else 0.0
            if (link := band.links.get(victim)) and link.transfers and link._next_refresh > now:
                link._next_refresh = now  # it takes in all of this instant's changes at once
                link._plan()

    def _refresh(self, now: float) -> None:
        if self._next_tick > now:
            self._next_refresh = self._next_tick
            self._set_rates(now, self._whole_rates)
            return
        self._next_tick = self._next_refresh = self._tick_after(now)
        self._whole_rates = {
            each.vehicle.id: self.rate_of(each.vehicle.id, now) for each in self._leaks
        }
        for part in self._leaks:
            self._measure(part, now)
        self._spread(now)
        self._set_rates(now, self._whole_rates)

    def _own_rate(self, part: Part, whole_rate: float, bits_left: float) -> float:
        assert self.uplink is not None
        clean = super()._own_rate(part, whole_rate, bits_left)
        rate = weakened_rate(self.uplink, clean, 1 / (1 + self.band.level(self.node)))
        self._account(part, bits_left)
        self._slowdown[part] = bits_left, 1 / rate - 1 / clean
        return rate

    def _account(self, part: Part, bits_left: float) -> None:
        bits_before, per_bit = self._slowdown.pop(part, (0.0, 0.0))
        part.notes.interfered += (bits_before - bits_left) * per_bit
