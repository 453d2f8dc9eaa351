"""Which RSU serves each vehicle, and when that changes."""

from typing import Annotated, Protocol

import numpy as np

from vecsim.columns import (
    Array,
    Column,
    Table,
    concat,
    grown,
    last_up_to,
    run_starts,
    whole,
)
from vecsim.model.codes import AWAY, NO_RSU
from vecsim.world.mobility.motion import Motion


class Associations(Table):
    """Which RSU serves a visit, from some time until the visit's next row."""

    visit: Annotated[Array, whole("A row of the window's visits.")]
    time: Annotated[Array, Column("s", "From when.")]
    rsu: Annotated[Array, whole("The RSU, or NO_RSU; AWAY once the vehicle has left.")]


class CoverageChanges(Table):
    """Handoffs, losses and gains of coverage, entries and exits, in order of time."""

    time: Annotated[Array, Column("s", "When it happens.")]
    vehicle: Annotated[Array, whole("To whom.")]
    rsu: Annotated[Array, whole("The RSU from now on, or NO_RSU; AWAY if the vehicle leaves.")]
    previous: Annotated[Array, whole("The RSU until now, or NO_RSU; AWAY if the vehicle enters.")]


class HandoffRule(Protocol):
    def follow(self, motion: Motion, serving: Array) -> Associations:
        """Given each visit's RSU so far, its RSUs from its start on, in order of time."""


class Coverage:
    """One window's coverage: its `changes`, and the `last` RSU of each visit."""

    def __init__(self, motion: Motion, rule: HandoffRule, before: Array) -> None:
        visits = motion.visits
        rows = rule.follow(motion, np.where(visits.enters, NO_RSU, before))
        leaving = visits.leaves.nonzero()[0]
        away = np.full(len(leaving), AWAY)
        rows = concat([rows, Associations(visit=leaving, time=visits.end[leaving], rsu=away)])
        rows = rows.take(rows.visit.argsort(kind="stable"))

        opens = run_starts(rows.visit)
        previous = np.empty_like(rows.rsu)
        previous[1:] = rows.rsu[:-1]
        previous[opens] = np.where(visits.enters, AWAY, before)
        differs = rows.rsu != previous
        changed = differs.nonzero()[0]
        changed = changed[rows.time[changed].argsort(kind="stable")]
        self.changes = CoverageChanges(
            time=rows.time[changed],
            vehicle=visits.vehicle[rows.visit[changed]],
            rsu=rows.rsu[changed],
            previous=previous[changed],
        )
        self._rows = rows.take(opens | differs)
        counts = np.bincount(self._rows.visit)
        self._last_row = counts.cumsum() - 1
        self._first_row = self._last_row - counts + 1
        self.last = self._rows.rsu[self._last_row]

    def serving(self, visit: Array, time: Array) -> Array:
        """The RSU of each visit at its time; before the visit, the RSU at its start."""
        rows = self._rows
        return rows.rsu[last_up_to(rows.time, time, self._first_row[visit], self._last_row[visit])]


class CoverageTracker:
    """Carries each vehicle's RSU from one window to the next."""

    def __init__(self, rule: HandoffRule) -> None:
        self.rule = rule
        self.serving = np.empty(0, np.int32)  # by vehicle

    def follow(self, motion: Motion) -> Coverage:
        visits = motion.visits
        self.serving = grown(self.serving, visits.vehicle.max(initial=0) + 1, AWAY)
        coverage = Coverage(motion, self.rule, self.serving[visits.vehicle])
        self.serving[visits.vehicle[~visits.leaves]] = coverage.last[~visits.leaves]
        return coverage
