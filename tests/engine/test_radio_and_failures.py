"""V2V, resource allocation, fading, interference, outages and bursts."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import vecsim
from tests.helpers import (
    BACKHAUL,
    CELLULAR,
    driving,
    only_task,
    parked,
    simple,
    tasks_of,
    write_fcd,
)
from vecsim import EDGE, LOCAL, V2V

SIDELINK = {"range": 100, "link": {"rate": 1e7}, "parked": [[50, 0]], "parked_cpu": 2e9}
# SNR = 30,000 / distance^2, so 3 at 100 m: 2 Mbit/s.
RADIO = {
    "kind": "log_distance",
    **{
        "bandwidth": 1e6,
        "power": 1,
        "gain": 3e4,
        "noise": 1,
        "station_height": 0,
        "vehicle_height": 0,
    },
}


def deciding(*fields, **more):
    return lambda obs: vecsim.Decision(*fields, **more)


def test_a_helper_takes_the_work_over_a_sidelink():
    result = vecsim.run(simple(v2v=SIDELINK, job__result=5e6), "v2v")
    [task] = result.trace.tasks.to_pylist()
    assert (task["target"], task["latency"], task["energy"]) == ("v2v", approx(3.5), approx(1.3))
    assert "the sidelink to vehicle 1000000000" in str(result.trace.explain(0))
    assert only_task(simple(v2v=SIDELINK | {"range": 30}), "v2v")["target"] == "local"


def test_a_policy_sees_its_helpers_and_may_name_one():
    scenario = simple(parked=[[0, 0], [30, 0], [80, 0], [500, 0]], v2v=SIDELINK | {"candidates": 2})
    helpers = vecsim.Simulation(scenario).observe().helpers
    assert helpers.take(helpers.row == 0).rows("vehicle", "distance", "cpu") == [
        (1, 30, 1e9),
        (10**9, 50, 2e9),
    ]
    assert 3 not in helpers.row
    # Vehicle 1 runs its own task first, on the same core.
    tasks = tasks_of(scenario, deciding([V2V, LOCAL, V2V, LOCAL], helper=[1, -1, 0, -1]))
    assert tasks.finished[0] == approx(8) and tasks.target[2] == "local"


@pytest.mark.parametrize(
    ("rule", "outcome", "settled"), [("retry", "on_time", 5.6), ("lose", "dropped", 1.6)]
)
def test_a_broken_sidelink_retries_or_loses_the_work(rule, outcome, settled):
    away = write_fcd({"v": [(0, 0, 0), (10, 1000, 0)]})  # 100 m past the helper at 1.5 s
    result = vecsim.run(simple(vehicles__mobility=away, v2v=SIDELINK, on_failure=rule), "v2v")
    [task] = result.trace.tasks.to_pylist()
    assert (task["outcome"], task["settled"]) == (outcome, approx(settled))
    assert task["t_outage"] == (approx(1.6) if rule == "retry" else None)
    assert "went out of reach" in str(result.trace.explain(0))


def test_a_helper_that_leaves_the_map_takes_its_work_with_it():
    tracks = {"v": [(t, 0, 0) for t in range(9)], "helper": [(t, 9, 0) for t in range(3)]}
    scenario = simple(vehicles__mobility=write_fcd(tracks), v2v=SIDELINK | {"parked": []})
    assert tasks_of(scenario, "v2v").finished[0] == approx(2 + 4)


def test_weights_divide_a_link():
    tasks = tasks_of(simple(parked=parked(2)), deciding(EDGE, weight=[3, 1]))
    assert tasks.t_upload.tolist() == approx([4 / 3, 2])


def test_less_power_is_slower_and_cheaper_and_more_is_capped():
    scenario = simple(parked=[[100, 0]], rsus__link=RADIO, job__size=2e6, job__cycles=0)
    low, high = (only_task(scenario, deciding(EDGE, power=watts)) for watts in (1 / 3, 50))
    assert (low["t_upload"], low["energy"]) == approx((2, 0.3 * 2 / 3))
    assert (high["t_upload"], high["energy"]) == approx((1, 0.3))


def test_a_cycles_energy_grows_as_the_square_of_the_frequency():
    result = vecsim.run(simple(), deciding(LOCAL, frequency=5e8))
    [task] = result.trace.tasks.to_pylist()
    assert (task["latency"], task["energy"]) == approx((8, 0.6 * 4 / 4))
    assert result.trace.slots["local_power"].to_pylist()[:8] == approx([0.6 / 8] * 8)
    assert "at 50.0% speed" in str(result.trace.explain(0))
    with pytest.raises(vecsim.DecisionError, match="has the frequency -1"):
        vecsim.run(simple(), deciding(LOCAL, frequency=-1))


@pytest.mark.parametrize("fading", ["rayleigh", {"kind": "rician", "k_factor": 5}])
def test_fading_gives_the_outage_probability_of_theory(fading):
    link, rates = RADIO | {"fading": fading}, []
    scenario = simple(
        duration=20,
        parked=[[100, 0]] * 500,
        rsus__link=link,
        job__arrivals={"per_slot": 1},
        job__cycles=0,
    )
    vecsim.run(
        scenario, lambda obs: rates.extend(obs.tasks.rate) or vecsim.Decision(LOCAL), trace=False
    )
    k = 0 if fading == "rayleigh" else 10**0.5
    # Under 1 Mbit/s means an SNR under 1, a third of the mean.
    expected = 1 - math.exp(-1 / 3) if not k else stats.ncx2.cdf(2 * (k + 1) / 3, 2, 2 * k)
    assert np.mean(np.array(rates) < 1e6) == approx(expected, abs=0.02)


def test_a_transfer_meets_a_new_fade_at_each_refresh():
    link = RADIO | {"fading": "rayleigh"}
    task = only_task(simple(parked=[[100, 0]], rsus__link=link, job__size=4e8, drain=999))
    ergodic = stats.expon.expect(lambda gain: 1e6 * math.log2(1 + 3 * gain))
    assert 4e8 / task["t_upload"] == approx(ergodic, rel=0.05)


@pytest.mark.parametrize(("reuse", "times"), [(2, [1, 2]), (1, None)])
def test_cells_on_one_band_disturb_each_other_while_both_send(reuse, times):
    # Each is 100 m from its own RSU, and 200 m from the other's, which hears it at 0.75.
    places = {"sites": [[0, 0], [300, 0]], "parked": [[100, 0], [200, 0]]}
    scenario = simple(
        **places, rsus__link=RADIO, rsus__interference={"reuse": reuse}, job__size=4e6
    )
    result = vecsim.run(scenario, deciding(EDGE, [0.5, 1]))
    together = 2 / math.log2(1 + 3 / 1.75)
    uploads = result.trace.table("parts").to_pandas().query("part == 'remote'")
    assert uploads.uploaded.tolist() == approx(times or [together, together + 1])
    assert uploads.interfered.fillna(0).tolist() == approx([0 if times else together - 1] * 2)


@pytest.mark.parametrize(("rule", "settled"), [("retry", 2 + 2 + 0.4), ("lose", 2)])
def test_work_on_a_failed_server_is_retried_in_the_cloud_or_lost(rule, settled):
    outage = {"what": "server", "during": [[2, 9]]}
    scenario = simple(outages=outage, on_failure=rule, cellular=CELLULAR, cloud={"latency": 0})
    result = vecsim.run(scenario, "edge")
    [task] = result.trace.tasks.to_pylist()
    assert task["settled"] == approx(settled) and "server 0 failed" in str(result.trace.explain(0))
    # The attempt that failed took energy too.
    assert task["energy"] == approx(0.3 + 0.5 + (0.3 * 2 + 0.5 * 0.4) * (rule == "retry"))


def test_what_is_down_is_seen_and_avoided():
    outages = [{"what": ["server", "cloud"], "during": [[0, 1]]}]
    scenario = simple(outages=outages, cloud={}, duration=2, job__arrivals={"at": [0, 1]})
    obs = vecsim.Simulation(scenario).observe()
    assert (obs.servers.room[0], obs.cloud.room[0], obs.servers.on_air[0]) == (0, 0, True)
    assert tasks_of(scenario).target.tolist() == ["local", "edge"]


@pytest.mark.parametrize("handoff", ["nearest", "a3", "per_slot"])
def test_an_rsu_that_fails_hands_its_vehicles_on_and_takes_them_back(handoff):
    places = {
        "sites": [[0, 0], [90, 0]],
        "rsus__link": RADIO,
        "rsus__handoff": handoff,
        "duration": 9,
    }
    trace = vecsim.run(simple(**places, outages={"what": "rsu", "at": 0, "during": [[2, 5]]})).trace
    changes = trace.columns("world/serving").rows("time", "rsu")
    assert changes == [(0, 0), (2, 1), (approx(5.3 if handoff == "a3" else 5), 0)]


def test_an_upload_keeps_its_bits_through_an_rsus_outage():
    task = only_task(driving(sites=[[0, 0]], outages={"what": "rsu", "during": [[0.5, 2]]}))
    assert (task["t_upload"], task["t_outage"]) == approx((1, 1.5))


def test_random_outages_give_the_availability_of_theory():
    outage = {"what": "server", "mtbf": 3, "mttr": 1}
    scenario = simple(
        duration=8000, job__arrivals={"per_slot": 1}, job__size=0, job__cycles=0, outages=outage
    )
    trace = vecsim.run(scenario, "edge").trace
    assert (trace.tasks.to_pandas().target == "edge").mean() == approx(3 / 4, abs=0.025)
    periods = trace.table("world/outages").to_pandas()[:-1]
    assert (periods.end - periods.start).mean() == approx(1, abs=0.08)


def test_a_profile_scales_the_rate_in_time():
    profile = {"profile": [[0, 0], [2, 3], [3, 0.5]], "repeat": 5}
    quick = {"duration": 10, "job__size": 0, "job__cycles": 0, "backhaul": BACKHAUL}
    scenario = simple(**quick, parked=parked(500), job__arrivals={"poisson": 1, **profile})
    counts = np.bincount(tasks_of(scenario).created.astype(int) % 5)
    assert counts.tolist() == approx([0, 0, 3000, 500, 500], rel=0.15)
    assert vecsim.check(scenario)["tasks"]["expected"] == approx(4000)
    ticks = tasks_of(simple(**quick, job__arrivals={"periodic": 1, **profile})).created
    assert len(ticks) == 8 and np.diff(ticks[:3]) == approx([1 / 3] * 2)
