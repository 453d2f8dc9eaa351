"""Block fading, as a function of the vehicle, the station and the interval of time."""

import numpy as np

from vecsim.columns import Array
from vecsim.model.radio import from_decibels
from vecsim.model.tolerance import INSTANT
from vecsim.scenario.links import Fading
from vecsim.world.hashing import HashedTable, scramble
from vecsim.world.randomness import Stream

_LAST = 2**17 - 1  # of the table


class Fades:
    """Power gains of mean 1. A hash picks each from one table, for one sender as for many."""

    def __init__(self, spec: Fading, interval: float, stations: Array, stream: Stream) -> None:
        direct = from_decibels(spec.k_factor) if spec.kind == "rician" else 0.0
        real, imaginary = 0.5**0.5 * stream.gaussians(2 * (_LAST + 1)).reshape(2, -1)
        gains = ((direct**0.5 + real) ** 2 + imaginary**2) / (direct + 1)
        self._table, self._interval = HashedTable(gains, stream.keys_of_places(stations)), interval

    def gains(self, vehicle: Array, station: Array, time: Array) -> Array:
        tick = ((time + 2 * INSTANT) / self._interval).astype(np.uint64)
        return self._table.values[scramble(self._table.hashes(vehicle, station) ^ tick) & _LAST]

    def gain(self, vehicle: int, station: int, time: float) -> float:
        tick, table = int((time + 2 * INSTANT) / self._interval), self._table
        return table.numbers[table.rehash(table.hash(vehicle, station) ^ tick) & _LAST]
