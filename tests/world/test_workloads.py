"""Weighted choices, groups of classes, and results that are a share of the size."""

import numpy as np
import pytest
from pytest import approx

import vecsim
from tests.helpers import only_task, parked, simple, tasks_of
from vecsim import Choice, ScenarioError, SlotChoice

MANY = {"duration": 100, "parked": parked(20), "job__arrivals": {"per_slot": 1}, "job__cycles": 1}


def within_chance(count, trials, probability):
    return (
        abs(count - trials * probability) <= 4 * (trials * probability * (1 - probability)) ** 0.5
    )


def test_values_are_chosen_in_proportion_to_their_weights():
    size = {"choice": [5, 10, 20, 30, 40], "weights": [0, 1, 0, 3, 0]}
    sizes = tasks_of(simple(**MANY, job__size=size), "local")["size"]
    assert set(sizes) == {10, 30} and within_chance((sizes == 10).sum(), 2000, 0.25)


def test_a_choice_by_hand():
    choice = Choice([10, 30], weights=[1, 3])
    assert choice.sample(lambda _: np.array([0.01, 0.24, 0.26, 0.99])).tolist() == [10, 10, 30, 30]
    assert choice.expected == SlotChoice([10, vecsim.Uniform(20, 40)], [1, 3]).expected == 25


def test_a_weighted_slot_choice_is_one_draw_for_the_whole_slot():
    size = {"slot_choice": [10, 30], "weights": ["90 %", "10 %"]}
    by_slot = tasks_of(simple(**MANY, job__size=size), "local").groupby("created")["size"]
    assert (by_slot.nunique() == 1).all() and within_chance((by_slot.max() == 10).sum(), 100, 0.9)


def test_an_override_keeps_the_weights_only_with_their_choice():
    scenario = simple(job__size={"choice": [1, 2], "weights": [1, 3]})
    for name, size in ("choice", Choice((5, 6), (1, 3))), ("uniform", vecsim.Uniform(5, 6)):
        changed = vecsim.load_scenario(scenario, {f"tasks.0.size.{name}": [5, 6]})
        assert changed.tasks[0].size == size


def test_a_result_is_a_share_of_the_size():
    task = only_task(simple(job__result="25 %"))  # 2.5 Mbit come down at 10 Mbit/s
    assert (task["result"], task["t_download"], task["latency"]) == approx((2.5e6, 0.25, 3.25))


def test_a_share_may_be_random_and_the_size_may_come_from_a_table(tmp_path):
    (tmp_path / "jobs.csv").write_text("time_s,size_bits\n" + "0,1000\n0,50\n" * 20)
    job = {"arrivals": {"file": "jobs.csv"}, "cycles": 1, "result": {"choice": [0, "10%"]}}
    tasks = tasks_of(simple(tasks=[job]), "local")
    assert set(zip(tasks["size"], tasks.result, strict=True)) == {
        *((1000, 0), (1000, 100), (50, 0), (50, 5))
    }


def test_weights_in_percent_do_not_make_a_result_a_share():
    result = {"choice": ["1 Mbit", "2 Mbit"], "weights": ["0 %", "100 %"]}
    assert only_task(simple(job__result=result))["result"] == 2e6


@pytest.mark.parametrize(
    "change",
    [
        {"job__result": "7 %"},
        {"job__result": {"normal": ["0.001 %", "33.3 %"]}},
        {
            "job__result": {
                "slot_choice": [Choice(["1 %", "2 %"], [1, 2]), "0 %"],
                "weights": [1, 9],
            }
        },
        {"job__cycles": Choice(["5 cycles/bit", "7 cycles/bit"], np.array([2, 1]))},
    ],
)
def test_they_are_stored_as_they_were_read(change):
    scenario = simple(**change)
    assert vecsim.load_scenario(scenario.to_dict()).tasks == scenario.tasks


def grouped(*probabilities, **last):
    jobs = [
        {"name": f"c{n}", "arrivals": {"per_slot": p, "group": "requests"}, "size": 1, "cycles": 1}
        for n, p in enumerate(probabilities)
    ]
    jobs[-1] |= last
    return {"duration": 100, "parked": parked(20), "tasks": jobs}


@pytest.mark.parametrize("probabilities", [(0.7, 0.2, 0.1), (0.1, 0, 0.3), (0.5,)])
def test_a_group_makes_at_most_one_task_a_slot(probabilities):
    tasks = tasks_of(simple(**grouped(*probabilities)), "local")
    assert not tasks.duplicated(["vehicle", "created"]).any()
    assert len(tasks) == 2000 or sum(probabilities) < 0.9
    for index, probability in enumerate(probabilities):
        assert within_chance((tasks["class"] == f"c{index}").sum(), 2000, probability)


def test_a_group_that_never_makes_a_task_leaves_the_others_alone():
    scenario = simple(**grouped(0, 0, 0, arrivals={"at": [0]}))
    assert tasks_of(scenario, "local")["class"].tolist() == ["c2"] * 20


def test_a_vehicle_makes_nothing_when_it_draws_a_class_of_another_type():
    types = [{"name": "car"}, {"name": "bus"}]
    tasks = tasks_of(simple(**grouped(0.5, 0.5, vehicles="bus"), vehicles__types=types), "local")
    by_bus = tasks.vehicle_type == "bus"
    assert set(tasks[by_bus].groupby("vehicle").size()) == {100}
    assert set(tasks[~by_bus]["class"]) == {"c0"}
    assert within_chance((~by_bus).sum(), 100 * tasks[~by_bus].vehicle.nunique(), 0.5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"job__size": {"choice": [1, 2], "weights": [1]}}, "size: give a list of 2 weights"),
        ({"job__size": {"choice": [1, 2], "weights": [2, -1]}}, "at least 0"),
        ({"job__size": {"choice": [1, 2], "weights": [0, 0]}}, "one of them above 0"),
        ({"job__size": {"uniform": [1, 2], "weights": [1, 1]}}, "weights go with choice"),
        ({"job__result": {"uniform": [5, "10 %"]}}, "'5' is not a share"),
        ({"job__result": "-5 %"}, "at least 0"),
        ({"job__arrivals": {"poisson": 1, "group": "g"}}, "group: this goes with per_slot"),
        (grouped(0.7, 0.4), "tasks.1.arrivals.per_slot: .* 'requests' add up to 1.1"),
    ],
)
def test_mistakes_are_refused(change, message):
    with pytest.raises(ScenarioError, match=message):
        simple(**change)
