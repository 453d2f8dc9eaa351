"""Limits on what is taken on: tasks in a slot, data in a run, and parts at a server."""

import math
from collections import defaultdict
from typing import Any

from vecsim.engine.ledger import Ledger
from vecsim.engine.part import Part
from vecsim.policy.decision import Answer
from vecsim.scenario.scenario import Scenario

Details = tuple[Any, ...]  # task, vehicle, size, cycles, result, and more


class Admission:
    """Declines the tasks beyond `admit`, and spends the data budget on the rest."""

    def __init__(self, scenario: Scenario, ledger: Ledger) -> None:
        self.ledger, self.most = ledger, scenario.admit
        self.budget_left = scenario.budget.data if scenario.budget else math.inf
        self.trims = bool(scenario.budget and scenario.budget.last == "trimmed")
        self.applies = bool(scenario.admit or scenario.budget)

    def admit(
        self, tasks: list[Details], answer: Answer, now: float
    ) -> tuple[list[Details], Answer]:
        """The admitted tasks, in their own order, and the answers for them."""
        by_rank = sorted(range(len(tasks)), key=lambda row: (-answer.ranks[row], tasks[row][1]))
        admitted: dict[int, Details] = {}
        for row in by_rank[: self.most]:
            task, vehicle, size, cycles, result, *rest = tasks[row]
            if self.trims and self.budget_left <= 0:
                break
            if self.trims and size > self.budget_left:
                kept = self.budget_left / size
                size, cycles, result = self.budget_left, cycles * kept, result * kept
                self.ledger.resize(task, size, cycles, result)
            self.budget_left -= size
            admitted[row] = task, vehicle, size, cycles, result, *rest
        if len(admitted) < len(tasks):
            self.ledger.decline(
                [each[0] for row, each in enumerate(tasks) if row not in admitted], now
            )
        rows = sorted(admitted)
        kept_answers: list[Any] = [[each[row] for row in rows] for each in answer]
        return [admitted[row] for row in rows], Answer(*kept_answers)


class Places:
    """The room at servers of limited capacity. A part holds a place until it is computed."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._holders: dict[int, list[Part]] = defaultdict(list)

    def room(self, server: int) -> int:
        holders = self._holders[server]
        holders[:] = [p for p in holders if p.station is not None and math.isnan(p.computed)]
        return self.capacity - len(holders)

    def has_room(self, server: int) -> bool:
        return len(self._holders[server]) < self.capacity or self.room(server) > 0

    def take(self, part: Part) -> None:
        self._holders[part.target].append(part)
