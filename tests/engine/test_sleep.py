"""The power of sites, and servers that sleep."""

import pytest
from pytest import approx

import vecsim
from tests.engine.test_uavs import observations, rows
from tests.helpers import parked, simple
from vecsim import EDGE, LOCAL, Decision

POWER = {"idle": "100 W", "busy": "20 W", "asleep": "10 W", "wake": "1.5 s"}


def powered(**changes):
    return simple(**{"rsus__server__power": POWER, "duration": 10, **changes})


def commanding(commands, target=EDGE):
    """`commands` has the control of some slots."""

    def policy(obs):
        given = obs.slot in commands
        return Decision(target, controls={"sleep": commands[obs.slot]} if given else None)

    return policy


def states(result):
    return [
        (approx(time), state) for time, state in rows(result, "features/sleep", "time", "state")
    ]


@pytest.mark.parametrize("queue", ["fifo", "ps", "edf"])
def test_a_site_draws_its_idle_power_and_more_for_each_busy_core(queue):
    summary = vecsim.run(powered(parked=parked(3), rsus__server__queue=queue), "edge").summary
    assert summary["features"]["sleep"] == approx(
        {"energy": 10 * 100 + 3 * 2 * 20, "asleep": 0, "wakes": 0}
    )
    assert summary["charges"] == {}
    plain = simple(parked=parked(3), rsus__server__queue=queue)
    assert summary["energy"] == vecsim.run(plain, "edge").summary["energy"]


def test_a_part_wakes_a_sleeping_server_and_waits_for_it():
    scenario = powered(job__arrivals__at=[2], cost__infrastructure_weight=0.01)
    result = vecsim.run(scenario, commanding({0: [True]}))
    assert states(result) == [(0, "awake"), (0, "asleep"), (3, "waking"), (4.5, "awake")]
    assert rows(result, "tasks", "latency", "t_fetch") == [approx((1 + 1.5 + 2, 1.5))]
    energy = 3 * 10 + 7 * 100 + 2 * 20
    assert result.summary["features"]["sleep"] == approx(
        {"energy": energy, "asleep": 0.3, "wakes": 1}
    )
    assert result.summary["charges"] == approx({"infrastructure": 0.01 * energy})


def test_a_server_that_is_woken_ahead_holds_a_part_only_for_the_rest():
    result = vecsim.run(powered(job__arrivals__at=[2]), commanding({0: [True], 2: [False]}))
    assert rows(result, "tasks", "t_fetch") == [(approx(0.5),)]


def test_a_busy_server_finishes_its_work_before_it_sleeps():
    result = vecsim.run(powered(job__cycles="5 Gcycles"), commanding({2: [True]}))
    assert states(result) == [(0, "awake"), (4, "asleep")]  # its work ends at 3.5 s
    result = vecsim.run(powered(job__cycles="5 Gcycles"), commanding({2: [True], 3: [False]}))
    assert states(result) == [(0, "awake")]


def test_a_server_with_no_wake_time_holds_nothing():
    result = vecsim.run(powered(rsus__server__power={"idle": 5}), commanding({0: True}))
    assert states(result) == [(0, "awake"), (0, "asleep"), (1, "awake")]
    assert rows(result, "tasks", "latency") == [(approx(3),)]


def test_the_observation_and_the_forecast_have_the_time_to_wake():
    seen, _ = observations(powered(job__arrivals__at=[2, 4]), commanding({0: [True]}))
    assert seen[2].servers.rows("asleep", "wait", "parts") == [(True, 1.5, 0)]
    assert seen[2].candidates.wait[0] == 1.5
    assert seen[4].servers.rows("asleep", "wait", "parts", "backlog") == [(False, 0.5, 1, 1)]
    assert seen[4].features["sleep"].rows("waking", "energy") == [(True, approx(3 * 10 + 100))]


