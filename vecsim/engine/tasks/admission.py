"""Limits on what is taken on: the tasks in a slot, and the data in a run."""

import math

from vecsim.engine.accounting.open_tasks import OpenTasks
from vecsim.engine.parts.assignment import Assignment
from vecsim.scenario.scenario import Scenario


class Admission:
    """Admits up to `admit` tasks a slot, and spends the data budget on them."""

    def __init__(self, scenario: Scenario, open_tasks: OpenTasks) -> None:
        self._open_tasks, self._most = open_tasks, scenario.admit
        self.budget_left = scenario.budget.data if scenario.budget else math.inf
        self._trims = bool(scenario.budget and scenario.budget.last == "trimmed")
        self.applies = bool(scenario.admit or scenario.budget)

    def declined(self, assignments: list[Assignment]) -> set[Assignment]:
        """Those of these that are not admitted. The last that is admitted may be cut to fit."""
        new = [each for each in assignments if not each.admitted]
        by_rank = sorted(new, key=lambda each: (-each.rank, each.task.vehicle.id))
        admitted = 0
        for each in by_rank[: self._most]:
            if self._trims and self.budget_left <= 0:
                break
            if self._trims and each.size > self.budget_left:
                self._trim(each)
            self.budget_left -= each.size
            each.admitted = True
            admitted += 1
        return set(by_rank[admitted:])

    def _trim(self, last: Assignment) -> None:
        kept = self.budget_left / last.size
        last.size, last.cycles, last.result = (
            self.budget_left,
            last.cycles * kept,
            last.result * kept,
        )
        self._open_tasks.amend(last.task.id, size=last.size, cycles=last.cycles, result=last.result)
