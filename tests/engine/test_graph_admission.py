"""Graphs under `admit` and `budget`."""

import numpy as np
import pytest
from pytest import approx

import vecsim
from tests.helpers import parked, simple
from vecsim import EDGE, HOLD, LOCAL

# Two entries and one exit. On its vehicle it takes 2 + 2 + 4 s. Its size is 30 Mbit.
JOIN = [
    {"name": "a", "size": 1e7, "cycles": 2e9},
    {"name": "b", "size": 2e7, "cycles": 2e9},
    {"name": "c", "cycles": 4e9, "after": {"a": 2e7, "b": 2e7}, "result": 1e7},
]


def joins(vehicles, at=(0,), **changes):
    job = {"arrivals": {"at": list(at)}, "subtasks": JOIN}
    return simple(tasks=[job], parked=parked(vehicles), **changes)


def tasks_under(scenario, policy):
    return vecsim.run(scenario, policy).trace.tasks.to_pandas().sort_values("task")


def test_a_graph_takes_one_place_and_a_declined_one_costs_nothing():
    result = vecsim.run(joins(3, admit=2), "local")
    tasks = result.trace.tasks.to_pandas().sort_values("task")
    assert tasks.outcome.tolist() == ["on_time", "on_time", "declined"]
    assert tasks.cost.tolist() == approx([0.5 * 8 + 0.5 * 0.6 * 8] * 2 + [0])
    assert tasks.energy.iloc[2] == 0 and "declined" in str(result.trace.explain(2))


def test_a_graph_has_the_rank_of_its_best_row():
    def policy(obs):
        return vecsim.Decision(LOCAL, rank=[2, 2, 0, 3] if obs.slot == 0 else 0)

    assert tasks_under(joins(2, admit=1), policy).outcome.tolist() == ["declined", "on_time"]


def test_later_subtasks_take_no_place():
    # The first graph's c is ready at 4 s, when the second graph arrives.
    tasks = tasks_under(joins(1, at=(0, 4), duration=5, admit=1), "local")
    assert tasks.outcome.tolist() == ["on_time", "on_time"]


def holding_b(obs):
    held = (obs.tasks.subtask == 1) & (obs.slot == 0)
    return vecsim.Decision(np.where(held, HOLD, LOCAL))


def test_a_held_entry_shares_its_graphs_fate_and_is_not_charged_again():
    left = []

    def policy(obs):
        left.append(obs.budget_left)
        return holding_b(obs)

    tasks = tasks_under(joins(2, admit=1, budget={"data": 1e8}), policy)
    assert tasks.outcome.tolist() == ["on_time", "declined"]
    assert left == [1e8, 7e7, 7e7]


def test_an_admitted_graph_runs_on_after_the_budget_is_spent():
    tasks = tasks_under(joins(1, at=(0, 10, 20), duration=30, budget={"data": 4e7}), "local")
    assert (tasks.created.tolist(), tasks.latency.tolist()) == ([0, 10], approx([8, 8]))


@pytest.mark.parametrize(
    ("policy", "latency"),
    [
        (holding_b, 1 + 1 + 2),
        # a and b end at 2 s; 20 Mbit go up, c computes for 1 s, and 5 Mbit come down.
        (lambda obs: vecsim.Decision(np.where(obs.tasks.subtask == 2, EDGE, LOCAL)), 5.5),
    ],
)
def test_the_last_graph_is_trimmed_as_a_whole(policy, latency):
    tasks = tasks_under(joins(3, budget={"data": 4.5e7, "last": "trimmed"}), policy)
    assert tasks.outcome.tolist() == ["on_time", "on_time", "declined"]
    cut = tasks.iloc[1]
    assert (cut["size"], cut.cycles, cut.result, cut.latency) == approx((1.5e7, 4e9, 5e6, latency))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("rate", [0.05, 1])
def test_the_limits_hold_under_any_policy(seed, rate):
    rng = np.random.default_rng(seed)
    arrivals = {"poisson": rate}
    jobs = [
        {"arrivals": arrivals, "subtasks": JOIN, "deadline": 20, "on_deadline": "drop"},
        {"name": "plain", "arrivals": arrivals, "size": 1e6, "cycles": 1e8},
    ]
    budget = {"data": 1.7e8, "last": "trimmed"}
    scenario = simple(tasks=jobs, parked=parked(4), duration=200, admit=2, budget=budget)

    def policy(obs):
        count = len(obs.tasks)
        return vecsim.Decision(rng.choice([LOCAL, EDGE, HOLD], count), rank=rng.random(count))

    tasks = tasks_under(scenario, policy)
    admitted = tasks[tasks.decided.notna() & (tasks.outcome != "declined")]
    assert admitted.groupby("decided").size().max() <= 2
    assert admitted["size"].sum() == approx(1.7e8)
    assert not tasks[tasks.outcome == "declined"][["cost", "energy"]].to_numpy().any()
    done = tasks[tasks.latency.notna()]
    assert done.filter(regex="^t_").sum(axis=1).tolist() == approx(done.latency.tolist())
