"""What a study concludes."""

import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import ttest_rel

import vecsim
from tests.helpers import parked, simple
from vecsim.study.conclusion import conclude
from vecsim.study.intervals import holm, paired_p_value, rate_interval
from vecsim.study.metrics import metric_named

# b less a is 1, 2 and 1.5: t = 5.196 with two degrees of freedom, so p = 1 - t / sqrt(t² + 2).
A, B, C = ({0: 1, 1: 2, 2: 3}, {0: 2, 1: 4, 2: 4.5}, {0: 9, 1: 4, 2: 20})


def test_the_best_is_held_against_the_runner_up():
    assert conclude({"": {"b": B, "a": A}}, metric_named("cost")) == [
        "a is best, with cost per task 2. That is 42.9% below the runner-up, b (3.5), and the "
        "difference is significant (p = 0.035).",
        "The test is a paired t-test at the 5% level.",
    ]


def test_more_comparisons_ask_for_more_evidence():
    finding, method = conclude({"": {"c": C, "b": B, "a": A}}, metric_named("cost"))
    assert "the runner-up, b" in finding and "not significant (p = 0.11)" in finding
    assert "Holm's correction for all 3 comparisons" in method


@pytest.mark.parametrize(
    ("metric", "start"),
    [("on_time_rate", "b is best"), ("energy", "a is best"), ("mine", "b is highest")],
)
def test_the_metric_says_which_way_is_better(metric, start):
    assert conclude({"": {"a": A, "b": B}}, metric_named(metric))[0].startswith(start)


def test_ties_single_seeds_and_several_points():
    cost, far = metric_named("cost"), {seed: value + 5 for seed, value in A.items()}
    assert conclude({"": {"a": A, "twin": A}}, cost)[0].startswith("a and twin tie")
    assert "too few seeds" in conclude({"": {"a": {0: 1}, "b": {0: 2}}}, cost)[0]
    assert conclude({"": {"a": A, "failed": {}}}, cost) == []
    lines = conclude({"n = 1": {"a": A, "b": far}, "n = 2": {"a": A, "b": C}}, cost)
    assert lines[0] == (
        "By cost per task, a is best by a significant margin at 1 of the 2 points; no policy is "
        "significantly ahead at 1."
    )
    assert lines[2].startswith("At n = 2: a is best")


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.6]) == approx([0.09, 0.04, 0.09, 0.6])


@given(st.lists(st.integers(-50, 50), min_size=2, max_size=9, unique=True))
def test_the_p_value_is_scipys(differences):
    others = [100.0 + 7 * seed for seed in range(len(differences))]
    values = [base + each for base, each in zip(others, differences, strict=True)]
    found = paired_p_value(dict(enumerate(values)), dict(enumerate(others)))
    assert found == approx(ttest_rel(values, others).pvalue)


def test_seeds_that_agree_on_a_rate_leave_room_for_doubt():
    # Four runs of 100 tasks count as 40 trials, and 0.912 ** 40 = 2.5%.
    perfect = dict.fromkeys(range(4), 1.0)
    assert rate_interval(perfect, [100] * 4) == approx({"mean": 1, "low": 0.025**0.025, "high": 1})
    assert paired_p_value(perfect, dict.fromkeys(range(4), 0.9), of_rates=True) == 2 / 2**4


@given(st.lists(st.floats(0, 1) | st.sampled_from([0, 1]), min_size=2), st.integers(0, 10**6))
def test_the_interval_of_a_rate_has_a_width_and_lies_within_0_and_1(rates, tasks):
    found = rate_interval(dict(enumerate(rates)), [tasks] * len(rates))
    assert 0 <= found["low"] <= found["mean"] <= found["high"] <= 1
    assert found["low"] < found["high"]


def picky(obs):
    return vecsim.Decision(np.where(obs.tasks.task % 2, vecsim.EDGE, vecsim.HOLD))


@pytest.mark.parametrize(
    ("metric", "said"),
    [
        ("latency_mean", r"picky is lowest.*\(edge 100.0%, picky 50.0%\), so this does not show"),
        ("energy", r"picky is lowest.*so this does not show which is better"),
        ("latency_p99", "Only edge has a finite p99 latency"),
        ("cost", "edge is best"),
    ],
)
def test_a_policy_that_loses_tasks_is_not_called_the_best(metric, said):
    job = {"job__deadline": 9, "job__on_deadline": "drop"}
    study = {"scenario": simple(parked=parked(2), **job), "policies": ["edge", picky]}
    result = vecsim.sweep(study | {"seeds": 2, "metrics": [metric]})
    assert re.search(said, result.conclusion[0]) and "picky is best" not in str(result)
    assert "± 0" not in str(result) and "Infinity" not in json.dumps(result.summary)
