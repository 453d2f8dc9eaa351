"""Uplinks that disturb one another, since their cells use the same band."""

import math

import numpy as np

from vecsim.engine.clock import Clock
from vecsim.engine.link import Link, Medium
from vecsim.engine.part import Part, Step
from vecsim.scenario.network import Interference
from vecsim.world.propagation.channel import RadioChannel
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


class _Sender:
    """One transfer's signal, as it was last read."""

    __slots__ = "bits", "clean_rate", "leaks", "snr"

    snr: float
    clean_rate: float  # with no interference
    bits: float  # left at that reading
    leaks: list[float]  # what each victim hears of it


class InterferedLink(Link):
    """A cell's senders take turns, so other cells hear their mean, weighted as their airtime is.

    Gains are read when a transfer's SNR is; rates change the instant that the senders do.
    """

    def __init__(self, clock: Clock, medium: Medium, on_sent: Step, band: Band) -> None:
        super().__init__(clock, medium, self._sent)
        self.band, self._victims, self._pass_on = band, band.victims(self.node), on_sent
        self._hearers = [band.heard[victim] for victim in self._victims]
        band.links[self.node] = self
        self._rate_at_snr, self._heard = band.channel.curve.rate, band.heard[self.node]
        self._senders: dict[Part, _Sender] = {}
        self._next_tick = math.inf

    def send(self, part: Part, now: float, rate: float = 0.0) -> None:
        if not self.transfers:
            self._next_tick = self._next_refresh = self._tick_after(now)
        part.noted().interfered -= part.airtime
        self._senders[part] = _Sender()
        self._cap_power(part)
        self._read(part, part.bits, now)
        super().send(part, now, self._senders[part].clean_rate)
        for link in self._spread():
            if link._next_refresh > now:  # many start at once, and it takes them in together
                link._next_refresh = now
                link._plan()

    def cancel(self, part: Part, now: float) -> None:
        super().cancel(part, now)
        self._forget(part, part.bits, now)

    def _sent(self, part: Part, now: float) -> None:
        self._forget(part, 0.0, now)
        self._pass_on(part, now)

    def _forget(self, part: Part, bits_left: float, now: float) -> None:
        # What it lost is its airtime here, less what its bits would have taken at the clean rates.
        sender = self._senders.pop(part)
        part.notes.interfered += part.airtime - (sender.bits - bits_left) / sender.clean_rate
        for link in self._spread():
            link._follow_the_noise(now)

    def _read(self, part: Part, bits_left: float, now: float) -> None:
        sender, notes, vehicle = self._senders[part], part.notes, part.vehicle.id
        snr_at, (x, y, driven) = (
            self.band.channel.signal_at,
            self.band.channel.motion.locate(vehicle, now),
        )
        sender.snr = notes.power * snr_at(self.node, vehicle, now, x, y, driven)
        sender.clean_rate, sender.bits = self._rate_at_snr(sender.snr), bits_left
        scale = notes.power * notes.weight
        sender.leaks = [scale * snr_at(rsu, vehicle, now, x, y, driven) for rsu in self._victims]

    def _spread(self) -> list["InterferedLink"]:
        """Tell the victims what they hear now, and return those that are in use."""
        crowd, node = len(self.transfers) + self._more_weight or 1, self.node
        if senders := self._senders.values():
            totals = map(sum, zip(*[each.leaks for each in senders], strict=True))
            for heard in self._hearers:
                heard[node] = next(totals) / crowd
        else:
            for heard in self._hearers:
                heard[node] = 0.0
        return [link for link in map(self.band.links.get, self._victims) if link and link.transfers]

    def _refresh(self, now: float) -> None:
        if self._next_tick <= now:
            self._next_tick = self._tick_after(now)
            self._catch_up(now)
            for tag, _, part in self.transfers:
                sender, bits_left = self._senders[part], (tag - self._virtual) * part.rate
                part.notes.interfered -= (sender.bits - bits_left) / sender.clean_rate
                self._read(part, bits_left, now)
            for link in self._spread():
                link._follow_the_noise(now)
        self._next_refresh = self._next_tick
        self._follow_the_noise(now)

    def _follow_the_noise(self, now: float) -> None:
        noise, rate_at, senders = 1 + sum(self._heard.values()), self._rate_at_snr, self._senders
        self._set_rates(now, lambda part: rate_at(senders[part].snr / noise))
        self._plan()

    def _own_rate(self, part: Part, signal: float) -> float:
        return self._rate_at_snr(self._senders[part].snr / (1 + sum(self._heard.values())))
