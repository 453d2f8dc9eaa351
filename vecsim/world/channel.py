"""The rate between a vehicle and a station, for many vehicles at once or for one."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from vecsim.columns import Array, Columns
from vecsim.model.radio import Radio, from_decibels
from vecsim.model.tolerance import INSTANT
from vecsim.scenario.links import CustomLink, FixedRate, LinkSpec, LogDistance, RadioLink
from vecsim.scenario.scenario import Scenario
from vecsim.world.fading import Fades
from vecsim.world.motion import Motion
from vecsim.world.randomness import Stream, scramble
from vecsim.world.shadowing import Shadowing


class Channel(ABC):
    """Gives each sender's rate with the whole link. `senders` have the columns vehicle, time, x, y
    and driven (metres so far). Only `rates` must be written; the rest is there for speed."""

    varies = True  # whether a transfer's rate can change, and must be read at each refresh
    motion: Motion  # of the present block, which `rate` reads positions from

    @abstractmethod
    def rates(self, senders: Columns, station: Array) -> Array:
        """In bit/s and above 0; the same for the same question, whenever it is asked."""

    def blocked(self, senders: Columns) -> Array:
        return np.zeros(len(senders), bool)

    def rate(self, station: int, vehicle: int, time: float) -> float:
        return self.rate_at(station, vehicle, time, *self.motion.locate(vehicle, time))

    def rate_at(
        self, station: int, vehicle: int, time: float, x: float, y: float, driven: float
    ) -> float:
        values = {"vehicle": vehicle, "time": time, "x": x, "y": y, "driven": driven}
        sender = Columns(**{name: np.array([value]) for name, value in values.items()})
        return float(self.rates(sender, np.array([station]))[0])


class FixedChannel(Channel):
    varies = False

    def __init__(self, link: FixedRate) -> None:
        self._rate = link.rate

    def rates(self, senders: Columns, station: Array) -> Array:
        return np.full(len(senders), self._rate)

    def rate(self, station: int, vehicle: int, time: float) -> float:
        return self._rate


class RadioChannel(Channel):
    def __init__(
        self, link: RadioLink, stations: Array, scenario: Scenario, stream: Stream
    ) -> None:
        self.radio = Radio(link)
        self._x, self._y = stations.T
        self._stations = stations.tolist()
        self._shadowing = None
        if link.shadowing:
            self._shadowing = Shadowing(link.shadowing, link.decorrelation, stream)
        self._blockage, self._slot, self._key = (
            link.blockage,
            scenario.slot,
            scramble(stream.key) >> 1,
        )
        self._when_blocked = from_decibels(-link.blockage.loss) if link.blockage else 1.0
        self._fades = link.fading and Fades(
            link.fading, scenario.refresh, Stream(stream.key, "fading")
        )
        self.varies = changes_within_a_slot(link) or bool(link.blockage)

    def blocked(self, senders: Columns) -> Array:
        if not self._blockage:
            return np.zeros(len(senders), bool)
        slot = (senders.time + 2 * INSTANT) // self._slot
        return self._is_blocked(senders.vehicle.astype(np.uint64), slot.astype(np.uint64))

    def snr(self, senders: Columns, station: Array) -> Array:
        """Before fading, which a handoff does not follow."""
        snr = self.radio.snr(senders.x - self._x[station], senders.y - self._y[station])
        if self._shadowing:
            snr *= self._shadowing.gains(senders.vehicle, station, senders.driven)
        if self._blockage:
            snr[self.blocked(senders)] *= self._when_blocked
        return snr

    def rates(self, senders: Columns, station: Array) -> Array:
        snr = self.snr(senders, station)
        if self._fades:
            snr *= self._fades.gains(senders.vehicle, station, senders.time)
        return self.radio.rate(snr, np.log1p)

    def rate(self, station: int, vehicle: int, time: float) -> float:
        x, y, driven = self.motion.locate(vehicle, time)
        return self.radio.rate(self.snr_at(station, vehicle, time, x, y, driven))

    def rate_at(
        self, station: int, vehicle: int, time: float, x: float, y: float, driven: float
    ) -> float:
        return self.radio.rate(self.snr_at(station, vehicle, time, x, y, driven))

    def snr_at(
        self, station: int, vehicle: int, time: float, x: float, y: float, driven: float
    ) -> float:
        station_x, station_y = self._stations[station]
        snr = self.radio.snr(x - station_x, y - station_y)
        if self._shadowing:
            snr *= self._shadowing.gain(vehicle, station, driven)
        if self._blockage and self._is_blocked(vehicle, int((time + 2 * INSTANT) // self._slot)):
            snr *= self._when_blocked
        return snr * self._fades.gain(vehicle, station, time) if self._fades else snr

    def _is_blocked(self, vehicle: Any, slot: Any) -> Any:
        assert self._blockage is not None
        draw = scramble(scramble(vehicle + self._key) ^ slot) >> 12
        return draw < self._blockage.probability * 2**52


def changes_within_a_slot(link: RadioLink | FixedRate | CustomLink) -> bool:
    if not isinstance(link, RadioLink):
        return isinstance(link, CustomLink)
    flat = isinstance(link, LogDistance) and link.exponent == 0 and link.shadowing == 0
    return not flat or link.fading is not None


def make_channel(link: LinkSpec, stations: Array, scenario: Scenario, stream: Stream) -> Channel:
    if isinstance(link, CustomLink):
        return link.build("channel", stations, stream.generator())
    if isinstance(link, FixedRate):
        return FixedChannel(link)
    return RadioChannel(link, stations, scenario, stream)