def test_greedy_keeps_a_task_from_a_server_that_wakes_too_slowly():
    scenario = powered(rsus__server__power__wake=5, job__arrivals__at=[1], cost__energy_weight=0)
    for asleep in False, True:
        obs = observations(scenario, commanding({0: [asleep]}))[0][1]
        assert vecsim.load_policy("greedy").decide(obs).target == [LOCAL if asleep else EDGE]


def test_a_held_part_can_be_dropped_or_fail():
    dropped = powered(job__deadline=2, job__on_deadline="drop")
    result = vecsim.run(dropped, commanding({0: [True]}))
    assert result.summary["tasks"]["dropped"] == 1
    assert result.summary["features"]["sleep"]["energy"] == approx(10 + 9 * 100)
    failing = powered(outages=[{"what": "server", "during": [[2, 3]]}])
    assert rows(vecsim.run(failing, commanding({0: [True]})), "tasks", "latency") == [(approx(6),)]


def test_idle_power_counts_from_the_warmup_to_the_duration_and_work_in_the_drain_too():
    scenario = powered(warmup=2.5, job__arrivals__at=[0, 8], cost__infrastructure_weight=1)
    summary = vecsim.run(scenario, "edge").summary  # a core works from 1 s to 3 s, and 9 to 11 s
    assert summary["charges"] == approx({"infrastructure": 7.5 * 100 + 2.5 * 20})


def test_a_uav_may_be_the_only_site_with_a_power():
    scenario = simple(uavs=[{"at": [900, 0], "server": {"power": {"idle": 7}}}], duration=4)
    assert vecsim.run(scenario, "edge").summary["features"]["sleep"]["energy"] == approx(28)


@pytest.mark.parametrize("action", [[True, False], [2], ["yes"], None, {"0": True}])
def test_a_bad_control_is_refused(action):
    with pytest.raises(vecsim.DecisionError, match=r"slot 0 .* control 'sleep' is "):
        vecsim.run(powered(), commanding({0: action}))


def test_sleep_when_idle_waits_its_idle_time_and_wakes_for_a_new_task():
    changes = {"job__arrivals__at": [0, 9], "job__size": 1, "rsus__server__power__wake": 5}
    scenario = powered(duration=15, cost__energy_weight=0, **changes)
    result = vecsim.run(scenario, vecsim.load_policy("sleep_when_idle", idle_time=3))
    # The server takes 2/3 of the first task, so its work ends in the slot up to 2 s. The
    # second task stays on its vehicle, since waking takes too long.
    assert states(result) == [(0, "awake"), (5, "asleep"), (9, "waking"), (14, "awake")]


@pytest.mark.parametrize("rate", [0.02, 1])
@pytest.mark.parametrize("seed", range(3))
def test_the_energy_follows_from_the_trace_and_no_part_runs_while_its_server_sleeps(seed, rate):
    scenario = powered(
        duration=60,
        parked=parked(3),
        job__arrivals={"poisson": rate},
        job__size="1 Mbit",
        job__cycles={"exponential": "1 Gcycles"},
    )
    result = vecsim.run(scenario, commanding(dict.fromkeys(range(0, 60, 2), True)), seed)
    parts, log = result.trace.parts.to_pandas(), rows(result, "features/sleep", "time", "state")
    energy = 20 * (parts.computed - parts.started).sum()
    for (start, state), (end, _) in zip(log, [*log[1:], (1e9, "")], strict=True):
        energy += (min(end, 60) - min(start, 60)) * (10 if state == "asleep" else 100)
        if state != "awake":
            assert not ((parts.started < end - 1e-6) & (parts.computed > start + 1e-6)).any()
    assert result.summary["features"]["sleep"]["energy"] == approx(energy)


def test_a_background_job_wakes_its_server():
    scenario = powered(rsus__server__background={"load": 0.5}, job__arrivals={"at": []})
    figures = vecsim.run(scenario, commanding({0: True})).summary["features"]["sleep"]
    assert figures["wakes"] == 1 and figures["asleep"] < 0.5
