"""When the drain ends, and what a task that is lost is charged."""

import re

import pytest
from pytest import approx

import vecsim
from tests.helpers import cli, fixed, only_task, parked, simple, write_fcd

STEP = {"name": "only", "size": 1e7, "cycles": 4e9}


@pytest.mark.parametrize(
    ("changes", "end"),
    [
        ({"drain": 3}, 1.5 + 3),  # from `duration`
        ({"drain": 3, "job__arrivals": {"at": [1.25]}}, 2 + 3),  # from the last task's boundary
        ({"drain": 0.25}, 2),  # not before the first boundary from `duration` on
        ({"drain": 3, "duration": 9, "budget": {"data": 1e7}}, 0 + 3),  # from the budget's end
        ({}, 1.5 + 60),
        ({"job__deadline": 10}, 1.5 + 10 * 10),
    ],
)
def test_when_the_drain_ends(changes, end):
    task = only_task(simple(**{"duration": 1.5, "job__cycles": 1e12} | changes), "local")
    assert (task["outcome"], task["settled"]) == ("unfinished", approx(end))


@pytest.mark.parametrize(("drain", "outcome"), [(3, "on_time"), (2.999, "unfinished")])
def test_a_task_may_finish_at_the_very_end_of_the_drain(drain, outcome):
    assert only_task(simple(drain=drain), "local")["outcome"] == outcome  # it takes 4 s


@pytest.mark.parametrize(("deadline", "charged_from"), [(10, 10), (2, 3), (None, 3)])
def test_a_lost_task_is_charged_from_the_later_of_its_deadline_and_its_loss(deadline, charged_from):
    # The vehicle leaves at 3 s, with 1 s of its 4 s still to compute.
    leaving = write_fcd({"v": [(time, 0, 0) for time in range(4)], "w": [(8, 0, 0), (9, 0, 0)]})
    task = only_task(simple(vehicles__mobility=leaving, job__deadline=deadline), "local")
    assert (task["outcome"], task["settled"], task["energy"]) == ("left", 3, approx(0.6 * 3))
    assert task["cost"] == approx(0.5 * (charged_from + 1) + 0.5 * 0.6 * 4 + 1)


def test_a_lost_task_pays_the_local_price_of_what_is_undone():
    prices = {"local": {"per_cycle": 1e-9}}
    scenario = simple(prices=prices, job__deadline=1, job__on_deadline="drop")
    held, begun = (only_task(scenario, fixed(target)) for target in (vecsim.HOLD, vecsim.LOCAL))
    assert (held["price"], begun["price"]) == approx((0, 1))  # what was really paid
    assert held["cost"] == approx(0.5 * (1 + 4) + 0.5 * 2.4 + 1 + 4)
    assert begun["cost"] == approx(0.5 * (1 + 3) + 0.5 * 2.4 + 1 + 4)


@pytest.mark.parametrize("job", [{}, {"tasks": [{"arrivals": {"at": [0]}, "subtasks": [STEP]}]}])
@pytest.mark.parametrize(("held", "outcome"), [(0, "declined"), (1, "dropped")])
def test_only_a_new_task_is_declined_for_free(job, held, outcome):
    def policy(obs):
        return vecsim.Decision(vecsim.HOLD if obs.slot < held else vecsim.EDGE)

    trace = vecsim.run(simple(parked=parked(2), admit=1, duration=2, **job), policy).trace
    story = trace.explain(1)
    assert (story.task["outcome"], story.cause.kind) == (outcome, "declined")
    assert story.task["cost"] == approx(held * (0.5 * (1 + 4) + 0.5 * 2.4 + 1))


def test_a_lost_task_never_finishes_in_percentiles():
    job = {"job__deadline": 5, "job__on_deadline": "drop", "rsus__link__shared": False}
    scenario = simple(parked=parked(10), rsus__server__cores=10, **job)

    def policy(obs):
        return vecsim.Decision([vecsim.EDGE if task else vecsim.HOLD for task in obs.tasks.task])

    result = vecsim.run(scenario, policy, out="run")
    assert result.summary["latency"] == {"mean": 3, "p50": 3, "p95": None, "p99": None}
    assert result.summary["finished_rate"] == 0.9
    assert re.search(r"3 s +3 s +never +never", cli("trace", "summary", "run").stdout)
