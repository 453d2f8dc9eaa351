"""Limits on what is taken on: tasks in a slot, data in a run, and parts at a server."""

import math
from collections import defaultdict
from typing import Any

from vecsim.engine.ledger import Ledger
from vecsim.engine.notes import Wish
from vecsim.engine.part import Part
from vecsim.scenario.scenario import Scenario

# A task's id, vehicle, size, cycles, result, rate and drop_time; and what was decided: its target,
# share, rank and wish.
Order = tuple[int, int, float, float, float, float, float, int, float, float, Wish | None]


class Admission:
    """Declines the tasks beyond `admit`, and spends the data budget on the rest."""

    def __init__(self, scenario: Scenario, ledger: Ledger) -> None:
        self.ledger, self.most = ledger, scenario.admit
        self.budget_left = scenario.budget.data if scenario.budget else math.inf
        self.trims = bool(scenario.budget and scenario.budget.last == "trimmed")
        self.applies = bool(scenario.admit or scenario.budget)

    def admit(self, orders: list[Order], now: float) -> list[Order]:
        """Those of the admitted tasks, in their own order."""
        by_rank = sorted(range(len(orders)), key=lambda row: (-orders[row][-2], orders[row][1]))
        admitted: dict[int, Any] = {}
        for row in by_rank[: self.most]:
            task, vehicle, size, cycles, result, *rest = orders[row]
            if self.trims and self.budget_left <= 0:
                break
            if self.trims and size > self.budget_left:
                kept = self.budget_left / size
                size, cycles, result = self.budget_left, cycles * kept, result * kept
                self.ledger.resize(task, size, cycles, result)
            self.budget_left -= size
            admitted[row] = task, vehicle, size, cycles, result, *rest
        if declined := [each[0] for row, each in enumerate(orders) if row not in admitted]:
            self.ledger.decline(declined, now)
        return [admitted[row] for row in sorted(admitted)]


class Places:
    """The room at servers: none at one that is down, and else up to a MEC server's capacity.

    A part holds its place until it is computed.
    """

    def __init__(self, capacity: int | None) -> None:
        self.capacity = math.inf if capacity is None else capacity
        self.down: set[int] = set()
        self._holders: dict[int, list[Part]] = defaultdict(list)

    def room(self, server: int) -> float:
        if server in self.down:
            return 0
        if server < 0 or self.capacity == math.inf:
            return math.inf
        holders = self._holders[server]
        holders[:] = [p for p in holders if p.station is not None and math.isnan(p.computed)]
        return self.capacity - len(holders)

    def take(self, part: Part) -> None:
        if part.target >= 0 and self.capacity < math.inf:
            self._holders[part.target].append(part)
