"""The process that asks for a decision at each slot boundary."""

import math
from collections.abc import Iterator
from itertools import repeat
from typing import Any

import numpy as np
import simpy

from vecsim.columns import Columns
from vecsim.engine.admission import Admission
from vecsim.engine.clock import Clock, Phase, Process
from vecsim.engine.dispatch import Dispatcher
from vecsim.engine.pending import Pending
from vecsim.engine.question import Question
from vecsim.engine.vehicle import Fleet
from vecsim.model.codes import HOLD, V2V
from vecsim.model.queues import UNORDERED
from vecsim.model.tolerance import first_tick
from vecsim.policy.decision import Answer
from vecsim.world.world import Block

_NEEDED = "task", "vehicle", "size", "cycles", "result", "rate", "drop_time"


class Controller:
    """It hands control to the caller with a `Question` at a boundary, and with None at the end
    of a block."""

    def __init__(
        self, clock: Clock, fleet: Fleet, dispatcher: Dispatcher, ask_when_idle: bool
    ) -> None:
        self.clock, self.world, self.fleet = clock, fleet.world, fleet
        self.dispatcher, self.journeys, self.ledger = (
            dispatcher,
            dispatcher.journeys,
            dispatcher.ledger,
        )
        self.ask_when_idle = ask_when_idle
        self.slot = self.world.scenario.slot
        self.time = self._last_arrival = 0.0
        self.runs_until = 0.0  # the drain does not end early before this time
        self.done = self._spent = False
        self._handed: list[Question | None] = []
        self.admission = Admission(self.world.scenario, self.ledger)
        self.pending = Pending(self.world, dispatcher)
        scenario = self.world.scenario
        machines = filter(None, (scenario.rsus.server, scenario.cloud))
        self._always_wishes = bool(scenario.subtask_names) or any(
            each.queue not in UNORDERED for each in machines
        )
        clock.process(self._run())

    def run_on(self) -> Question | None:
        """Simulate until it next hands over."""
        handed, step = self._handed, self.clock.step
        while not handed:
            step()
        return handed.pop()

    @property
    def _idle_until(self) -> int:
        """The first boundary at which no more tasks are made."""
        return first_tick(self.world.duration, self.slot)

    @property
    def _horizon(self) -> float:
        """The end of the drain, as far as can be told yet."""
        drained = max(self._last_arrival, self.world.duration) + self.world.drain
        return max(drained, self._idle_until * self.slot)

    def _run(self) -> Process:
        for block in iter(self.world.next_block, None):
            self.block = block
            self.clock.process(self.fleet.follow(block))
            self.tasks = self.ledger.open_block(block)
            for boundary, rows in self._boundaries(block):
                yield self.clock.at(time := boundary * self.slot, Phase.DECISION)
                self.time = time
                if question := self._question(block, boundary, rows):
                    self._handed.append(question)
                    self._carry_out(question, (yield question.answer))
            end = block.boundaries[-1] * self.slot
            horizon = self._horizon if block.boundaries[-1] >= self._idle_until else math.inf
            yield self.clock.at(time := min(end, horizon), Phase.DECISION)
            self.time = time
            drained = horizon < math.inf and not self.journeys.in_flight and end >= self.runs_until
            self.done = end >= horizon or drained
            self._handed.append(None)
            if self.done:
                return
            yield self.clock.at(self.time, Phase.DECISION)  # lets the caller have its turn

    def _boundaries(self, block: Block) -> Iterator[tuple[int, slice | None]]:
        """Those at which the policy is asked, each with its rows of the block's tasks; and with
        None, those between them at which something may be waiting."""
        asked = np.unique(self.tasks.boundary)
        if self.ask_when_idle:
            stop = min(block.boundaries.stop, self._idle_until)
            asked = np.union1d(asked, np.arange(block.boundaries.start, stop))
        starts = [*np.searchsorted(self.tasks.boundary, asked).tolist(), len(self.tasks)]
        between = block.boundaries.start
        for index, boundary in enumerate([*asked.tolist(), block.boundaries.stop]):
            while (
                between < boundary
                and self.pending.may_grow()
                and between * self.slot <= self._horizon
            ):
                yield between, None
                between += 1
            if index < len(asked) and not self._spent:
                self._last_arrival, between = boundary * self.slot, boundary + 1
                yield boundary, slice(starts[index], starts[index + 1])

    def _question(self, block: Block, boundary: int, rows: slice | None) -> Question | None:
        table: Columns = self.tasks
        if block.graphs or self.pending.may_grow():
            table = self.pending.join(table.take(rows or slice(0)), block, boundary)
            if rows is None and not len(table):
                return None
            rows = slice(None)
        return Question(
            self.world, block, boundary, table, rows or slice(0), simpy.Event(self.clock)
        )

    def _needs_wishes(self, answer: Answer) -> bool:
        to_helpers = self.world.helpers and V2V in answer.targets
        return bool(self._always_wishes or answer.allocation or to_helpers)

    def _carry_out(self, question: Question, answer: Answer) -> None:
        now, plain = self.time, question.table is self.tasks
        all_final = plain and HOLD not in answer.targets
        self.ledger.mark_seen(now)
        record = self.ledger.decided if all_final else self.ledger.decided_in_part
        record(question.table.task[question.rows], answer.targets, answer.shares, now)
        details = [question.table[name][question.rows].tolist() for name in _NEEDED]
        orders: Any = zip(
            *details,
            answer.targets,
            answer.shares,
            answer.ranks,
            question.wishes(answer) if self._needs_wishes(answer) else repeat(None),
            strict=False,
        )
        if not all_final:
            orders = self.pending.sort_out(question.tasks, list(orders), now)
        if self.admission.applies:
            orders = self.admission.admit(list(orders), now)
        self.dispatcher.carry_out(orders, now)
        if self.admission.budget_left <= 0 and not self._spent:
            self._spent = True
            self.world.end_arrivals(now)
            self.ledger.end_arrivals(now)
