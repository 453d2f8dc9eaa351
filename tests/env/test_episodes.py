"""How an environment's episode ends, and which traffic its copies meet."""

import pickle
from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given
from pytest import approx

import vecsim
from tests.helpers import simple
from tests.strategies import GRAPH, Erratic, scenarios, seeds

TO_THE_EDGE = vecsim.Decision(vecsim.EDGE)
TABLES = "tasks", "servers", "cloud", "vehicles", "helpers", "inputs"


def play(scenario, decide, seed=0, steps=None, **options):
    """The environment, and each step's observation, state, reward, ending and info."""
    env, story = vecsim.OffloadEnv(scenario, **options), []
    env.reset(seed=seed, options={"trace": True})
    while not env.simulation.done and len(story) != steps:
        outcome = env.step(decide(env.observation))
        story.append((env.observation, *outcome))
    return env, story


def assert_same(first, second):
    assert (first.slot, first.time) == (second.slot, second.time)
    for table in TABLES:
        a, b = getattr(first, table), getattr(second, table)
        for column in b:
            assert a[column] == approx(b[column], abs=1e-6, nan_ok=True), (table, column)


@pytest.mark.parametrize(("drain", "total"), [(60, 3 * 2.15), (0, None)])
def test_the_last_step_by_hand(drain, total):
    # Tasks come at 0, 1 and 2 s. Each uploads for 1 s and computes for 2 s, at a cost of 2.15.
    scenario = simple(duration=3, drain=drain, job__arrivals={"per_slot": 1})
    env, story = play(scenario, lambda obs: TO_THE_EDGE)
    obs, _, reward, terminated, truncated, info = story[-1]
    assert (len(story), reward, terminated, truncated) == (3, approx(-2.15), False, True)
    assert (obs.time, obs.tasks.task.tolist(), info["tasks"]) == (3, [3], [0])
    assert obs.servers.backlog.tolist() == approx([(1 + 2) / 2])
    cost = env.result.summary["cost"]
    assert info["drain_cost"] == approx((total or cost["total"]) - 2.15)
    assert info["cost_per_task"] == approx(cost["mean"])
    assert env.result.trace.tasks["task"].to_pylist() == [0, 1, 2]
    assert env.simulation.observe().finished.task.tolist() == [0, 1, 2]


def test_warmup_and_a_reward_of_ones_own_at_the_last_step():
    scenario = simple(duration=3, warmup=1.5, job__arrivals={"per_slot": 1})
    story = play(scenario, lambda obs: TO_THE_EDGE, reward=lambda obs: len(obs.finished))[1]
    _, _, reward, _, _, info = story[-1]
    assert (reward, info["tasks"], info["drain_cost"]) == (1, [], approx(2.15))


def test_a_held_task_is_decided_in_the_drain():
    scenario = simple(job__arrivals={"at": [0, 4]})
    _, story = play(scenario, lambda obs: vecsim.Decision(vecsim.HOLD if obs.time < 3 else 0))
    assert [step[4] for step in story] == [False, False, False, True]
    obs, _, reward, _, _, info = story[-1]
    assert (obs.time, obs.tasks.created.tolist(), obs.servers.parts.tolist()) == (4, [4], [1])
    assert (reward, info["drain_cost"]) == (0, approx(2.15 + 0.5 * 3))


def test_a_task_held_to_the_end_is_still_in_the_next_state():
    env, story = play(simple(drain=2), lambda obs: vecsim.Decision(vecsim.HOLD))
    assert (story[-1][0].time, story[-1][0].tasks.task.tolist()) == (4, [0])
    assert story[-1][-1]["drain_cost"] == approx(env.result.summary["cost"]["total"])


def test_a_graph_ends_its_episode_at_its_last_subtask():
    chain = [{"name": "a", "cycles": 2.5e9}, {"name": "b", "cycles": 2e9, "after": {"a": 0}}]
    scenario = simple(tasks=[{"arrivals": {"at": [0]}, "subtasks": chain}])
    _, story = play(scenario, lambda obs: vecsim.Decision(vecsim.LOCAL))
    assert [(step[0].time, step[2], step[4]) for step in story] == [(3, 0, False), (4, 0, True)]
    assert story[-1][-1]["drain_cost"] == approx(0.5 * 5 + 0.5 * 0.6 * 4.5)


@pytest.mark.parametrize("block_tasks", [1, 8192])
@pytest.mark.parametrize("drain", [0, 0.05, 60])
@pytest.mark.parametrize("kind", ["plain", "instant", "graph"])
def test_the_last_step_is_that_of_a_longer_run(kind, drain, block_tasks, monkeypatch):
    monkeypatch.setattr("vecsim.world.world._BLOCK_TASKS", block_tasks)
    job = {
        "plain": {"size": 1e6, "cycles": 1e8},
        "instant": {"size": 0, "cycles": 0},
        "graph": {"subtasks": GRAPH if drain < 0.1 else GRAPH[1:3]},
    }[kind]
    overrides = {"tasks": [{"arrivals": {"poisson": 9}, **job}], "drain": drain, "v2v": {}}
    overrides |= {"slot": 0.1, "vehicles.mobility.count": 20}
    short, long = (vecsim.load_scenario("highway", overrides | {"duration": t}) for t in (1, 2))
    story = play(short, lambda obs: TO_THE_EDGE, max_tasks=300)[1]
    expected = play(long, lambda obs: TO_THE_EDGE, steps=11, max_tasks=300)[1][-1]
    obs, state, reward, _, truncated, _ = story[-1]
    assert (len(story), truncated) == (11, True) and len(obs.tasks) > 5
    assert_same(obs, expected[0])
    assert (state, reward) == (approx(expected[1]), approx(expected[2]))


@given(scenarios(), seeds)
def test_any_episode_with_the_past_of_a_longer_run_has_its_next_state(scenario, seed):
    stories = []
    for slots in 12, 24:
        policy, overrides = Erratic(), {"duration": slots * scenario.slot, "budget": None}
        policy.reset(scenario, np.random.default_rng(seed))
        steps = len(stories[0]) if stories else None
        run = vecsim.load_scenario(scenario, overrides)
        stories.append(play(run, policy.decide, seed, steps, max_tasks=2000)[1])  # room for holds
    pasts = [[(step[0].slot, step[0].tasks.task.tolist()) for step in s[:-1]] for s in stories]
    if pasts[0] == pasts[1]:  # or else later tasks had come by the last decision
        assert_same(stories[0][-1][0], stories[1][-1][0])


@pytest.mark.parametrize("copy", [deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("kind", ["OffloadEnv", "ParallelOffloadEnv"])
def test_copies_meet_the_same_traffic_only_once_seeded(kind, copy):
    env = getattr(vecsim, kind)(
        simple(job__arrivals={"per_slot": 1}, job__size={"exponential": 1e6})
    )

    def first_sizes():
        copies = [copy(env) for _ in range(3)]
        for each in copies:
            each.reset()
        return {each.observation.tasks.size[0] for each in copies}

    assert len(first_sizes()) == 3
    env.reset()
    assert len(first_sizes()) == 3
    env.reset(seed=1)
    assert len(first_sizes()) == 1


def test_a_generator_that_is_given_to_gymnasium_chooses_the_episodes():
    env, seeds = vecsim.OffloadEnv(simple()), set()
    for _ in range(2):
        env.np_random = np.random.default_rng(7)
        env.reset()
        seeds.add(env.simulation.seed)
    assert len(seeds) == 1
