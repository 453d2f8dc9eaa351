"""Which RSU serves each vehicle, and when that changes."""

from typing import Protocol

import numpy as np

from vecsim.columns import Array, Columns, concat, grown, pair_key, run_starts
from vecsim.model.codes import AWAY, NO_RSU
from vecsim.world.mobility.motion import Motion


class HandoffRule(Protocol):
    def follow(self, motion: Motion, serving: Array) -> Columns:
        """Given each visit's RSU so far, rows of (visit, time, rsu) from each visit's start."""


class Coverage:
    """One window's coverage.

    `changes` has the columns time, vehicle, rsu and previous, in order of time. Either RSU may
    be NO_RSU, or AWAY where the vehicle enters or leaves.
    """

    def __init__(self, motion: Motion, rule: HandoffRule, before: Array) -> None:
        visits = motion.visits
        rows = rule.follow(motion, np.where(visits.enters, NO_RSU, before))
        leaving = visits.leaves.nonzero()[0]
        exits = Columns(visit=leaving, time=visits.end[leaving], rsu=np.full(len(leaving), AWAY))
        rows = concat([rows, exits])
        rows = rows.take(np.argsort(rows.visit, kind="stable"))  # times rise within a visit
        first = run_starts(rows.visit)
        self.last = rows.rsu[np.roll(first, -1)]  # by visit
        self._keys, self._rsu = pair_key(rows.visit, rows.time), rows.rsu

        previous = np.roll(rows.rsu, 1)
        previous[first] = np.where(visits.enters, AWAY, before)
        changes = Columns(
            time=rows.time, vehicle=visits.vehicle[rows.visit], rsu=rows.rsu, previous=previous
        ).take(rows.rsu != previous)
        self.changes = changes.take(np.argsort(changes.time, kind="stable"))

    def serving(self, visit: Array, time: Array) -> Array:
        return self._rsu[np.searchsorted(self._keys, pair_key(visit, time), "right") - 1]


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
