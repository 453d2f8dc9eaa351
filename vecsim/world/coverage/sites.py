"""The RSUs' positions, with an index that finds the few near a point."""

import math
from functools import cached_property, lru_cache
from typing import Annotated, Any

import numpy as np

from vecsim.columns import Array, Column, Columns, Table, spans
from vecsim.errors import ScenarioError
from vecsim.scenario.network import Rsus
from vecsim.world.mobility.motion import time_within
from vecsim.world.shared import Shared

_FEW = 6  # so few RSUs need no index
_SMALLEST_CELL = 50.0  # m
_MOST_CELLS_ACROSS = 500


class Servers(Table):
    """The MEC servers, one at each RSU."""

    cores: Annotated[Array, Column("", "How many cores it has; infinite if they are unlimited.")]
    cpu: Annotated[Array, Column("Hz", "The speed of each core.")]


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

    def servers(self, spec: Rsus) -> Servers:
        """Each RSU's server: the usual one, unless its site or `rsus.servers` says otherwise."""
        servers = {"cores": spec.server.core_count, "cpu": spec.server.cpu}
        columns = {name: np.full(self.count, usual) for name, usual in servers.items()}
        for name, column in columns.items():
            if self.own_servers:
                np.copyto(column, self.own_servers[name], where=~np.isnan(self.own_servers[name]))
            for own in spec.servers:
                if max(own.at, default=0) >= self.count:
                    raise ScenarioError(f"rsus.servers: there are {self.count} RSUs; count from 0.")
                column[list(own.at)] = getattr(own, name) or column[list(own.at)]
        return Servers(**columns).read_only()

    def time_to_leave(self, rsu: Array, vehicles: Columns) -> Array:
        """Until each vehicle would pass its RSU's radius, if it kept its course; 0 with no RSU."""
        dx, dy = vehicles.x - self.x[rsu], vehicles.y - self.y[rsu]
        return np.where(rsu >= 0, time_within(dx, dy, vehicles, self.radius[rsu]), 0.0)


class SiteIndex(Shared):
    """A grid of cells, each listing the RSUs whose coverage comes within `margin` of it."""

    def __init__(self, sites: Sites, look_ahead: bool) -> None:
        if sites.count <= _FEW:
            self.margin, self._cell, self._corner = math.inf, 1.0, np.zeros(2)
            self._shape = 1, 1
            self._table = np.array(list(range(sites.count)) or [-1])[:, None]
            return
        reach = float(sites.radius.max())
        self._corner = sites.points.min(axis=0) - reach
        extent = sites.points.max(axis=0) + reach - self._corner
        self._cell = max(reach / 4, _SMALLEST_CELL, extent.max() / _MOST_CELLS_ACROSS)
        self.margin = 2 * self._cell if look_ahead else 0.0
        self._shape = int(extent[0] / self._cell) + 1, int(extent[1] / self._cell) + 1
        self._table = self._list_sites(sites)

    def near(self, x: Array, y: Array) -> Array:
        """For each point, a column of RSUs in rising order, padded with -1. With few long rows,
        a reduction over the RSUs is fast."""
        return self._table.take(self._cell_of(x, y), axis=1).astype(int, copy=False)

    def pairs(self, x: Array, y: Array) -> tuple[Array, Array]:
        """`near` without its padding: each point's index with each of its RSUs, in order."""
        first, count, sites = self._unpadded
        cell = self._cell_of(x, y)
        count = count[cell]
        return np.arange(len(cell)).repeat(count), sites[spans(first[cell], count)]

    @cached_property
    def _unpadded(self) -> tuple[Array, Array, Array]:
        """Where each cell's RSUs begin in the list of all; how many they are; and that list."""
        listed = self._table.T >= 0
        count = listed.sum(axis=1)
        return count.cumsum() - count, count, self._table.T[listed].astype(int)

    def _cell_of(self, x: Array, y: Array) -> Array:
        columns, rows = self._shape
        column = ((x - self._corner[0]) / self._cell).clip(0, columns - 1).astype(int)
        row = ((y - self._corner[1]) / self._cell).clip(0, rows - 1).astype(int)
        return column * rows + row

    def _list_sites(self, sites: Sites) -> Array:
        """A column for each cell."""
        columns, rows = self._shape
        reach = sites.radius[:-1, None] + self.margin + 1e-3
        steps = np.arange(int(2 * reach.max() / self._cell) + 2)

        def along(axis: int) -> tuple[Array, Array]:
            """For each site, the cells on this axis that it may reach, and the gap to each."""
            place = sites.points[:, axis, None] - self._corner[axis]
            cell = ((place - reach) // self._cell).astype(int) + steps
            gap = (abs((cell + 0.5) * self._cell - place) - self._cell / 2).clip(min=0)
            return cell, np.where((cell >= 0) & (cell < self._shape[axis]), gap, np.inf)

        (column, gap_x), (row, gap_y) = along(0), along(1)
        reached = np.hypot(gap_x[:, :, None], gap_y[:, None, :]) <= reach[:, :, None]
        site, across, up = reached.nonzero()
        cell = column[site, across] * rows + row[site, up]
        order = cell.argsort(kind="stable")
        cell, site = cell[order], site[order]
        place = np.arange(len(cell)) - cell.searchsorted(cell)
        table = np.full((place.max() + 1, columns * rows), -1, np.int32)
        table[place, cell] = site
        return table


@lru_cache(maxsize=8)
def index_of(sites: Sites, look_ahead: bool) -> SiteIndex:
    return SiteIndex(sites, look_ahead)
