"""Log-normal shadowing, as a function of the vehicle, the station and the distance driven."""

from typing import Any

import numpy as np

from vecsim.columns import Array
from vecsim.world.hashing import HashedTable
from vecsim.world.randomness import Stream

_LAST = 2**16 - 1  # of the table

# Blending independent knots leaves a correlation of 1/e at this fraction of their spacing.
_DECORRELATION_PER_SPACING = 0.9002


class Shadowing:
    """Gaussian knots along the drive, blended so that the variance is the same everywhere.

    Each pair of vehicle and station walks one shared table of Gaussians from its own place
    and with its own stride, so one hash serves both knots.
    """

    def __init__(self, sd: float, decorrelation: float, stations: Array, stream: Stream) -> None:
        self._knots_per_metre = _DECORRELATION_PER_SPACING / decorrelation
        levels = sd * stream.gaussians(_LAST + 1)
        self._table = HashedTable(levels, stream.keys_of_places(stations))

    def gains(self, vehicle: Array, station: Array, driven: Array) -> Array:
        along, levels = driven * self._knots_per_metre, self._table.values
        knot, walk = along.astype(np.uint64), self._table.hashes(vehicle, station)
        return _blend(levels[_place(walk, knot)], levels[_place(walk, knot + 1)], along - knot)

    def gain(self, vehicle: int, station: int, driven: float) -> float:
        along, table = driven * self._knots_per_metre, self._table
        knot, walk = int(along), table.hash(vehicle, station)
        ahead = knot + 1
        return _blend(
            table.numbers[_place(walk, knot)], table.numbers[_place(walk, ahead)], along - knot
        )


def _place(walk: Any, knot: Any) -> Any:
    return walk + knot * (walk >> 48 | 1) & _LAST


def _blend(level_behind: Any, level_ahead: Any, ahead: Any) -> Any:
    """The gain between two knots' levels (dB), at the fraction `ahead` of the way."""
    behind = 1 - ahead
    level = (behind * level_behind + ahead * level_ahead) / (behind * behind + ahead * ahead) ** 0.5
    return 10.0 ** (level / 10)
