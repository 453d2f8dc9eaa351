"""Block fading, as a function of the vehicle, the station and the interval of time."""

from array import array
from typing import Any

import numpy as np

from vecsim.columns import Array
from vecsim.model.radio import from_decibels
from vecsim.model.tolerance import INSTANT
from vecsim.scenario.links import Fading
from vecsim.world.randomness import Stream, scramble

_TABLE_SIZE = 2**17


class Fades:
    """Power gains of mean 1. A hash picks each from one table, for one sender as for many."""

    def __init__(self, spec: Fading, interval: float, stations: Array, stream: Stream) -> None:
        direct = from_decibels(spec.k_factor) if spec.kind == "rician" else 0.0
        real, imaginary = stream.generator().normal(0, 0.5**0.5, (2, _TABLE_SIZE))
        self._table = ((direct**0.5 + real) ** 2 + imaginary**2) / (direct + 1)
        self._numbers = array("d", self._table.tobytes())  # indexing it gives plain floats
        self._interval, self._station_keys = interval, stream.keys_of_places(stations)
        self._station_key = self._station_keys.tolist()

    def gains(self, vehicle: Array, station: Array, time: Array) -> Array:
        pair = vehicle.astype(np.uint64) + self._station_keys[station]
        return self._table[self._place(pair, self._tick(time).astype(np.uint64))]

    def gain(self, vehicle: int, station: int, time: float) -> float:
        pair = vehicle + self._station_key[station]
        return self._numbers[self._place(pair, int(self._tick(time)))]

    def _tick(self, time: Any) -> Any:
        return (time + 2 * INSTANT) // self._interval

    def _place(self, pair: Any, tick: Any) -> Any:
        return scramble(scramble(pair) ^ tick) & _TABLE_SIZE - 1
