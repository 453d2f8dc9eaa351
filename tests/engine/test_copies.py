"""A run or an environment that is copied in mid-run goes on as the original does."""

import gc
import pickle
from copy import deepcopy
from pathlib import Path
from types import FunctionType, ModuleType

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vecsim
from tests.helpers import ROOT, driving, files_in, parked, simple
from tests.properties.test_all_models import Meddling, mixtures
from tests.strategies import seeds
from vecsim.engine.kernel.clock import COMPLETION, Alarm, Clock, Process, Timer
from vecsim.engine.parts.part import Part
from vecsim.trace.storage import writer

BUNDLED = sorted(path.stem for path in (ROOT / "scenarios").glob("*.yaml"))
TABLES = "tasks", "servers", "cloud", "vehicles", "finished", "charges", "candidates"


@pytest.fixture(autouse=True)
def short_blocks(monkeypatch):
    monkeypatch.setattr("vecsim.world.world._BLOCK_TASKS", 40)


def seen(obs):
    """All of an observation, in a form that `==` compares bit by bit."""
    tables = {name: getattr(obs, name) for name in TABLES} | dict(obs.features)
    columns = {
        (name, column): table[column].tobytes()
        for name, table in tables.items()
        for column in table
    }
    return obs.time, obs.budget_left, columns


def meddling(seed=0):
    policy = Meddling()
    policy.reset(None, np.random.default_rng(seed))
    return policy.decide


def greedy(obs):
    return vecsim.Greedy().decide(obs)


def halves(obs):
    return vecsim.Decision(vecsim.EDGE, 0.5)


def advanced(sim, decide, steps):
    for _ in range(steps):
        if not sim.done:
            sim.step(decide(sim.observe()))
    return sim


def story(sim, decide, steps=10**6):
    """What a policy sees from here on, and the summary."""
    told = [seen(sim.observe())]
    while not sim.done and len(told) <= steps:
        sim.step(decide(sim.observe()))
        told.append(seen(sim.observe()))
    return told, sim.stop().summary


def short(name):
    return vecsim.load_scenario(
        name, {"duration": 12 * vecsim.load_scenario(name).slot, "warmup": 0}
    )


@given(mixtures(), seeds, st.integers(0, 12))
def test_a_copy_goes_on_as_a_run_that_was_never_copied(scenario, seed, steps):
    def begun():
        return advanced(vecsim.Simulation(scenario, seed, trace=False), meddling(), steps)

    expected, original = story(begun(), meddling(1), 25), begun()
    copy, stray = deepcopy(original), deepcopy(original)
    advanced(stray, meddling(2), 25).stop()  # any state that they share would now be wrong
    assert story(original, meddling(1), 25) == expected
    assert story(deepcopy(copy), meddling(1), 25) == expected


@pytest.mark.parametrize("name", [*BUNDLED, "replayed"])
def test_a_copy_at_each_step_changes_nothing(name):
    scenario = (
        short(name) if name in BUNDLED else driving(duration=12, job__arrivals={"poisson": 1})
    )
    expected = vecsim.run(scenario, greedy, 1, trace=False).summary
    sim = vecsim.Simulation(scenario, 1, trace=False)
    while not sim.done:
        sim = advanced(deepcopy(sim), greedy, 1)
    assert sim.result.summary | {"policy": ""} == expected | {"policy": ""}


def changeable(root):
    """The ids of the runs, features, alarms and parts that an object leads to."""
    found, waiting = {}, [root]
    while waiting:
        each = waiting.pop()
        is_shared = isinstance(each, type | ModuleType | FunctionType | vecsim.Scenario)
        if id(each) not in found and not is_shared and "cython_function" not in repr(type(each)):
            found[id(each)] = each
            waiting += gc.get_referents(each)
    kinds = Alarm | Part | vecsim.Feature | vecsim.Simulation
    return {key for key, each in found.items() if isinstance(each, kinds)}


