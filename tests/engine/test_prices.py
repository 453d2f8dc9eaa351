"""Prices, and costs that read the task."""

import pytest
from pytest import approx

import vecsim
from tests.helpers import CELLULAR, fixed, only_task, parked, simple, tasks_of

# The job has 10 Mbit, 4 Gcycles and a result of 2 Mbit.
PRICES = {
    "local": {"per_cycle": 1e-10},
    "edge": {"per_cycle": 1e-9, "per_bit": 1e-7},
    "cloud": {"per_cycle": 2e-9, "per_bit": 5e-7},
    "v2v": {"per_cycle": 3e-9},
}
ONLY_DELAY = {"delay_weight": 1, "energy_weight": 0}


@pytest.mark.parametrize(
    ("target", "share", "price"),
    [
        (vecsim.LOCAL, 0, 0.4),
        (vecsim.EDGE, 1, 4 + 1.2),
        (vecsim.EDGE, 0.25, 0.75 * 0.4 + 0.25 * 5.2),
        (vecsim.CLOUD, 1, 8 + 6),
        (vecsim.V2V, 1, 12),
    ],
)
def test_each_part_pays_the_price_of_its_tier(target, share, price):
    places = {"cloud": {}, "cellular": CELLULAR, "v2v": {"parked": [[20, 0]]}, "job__result": 2e6}
    free = only_task(simple(**places), fixed(target, share))
    task = only_task(simple(**places, prices=PRICES, cost__price_weight=3), fixed(target, share))
    assert (task["price"], task["cost"]) == approx((price, free["cost"] + 3 * price))


def test_a_dropped_task_pays_for_what_it_used():
    """By 1.5 s it has sent all its bits, and had half a second of a 2 GHz core."""
    scenario = simple(prices=PRICES, job__deadline=1.5, job__on_deadline="drop", job__result=2e6)
    assert only_task(scenario)["price"] == approx(1 + 1)


@pytest.mark.parametrize("policy", ["greedy", vecsim.Priced(vehicle_price=0), "cheapest_per_bit"])
@pytest.mark.parametrize(("per_cycle", "share"), [(0.9e-9, 4 / 7), (1.1e-9, 0)])
def test_planners_offload_only_while_it_is_worth_the_price(policy, per_cycle, share):
    """Up to a share of 4/7, each unit of share saves 4 s and pays for 4 Gcycles."""
    scenario = simple(prices={"edge": {"per_cycle": per_cycle}}, cost=ONLY_DELAY)
    assert only_task(scenario, policy)["share"] == approx(share)


def two_classes(function):
    vecsim.register("cost", "by_class", function)
    job = {"arrivals": {"at": [0]}, "size": 1e7, "cycles": 4e9}
    tasks = [job | {"name": "urgent"}, job | {"name": "thrifty"}]
    power = {"local": 0.1, "transmit": 1, "remote": 0}
    return simple(tasks=tasks, parked=parked(1), power=power, cost={"function": "by_class"})


def by_class(latency, energy, missed, task):
    return (task.task_class == 0) * latency + (task.task_class == 1) * energy


def test_a_registered_cost_reads_the_columns_of_the_task():
    assert tasks_of(two_classes(by_class), "local").cost.tolist() == approx([4, 0.4])


@pytest.mark.parametrize("policy", ["greedy", "cheapest_per_bit"])
def test_planners_forecast_with_a_cost_that_reads_the_task(policy):
    """Sending takes 1 J, where computing takes 0.4 J. So only the urgent task is offloaded."""
    urgent, thrifty = tasks_of(two_classes(by_class), policy).share
    assert urgent > 0.4 and thrifty == 0


def test_a_stepping_policy_is_told_the_same_price_and_cost():
    sim = vecsim.Simulation(simple(prices=PRICES, cost=ONLY_DELAY))
    sim.step(vecsim.Decision(vecsim.EDGE))
    assert sim.observe().finished.rows("price", "cost") == [approx((5, 3 + 5))]
