"""Users' own models and processes. The guide's examples run with the other docs."""

import numpy as np
import pytest
from pytest import approx

import vecsim
from tests.engine.test_queues import THREE, one_core
from tests.helpers import only_task, simple, tasks_of
from vecsim import plugins


def test_a_channel():
    class ByDistance(vecsim.Channel):
        def __init__(self, stations, rng, metres):
            self.x, self.metres = stations[:, 0], metres

        def rates(self, senders, station):
            return 1e7 * self.metres / abs(senders.x - self.x[station])

    vecsim.register("channel", "by_distance", ByDistance)
    link = {"kind": "custom", "name": "by_distance", "settings": {"metres": "5"}}
    task = only_task(simple(rsus__link=link, job__result=1e7))
    assert (task["t_upload"], task["t_download"]) == approx((2, 2))
    with pytest.raises(vecsim.ScenarioError, match=r"by_distance.*metres"):
        vecsim.check(simple(rsus__link={"name": "by_distance"}))


def test_mobility_and_arrivals():
    class Leaving:
        mean_count = 1

        def __init__(self, rng):
            pass

        def legs(self, window):
            leg = {"vehicle": 0, "start": 0.0, "end": np.inf, "x": 0.0, "y": 0.0, "odometer": 0.0}
            leg |= {"vx": 40.0, "vy": 0.0, "leaves": False}
            return vecsim.Columns(**{name: np.array([value]) for name, value in leg.items()})

    class OnTheSecond:
        mean_rate = 1

        def __init__(self, rng):
            pass

        def during(self, visits):
            [(start, end)] = visits.rows("start", "end") or [(0, 0)]
            second = np.arange(np.ceil(start), end).astype(int)
            return vecsim.Columns(visit=0 * second, time=second.astype(float), number=second)

    vecsim.register("mobility", "leaving", Leaving)
    vecsim.register("arrivals", "seconds", OnTheSecond)
    scenario = simple(
        duration=5, vehicles__mobility={"name": "leaving"}, job__arrivals={"custom": "seconds"}
    )
    assert tasks_of(scenario, "local").rsu.fillna(-1).tolist() == [0, 0, 0, -1, -1]


def test_a_discipline_and_a_cost_reach_workers_and_a_stored_run_opens_without_them():
    vecsim.register("queue", "shortest", lambda part: part.work)
    vecsim.register("cost", "squared", lambda latency, energy, missed: latency**2)
    scenario = vecsim.load_scenario(one_core(THREE, queue="shortest"), {"cost.function": "squared"})
    assert vecsim.run(scenario, "edge", out="run").trace.tasks["cost"].to_pylist() == [16, 36, 9]
    assert vecsim.compare(scenario, ["edge"], seeds=1).rows[0]["total_cost"] == 61
    plugins.registered.clear()
    assert vecsim.write_report("run").exists()
    with pytest.raises(vecsim.ScenarioError, match=r"no queue model 'shortest'.*vecsim.register"):
        vecsim.check(scenario)


def test_a_process_of_ones_own_watches_and_intervenes():
    seen = []

    def saboteur(sim):
        yield sim.env.timeout(1.5)
        seen.append(sim.servers().backlog[0])
        sim.fail(0)

    result = vecsim.run(simple(), "edge", processes=[saboteur])
    assert seen == [approx(1.5 / 2)] and result.trace.tasks["latency"].to_pylist() == [approx(5.5)]
    assert result.trace.table("world/outages")["start"].to_pylist() == [1.5]


def with_rates(at_time):
    class Scripted(vecsim.Channel):
        def __init__(self, stations, rng):
            pass

        def rates(self, senders, station):
            return at_time(senders.time)

    vecsim.register("channel", "scripted", Scripted)
    return simple(rsus__link={"name": "scripted"}, refresh=0.25, job__result=1e7)


@pytest.mark.parametrize(("start", "end"), [(0, 0.5), (0.5, 1.25), (3, 3.5), (3.25, 5)])
def test_a_rate_of_zero_pauses_a_transfer_and_takes_no_energy(start, end):
    task = only_task(with_rates(lambda time: 1e7 * ((time < start - 0.1) | (time > end - 0.1))))
    assert (task["latency"], task["t_outage"]) == approx((4 + end - start, end - start))
    assert task["energy"] == approx(0.3 + 1)


@pytest.mark.parametrize("rate", [-1, np.nan])
def test_a_rate_that_means_nothing_is_refused(rate):
    with pytest.raises(vecsim.ScenarioError, match=r"'scripted' gave .* from 0 up"):
        only_task(with_rates(lambda time: 0 * time + rate))
