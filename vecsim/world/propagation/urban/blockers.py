"""Other vehicles in a line of sight: the state NLOSv of TR 37.885, section 6.2."""

from math import e

from vecsim.columns import Array
from vecsim.world.hashing import HashedTable
from vecsim.world.randomness import Stream

_LAST = 2**16 - 1  # of the table
_STRETCH = 13.0  # m of driving for which one draw holds, as long as this state's shadowing does
_ROOF = 1.6  # m; of a passenger car
_HIGHEST_STATION = 10.0  # m; the rule is for vehicles and RSUs, and a mast looks over the cars
_FAR = 541.17  # m; from here on, 15 log10(distance) - 41 dB is above 0


class Blockers:
    """Each vehicle and station draw whether a car stands between them, and the loss if one does."""

    def __init__(self, stations: Array, stream: Stream) -> None:
        levels = stream.generator().standard_normal(_LAST + 1)
        self._table = HashedTable(levels, stream.keys_of_places(stations))

    def gain(
        self, vehicle: int, station: int, driven: float, distance: float, low: float, high: float
    ) -> float:
        """At this `distance` (m), between antennas at the heights `low` and `high` (m)."""
        if low > _ROOF or high > _HIGHEST_STATION:
            return 1.0
        stretch = int(driven / _STRETCH)
        draw = self._table.rehash(self._table.hash(vehicle, station) ^ stretch)
        if (draw >> 12) * 2.0**-52 < 1.05 * e ** (-0.0114 * distance):
            return 1.0
        level = self._table.numbers[draw & _LAST]
        gain = 10.0 ** (-(9.0 + 4.5 * level if high < _ROOF else 5.0 + 4.0 * level) / 10)
        if distance > _FAR:
            gain *= (_FAR / distance) ** 1.5
        return min(gain, 1.0)
