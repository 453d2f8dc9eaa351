"""The data behind the report's moving map, cut to a size that a browser plays smoothly."""

import base64
from typing import Any

import numpy as np

from vecsim.columns import Array, Columns, run_starts
from vecsim.report.scene import Scene, polylines
from vecsim.trace.reader import Trace
from vecsim.world.buildings.footprints import outlines_of

_MOST_POINTS = 360_000  # of all vehicles' tracks; 16 bytes each in the page
_MOST_CHANGES = 100_000
_MOST_ROAD_POINTS = 150_000
_MOST_FLIGHT_POINTS = 50_000
_MOST_AT_ONCE = 3000


def replay_data(trace: Trace, scene: Scene, end: float) -> tuple[dict[str, Any], str]:
    """The map's data, and a note on what was left out of it."""
    legs, changes = trace.columns("world/legs"), trace.columns("world/serving")
    legs, changes = legs.take(legs.start <= end), changes.take(changes.time <= end)
    legs.end = legs.end.clip(max=end)
    vehicles = np.unique(legs.vehicle)
    excess = max(
        (len(legs) + len(vehicles)) / _MOST_POINTS,
        len(changes) / _MOST_CHANGES,
        (legs.end - legs.start).sum() / end / _MOST_AT_ONCE,
    )
    notes = []
    if excess > 1:
        count = max(1, int(len(vehicles) / excess))
        notes.append(
            f"The replay shows a random sample of {count:,} of {len(vehicles):,} vehicles."
        )
        vehicles = np.sort(np.random.default_rng(0).permutation(vehicles)[:count])
    points, changes = _track_points(_of(legs, vehicles, "start")), _of(changes, vehicles, "time")
    if len(points) > 1.1 * _MOST_POINTS or len(changes) > 1.1 * _MOST_CHANGES:
        notes.append("Long tracks are thinned.")
        points, changes = _thinned(points, _MOST_POINTS), _thinned(changes, _MOST_CHANGES)
    roads = scene.roads if len(scene.roads) else _as_dots(scene.tracks)
    if len(roads) > _MOST_ROAD_POINTS:
        notes.append("Only some of the roads are drawn.")
        roads = roads[np.isnan(roads[:, 0]).cumsum() % (1 + len(roads) // _MOST_ROAD_POINTS) == 0]

    corners = outlines_of(scene.buildings)
    outlines = polylines(corners.ring, corners.x, corners.y)
    if len(outlines) > _MOST_ROAD_POINTS:
        notes.append("Only the largest buildings are drawn.")
        outlines = _largest(corners, _MOST_ROAD_POINTS)

    flights = scene.flights.extended(vehicle=scene.flights.uav)
    if len(flights) > _MOST_FLIGHT_POINTS:
        notes.append("The paths of UAVs are thinned.")
        flights = _thinned(flights, _MOST_FLIGHT_POINTS)
    if len(flights):
        notes.append("A diamond is a UAV, and a dashed line its path so far.")

    corner, far_corner = scene.bounds  # from the corner, since 32 bits blur large coordinates

    def placed(table: Columns, third: str) -> str:
        return _packed(np.column_stack([table.x - corner[0], table.y - corner[1], table[third]]))

    def firsts(table: Columns) -> str:
        return _packed(np.append(np.searchsorted(table.vehicle, vehicles), len(table)))

    data = {
        "end": end,
        "corner": corner.tolist(),
        "size": (far_corner - corner).tolist(),
        "cell": scene.cell,
        "roads": _packed(roads - corner),
        "buildings": _packed(outlines - corner),
        "sight": _as_bits(scene.in_sight),
        "queues": placed(scene.queues, "seconds"),
        "sites": placed(scene.sites, "radius"),
        "failures": placed(scene.failures, "count"),
        "points": placed(points, "time"),
        "firstPoint": firsts(points),
        "changes": _packed(np.column_stack([changes.rsu, changes.time])),
        "firstChange": firsts(changes),
        "flights": placed(flights, "time"),
        "firstFlight": _packed(flights.uav.searchsorted(np.arange(len(scene.sites) + 1))),
    }
    return data, " ".join(notes)


def _of(table: Columns, vehicles: Array, time: str) -> Columns:
    table = table.take(np.isin(table.vehicle, vehicles))
    return table.take(np.lexsort((table[time], table.vehicle)))


def _track_points(legs: Columns) -> Columns:
    """Each leg's start, and its end too unless the next leg starts there."""
    ends = Columns(
        vehicle=legs.vehicle,
        time=legs.end,
        x=legs.x + legs.vx * (legs.end - legs.start),
        y=legs.y + legs.vy * (legs.end - legs.start),
    )
    starts = legs.extended(time=legs.start)
    apart = sum(abs(np.roll(starts[name], -1) - ends[name]) for name in ("time", "x", "y")) > 1e-3
    keep = np.column_stack(
        [np.ones(len(legs), bool), apart | np.roll(run_starts(legs.vehicle), -1)]
    )
    return Columns(**{name: np.column_stack([starts[name], ends[name]])[keep] for name in ends})


def _thinned(table: Columns, most: int) -> Columns:
    first = run_starts(table.vehicle)
    regular = np.arange(len(table)) % (1 + len(table) // most) == 0
    return table.take(regular | first | np.roll(first, -1))


def _as_dots(points: Array) -> Array:
    """Without a road map, the places that vehicles visited stand in for one."""
    points = points[:: 1 + len(points) // 20_000]
    return np.stack([points, points + 0.01, points * np.nan], axis=1).reshape(-1, 2)


def _largest(corners: Columns, most: int) -> Array:
    """The outlines of the buildings with the longest walls, up to about `most` points."""
    walls = np.hypot(np.diff(corners.x), np.diff(corners.y)) * (np.diff(corners.ring) == 0)
    order = (-np.bincount(corners.building[1:], walls)).argsort()
    kept = order[np.bincount(corners.building)[order].cumsum() <= 0.8 * most]
    corners = corners.take(np.isin(corners.building, kept))
    return polylines(corners.ring, corners.x, corners.y)


def _as_bits(pixels: Array | None) -> dict[str, Any] | None:
    """A picture of truth values, with its top row first."""
    if pixels is None:
        return None
    bits = base64.b64encode(np.packbits(pixels[::-1]).tobytes()).decode()
    return {"width": pixels.shape[1], "height": pixels.shape[0], "bits": bits}


def _packed(values: Array) -> str:
    return base64.b64encode(values.astype("<f4").tobytes()).decode()
