"""Log-normal shadowing, as a function of the vehicle, the station and the distance driven."""

from array import array
from typing import Any

import numpy as np

from vecsim.columns import Array
from vecsim.model.radio import from_decibels
from vecsim.world.randomness import Stream, scramble

_TABLE_SIZE = 2**16

# Blending independent knots leaves a correlation of 1/e at this fraction of their spacing.
_DECORRELATION_PER_SPACING = 0.9002


class Shadowing:
    """Gaussian knots along the drive, blended so that the variance is the same everywhere.

    Each pair of vehicle and station walks one shared table of Gaussians from its own place
    and with its own stride, so one hash serves both knots.
    """

    def __init__(self, sd: float, decorrelation: float, stations: Array, stream: Stream) -> None:
        self._station_keys = stream.keys_of_places(stations)
        self._station_key = self._station_keys.tolist()
        self._knots_per_metre = _DECORRELATION_PER_SPACING / decorrelation
        self._table = sd * stream.generator().standard_normal(_TABLE_SIZE)
        self._numbers = array("d", self._table.tobytes())  # indexing it gives plain floats

    def gains(self, vehicle: Array, station: Array, driven: Array) -> Array:
        along = driven * self._knots_per_metre
        knot = along.astype(np.uint64)
        pair = vehicle.astype(np.uint64) + self._station_keys[station]
        return self._blend(self._table, pair, knot, along - knot)

    def gain(self, vehicle: int, station: int, driven: float) -> float:
        along = driven * self._knots_per_metre
        knot = int(along)
        pair = vehicle + self._station_key[station]
        return self._blend(self._numbers, pair, knot, along - knot)

    def _blend(self, table: Any, pair: Any, knot: Any, ahead: Any) -> Any:
        walk = scramble(pair)
        stride = walk >> 48 | 1
        here = walk + knot * stride
        behind = 1 - ahead
        level = behind * table[here & _TABLE_SIZE - 1]
        level += ahead * table[here + stride & _TABLE_SIZE - 1]
        return from_decibels(level / (behind * behind + ahead * ahead) ** 0.5)
