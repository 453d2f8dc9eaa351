"""What a map shows: roads, RSUs, the paths of UAVs, and the places where tasks failed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vecsim.columns import Array, Columns, concat, run_starts
from vecsim.report.digest import digest_of
from vecsim.trace.reader import Trace
from vecsim.world.layout import Layout
from vecsim.world.roads.road import shapes_of

_CELLS_ACROSS = 70
_MOST_TRACK_POINTS = 60_000


@dataclass(frozen=True)
class Scene:
    roads: Array  # rows of (x, y), with a row of NaN between lines
    sites: Columns  # x, y, radius
    tracks: Array  # as roads: where vehicles drove, or stood
    misses: Array  # rows of (x, y)
    flights: Columns  # uav (a row of `sites`), time, x, y: the corners of each UAV's path, in order

    @cached_property
    def bounds(self) -> tuple[Array, Array]:
        """The lower left and upper right corners of all that is drawn."""
        centres, reach = np.column_stack([self.sites.x, self.sites.y]), self.sites.radius[:, None]
        centres = np.concatenate([centres, np.column_stack([self.flights.x, self.flights.y])])
        reach = np.concatenate([reach, reach[self.flights.uav]])
        points = np.concatenate([self.roads, self.tracks, centres - reach, centres + reach])
        points = points[~np.isnan(points[:, 0])]
        low, high = (points.min(0), points.max(0)) if len(points) else np.zeros((2, 2))
        margin = max(0.03 * (high - low).max(), 10.0)
        return low - margin, high + margin

    @cached_property
    def cell(self) -> float:
        low, high = self.bounds
        return float((high - low).max()) / _CELLS_ACROSS

    @cached_property
    def failures(self) -> Columns:
        """The misses gathered by square cell: their mean x and y, and their count."""
        cells = np.round(self.misses / self.cell) @ [1, 1j]
        _, group, count = np.unique(cells, return_inverse=True, return_counts=True)
        x, y = (np.bincount(group, values, len(count)) / count for values in self.misses.T)
        return Columns(x=x, y=y, count=count)


def polylines(line: Array, x: Array, y: Array) -> Array:
    """Points with a row of NaN wherever `line` changes, which is where a pen lifts."""
    return np.insert(np.column_stack([x, y]), run_starts(line).nonzero()[0][1:], np.nan, axis=0)


def scene_of_layout(layout: Layout, tracks: Array | None = None) -> Scene:
    """A scenario's map, with no run."""
    nothing, sites = np.empty((0, 2)), layout.sites
    shapes = shapes_of(layout.road)
    places = Columns(x=sites.x[:-1], y=sites.y[:-1], radius=sites.radius[:-1])
    return Scene(
        roads=polylines(shapes.edge, shapes.x, shapes.y),
        sites=places,
        tracks=layout.corners if tracks is None else tracks,
        misses=nothing,
        flights=_at_their_starts(places, sites.count - layout.ground.count),
    )


def scene_of(trace: Trace) -> Scene:
    digest, roads = digest_of(trace), trace.columns("world/roads")
    legs = trace.columns("world/legs", ["x", "y"])
    legs = legs.take(slice(None, None, 1 + len(legs) // _MOST_TRACK_POINTS))
    flights = _at_their_starts(digest.sites, len(trace.scenario.uavs))
    if len(flights) and (flown := digest.logged("uavs")):
        flights = concat([flights, flown])
    return Scene(
        roads=polylines(roads.edge, roads.x, roads.y),
        sites=digest.sites,
        tracks=np.column_stack([legs.x, legs.y]),
        misses=np.column_stack([digest.misses.x, digest.misses.y]),
        flights=flights.take(flights.uav.argsort(kind="stable")),
    )


def _at_their_starts(sites: Columns, uavs: int) -> Columns:
    uav = np.arange(len(sites) - uavs, len(sites))
    return Columns(uav=uav, time=np.zeros(uavs), x=sites.x[uav], y=sites.y[uav])
