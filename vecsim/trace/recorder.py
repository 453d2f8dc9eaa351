"""Takes in what a run produces. This base keeps only what the summary needs, in memory."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from vecsim.columns import Array, Columns, concat, grown
from vecsim.model.tolerance import INSTANT
from vecsim.trace.analysis.handoffs import count_handoffs
from vecsim.trace.analysis.summary import (
    SUMMARY_COLUMNS,
    Charge,
    RunFacts,
    add_up_charges,
    summarise,
)
from vecsim.trace.result import Result

__all__ = ["Recorder", "RunFacts"]

_CHUNK = 65_536


class Recorder:
    keeps_trace = False

    def __init__(self, facts: RunFacts) -> None:
        self.facts = facts
        self._tasks: list[Columns] = []
        self._charges: dict[str, float] = {}  # totals, by name
        self._first_seen = np.empty(0)  # by vehicle
        self._handoffs = 0
        self._terminated = False
        self._latest_changes: Columns | None = None  # counted once it is known how far they ran

    def add_world(self, legs: Columns, start: float, changes: Columns) -> None:
        """One block's legs and coverage changes; legs from before `start` were given already."""
        self._first_seen = grown(self._first_seen, legs.vehicle.max(initial=0) + 1, np.inf)
        np.minimum.at(self._first_seen, legs.vehicle, legs.start)
        self._count_handoffs(self.facts.duration)
        self._latest_changes = changes

    def add_tasks(self, tasks: Columns, parts: Any, oldest_open: float) -> None:
        """Settled tasks, in any order, with their parts if it `keeps_trace`."""
        self._tasks.append(tasks.select("task", *SUMMARY_COLUMNS))

    def add_charges(self, rows: Sequence[Charge]) -> None:
        """Costs that belong to no task, as rows of time (s), name and amount."""
        add_up_charges(self._charges, rows, self.facts.scenario.warmup)

    def add_feature_rows(self, feature: str, rows: Sequence[dict[str, Any]]) -> None:
        """Rows for the table `features/<feature>`; `feature` must be an identifier.

        Each has `time` (s), and numbers, booleans or text under the same keys as all others.
        """

    def add_incidents(self, incidents: Sequence[tuple[float, ...]]) -> None:
        pass

    def add_outages(self, outages: Columns) -> None:
        pass

    def end_arrivals(self, time: float) -> None:
        """The data budget was spent, so the run is shorter than its duration."""
        self.facts, self._terminated = replace(self.facts, duration=time), True

    def close(self, status: str, message: str | None, time: float, replace: bool) -> Result:
        """End the record. With `replace`, it takes the place of an earlier run in its folder."""
        return Result(self._summary(status, time))

    def discard(self) -> None:
        """Remove all that was stored, as if the run had never begun."""

    def release(self) -> None:
        """Give up a record that cannot be closed, and leave what was stored."""

    @property
    def whereabouts(self) -> str | None:
        """For a run that went wrong: a sentence on where it is kept, if it is."""
        return None

    def _summary(self, status: str, time: float) -> dict[str, Any]:
        # The drain is left out of these counts: its length depends on the policy.
        until = min(time, self.facts.duration)
        self._count_handoffs(until)
        vehicles = int((self._first_seen <= until + INSTANT).sum())
        summary = summarise(self.facts, self._chunks, self._charges, until)
        return {
            "status": status,
            "terminated": self._terminated,
            **summary,
            "vehicles": vehicles,
            "handoffs": self._handoffs,
        }

    def _count_handoffs(self, until: float) -> None:
        if self._latest_changes is not None:
            self._handoffs += count_handoffs(self._latest_changes, until)
            self._latest_changes = None

    def _chunks(self, columns: Sequence[str]) -> Iterable[Columns]:
        self._tasks = [concat(self._tasks)]
        order: Array = np.argsort(self._tasks[0].task, kind="stable")
        tasks = self._tasks[0].select(*columns)
        return (tasks.take(order[start : start + _CHUNK]) for start in range(0, len(tasks), _CHUNK))