@pytest.mark.parametrize("name", BUNDLED)
def test_a_copy_shares_the_bulk_and_nothing_that_changes(name):
    sim = advanced(vecsim.Simulation(short(name), trace=False), greedy, 5)
    copy = deepcopy(sim)
    assert copy.scenario is sim.scenario and copy.world.layout is sim.world.layout
    assert copy.system.block.motion is sim.system.block.motion
    assert copy.system.block.tasks.size is sim.system.block.tasks.size
    assert changeable(sim) and not changeable(sim) & changeable(copy)
    assert not copy.observe().servers.x.flags.writeable


def test_uavs_that_fly_apart_do_not_change_each_other_s_tasks():
    scenario = simple(duration=6, job__arrivals={"periodic": 1}, sites=[], uavs=[{"at": [0, 0]}])

    def flying(vx):
        return lambda obs: vecsim.Decision(vecsim.EDGE, controls={"uavs": {"vx": [vx], "vy": [0]}})

    changes = {"uavs.0.radius": 30, "uavs.0.speed": 50}
    sim = vecsim.Simulation(vecsim.load_scenario(scenario, changes), trace=False)
    expected, copy = story(deepcopy(sim), flying(50)), deepcopy(sim)
    assert story(sim, flying(0)) != expected
    assert story(copy, flying(50)) == expected


@pytest.mark.parametrize("queue", ["fifo", "ps", "edf"])
def test_long_queues_do_not_reach_the_recursion_limit(queue):
    """Each vehicle has parts on two cores, which chains all cores and vehicles together."""
    scenario = simple(
        parked=parked(400),
        duration=3,
        job__size=0,
        job__arrivals={"at": [0, 1, 2]},
        rsus__server={"cores": 399, "cpu": 1e8, "queue": queue},
    )
    sim = advanced(vecsim.Simulation(scenario, trace=False), halves, 2)
    assert story(deepcopy(sim), halves) == story(sim, halves)


def test_a_process_ends_alike_in_a_copy():
    """Its end adds an event, and a lone download is rounded otherwise if any event is near."""

    class Ending(Process):
        def wake(self):
            self.has_ended = self.due == 2

    clock, pending = Clock(), []
    process = Ending(clock)
    clock.add(process, 1, COMPLETION)
    Timer(clock, 1, COMPLETION, lambda *_: setattr(clock, "paused", True), None)
    clock.run_until_paused()
    for each in deepcopy(process), process:

        def look(its, _):
            pending.append(its.peek())
            its.paused = True

        each.clock.add(each, 2, COMPLETION)
        Timer(each.clock, 2, COMPLETION, look, each.clock)
        each.clock.run_until_paused()
    assert pending[0] == pending[1]


@pytest.mark.parametrize("steps", [0, 25, 10**6])
def test_a_copy_of_a_traced_run_has_the_whole_summary_and_leaves_the_folder_alone(
    steps, monkeypatch
):
    monkeypatch.setattr(writer, "_FIRST_FILE", 20)
    scenario = vecsim.load_scenario("highway", {"duration": 2})
    sim = advanced(vecsim.Simulation(scenario, out="run"), halves, min(steps, 10))
    deepcopy(sim)  # a later copy must see the files that came since
    advanced(sim, halves, steps - 10)
    before, copy, aborted = files_in(), deepcopy(deepcopy(sim)), deepcopy(sim)
    aborted.abort(RuntimeError())
    del aborted
    summary = advanced(copy, halves, 10**6).result.summary
    assert files_in() == before
    assert summary == advanced(sim, halves, 10**6).result.summary
    assert summary["tasks"]["generated"] == sim.result.trace.tasks.num_rows
    with pytest.raises(vecsim.VecsimError, match="A copy of a run keeps only a summary"):
        _ = copy.result.trace


def test_a_copy_outlives_a_temporary_trace(monkeypatch):
    monkeypatch.setattr(writer, "_FIRST_FILE", 20)
    sim = advanced(vecsim.Simulation(short("highway")), halves, 8)
    copy, expected, folder = deepcopy(sim), story(sim, halves), sim.result.folder
    del sim
    gc.collect()
    assert not folder.exists()
    assert story(copy, halves) == expected


