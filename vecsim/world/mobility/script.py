"""Movement that is known in advance: recorded traces and parked vehicles."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from vecsim.columns import Array
from vecsim.world.mobility.motion import Legs, Window, sample_legs
from vecsim.world.shared import Shared

_PLACES = 100_000


class Script(Shared):
    """Every leg of every vehicle, by start. It holds no state, so all runs can share one."""

    def __init__(self, legs: Legs, names: list[str] | None, length: float | None) -> None:
        self.all_legs = legs.read_only()
        self.names = names
        self.length = length
        self._latest_end = np.maximum.accumulate(legs.end)
        self._within = legs.take(slice(legs.start.searchsorted(length or 0.0, "right")))

    def legs(self, window: Window) -> Legs:
        first = np.searchsorted(self._latest_end, window.start)
        legs = self.all_legs.take(slice(first, np.searchsorted(self.all_legs.start, window.end)))
        return legs.take(legs.end >= window.start)

    def between(self, start: float, end: float) -> "Script":
        """With time 0 at `start`. Vehicles drive on past `end`, during the drain."""
        legs = self.all_legs
        if start:
            legs = legs.take((legs.end > start) | (legs.start >= start))
            elapsed = np.maximum(start - legs.start, 0)
            legs = Legs(
                vehicle=legs.vehicle,
                start=np.maximum(legs.start - start, 0),
                end=legs.end - start,
                x=legs.x + legs.vx * elapsed,
                y=legs.y + legs.vy * elapsed,
                odometer=legs.odometer + np.hypot(legs.vx, legs.vy) * elapsed,
                vx=legs.vx,
                vy=legs.vy,
                leaves=legs.leaves,
            )
        return Script(legs, self.names, end - start)

    @property
    def points(self) -> Array:
        return np.column_stack([self._within.x, self._within.y])

    def places(self) -> Array:
        """Points that each stand for an equal time spent there."""
        found = sample_legs(self._within, self.length, _PLACES) if self.length else None
        return np.column_stack([found.x, found.y]) if found else self.points

    @cached_property
    def corners(self) -> Array:
        """The lower left and the upper right of `points`; none if there are none.

        A lone fix, at which no time is spent, does not count if it is beyond a leg from the rest.
        """
        legs = self._within
        if not len(legs):
            return np.empty((0, 2))
        spent = np.minimum(legs.end, self.length or 0.0) - legs.start
        lasts, kept = spent > 0, np.ones(len(legs), bool)
        if lasts.any():
            for place, velocity in (legs.x, legs.vx), (legs.y, legs.vy):
                reach, visited = abs(velocity * spent).max() + 1, place[lasts]
                kept &= (place >= visited.min() - reach) & (place <= visited.max() + reach)
        x, y = legs.x[kept], legs.y[kept]
        return np.array([[x.min(), y.min()], [x.max(), y.max()]])

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(np.bincount(self._within.vehicle)))

    @cached_property
    def most_at_once(self) -> int:
        legs = self._within
        # A leg that another continues is over at its end; a vehicle that leaves is there still.
        ends = np.sort(np.where(legs.leaves, np.nextafter(legs.end, np.inf), legs.end))
        over = np.searchsorted(ends, legs.start, "right")
        return int((np.arange(len(legs)) + 1 - over).max(initial=0))

    def mean_count(self, duration: float) -> float:
        legs = self.all_legs.take(slice(self.all_legs.start.searchsorted(duration)))
        return float((np.minimum(legs.end, duration) - legs.start).sum()) / duration


def parked(points: Sequence[tuple[float, float]]) -> Script:
    x, y = np.array(points, float).reshape(-1, 2).T
    zero = np.zeros(len(x))
    legs = Legs(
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
