"""The engine against queueing theory, each within a 99.9% interval over batch means."""

import math
from functools import cache

import numpy as np
import pytest
from scipy import stats

import vecsim
from tests.helpers import parked, simple, tasks_of

SLOT = 0.002  # short against the service times, so that arrivals stay Poisson


def assert_mean(values, expected):
    batches = [batch.mean() for batch in np.array_split(np.asarray(values), 21)[1:]]
    half_width = stats.t.ppf(0.9995, len(batches) - 1) * stats.sem(batches)
    assert half_width < 0.2 * expected  # or the check would prove little
    assert abs(np.mean(batches) - expected) < half_width


@cache
def queue(rate, cores=1, size="0", cycles="0"):
    def quantity(text):
        kind, *numbers = text.split()
        return {kind: numbers} if numbers else kind

    return simple(
        duration=30_000 / rate,
        slot=SLOT,
        rsus__server={"cores": cores, "cpu": 1},
        rsus__link={"rate": 1},
        job={"arrivals": {"poisson": rate}, "size": quantity(size), "cycles": quantity(cycles)},
    )


def test_erlang_c():
    load, cores = 2.0, 3
    busy = load**cores / math.factorial(cores) * cores / (cores - load)
    waits = busy / (sum(load**k / math.factorial(k) for k in range(cores)) + busy)
    tasks = tasks_of(queue(load, cores, cycles="exponential 1"))
    assert_mean(tasks.t_queue, waits / (cores - load))
    assert_mean(tasks.t_queue > 1e-9, waits)


@pytest.mark.parametrize(("cycles", "second_moment"), [("1", 1), ("uniform 0 2", 4 / 3)])
def test_pollaczek_khinchine(cycles, second_moment):
    rate = 0.6
    tasks = tasks_of(queue(rate, cycles=cycles))
    assert_mean(tasks.t_queue, rate * second_moment / (2 * (1 - rate)))


def test_a_link_is_processor_sharing():
    # A transfer of any size x takes x / (1 - load) on average.
    tasks = tasks_of(queue(0.6, size="lognormal 1 1"))
    assert_mean(tasks.t_upload, 1 / 0.4)
    small = tasks[tasks["size"] < 0.5]
    assert_mean(small.t_upload / small["size"], 1 / 0.4)


def test_littles_law():
    seen = []

    def watch(obs):
        seen.append(obs.servers.parts[0])
        return vecsim.Decision(vecsim.EDGE)

    # A second of transit takes the watcher's boundaries out of step with the arrivals.
    scenario = simple(
        duration=3000,
        slot=0.25,
        rsus__link={"rate": 1, "shared": False},
        job={
            "arrivals": {"poisson": 3},
            "size": {"uniform": [0, 1]},
            "cycles": {"exponential": 8e8},
        },
    )
    tasks = tasks_of(scenario, watch)
    assert_mean(seen, 3 * (tasks.t_queue + tasks.t_compute).mean())


def test_overload_raises_cost_and_lowers_the_on_time_rate():
    def summary(count):
        job = {"arrivals": {"poisson": 1}, "size": 1e5, "cycles": 4e8, "deadline": 1}
        scenario = simple(duration=100, slot=0.1, parked=parked(count), job=job)
        return vecsim.run(scenario, "edge", trace=False).summary

    runs = [summary(count) for count in (3, 9, 12, 25)]  # two cores carry 10
    costs, rates = [run["cost"]["mean"] for run in runs], [run["on_time_rate"] for run in runs]
    assert costs == sorted(costs) and rates == sorted(rates, reverse=True)
    assert [run["backlog_growing"] for run in runs] == [False, False, True, True]
