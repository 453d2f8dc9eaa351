"""From a recorded trace to legs in the scenario's frame."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from vecsim.columns import Array, Columns, run_starts
from vecsim.errors import ScenarioError
from vecsim.formats.data import METRES, Movements, Recording
from vecsim.formats.readers import read_trace
from vecsim.scenario.vehicles import Replay
from vecsim.world.mobility.evidence import FASTEST, check_speeds, refuse_persons, without_strays
from vecsim.world.mobility.motion import Legs
from vecsim.world.mobility.script import Script
from vecsim.world.mobility.trace_placing import KEY, check_on_road, in_frame
from vecsim.world.mobility.vehicle_classes import Kinds, kinds_of, of_classes
from vecsim.world.roads.frame import Frame
from vecsim.world.roads.road import Road

_USUAL_GAP = 60.0  # s
_SAME_FIX = 100.0  # m; a GPS log may hold two fixes in one second


@dataclass(frozen=True, eq=False)
class Replayed:
    script: Script
    frame: Frame | None
    first_time: float  # on the file's own clock
    facts: dict[str, Any]
    kinds: Kinds | None = None


def replayed(spec: Replay, road: Road | None) -> Replayed:
    """The whole trace, whatever the spec's window."""
    found, frame = read_trace(spec), road.frame if road else None
    unused_columns: tuple[str, ...] = ()
    kinds = None
    if spec.classes and not getattr(found, "types", None):
        raise ScenarioError(f"{KEY}.classes: {spec.path} gives no types of vehicle; remove this.")
    if isinstance(found, Movements):
        if spec.max_speed:
            raise ScenarioError(f"{KEY}.max_speed: {spec.path} has no samples to judge; remove it.")
        first, last = found.span
        names, legs, left_out = found.names, found.legs, found.left_out
        legs = legs.extended(start=legs.start - first, end=legs.end - first)
        read = {"vehicles": len(names), "orders to move": found.orders, "coordinates": METRES}
    else:
        found = _in_order(of_classes(found, spec, {}, []))
        found, frame = in_frame(found, spec, road)
        found = _without_repeats(found, spec)
        if found.may_hold_persons:
            refuse_persons(found, spec)
        if found.steps is None:  # a simulator's positions are exact
            found = without_strays(found, spec, _longest_step(found, spec))
            check_speeds(found, spec, _longest_step(found, spec))
        unused_columns, kinds = found.unused_columns, kinds_of(found, {})
        names, left_out, time = found.names, found.left_out, found.samples.time
        first, last = float(time.min()), float(time.max())
        read = {"vehicles": len(names), "samples": len(time), "coordinates": found.coordinates}
        if found.may_hold_persons:
            read["persons"] = "no column tells them from vehicles"
        legs, read["gaps"], read["jumps"] = _joined(found, (first, last), spec)
        del time
    del found  # a long trace is held only once
    script = Script(_by_start(legs), names, round(last - first, 6))
    if road:
        check_on_road(script, road, spec, read["coordinates"] == METRES)
    read["seconds"] = script.length
    facts = {"read": read, "left_out": left_out, "unused_columns": unused_columns}
    return Replayed(script, frame, first, facts, kinds)


def script_of(recording: Recording, span: tuple[float, float], step: float) -> Script:
    """From a simulator's samples, taken every `step` over this `span` of its clock (s)."""
    legs, *_ = _joined(_in_order(recording), span, Replay.model_construct(path=Path()))
    return Script(_by_start(legs), recording.names, round(span[1] + step - span[0], 6))


def _in_order(recording: Recording) -> Recording:
    samples = recording.samples
    return replace(recording, samples=samples.take(np.lexsort((samples.time, samples.vehicle))))


