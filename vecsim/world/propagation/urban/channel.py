"""A channel that has one path loss in line of sight, and another behind a building."""

from typing import Any

import numpy as np

from vecsim.columns import Array, Columns
from vecsim.scenario.links import Urban
from vecsim.scenario.scenario import Scenario
from vecsim.world.propagation.channel import RadioChannel
from vecsim.world.propagation.urban.blockers import Blockers
from vecsim.world.randomness import Stream


class UrbanChannel(RadioChannel):
    """A station that stands within a building's outline is mounted on it, and is not hidden by it.

    Each ray is followed by itself, so the form for many senders is a loop over the form for one.
    """

    def __init__(
        self,
        link: Urban,
        stations: Array,
        heights: Array,
        scenario: Scenario,
        stream: Stream,
        buildings: Any,
    ) -> None:
        RadioChannel.__init__(self, link, stations, heights, scenario, stream)
        self._hidden = RadioChannel(link.behind_a_building(), stations, heights, scenario, stream)
        self._blockers: Any = None
        if link.vehicles_block:
            self._blockers = Blockers(stations, Stream(stream.key, "blockers"))
        self._walls, self._hosts = buildings.walls, buildings.at(stations).tolist()
        self._vehicle_height = link.vehicle_height
        self._has_moved, self._moved_x, self._moved_y = False, 0.0, 0.0

    def put(self, x: float, y: float) -> None:
        self._has_moved, self._moved_x, self._moved_y = True, x, y

    def snr_at(
        self, station: int, vehicle: int, time: float, x: float, y: float, driven: float
    ) -> float:
        if self._is_hidden(station, vehicle, x, y):
            return self._hidden.snr_at(station, vehicle, time, x, y, driven)
        snr = RadioChannel.snr_at(self, station, vehicle, time, x, y, driven)
        if self._blockers is None:
            return snr
        station_x, station_y, rise = self._stations[station]
        dx, dy, own = x - station_x, y - station_y, self._vehicle_height
        distance, low, high = (dx * dx + dy * dy) ** 0.5, min(own, own + rise), max(own, own + rise)
        return snr * self._blockers.gain(vehicle, station, driven, distance, low, high)

    def snr(self, senders: Columns, station: Array) -> Array:
        found = np.empty(len(station))
        snrs: Any = found.data
        rows: Any = _rows(senders, station, "vehicle", "time", "driven")
        moves = "station_x" in senders
        for at in range(len(found)):
            if moves:
                self.put(rows[6, at], rows[7, at])
            site, vehicle = int(rows[0, at]), int(rows[3, at])
            x, y, time, driven = rows[1, at], rows[2, at], rows[4, at], rows[5, at]
            snrs[at] = self.snr_at(site, vehicle, time, x, y, driven)
        return found

    def blocked(self, senders: Columns) -> Array:
        """A building is an obstacle too."""
        blocked = RadioChannel.blocked(self, senders)
        flags: Any = blocked.view(np.uint8).data
        rows: Any = _rows(senders, senders.rsu, "vehicle")
        moves = "station_x" in senders
        for at in range(len(blocked)):
            if moves:
                self.put(rows[4, at], rows[5, at])
            site, vehicle = int(rows[0, at]), int(rows[3, at])
            if site >= 0 and self._is_hidden(site, vehicle, rows[1, at], rows[2, at]):
                flags[at] = 1
        return blocked

    def _is_hidden(self, station: int, vehicle: int, x: float, y: float) -> bool:
        station_x, station_y, rise = self._stations[station]
        z, host = self._vehicle_height, self._hosts[station]
        if self._has_moved:
            x, y = x - station_x + self._moved_x, y - station_y + self._moved_y
            station_x, station_y, host = self._moved_x, self._moved_y, -1
        return self._walls.hide(
            x, y, z, station_x, station_y, z + rise, host, 16 * vehicle + station
        )


def _rows(senders: Columns, station: Array, *names: str) -> Any:
    """A row for the station, x, y, each of the named columns, and any place of the station."""
    wanted = "x", "y", *names, *(["station_x", "station_y"] if "station_x" in senders else [])
    return np.array([station, *[senders[name] for name in wanted]], float).data
