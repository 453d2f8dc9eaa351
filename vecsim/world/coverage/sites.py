"""The RSUs' positions, with an index that finds the few near a point."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Annotated, Any
from unicodedata import normalize

import numpy as np

from vecsim.columns import Array, Column, Columns, Table, concat, spans
from vecsim.errors import ScenarioError, suggest
from vecsim.scenario.network import Rsus
from vecsim.scenario.sites import SomeSites
from vecsim.world.mobility.motion import time_within
from vecsim.world.shared import Shared

_FEW = 6  # so few RSUs need no index
_SMALLEST_CELL = 50.0  # m
_MOST_CELLS_ACROSS = 500


class Servers(Table):
    """The MEC servers, one at each RSU."""

    cores: Annotated[Array, Column("", "Its cores; infinite if unlimited, and 0 with no server.")]
    cpu: Annotated[Array, Column("Hz", "The speed of each core.")]


class Sites(Shared):
    """`x`, `y` and `radius` have one row more than there are RSUs. That last row pads the
    results of `near`: it is far away, reaches nothing, and its index is also NO_RSU (-1)."""

    def __init__(
        self,
        points: Array,
        radius: Array | float,
        listed: Columns | None = None,
        facts: dict[str, Any] | None = None,
    ) -> None:
        # What a table gives: name, type and band, or empty text; height, cores and cpu, or NaN.
        self.listed = listed or _unlisted(len(points))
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
            np.copyto(column, self.listed[name], where=~np.isnan(self.listed[name]))
            self.overrule(column, name, spec.servers, "rsus.servers")
        return Servers(**columns).read_only()

    def overrule(self, column: Array, name: str, entries: Sequence[SomeSites], key: str) -> Array:
        """Write the value `name` of each entry under `key` into the rows of its sites."""
        for index, entry in enumerate(entries):
            rows = self.chosen_by(entry, f"{key}.{index}")
            if (value := getattr(entry, name)) is not None:
                column[rows] = value
        return column

    def chosen_by(self, entry: SomeSites, key: str) -> Array:
        """The indices of the sites that an entry under this `key` chooses."""
        if entry.type is None:
            return self.named(entry.at or (), f"{key}.at")
        return _rows_with(entry.type, self.listed.type, "type", f"{key}.type")

    def named(self, given: Sequence[int | str], key: str) -> Array:
        """The indices of sites that are given by index or by name."""
        found: list[int] = []
        for each in given:
            if isinstance(each, str) and (not each.isdecimal() or each in self.listed.name):
                found += _rows_with(each, self.listed.name, "name", key).tolist()
            elif int(each) < self.count:
                found.append(int(each))
            else:
                quotes = " Put a name in quotes." * (str(each) in self.listed.name)
                raise ScenarioError(f"{key}: there are {self.count} RSUs; count from 0.{quotes}")
        return np.array(found, int)

    def with_more(self, points: Array, radius: Sequence[float]) -> "Sites":
        """These sites, and then others at these rows of (x, y)."""
        listed = concat([self.listed, _unlisted(len(points))])
        radii = np.append(self.radius[:-1], radius)
        return Sites(np.vstack([self.points, points]), radii, listed, self.facts)

    def time_to_leave(self, rsu: Array, vehicles: Columns) -> Array:
        """Until each vehicle would pass its RSU's radius, if it kept its course; 0 with no RSU."""
        dx, dy = vehicles.x - self.x[rsu], vehicles.y - self.y[rsu]
        return np.where(rsu >= 0, time_within(dx, dy, vehicles, self.radius[rsu]), 0.0)


def _unlisted(count: int) -> Columns:
    words = {name: np.full(count, "", object) for name in ("name", "type", "band")}
    return Columns(**words, **{name: np.full(count, np.nan) for name in ("height", "cores", "cpu")})


def _rows_with(word: str, column: Array, role: str, key: str) -> Array:
    folded = " ".join(normalize("NFKC", word).casefold().split())
    rows = np.flatnonzero([each.casefold() == folded for each in column.tolist()])
    if not (len(rows) and word):
        known = sorted(set(column.tolist()) - {""})
        remedy = suggest(word, known) if known else f"only a table of sites can give a {role}."
        raise ScenarioError(f"{key}: no site has the {role} '{word}'; {remedy}")
    return rows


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
