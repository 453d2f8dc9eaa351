"""Testing a trace against itself: stray fixes, and signs that its table was misread.

The samples are in metres, by vehicle and then by time, and no vehicle repeats a time.
"""

from dataclasses import replace

import numpy as np

from vecsim.columns import Array, Columns
from vecsim.errors import ScenarioError
from vecsim.formats.data import Recording
from vecsim.scenario.vehicles import Replay
from vecsim.wording import figure
from vecsim.world.mobility.trace_placing import KEY

FASTEST = 150.0  # m/s; no vehicle drives faster
_FEW = 3  # fixes; so few in a row may be stray even if the track does not come back
_MOST_FAULTS = 0.2  # of the steps; no receiver fails more often
_PASSES = 10  # each peels the outer fixes off a burst of strays
_WALKING = 0.3, 2.5  # m/s


def without_strays(recording: Recording, spec: Replay, longest_step: float) -> Recording:
    """Leave out the fixes that only a step faster than `max_speed` reaches.

    If such steps are the rule, the table was misread, and this asks. Samples more than
    `longest_step` seconds apart do not vouch for each other.
    """
    samples, fastest = recording.samples, spec.max_speed or FASTEST
    dt, length = _steps(samples)
    too_fast, steps = length > fastest * dt, np.count_nonzero(~np.isnan(dt))
    if too_fast.sum() > max(2 * _FEW, _MOST_FAULTS * steps) or too_fast.sum() == steps > 1:
        raise _many_places(recording, spec, too_fast, length / dt)
    for _ in range(_PASSES):
        if (
            not too_fast.any()
            or not (stray := _strays(samples, too_fast, dt <= longest_step)).any()
        ):
            break
        samples = samples.take(~stray)
        dt, length = _steps(samples)
        too_fast = length > fastest * dt
    strays = {"stray fixes": len(recording.samples) - len(samples)}
    return replace(recording, samples=samples, left_out=recording.left_out | strays)


def check_speeds(recording: Recording, spec: Replay, longest_step: float) -> None:
    """Ask if the stated speeds, in any usual unit, are not those of the positions and times."""
    speed = recording.samples.speed
    if not (moving := np.minimum(speed[:-1], speed[1:]) > 1).any():
        return
    dt, length = _steps(recording.samples)
    judged = moving & (dt <= longest_step) & (length <= (spec.max_speed or FASTEST) * dt)
    if judged.sum() < _FEW or not length[judged].any():
        return
    dt, length, stated = dt[judged], length[judged], (speed[:-1] + speed[1:])[judged] / 2
    # Between rare fixes a vehicle drives much further than the straight line.
    low = (0.7 if np.median(dt) <= 10 else 0.15) / (1 if recording.speed_has_unit else 3.6)
    # The median bears a few wrong speeds, and the sum bears positions that are seldom updated.
    ratios = np.median(length / dt / stated), length.sum() / (stated @ dt)
    if max(ratios) < low or min(ratios) > 1.4:
        unit = "m/s" if recording.speed_has_unit else ""
        raise ScenarioError(
            f"{spec.path}: the positions and times give about "
            f"{figure(length.sum() / dt.sum(), 'm/s')}, and the speed column says "
            f"{figure(stated @ dt / dt.sum(), unit)}. What are the units? State all of them under "
            f"{KEY}.units, like {{time: ms, x: ft, y: ft, speed: ft/s}} or {{time: 25 fps}}; or "
            f"set {KEY}.columns.speed to none if that column is wrong."
        )


def refuse_persons(recording: Recording, spec: Replay) -> None:
    """Ask if a track only ever walks, or rides along at the very place of another."""
    samples = recording.samples
    dt, length = _steps(samples)
    vehicle, speed = samples.vehicle[1:], length / dt

    def count(steps: Array) -> Array:
        return np.bincount(vehicle[steps], minlength=len(recording.names))

    slow = count(speed > _WALKING[0])
    walks = (slow >= np.maximum(20, count(speed >= 0) / 2)) & (count(speed > _WALKING[1]) == 0)
    moved = np.flatnonzero(speed > 0)
    # One number for a place and a time sorts much faster than three.
    where = (samples.x + np.pi * samples.y + np.e * samples.time)[moved + 1]
    order = where.argsort(kind="stable")
    rides = count(moved[order[1:][np.diff(where[order]) == 0]]) >= 5
    if (suspect := walks | rides).any():
        first = suspect.argmax()
        raise ScenarioError(
            f"{spec.path}: is '{recording.names[first]}' a person? It "
            f"{'moves at walking pace' if walks[first] else 'rides along with another'}, and no "
            "column tells persons from vehicles. Add lane to SUMO's --fcd-output.attributes, or "
            f"write XML; or set {KEY}.columns.type to none if all are vehicles."
        )


def _steps(samples: Columns) -> tuple[Array, Array]:
    """The seconds and metres from each sample to the next; NaN seconds between two vehicles."""
    dt = np.where(np.diff(samples.vehicle) == 0, np.diff(samples.time), np.nan)
    return dt, np.hypot(np.diff(samples.x), np.diff(samples.y))


def _strays(samples: Columns, too_fast: Array, joined: Array) -> Array:
    """Tracks are cut into runs of fixes that agree. A run is stray if a longer one disagrees with
    it, and it is either brief or an excursion from which the track comes back."""
    first = np.flatnonzero(np.r_[True, too_fast | ~joined])
    size = np.diff(first, append=len(samples))
    last = first + size - 1
    entered, left = np.r_[False, too_fast][first], np.r_[too_fast, False][last]
    outvoted = (entered & (size < np.roll(size, 1))) | (left & (size < np.roll(size, -1)))
    place = samples.x + 1j * samples.y
    before, after = place[first - 1], place[(last + 1) % len(place)]
    away = np.minimum(abs(place[first] - before), abs(place[last] - after))
    comes_back = entered & left & (abs(after - before) < away / 2)
    return np.repeat(outvoted & ((size <= _FEW) | comes_back), size)


def _many_places(
    recording: Recording, spec: Replay, too_fast: Array, speed: Array
) -> ScenarioError:
    name = recording.names[recording.samples.vehicle[too_fast.argmax()]]
    unused = ", ".join(recording.unused_columns[:20])
    return ScenarioError(
        f"{spec.path}: vehicle '{name}' is in many places at once: {too_fast.sum():,} steps of the "
        f"trace imply about {figure(np.median(speed[too_fast]), 'm/s')}. If another column tells "
        f"the vehicles apart{f' ({unused})' * bool(unused)}, name it under {KEY}.columns.vehicle. "
        f"Otherwise state {KEY}.units, or raise {KEY}.max_speed if they are so fast."
    )
