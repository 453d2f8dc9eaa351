"""One run, stepped from one decision to the next."""

import os
import weakref
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from numbers import Integral
from typing import Any, Self

import simpy

from vecsim.columns import Columns
from vecsim.engine.clock import Clock, Process
from vecsim.engine.controller import Controller
from vecsim.engine.dispatch import Dispatcher
from vecsim.engine.failures import Failures
from vecsim.engine.journey import Journeys
from vecsim.engine.ledger import Ledger
from vecsim.engine.observer import Observer
from vecsim.engine.question import Question
from vecsim.engine.recording import make_recorder
from vecsim.engine.serial import SerialJourneys
from vecsim.engine.vehicle import Fleet
from vecsim.errors import BacklogError, DecisionError, VecsimError, WriteError
from vecsim.model.codes import UNFINISHED
from vecsim.policy.decision import Decision, unpack
from vecsim.policy.observation import Observation
from vecsim.scenario.loading import ScenarioLike, load_scenario
from vecsim.trace.result import Result
from vecsim.world.world import World


class Simulation:
    """A run that waits at each slot boundary for a decision.

        sim = Simulation("highway", seed=1)
        while not sim.done:
            sim.step(policy.decide(sim.observe()))
        print(sim.result.summary)

    The trace goes to the folder `out`, or else to a temporary one; with `trace=False` only the
    summary is kept. `idle_slots=False` skips the boundaries that have no task. `on_progress` is
    given the simulated time whenever the run could be stopped cleanly. Each of `processes` is a
    generator function, which is given the simulation and runs as a SimPy process on its `env`.
    """

    _looks_ahead = False

    def __init__(
        self,
        scenario: ScenarioLike,
        seed: int = 0,
        *,
        out: str | os.PathLike[str] | None = None,
        force: bool = False,
        trace: bool = True,
        idle_slots: bool = True,
        on_progress: Callable[[float], None] | None = None,
        processes: Sequence[Callable[["Simulation"], Process]] = (),
        policy: Mapping[str, Any] | None = None,
    ) -> None:
        self.seed = checked_seed(seed)
        self.world = world = World(load_scenario(scenario), self.seed, self._looks_ahead)
        self.scenario = world.scenario
        self._policy = policy or {"name": "stepped", "kind": "object", "settings": {}}
        self._on_progress = on_progress
        self._question: Question | None = None
        self._observation: Callable[[], Observation | None] = lambda: None
        self._observer: Observer | None = None
        self._result: Result | None = None
        self._has_decided = False  # until a task is decided, a failure is a refusal of the input
        self._recorder = make_recorder(world, self.seed, self._policy, out, force, trace)
        try:
            self._start(idle_slots, processes)
        except BaseException as error:
            self.abort(error)
            raise

    def _start(
        self, idle_slots: bool, processes: Sequence[Callable[["Simulation"], Process]]
    ) -> None:
        world = self.world
        self._clock = clock = Clock()
        serial = self.scenario.vehicles.uploads == "serial"
        self._journeys = journeys = (SerialJourneys if serial else Journeys)(clock, world)
        self._fleet = Fleet(clock, world, journeys)
        self._ledger = Ledger(world, journeys, self._recorder)
        dispatcher = Dispatcher(self._fleet, journeys, self._ledger)
        self._controller = Controller(clock, self._fleet, dispatcher, idle_slots)
        self._failures = Failures(clock, world, dispatcher)
        for process in processes:
            clock.process(process(self))
        self._advance()

    @property
    def time(self) -> float:
        return self._controller.time

    @property
    def env(self) -> simpy.Environment:
        return self._clock

    def servers(self) -> Columns:
        """For a process of your own: `Observation.servers`, as they are at this moment."""
        return Observer(self._controller, None, self._clock.now).servers()

    def fail(self, target: int) -> None:
        """For a process of your own: take a MEC server, or with CLOUD the cloud link, down."""
        self._failures.fail(self._server(target), self._clock.now)

    def repair(self, target: int) -> None:
        self._failures.repair(self._server(target), self._clock.now)

    def _server(self, target: int) -> int:
        if target not in self._journeys.servers:
            raise VecsimError(f"there is no server {target}; give an RSU's index, or vecsim.CLOUD.")
        return int(target)

    @property
    def done(self) -> bool:
        return self._result is not None

    @property
    def result(self) -> Result:
        if self._result is None:
            raise VecsimError("the run is not over; step it until it is done, or call stop().")
        return self._result

    def observe(self) -> Observation:
        """What there is to see now. Once the run is done: no tasks, and the last `finished`."""
        if observation := self._observation():
            return observation
        question = self._question
        assert question is not None
        self._observer = self._observer or Observer(self._controller, question, self.time)
        observation = self._observation_of(self._observer)
        self._observation = weakref.ref(observation)
        return observation

    def _observation_of(self, observer: Observer) -> Observation:
        question, now = observer.question, observer.now
        vehicles = partial(self.world.vehicles_at, question.block, now)
        budget_left = max(self._controller.admission.budget_left, 0.0)
        return Observation(
            now, question.slot, budget_left, self.scenario, self.world.backhaul, observer, vehicles
        )

    def step(self, decision: Decision) -> None:
        """Carry out a decision, and run on to the next boundary or to the end."""
        if self.done or (question := self._question) is None:
            raise VecsimError("the run is over; make a new Simulation.")
        try:
            tasks = question.table.task[question.rows]
            answer = unpack(decision, tasks, self.world.layout.sites.count, self.scenario)
        except DecisionError as error:
            raise DecisionError(
                f"policy {self._policy['name']}, slot {question.slot} ({self.time:g} s): {error}."
            ) from None
        self._leave_boundary()
        question.answer.succeed(answer)
        self._has_decided |= len(tasks) > 0
        self._advance()

    def stop(self, status: str = "interrupted", message: str | None = None) -> Result:
        """End the run here. Tasks that are still open count as unfinished."""
        return self._close(status, message, replace=True)

    def abort(self, error: BaseException, between_events: bool = True) -> None:
        """End the run because of `error`, which gets a note of where the run is kept.

        An earlier run in the folder `out` stays as it was. A run that has decided no task leaves
        nothing. One that is not `between_events` cannot be closed, and stays `incomplete`.
        """
        if not self.done:
            if not self._has_decided:
                self._recorder.discard()
                self._question = None
            elif not between_events:
                self._recorder.release()
            elif isinstance(error, KeyboardInterrupt):
                self._close("interrupted", None, replace=False)
            else:
                self._close("failed", str(error), replace=False)
        note = self._recorder.whereabouts
        if note and note not in getattr(error, "__notes__", ()):
            error.add_note(note)

    def _close(self, status: str, message: str | None, replace: bool) -> Result:
        if self._result is None:
            self._leave_boundary()
            parts = (part for vehicle in self._fleet.vehicles.values() for part in vehicle.parts)
            self._journeys.cancel_all(parts, UNFINISHED, self.time)
            self._ledger.abandon_undecided(self.time)
            controller = self._controller
            slot = round(self.time / self.scenario.slot)
            never = simpy.Event(self._clock)
            self._question = Question(
                self.world, controller.block, slot, controller.tasks, slice(0), never
            )
            self._observer = Observer(controller, self._question, self.time)
            self._observer.finished()
            self._ledger.close()
            self._recorder.add_outages(self._failures.outages(self.time))
            self._result = self._recorder.close(status, message, self.time, replace)
        return self._result

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self.abort(error, not isinstance(error, WriteError)) if error else self.stop()

    def _leave_boundary(self) -> None:
        # Only an observation that someone still holds needs its lazy tables built.
        if observation := self._observation():
            observation.freeze()
        self._observation, self._observer = lambda: None, None

    def _advance(self) -> None:
        controller = self._controller
        while True:
            self._question = controller.run_on()
            if controller.done:
                self.stop("complete")
                return
            self._check_backlog()
            if self._on_progress:
                self._report_progress(self._on_progress)
            if self._question:
                return

    def _report_progress(self, on_progress: Callable[[float], None]) -> None:
        try:
            on_progress(self.time)
        except KeyboardInterrupt:
            self._close("interrupted", None, replace=False)
            raise

    def _check_backlog(self) -> None:
        if self._journeys.in_flight > (limit := self.scenario.max_backlog):
            message = (
                f"stopped at {self.time:g} s: the backlog passed max_backlog ({limit:,} parts of "
                "tasks in flight). Lower the load, add capacity, or raise max_backlog."
            )
            self._close("overloaded", message, replace=False)
            raise BacklogError(f"{self.scenario.name} {message}")


def checked_seed(seed: object) -> int:
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise VecsimError(f"the seed must be a whole number from 0 up, but is {seed!r}.")
    return int(seed)
