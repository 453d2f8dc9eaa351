"""The RSUs' positions, with an index that finds the few near a point."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from vecsim.columns import Array, Columns
from vecsim.errors import ScenarioError
from vecsim.scenario.network import Rsus
from vecsim.world.mobility.motion import time_within
from vecsim.world.shared import Shared

_FEW = 6  # so few RSUs need no index
_SMALLEST_CELL = 50.0  # m
_MOST_CELLS_ACROSS = 500


class Sites(Shared):
    """`x`, `y` and `radius` have one row more than there are RSUs. That last row pads the
    results of `near`: it is far away, reaches nothing, and its index is also NO_RSU (-1)."""

    def __init__(
        self,
        points: Array,
        radius: Array | float,
        own_servers: Columns | None = None,
        facts: dict[str, Any] | None = None,
    ) -> None:
        self.own_servers = own_servers  # cores and cpu, NaN where a site has the usual
        self.facts = facts  # of a table of sites: what was read, and what left out
        self.count = len(points)
        self.points = points
        self.x, self.y = np.append(points[:, 0], 1e12), np.append(points[:, 1], 1e12)
        self.radius = np.append(np.full(self.count, radius), 0.0)

    def servers(self, spec: Rsus) -> Columns:
        """Each RSU's cores (inf if unlimited) and cpu."""
        servers = {"cores": spec.server.core_count, "cpu": spec.server.cpu}
        columns = {name: np.full(self.count, usual) for name, usual in servers.items()}
        for name, column in columns.items():
            if self.own_servers:
                np.copyto(column, self.own_servers[name], where=~np.isnan(self.own_servers[name]))
            for own in spec.servers:
                if max(own.at, default=0) >= self.count:
                    raise ScenarioError(f"rsus.servers: there are {self.count} RSUs; count from 0.")
                column[list(own.at)] = getattr(own, name) or column[list(own.at)]
        return Columns(**columns).read_only()

    def time_to_leave(self, rsu: Array, vehicles: Columns) -> Array:
        """Until each vehicle would pass its RSU's radius, if it kept its course; 0 with no RSU."""
        dx, dy = vehicles.x - self.x[rsu], vehicles.y - self.y[rsu]
        return np.where(rsu >= 0, time_within(dx, dy, vehicles, self.radius[rsu]), 0.0)


class SiteIndex(Shared):
    """A grid of cells, each listing the RSUs whose coverage comes within `margin` of it."""

    def __init__(self, sites: Sites, look_ahead: bool) -> None:
        if sites.count <= _FEW:
            self.margin, self._cell, self._corner = math.inf, 1.0, np.zeros(2)
            self._table = np.array([[list(range(sites.count)) or [-1]]])
            return
        reach = float(sites.radius.max())
        self._corner = sites.points.min(axis=0) - reach
        extent = sites.points.max(axis=0) + reach - self._corner
        self._cell = max(reach / 4, _SMALLEST_CELL, extent.max() / _MOST_CELLS_ACROSS)
        self.margin = 2 * self._cell if look_ahead else 0.0
        self._table = self._list_sites(sites, (extent / self._cell).astype(int) + 1)

    def near(self, x: Array, y: Array) -> Array:
        """For each point, a row of RSUs in rising order, padded with -1."""
        columns, rows, _ = self._table.shape
        column = ((x - self._corner[0]) / self._cell).clip(0, columns - 1).astype(int)
        row = ((y - self._corner[1]) / self._cell).clip(0, rows - 1).astype(int)
        return self._table[column, row]

    def _list_sites(self, sites: Sites, shape: Array) -> Array:
        cells = []
        for point, radius in zip(sites.points - self._corner, sites.radius, strict=False):
            reach = radius + self.margin + 1e-3
            low = np.maximum((point - reach) // self._cell, 0).astype(int)
            high = np.minimum((point + reach) // self._cell + 1, shape).astype(int)
            column, row = np.mgrid[low[0] : high[0], low[1] : high[1]]
            gap_x = (abs((column + 0.5) * self._cell - point[0]) - self._cell / 2).clip(min=0)
            gap_y = (abs((row + 0.5) * self._cell - point[1]) - self._cell / 2).clip(min=0)
            cells.append((column * shape[1] + row)[np.hypot(gap_x, gap_y) <= reach])
        site = np.repeat(np.arange(sites.count), [len(each) for each in cells])
        cell = np.concatenate(cells)
        order = np.argsort(cell, kind="stable")
        cell, site = cell[order], site[order]
        place = np.arange(len(cell)) - np.searchsorted(cell, cell)
        table = np.full((shape.prod(), place.max() + 1), -1, np.int32)
        table[cell, place] = site
        return table.reshape(*shape, -1)


@lru_cache(maxsize=8)
def index_of(sites: Sites, look_ahead: bool) -> SiteIndex:
    return SiteIndex(sites, look_ahead)