def _without_repeats(recording: Recording, spec: Replay) -> Recording:
    samples = recording.samples
    repeats = np.flatnonzero((np.diff(samples.vehicle) == 0) & (np.diff(samples.time) == 0)) + 1
    if not len(repeats):
        return recording
    apart = np.hypot(*(samples[axis][repeats] - samples[axis][repeats - 1] for axis in "xy"))
    # Many are far apart if several vehicles were taken for one.
    conflicts = apart > (_SAME_FIX if recording.steps is None else 0)
    if conflicts.any() and (recording.steps is not None or conflicts.sum() > 0.01 * len(samples)):
        row = repeats[conflicts.argmax()]
        raise ScenarioError(
            f"{spec.path}: vehicle '{recording.names[samples.vehicle[row]]}' has two samples at "
            f"{samples.time[row] - samples.time.min():g} s from the start; remove one, or name the "
            f"columns of the vehicle and the time under {KEY}.columns."
        )
    if (apart > 0).sum() > len(samples) / 2 and np.median(np.diff(np.unique(samples.time))) >= 60:
        raise ScenarioError(
            f"{spec.path}: most samples share their time with another, as when a spreadsheet has "
            "dropped the seconds; save the times in full."
        )
    left_out = recording.left_out | {"samples that repeat a time": len(repeats)}
    kept = np.delete(np.arange(len(samples)), repeats)
    return replace(recording, samples=samples.take(kept), left_out=left_out)


def _joined(
    recording: Recording, span: tuple[float, float], spec: Replay
) -> tuple[Columns, int, int]:
    """Each vehicle's samples joined by straight legs, but never across a gap or a jump; and how
    many of each there are."""
    samples = recording.samples
    last = np.roll(run_starts(samples.vehicle), -1)
    dt = np.diff(samples.time, append=0.0)
    joined = ~last & ~_is_gap(recording, dt, last, spec)
    dt[~joined] = np.inf
    vx, vy = (np.diff(samples[axis], append=0.0) / dt for axis in "xy")
    del dt
    jumps = _is_jump(samples.speed, np.hypot(vx, vy), spec.max_speed)
    vx[jumps] = vy[jumps] = 0
    start = (samples.time - span[0]).round(6)  # epoch times are no finer than this
    stays = samples.time == span[1]  # those present at the end stand still during the drain
    end = np.where(joined, np.roll(start, -1), start)
    end[stays] = np.inf
    place = samples.select("vehicle", "x", "y")
    legs = place.extended(start=start, end=end, vx=vx, vy=vy, leaves=~joined & ~stays)
    return legs, int((~last & ~joined).sum()), int(jumps.sum())


def _longest_step(recording: Recording, spec: Replay) -> float:
    """In seconds: a longer silence of a vehicle is a gap."""
    dt = np.diff(recording.samples.time)[np.diff(recording.samples.vehicle) == 0]
    return (spec.max_gap or max(_USUAL_GAP, 5 * float(np.median(dt)) if len(dt) else 0)) + 1e-6


def _is_gap(recording: Recording, dt: Array, last: Array, spec: Replay) -> Array:
    if last.all():
        return last
    if spec.max_gap or recording.steps is None:
        return dt > _longest_step(recording, spec)
    usual = np.median(dt[~last])
    skips_a_step = np.diff(recording.steps.searchsorted(recording.samples.time), append=0) > 1
    return skips_a_step & (dt > 1.5 * usual)


def _is_jump(stated: Array, measured: Array, max_speed: float | None) -> Array:
    """Whether a step is far longer than the vehicle's own stated speed allows."""
    stated = np.maximum(stated, np.roll(stated, -1))
    moving = (stated > 1) & (measured > 0)
    speeds_are_real = moving.any() and np.median(measured[moving] / stated[moving]) < 1.5
    usual = np.median(measured[measured > 0]) if measured.any() else 0
    fastest = max_speed or max(FASTEST, 3 * usual)
    allowed = np.where(speeds_are_real & ~np.isnan(stated), 1.5 * stated + 10, fastest)
    return measured > np.minimum(allowed, max_speed or np.inf)


def _by_start(legs: Columns) -> Legs:
    """With each vehicle's odometer. It sorts in place, a column at a time, to spare memory."""
    driven = np.hypot(legs.vx, legs.vy)
    driven *= np.where(driven > 0, legs.end - legs.start, 0)
    driven = np.cumsum(driven) - driven
    legs.odometer = driven - driven[legs.vehicle.searchsorted(legs.vehicle)]
    del driven
    order = legs.start.argsort(kind="stable")
    for name in list(legs):
        setattr(legs, name, legs[name][order])
    return Legs(**legs)
