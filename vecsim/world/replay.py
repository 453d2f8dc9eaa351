"""Movement that is known in advance: recorded traces and parked vehicles."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from vecsim.columns import Array, Columns, run_starts
from vecsim.errors import ScenarioError
from vecsim.formats.data import Recording
from vecsim.world.motion import Window


class Script:
    """Every leg of every vehicle. It holds no state, so all runs can share one."""

    def __init__(self, legs: Columns, names: list[str] | None, length: float | None) -> None:
        self.all_legs = legs.take(np.argsort(legs.start, kind="stable")).read_only()
        self.names = names
        self.length = length
        self._latest_end = np.maximum.accumulate(self.all_legs.end)

    def legs(self, window: Window) -> Columns:
        first = np.searchsorted(self._latest_end, window.start)
        legs = self.all_legs.take(slice(first, np.searchsorted(self.all_legs.start, window.end)))
        return legs.take(legs.end >= window.start)

    @property
    def points(self) -> Array:
        return np.column_stack([self.all_legs.x, self.all_legs.y])

    @property
    def count(self) -> int:
        return len(self.names or self.all_legs)

    @cached_property
    def most_at_once(self) -> int:
        legs = self.all_legs
        # A leg that another continues is over at its end; a vehicle that leaves is there still.
        ends = np.sort(np.where(legs.leaves, np.nextafter(legs.end, np.inf), legs.end))
        over = np.searchsorted(ends, legs.start, "right")
        return int((np.arange(len(legs)) + 1 - over).max(initial=0))

    def mean_count(self, duration: float) -> float:
        legs = self.all_legs
        return float((legs.end.clip(max=duration) - legs.start.clip(max=duration)).sum()) / duration


def parked(points: Sequence[tuple[float, float]]) -> Script:
    x, y = np.array(points, float).reshape(-1, 2).T
    zero = np.zeros(len(x))
    legs = Columns(
        vehicle=np.arange(len(x)),
        start=zero,
        end=zero + np.inf,
        x=x,
        y=y,
        odometer=zero,
        vx=zero,
        vy=zero,
        leaves=zero.astype(bool),
    )
    return Script(legs, None, None)


def replayed(recording: Recording, path: Path) -> Script:
    """Join each vehicle's samples with straight legs, but never across a gap or a teleport."""
    samples = recording.samples
    samples = samples.take(np.lexsort((samples.time, samples.vehicle)))
    last = np.roll(run_starts(samples.vehicle), -1)
    dt, dx, dy = (np.diff(samples[name], append=0.0) for name in ("time", "x", "y"))
    if (repeated := ~last & (dt == 0)).any():
        row = repeated.argmax()
        raise ScenarioError(
            f"{path}: vehicle '{recording.names[samples.vehicle[row]]}' has two samples at "
            f"{samples.time[row]:g} s; remove one."
        )
    joined = ~last & ~_is_gap(samples.time, dt, last, recording.times)
    dt = np.where(joined, dt, 1.0)
    distance = np.hypot(dx, dy) * joined
    driven = joined & ~_is_teleport(samples.speed, distance / dt, joined, path)

    begin, finish = samples.time.min(), samples.time.max()
    start = samples.time - begin
    stays = samples.time == finish  # those present at the end stand still during the drain
    odometer = np.cumsum(distance) - distance
    first_row = np.searchsorted(samples.vehicle, samples.vehicle)
    legs = Columns(
        vehicle=samples.vehicle,
        start=start,
        end=np.where(joined, np.roll(start, -1), np.where(stays, np.inf, start)),
        x=samples.x,
        y=samples.y,
        odometer=odometer - odometer[first_row],
        vx=dx / dt * driven,
        vy=dy / dt * driven,
        leaves=~joined & ~stays,
    )
    return Script(legs, recording.names, float(finish - begin))


def _is_gap(time: Array, dt: Array, last: Array, recorded_times: Array) -> Array:
    """Whether the vehicle is missing from a time step that should have had it."""
    if last.all():
        return last
    skips_a_step = np.diff(np.searchsorted(recorded_times, time), append=0) > 1
    return skips_a_step & (dt > 1.5 * np.median(dt[~last]))


def _is_teleport(stated: Array, measured: Array, joined: Array, path: Path) -> Array:
    """Whether a step is far longer than the vehicle's own stated speed allows."""
    stated = np.maximum(stated, np.roll(stated, -1))
    moving = joined & (stated > 1) & (measured > 0)
    agreement = np.median(measured[moving] / stated[moving]) if moving.any() else np.inf
    if agreement < 1e-3:
        raise ScenarioError(
            f"{path}: vehicles move far less than their speeds say, so x and y must be degrees. "
            "Write the trace in metres, without SUMO's --fcd-output.geo."
        )
    speeds_are_real = agreement < 1.5
    return (measured > 1.5 * stated + 10) & speeds_are_real
