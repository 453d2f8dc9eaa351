"""The rate between a vehicle and a station, for many vehicles at once or for one."""

from typing import Any

import numpy as np

from vecsim.columns import Array, Columns
from vecsim.model.radio import Radio, from_decibels
from vecsim.model.tolerance import INSTANT
from vecsim.scenario.links import FixedRate, LinkSpec, LogDistance, RadioLink
from vecsim.world.motion import Motion
from vecsim.world.randomness import Stream, scramble
from vecsim.world.shadowing import Shadowing


class FixedChannel:
    varies = False
    motion: Motion

    def __init__(self, link: FixedRate) -> None:
        self._rate = link.rate

    def blocked(self, senders: Columns) -> Array:
        return np.zeros(len(senders), bool)

    def rates(self, senders: Columns, station: Array) -> Array:
        return np.full(len(senders), self._rate)

    def rate(self, station: int, vehicle: int, time: float) -> float:
        return self._rate


class RadioChannel:
    """`senders` have the columns vehicle, time, x, y and driven."""

    motion: Motion  # of the present block, which `rate` reads positions from

    def __init__(self, link: RadioLink, stations: Array, slot: float, stream: Stream) -> None:
        self._radio = Radio(link)
        self._x, self._y = stations.T
        self._stations = stations.tolist()
        self._shadowing = None
        if link.shadowing:
            self._shadowing = Shadowing(link.shadowing, link.decorrelation, stream)
        self._blockage, self._slot, self._key = link.blockage, slot, scramble(stream.key) >> 1
        self._when_blocked = from_decibels(-link.blockage.loss) if link.blockage else 1.0
        self.varies = changes_with_place(link) or bool(link.blockage)

    def blocked(self, senders: Columns) -> Array:
        if not self._blockage:
            return np.zeros(len(senders), bool)
        slot = (senders.time + 2 * INSTANT) // self._slot
        return self._is_blocked(senders.vehicle.astype(np.uint64), slot.astype(np.uint64))

    def snr(self, senders: Columns, station: Array) -> Array:
        snr = self._radio.snr(senders.x - self._x[station], senders.y - self._y[station])
        if self._shadowing:
            snr *= self._shadowing.gains(senders.vehicle, station, senders.driven)
        if self._blockage:
            snr[self.blocked(senders)] *= self._when_blocked
        return snr

    def rates(self, senders: Columns, station: Array) -> Array:
        return self._radio.rate(self.snr(senders, station), np.log1p)

    def rate(self, station: int, vehicle: int, time: float) -> float:
        x, y, driven = self.motion.locate(vehicle, time)
        station_x, station_y = self._stations[station]
        snr = self._radio.snr(x - station_x, y - station_y)
        if self._shadowing:
            snr *= self._shadowing.gain(vehicle, station, driven)
        if self._blockage and self._is_blocked(vehicle, int((time + 2 * INSTANT) // self._slot)):
            snr *= self._when_blocked
        return self._radio.rate(snr)

    def _is_blocked(self, vehicle: Any, slot: Any) -> Any:
        assert self._blockage is not None
        draw = scramble(scramble(vehicle + self._key) ^ slot) >> 12
        return draw < self._blockage.probability * 2**52


Channel = FixedChannel | RadioChannel


def changes_with_place(link: RadioLink | FixedRate) -> bool:
    if isinstance(link, FixedRate):
        return False
    return not (isinstance(link, LogDistance) and link.exponent == 0 and link.shadowing == 0)


def make_channel(link: LinkSpec, stations: Array, slot: float, stream: Stream) -> Channel:
    if isinstance(link, FixedRate):
        return FixedChannel(link)
    return RadioChannel(link, stations, slot, stream)
