"""Telling what a trace's coordinates are, and that it belongs on the map."""

from dataclasses import replace

import numpy as np

from vecsim.columns import Array, Columns
from vecsim.errors import ScenarioError
from vecsim.formats.data import DEGREES, METRES, UNSTATED, Recording
from vecsim.scenario.fields import MAP_SIZE
from vecsim.scenario.vehicles import Replay
from vecsim.world.mobility.script import Script
from vecsim.world.roads.frame import METRES_PER_DEGREE, Frame, frame_around, settled, swapped
from vecsim.world.roads.road import Road

KEY = "vehicles.mobility"
_FAR = 1000.0  # m; inputs further apart than this are not of the same place
_ROADSIDE = 25.0  # m
_STEPS_JUDGED = 50_000


def in_frame(
    recording: Recording, spec: Replay, road: Road | None
) -> tuple[Recording, Frame | None]:
    """The recording in metres. Its samples must be in order."""
    samples, steps = recording.samples, _steps(recording.samples)
    found = _told_by_speed(steps) if recording.coordinates == UNSTATED else recording.coordinates
    coordinates = settled(samples.x, samples.y, found, spec.coordinates, spec.path, KEY)
    recording, frame = replace(recording, coordinates=coordinates), road.frame if road else None
    if coordinates == METRES:
        if max(abs(samples.x).max(), abs(samples.y).max()) > MAP_SIZE:
            raise ScenarioError(
                f"{spec.path} has points over {MAP_SIZE / 1e3:,.0f} km away; mend them."
            )
        return recording, frame
    if road and not frame:
        raise ScenarioError(
            f"{spec.path} is in {coordinates}, and the road does not say where on Earth it is. "
            "Leave road out, or give a map with a projection, or the trace in the map's metres."
        )
    samples = samples.where(~_has_no_fix(samples))
    if coordinates == DEGREES:
        _check_not_swapped(samples, steps, spec, road)
    frame = frame or frame_around(samples.x, samples.y, coordinates)
    x, y = frame.place(samples.x, samples.y, coordinates)
    samples = samples.extended(x=x, y=y).where(np.isfinite(x + y))
    if not len(samples):
        raise _elsewhere(spec, "lie on the far side of the Earth from")
    unplaced = {"samples with no valid position": len(recording.samples) - len(samples)}
    return replace(recording, samples=samples, left_out=recording.left_out | unplaced), frame


def _has_no_fix(samples: Columns) -> Array:
    """A receiver with no fix reports (0, 0); that is a place only if the driving is around it."""
    zero = (samples.x == 0) & (samples.y == 0)
    if zero.all() or not zero.any():
        return np.zeros(len(zero), bool)
    return zero & (np.median(np.hypot(samples.x, samples.y)[~zero]) > 1)


def check_on_road(script: Script, road: Road, spec: Replay, in_metres: bool) -> None:
    if in_metres and road.frame and not road.frame.is_files_own and not spec.coordinates:
        raise ScenarioError(
            f"{spec.path} is in metres, and the map in degrees, so they have no common origin. "
            f"Give the trace in degrees, or the map that it was made on; or set {KEY}.coordinates."
        )
    if (apart := distance_between(script.corners, road.points)) > _FAR:
        raise _elsewhere(spec, f"never come within {apart / 1000:,.0f} km of")
    if road.facts and share_on_road(script, road) < 0.5:
        raise _elsewhere(spec, "mostly drive beside")


def distance_between(some: Array, others: Array) -> float:
    """Between the boxes around two sets of points, along an axis."""
    return float(np.maximum(some.min(0) - others.max(0), others.min(0) - some.max(0)).max())


def share_on_road(script: Script, road: Road) -> float:
    """Of the samples within the map's bounds, those within about 50 m of a road."""
    points = script.points[:: 1 + len(script.all_legs) // _STEPS_JUDGED]
    points = points[((points >= road.points.min(0)) & (points <= road.points.max(0))).all(1)]
    along = road.sample(max(_ROADSIDE / 2, road.length / 2e6))
    paved = np.unique(np.floor(along.x / _ROADSIDE) + 1j * np.floor(along.y / _ROADSIDE))
    around = (np.arange(-1, 2)[:, None] + 1j * np.arange(-1, 2)).ravel()
    cells = np.floor(points / _ROADSIDE) @ [1, 1j]
    return float(np.isin(cells[:, None] + around, paved).any(1).mean()) if len(cells) else 1.0


def _elsewhere(spec: Replay, how: str) -> ScenarioError:
    return ScenarioError(
        f"{spec.path}: the vehicles {how} the roads. Under road, give the map that the trace was "
        f"recorded on, or none; or correct {KEY}.coordinates."
    )


def _steps(samples: Columns) -> Columns:
    """Some steps on which a vehicle moved: where, how fast each way, and its stated speed."""
    rows = np.arange(0, len(samples) - 1, 1 + len(samples) // _STEPS_JUDGED)
    before, after = samples.take(rows), samples.take(rows + 1)
    moved = (before.x != after.x) | (before.y != after.y)
    kept = moved & (before.vehicle == after.vehicle) & (after.time > before.time)
    before, after = before.take(kept), after.take(kept)
    dt = after.time - before.time
    return before.extended(
        vx=(after.x - before.x) / dt,
        vy=(after.y - before.y) / dt,
        speed=(before.speed + after.speed) / 2,
    )


def _told_by_speed(steps: Columns) -> str:
    measured, stated = np.hypot(steps.vx, steps.vy), steps.speed > 1
    if stated.any():
        # The ratio is near 1e-5 for degrees, and 1e-3 for metres with milliseconds read as seconds.
        return DEGREES if np.median(measured[stated] / steps.speed[stated]) < 1e-4 else METRES
    supersonic = len(steps) and np.median(measured) * METRES_PER_DEGREE > 1000
    return METRES if supersonic else UNSTATED


def _check_not_swapped(samples: Columns, steps: Columns, spec: Replay, road: Road | None) -> None:
    if road and road.frame:
        lon, lat = np.median(samples.x, keepdims=True), np.median(samples.y, keepdims=True)
        given, other = (
            distance_between(np.column_stack(road.frame.place(*pair, DEGREES)), road.points)
            for pair in ((lon, lat), (lat, lon))
        )
        if other < 10 * _FAR < given:
            raise swapped(spec.path, KEY, "the other way round, they lie on the map")
    elif len(steps := steps.take(steps.speed > 3)) >= 100 and abs(steps.x).max() < 90:
        # A degree of longitude shrinks with latitude, so only one reading fits at every heading.
        given, other = (
            np.subtract(
                *np.quantile(
                    np.log(np.hypot(east * np.cos(np.radians(lat)), north) / steps.speed),
                    [0.8, 0.2],
                )
            )
            for east, north, lat in ((steps.vx, steps.vy, steps.y), (steps.vy, steps.vx, steps.x))
        )
        if other < given / 2 and given > 0.02:  # on one straight road, both readings fit
            raise swapped(spec.path, KEY, "only the other way round do they fit the speeds")
