"""The rate between a vehicle and a station, for many vehicles at once or for one."""

import numpy as np

from vecsim.columns import Array
from vecsim.model.radio import Radio
from vecsim.scenario.links import FixedRate, LinkSpec, RadioLink
from vecsim.world.motion import Motion
from vecsim.world.randomness import Stream
from vecsim.world.shadowing import Shadowing


class FixedChannel:
    varies = False
    motion: Motion

    def __init__(self, link: FixedRate) -> None:
        self._rate = link.rate

    def rates(self, vehicle: Array, station: Array, x: Array, y: Array, driven: Array) -> Array:
        return np.full(len(vehicle), self._rate)

    def rate(self, station: int, vehicle: int, time: float) -> float:
        return self._rate


class RadioChannel:
    varies = True
    motion: Motion  # of the present block, which `rate` reads positions from

    def __init__(self, link: RadioLink, stations: Array, stream: Stream) -> None:
        self._radio = Radio(link)
        self._x, self._y = stations.T
        self._stations = stations.tolist()
        self._shadowing = None
        if link.shadowing:
            self._shadowing = Shadowing(link.shadowing, link.decorrelation, stream)

    def snr(self, vehicle: Array, station: Array, x: Array, y: Array, driven: Array) -> Array:
        snr = self._radio.snr(x - self._x[station], y - self._y[station])
        return snr * self._shadowing.gains(vehicle, station, driven) if self._shadowing else snr

    def rates(self, vehicle: Array, station: Array, x: Array, y: Array, driven: Array) -> Array:
        return self._radio.rate(self.snr(vehicle, station, x, y, driven), np.log1p)

    def rate(self, station: int, vehicle: int, time: float) -> float:
        x, y, driven = self.motion.locate(vehicle, time)
        station_x, station_y = self._stations[station]
        snr = self._radio.snr(x - station_x, y - station_y)
        if self._shadowing:
            snr *= self._shadowing.gain(vehicle, station, driven)
        return self._radio.rate(snr)


Channel = FixedChannel | RadioChannel


def make_channel(link: LinkSpec, stations: Array, stream: Stream) -> Channel:
    return (
        FixedChannel(link) if isinstance(link, FixedRate) else RadioChannel(link, stations, stream)
    )
