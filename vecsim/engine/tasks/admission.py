"""Limits on what is taken on: the tasks in a slot, and the data in a run."""

import math
from typing import Any

from vecsim.engine.accounting.open_tasks import OpenTasks
from vecsim.engine.parts.assignment import Assignment
from vecsim.scenario.scenario import Scenario


class Admission:
    """Admits up to `admit` tasks a slot, and spends the data budget on them.

    A task that a feature splits into rows, such as a graph, is admitted once and as a whole. Its
    `owner` has `admitted`, `totals()`, `trim(kept)` and `decline(fate, now)`.
    """

    def __init__(self, scenario: Scenario, open_tasks: OpenTasks) -> None:
        self._open_tasks, self._most = open_tasks, scenario.admit
        self.budget_left = scenario.budget.data if scenario.budget else math.inf
        self._trims = bool(scenario.budget and scenario.budget.last == "trimmed")
        self.applies = bool(scenario.admit or scenario.budget)

    def declined(self, assignments: list[Assignment]) -> set[Assignment]:
        """Those of these that are not admitted. The last that is admitted may be cut to fit."""
        new: dict[int, list[Assignment]] = {}  # by task, the one with the best row first
        for each in sorted(assignments, key=lambda each: (-each.rank, each.task.vehicle.id)):
            if not (_owner(each) or each).admitted:
                new.setdefault(each.task.id, []).append(each)
        by_rank, admitted = list(new.values()), 0
        for rows in by_rank[: self._most]:
            if self._trims and self.budget_left <= 0:
                break
            self._admit(rows)
            admitted += 1
        return {each for rows in by_rank[admitted:] for each in rows}

    def _admit(self, rows: list[Assignment]) -> None:
        first, owner = rows[0], _owner(rows[0])
        size, cycles, result = owner.totals() if owner else (first.size, first.cycles, first.result)
        if self._trims and size > self.budget_left:
            kept = self.budget_left / size
            for each in rows:
                each.size = self.budget_left * (each.size / size)
                each.cycles, each.result = each.cycles * kept, each.result * kept
            if owner:
                owner.trim(kept)
            size = self.budget_left
            self._open_tasks.amend(
                first.task.id, size=size, cycles=cycles * kept, result=result * kept
            )
        self.budget_left -= size
        (owner or first).admitted = True


def _owner(row: Assignment) -> Any:
    """The owner of the task that this row is a subtask of, or None for a whole task."""
    return row.task.owner if row.is_subtask() else None
