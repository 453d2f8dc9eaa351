"""The forecast that `greedy` decides by, and the times in an environment's state."""

import pytest
from pytest import approx

import vecsim
from tests.helpers import BACKHAUL, CELLULAR, driving, only_task, simple, write_fcd


@pytest.mark.parametrize(("via", "latency"), [("rsu", 2 * (0.01 + 0.3)), ("cellular", 2 * 0.3)])
def test_the_forecast_has_the_clouds_latency_both_ways(via, latency):
    scenario = simple(backhaul=BACKHAUL, cellular=CELLULAR, cloud={"latency": 0.3, "via": via})
    offers = vecsim.offers(vecsim.Simulation(scenario).observe())
    assert offers.latency.tolist() == approx([0, latency])


@pytest.mark.parametrize(
    ("latency", "target", "share"), [(0.4, "cloud", (4 - 0.8) / (4 + 1.5)), (0.5, "edge", 4 / 7)]
)
def test_greedy_leaves_a_faster_cloud_that_is_too_far(latency, target, share):
    # Only delay costs, so both parts end together. With the server that is at 4 x 3 / 7 s. The
    # cloud computes in 0.5 s, so with it that is at 4 x (1.5 + 2 x latency) / 5.5 s. The two are
    # equal at a latency of 0.43 s.
    scenario = simple(
        backhaul={"latency": 0}, cloud={"cpu": 8e9, "latency": latency}, cost={"energy_weight": 0}
    )
    task = only_task(scenario, "greedy")
    assert (task["target"], task["share"]) == (target, approx(share))


@pytest.mark.parametrize(("speed", "target", "latency"), [(40, "v2v", 12 / 7), (100, "local", 4)])
def test_greedy_leaves_a_helper_that_will_be_out_of_range_too_soon(speed, target, latency):
    # The helper is in range for 150 m: 3.75 s or 1.5 s. The whole task would take 3 s there, and
    # the best share, 4 / 7, takes 12 / 7 s.
    scenario = simple(
        vehicles__mobility=write_fcd({"v": [(0, 0, 0), (10, 10 * speed, 0)]}),
        sites=[[0, 900]],
        v2v={"range": 100, "link": {"rate": 1e7}, "parked": [[50, 0]], "parked_cpu": 2e9},
    )
    task = only_task(scenario, "greedy")
    assert (task["chosen_target"], task["latency"]) == (target, approx(latency))


def test_each_time_in_the_state_is_under_its_own_name():
    scenario = driving(job__deadline=12, job__result=5e6, cloud={"cpu": 8e9, "latency": 0.3})
    seconds = {
        "local_time": 4,
        "time_left": 12,
        "dwell": 10,  # 100 m at 10 m/s
        "edge_airtime": 1,
        "edge_compute": 2,
        "edge_delay": 0.5,
        "cloud_compute": 0.5,
        "cloud_delay": 2 * (0.01 + 0.3) + 0.15 + 0.5,
    }
    env = vecsim.OffloadEnv(scenario, max_tasks=1)
    state = dict(zip(env.features, env.reset(seed=0)[0], strict=True))
    assert {name: state[name] for name in seconds} == approx(
        {name: time / (time + 4) for name, time in seconds.items()}
    )