class Rent(vecsim.Feature):
    """It waits as the error for generators advises, and what it shows uses up random numbers."""

    def __init__(self, sim):
        super().__init__(sim)
        self.rng, self.rung = np.random.default_rng(0), sim.env.event()
        self.collect(None)

    def collect(self, _event):
        self.sim.charge("rent", self.rng.random())
        self.sim.env.timeout(0.7).callbacks.append(self.collect)

    def observe(self, tasks, now):
        return vecsim.Columns(noise=self.rng.random(1))

    def close(self, now):
        self.rung.succeed()


def test_a_feature_of_your_own_is_copied_with_its_timeouts():
    vecsim.register("feature", "rent", Rent)
    sim = advanced(vecsim.Simulation(simple(duration=6, features=["rent"])), halves, 2)
    held = sim.observe()
    copy = deepcopy(sim)
    assert seen(copy.observe()) == seen(held)
    assert story(copy, halves) == story(sim, halves)
    assert sim.result.summary["charges"]["rent"] > 0


def test_a_generator_is_refused_until_it_has_ended():
    def saboteur(sim):
        yield sim.env.timeout(1.5)

    sim = vecsim.Simulation(simple(duration=4), processes=[saboteur])
    with pytest.raises(vecsim.VecsimError, match=r"'saboteur' is a generator.*timeout"):
        deepcopy(sim)
    advanced(sim, halves, 2)
    assert story(deepcopy(sim), halves) == story(sim, halves)


def test_a_run_is_not_copied_within_a_step():
    class Copying(vecsim.Feature):
        def part_ended(self, part, now):
            deepcopy(self.sim)

    vecsim.register("feature", "copying", Copying)
    with pytest.raises(vecsim.VecsimError, match="between two steps"):
        vecsim.run(simple(features=["copying"]), "edge")


def test_a_copy_reports_no_progress():
    times = []
    sim = vecsim.Simulation(simple(duration=4), on_progress=times.append)
    before = times.copy()
    story(deepcopy(sim), halves)
    assert times == before


def episode(env, actions):
    steps = []
    while not env.unwrapped.simulation.done:
        steps.append(env.step(actions[len(steps)]))
    return steps


@pytest.mark.parametrize("kind", ["plain", "wrapped", "parallel"])
def test_a_copy_of_an_environment_finishes_the_episode_and_begins_the_same_next_one(kind):
    scenario = short("highway")
    if kind == "parallel":
        env = vecsim.ParallelOffloadEnv(scenario)
        spaces = gymnasium.spaces.Dict(env.action_spaces)
    else:
        if kind == "plain":
            env = vecsim.OffloadEnv(scenario, render_mode="rgb_array")
        else:
            env = gymnasium.make("vecsim/Offload-v0", scenario=scenario)
        spaces = env.action_space
    spaces.seed(0)
    actions = [spaces.sample() for _ in range(20)]
    env.reset(seed=1, options={"out": "run"})
    env.step(actions[-1])
    frame = env.unwrapped.render()
    before, copy = files_in(), deepcopy(env)
    np.testing.assert_equal(copy.unwrapped.render(), frame)
    steps, first = episode(copy, actions), copy.reset()
    copy.close()
    assert files_in() == before
    np.testing.assert_equal(episode(env, actions), steps)
    np.testing.assert_equal(env.reset(), first)
    assert Path("run/summary.json").exists()


def test_a_copy_of_an_environment_keeps_further_attributes_and_bookings():
    env = vecsim.OffloadEnv(simple(parked=parked(2), duration=2))
    env.reset(seed=0)
    env.forecast = env.observation.forecast
    env.chosen = env.forecast.tasks[0].remote[0]
    env.chosen.server.booked_work = 3.0
    copy = deepcopy(env)
    assert copy.observation is copy.simulation.observe()
    assert copy.forecast is copy.observation.forecast is not env.forecast
    assert copy.chosen is copy.forecast.tasks[0].remote[0]
    env.forecast.clear_bookings()
    assert copy.forecast.tasks[1].remote[0].server.booked_work == 3


def test_a_pickled_environment_needs_a_reset():
    env = vecsim.OffloadEnv(simple(duration=2))
    env.reset(seed=0)
    with pytest.raises(vecsim.VecsimError, match="call reset"):
        pickle.loads(pickle.dumps(env)).step(vecsim.Decision(vecsim.EDGE))
