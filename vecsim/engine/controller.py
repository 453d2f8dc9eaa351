"""The process that asks for a decision at each slot boundary, and carries it out."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import simpy

from vecsim.columns import Columns
from vecsim.engine.admission import Admission, Details, Places
from vecsim.engine.clock import Clock, Phase, Process
from vecsim.engine.deadlines import drop_at
from vecsim.engine.journey import Journeys
from vecsim.engine.ledger import Ledger
from vecsim.engine.part import Part
from vecsim.engine.vehicle import Fleet
from vecsim.model.codes import CLOUD, EDGE, LOCAL
from vecsim.model.tolerance import SHARE_TOLERANCE, first_tick
from vecsim.policy.decision import Answer
from vecsim.world.world import Block, World

_NEEDED = "task", "vehicle", "size", "cycles", "result", "rate", "drop_time"


@dataclass(frozen=True, slots=True)
class Question:
    """The tasks to decide at one boundary: some rows of a block's tasks."""

    slot: int
    block: Block
    all_tasks: Columns
    rows: slice
    answer: simpy.Event  # takes an `Answer`


class Controller:
    """It hands control to the caller by triggering `pause`: with a `Question` at a boundary,
    and with None at the end of a block."""

    def __init__(
        self,
        clock: Clock,
        world: World,
        fleet: Fleet,
        journeys: Journeys,
        ledger: Ledger,
        ask_when_idle: bool,
    ) -> None:
        self.clock, self.world, self.fleet = clock, world, fleet
        self.journeys, self.ledger = journeys, ledger
        self.ask_when_idle = ask_when_idle
        self.slot = world.scenario.slot
        self.time = 0.0
        self.done = False
        self.pause = simpy.Event(clock)
        self.admission = Admission(world.scenario, ledger)
        capacity = world.scenario.rsus.server.capacity
        self.places = None if capacity is None else Places(capacity)
        self._has_cellular = world.scenario.cellular is not None
        clock.process(self._run())

    @property
    def _idle_until(self) -> int:
        """The first boundary at which no more tasks are made."""
        return first_tick(self.world.duration, self.slot)

    def _run(self) -> Process:
        drain, horizon, last_decision = self.world.drain, math.inf, 0.0
        for block in self.world.blocks():
            self.block = block
            self.clock.process(self.fleet.follow(block))
            self.tasks = tasks = self.ledger.open_block(block)
            details = tasks.rows(*_NEEDED)
            for boundary, rows in self._boundaries(block, tasks):
                yield from self._until(boundary * self.slot)
                last_decision = self.time
                question = Question(boundary, block, tasks, rows, simpy.Event(self.clock))
                self._hand_over(question)
                answer = yield question.answer
                self.ledger.decided(tasks.task[rows], answer.targets, answer.shares, self.time)
                self._carry_out(details[rows], answer)
                if self.admission.budget_left <= 0:
                    self.world.end_arrivals(self.time)
                    self.ledger.end_arrivals(self.time)
                    break
            end = block.boundaries[-1] * self.slot
            if block.boundaries[-1] >= self._idle_until:
                horizon = max(last_decision, self.world.duration) + drain
                horizon = max(horizon, self._idle_until * self.slot)
            yield from self._until(min(end, horizon))
            self.done = end >= horizon or (horizon < math.inf and not self.journeys.in_flight)
            self._hand_over(None)
            if self.done:
                return
            yield self.clock.at(self.time, Phase.DECISION)  # lets the caller have its turn

    def _until(self, time: float) -> Process:
        yield self.clock.at(time, Phase.DECISION)
        self.time = time

    def _hand_over(self, question: Question | None) -> None:
        pause, self.pause = self.pause, simpy.Event(self.clock)
        pause.succeed(question)

    def _boundaries(self, block: Block, tasks: Columns) -> Iterator[tuple[int, slice]]:
        """The boundaries at which the policy is asked, each with its rows of `tasks`."""
        asked = np.unique(tasks.boundary)
        if self.ask_when_idle:
            stop = min(block.boundaries.stop, self._idle_until)
            asked = np.union1d(asked, np.arange(block.boundaries.start, stop))
        starts = np.searchsorted(tasks.boundary, asked).tolist()
        return zip(asked.tolist(), map(slice, starts, [*starts[1:], len(tasks)]), strict=False)

    def _carry_out(self, tasks: list[Details], answer: Answer) -> None:
        now, journeys, vehicles = self.time, self.journeys, self.fleet.vehicles
        servers, places = journeys.servers, self.places
        if self.admission.applies:
            tasks, answer = self.admission.admit(tasks, answer, now)
        for row, target, share in zip(tasks, answer.targets, answer.shares, strict=True):
            task, vehicle_id, size, cycles, result, rate, drop_time = row
            vehicle = vehicles[vehicle_id]
            if target >= EDGE:
                target = vehicle.rsu if target == EDGE else target
                if vehicle.rsu < 0 or (places and not places.has_room(target)):
                    target = CLOUD
            if target == CLOUD and not (
                CLOUD in servers and (self._has_cellular or vehicle.rsu >= 0)
            ):
                target = LOCAL
            if target == LOCAL or share <= SHARE_TOLERANCE:
                share = 0.0
            elif share >= 1 - SHARE_TOLERANCE:
                share = 1.0

            if share < 1:
                part = Part(task, vehicle, vehicle.cpu, 1 - share, cycles)
                journeys.run_locally(part, now)
                if drop_time < math.inf:
                    drop_at(self.clock, journeys, part, drop_time)
            if share > 0:
                part = Part(task, vehicle, servers[target], share, cycles)
                journeys.offload(part, share * size, share * result, rate, now)
                if places and target >= 0:
                    places.take(part)
                if drop_time < math.inf:
                    drop_at(self.clock, journeys, part, drop_time)
                if share < 1:
                    self.ledger.split.append(task)
