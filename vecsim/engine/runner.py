"""Running a policy on a scenario from start to end."""

import gc
import os
import random
import signal
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from vecsim.arguments import checked
from vecsim.engine.kernel.clock import ProcessSteps
from vecsim.engine.simulation import Simulation
from vecsim.errors import PolicyError, VecsimError, WriteError
from vecsim.policy.loading import FoundPolicy, PolicyLike, find_policy
from vecsim.scenario.loading import ScenarioLike, load_scenario
from vecsim.trace.result import Result
from vecsim.world.randomness import Stream
from vecsim.world.survey.input_facts import note_what_is_left_out


@checked
def run(
    scenario: ScenarioLike,
    policy: PolicyLike = "greedy",
    seed: int = 0,
    *,
    out: str | os.PathLike[str] | None = None,
    force: bool = False,
    trace: bool = True,
    policy_settings: Mapping[str, Any] | None = None,
    on_progress: Callable[[float], None] | None = None,
    processes: Sequence[Callable[[Simulation], ProcessSteps]] = (),
) -> Result:
    """Simulate a scenario under a policy, and return the `Result`.

    A run that fails or is interrupted after its first decision keeps what it had, and is marked so.

    :param scenario: A YAML file, the name of a bundled scenario, a dict of keys, or a `Scenario`.
    :param policy: A built-in name, a checkpoint, `file.py:Name`, a class, an object with a method
        `decide`, or a function of an `Observation`.
    :param seed: It decides the traffic, the tasks and all other random values.
    :param out: The folder for the trace. By default it is a temporary folder, which lasts as long
        as the result.
    :param force: Whether `out` may hold an earlier run. That run is replaced only once this one is
        complete.
    :param trace: With False only the summary is kept, which is faster.
    :param policy_settings: The keyword arguments for the policy.
    :param on_progress: A function that is given the simulated time (s) as the run goes on.
    :param processes: Generator functions. Each is given the `Simulation`, and runs as a SimPy
        process.
    """
    scenario, found = load_scenario(scenario), find_policy(policy, policy_settings)
    with _interrupts(on_progress) as guard, _rare_collections():
        sim = Simulation(
            scenario,
            seed,
            out=out,
            force=force,
            trace=trace,
            idle_slots=getattr(found.policy, "needs_idle_slots", True),
            on_progress=guard.at_safe_point,
            processes=processes,
            policy=found.describe(),
        )
        try:
            note_what_is_left_out(sim.scenario, sim.world.layout)
            _drive(sim, found, guard)
        except BaseException as error:
            expected = isinstance(error, KeyboardInterrupt | PolicyError | VecsimError)
            sim.abort(error, expected and not guard.forced and not isinstance(error, WriteError))
            raise
    return sim.result


def seed_global_generators(seed: int) -> None:
    """In a process that vecsim owns, even a policy that ignores its `rng` should repeat."""
    random.seed(seed)
    np.random.seed(Stream(seed, "global").key % 2**32)  # noqa: NPY002


@contextmanager
def _rare_collections() -> Iterator[None]:
    """A run makes many objects and few cycles, so looking for those often only costs time."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and max(usual[0], 50_000))
    try:
        yield
    finally:
        gc.set_threshold(*usual)


class _InterruptGuard:
    """Holds Ctrl-C back until the engine is between events, so that the run can be closed."""

    def __init__(self, on_progress: Callable[[float], None] | None) -> None:
        self.on_progress = on_progress
        self.in_policy = self.pending = self.forced = False

    def handle(self, *_: object) -> None:
        if self.in_policy or self.pending:
            self.forced = not self.in_policy  # a second Ctrl-C does not wait
            raise KeyboardInterrupt
        self.pending = True

    def at_safe_point(self, time: float) -> None:
        if self.pending:
            raise KeyboardInterrupt
        if self.on_progress:
            self.on_progress(time)


@contextmanager
def _interrupts(on_progress: Callable[[float], None] | None) -> Iterator[_InterruptGuard]:
    guard = _InterruptGuard(on_progress)
    ours = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not ours or threading.current_thread() is not threading.main_thread():
        yield guard
        return
    signal.signal(signal.SIGINT, guard.handle)
    try:
        yield guard
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if guard.pending:  # it came as the run was closing; the caller must still hear of it
        raise KeyboardInterrupt


def ask_policy(sim: Simulation, found: FoundPolicy, method: Callable[..., Any], *given: Any) -> Any:
    """Call a method of a policy. What its own code raises becomes a `PolicyError`."""
    try:
        return method(*given)
    except VecsimError:
        raise
    except (Exception, SystemExit) as error:
        slot = round(sim.time / sim.scenario.slot)
        raise PolicyError(
            f"policy {found.name} raised {type(error).__name__} at slot {slot} "
            f"({sim.time:g} s): {error}"
        ) from error


def _drive(sim: Simulation, found: FoundPolicy, guard: _InterruptGuard) -> None:
    def ask(method: Callable[..., Any], *arguments: Any) -> Any:
        guard.in_policy = True
        try:
            return ask_policy(sim, found, method, *arguments)
        finally:
            guard.in_policy = False

    if reset := getattr(found.policy, "reset", None):
        ask(reset, sim.scenario, Stream(sim.seed, "policy").generator())
    while not sim.done:
        sim.step(ask(found.policy.decide, sim.observe()))
