"""Weights and reservations on a server's cores, a background load, and the cloud's link."""

import numpy as np
import pytest
from pytest import approx

import vecsim
from tests.engine.test_rates_and_energy import deciding
from tests.helpers import BACKHAUL, CELLULAR, only_task, parked, simple, tasks_of
from vecsim import CLOUD, EDGE, Decision


def on_one_core(queue, gigacycles, times=None, **changes):
    """A task for each amount of work, on a core of 10 GHz, with nothing to upload."""
    tasks = [
        {"name": f"job{n}", "arrivals": {"at": [time]}, "size": 0, "cycles": work * 1e9}
        for n, (work, time) in enumerate(zip(gigacycles, times or [0] * 99, strict=False))
    ]
    server = {"cores": 1, "cpu": "10 GHz", "queue": queue}
    return simple(**{"tasks": tasks, "rsus__server": server, "slot": 0.1, **changes})


def by_class(field, values):
    return lambda obs: Decision(EDGE, **{field: np.array(values)[obs.tasks.task_class]})


def latencies(scenario, policy):
    return tasks_of(scenario, policy).sort_values("task").latency.tolist()


def test_weights_divide_a_core():
    # At 7.5 GHz the first needs 0.4 s. The second then has 2 of its 3 Gcycles left.
    tasks = tasks_of(on_one_core("ps", [3, 3]), by_class("server_weight", [3, 1]))
    assert tasks.latency.tolist() == approx([0.4, 0.6])
    assert tasks.t_compute.tolist() == approx([0.3, 0.3])
    assert tasks.t_queue.tolist() == approx([0.1, 0.3])


def test_a_newcomers_weight_slows_those_that_run():
    # Alone for 0.1 s, the first does 1 Gcycle. Then they run at 2 and 8 GHz, until the second ends
    # at 0.35 s. The first has 2.5 Gcycles left then.
    scenario = on_one_core("ps", [4, 2], [0, 0.1])
    assert latencies(scenario, by_class("server_weight", [1, 4])) == approx([0.6, 0.25])


@pytest.mark.parametrize(
    ("speeds", "cores", "ends"),
    [
        ([6, 6], 1, [0.5, 1]),
        ([6, 4], 1, [0.5, 0.75]),
        ([10 / 3] * 3, 1, [0.9] * 3),
        ([99, 99], 1, [0.3, 0.6]),  # at most a whole core
        ([6, 6, 3], 1, [0.5, 1, 1.5]),  # the third fits beside the first, but keeps its turn
        ([1, 10, 5], 2, [3, 0.3, 0.6]),  # the third takes the core that has room for it
    ],
)
def test_a_part_waits_in_order_until_its_speed_is_free(speeds, cores, ends):
    scenario = on_one_core("reserved", [3] * len(speeds), rsus__server__cores=cores)
    assert latencies(scenario, by_class("server_cpu", 1e9 * np.array(speeds))) == approx(ends)


def test_without_reservations_a_reserved_core_is_first_in_first_out():
    busy = {"duration": 2, "vehicles.mobility.count": 40}
    fifo, reserved = (
        tasks_of(vecsim.load_scenario("highway", busy | {"rsus.server.queue": queue}))
        for queue in ("fifo", "reserved")
    )
    assert fifo.t_queue.max() > 0
    assert reserved.latency.tolist() == approx(fifo.latency.tolist(), nan_ok=True)


def test_a_dropped_part_frees_its_place_in_line_and_the_policy_sees_the_wait():
    changes = {"tasks__1__deadline": 0.15, "tasks__1__on_deadline": "drop"}
    sim = vecsim.Simulation(on_one_core("reserved", [3, 3, 3], **changes))
    sim.step(Decision(EDGE, server_cpu=[6e9, 6e9, 3e9]))
    assert sim.observe().servers.wait == approx([1.5 - 0.1])
    sim.step(Decision(EDGE))  # the third now runs from 0.15 s to 1.15 s
    assert sim.observe().servers.wait == approx([1.15 - 0.2])
    while not sim.done:
        sim.step(Decision(EDGE))
    assert sim.result.trace.tasks["latency"].to_pylist() == approx([0.5, None, 1.15])


@pytest.mark.parametrize(
    ("power", "joules"), [({"remote": 8}, 8 * 0.3), ({"remote_kappa": 1e-29}, 1e-29 * 25e18 * 3e9)]
)
def test_the_energy_of_half_a_core(power, joules):
    scenario = on_one_core("reserved", [3], power=power)
    assert only_task(scenario, deciding(server_cpu=5e9))["energy"] == approx(joules)


@pytest.mark.parametrize("rate", [0.2, 8])
@pytest.mark.parametrize("seed", range(3))
def test_reservations_never_exceed_a_core(rate, seed):
    job = {"arrivals": {"poisson": rate}, "size": 0, "cycles": {"exponential": 5e8}, "deadline": 1}
    scenario = simple(
        duration=6,
        slot=0.1,
        parked=parked(4),
        tasks=[job | {"on_deadline": "drop"}],
        rsus__server={"cores": 2, "cpu": 4e9, "queue": "reserved"},
    )
    rng = np.random.default_rng(seed)
    result = vecsim.run(
        scenario, lambda obs: Decision(EDGE, server_cpu=rng.uniform(5e8, 4e9, len(obs.tasks))), seed
    )
    parts = result.trace.table("parts").to_pandas().dropna(subset="started")
    parts["until"] = parts.computed.fillna(parts.ended)
    for _, on_core in parts.groupby("core"):
        assert on_core.sort_values(["queued", "task"]).started.is_monotonic_increasing
        for time in on_core.started:
            running = on_core[(on_core.started <= time) & (on_core.until > time + 1e-9)]
            assert running.cpu.sum() <= 4e9 * (1 + 1e-8)
    done = parts.dropna(subset="computed")
    assert len(done)
    cycles = result.trace.tasks["cycles"].to_numpy()[done.task]
    assert ((done.computed - done.started) * done.cpu).tolist() == approx(cycles)


@pytest.mark.parametrize(
    ("queue", "exponent", "ends"),
    [
        ("reserved", 0.5, [0.3, 0.6]),  # roots of 1 and 2: a third and two thirds of 10 GHz
        ("reserved", 1, [0.5, 0.5]),
        ("reserved", 0, [0.2, 0.8]),
        ("ps", 0.5, [0.3, 0.5]),  # the second gets the whole core once the first has ended
    ],
)
def test_the_square_root_split(queue, exponent, ends):
    policy = vecsim.load_policy("square_root", placement="edge", exponent=exponent)
    assert latencies(on_one_core(queue, [1, 4]), policy) == approx(ends)


def test_the_square_root_split_is_for_each_server_and_needs_a_divided_cpu():
    apart = {"sites": [[0, 0], [500, 0]], "parked": [[0, 0], [500, 0]], "cloud": {}}
    scenario = on_one_core("reserved", [1, 4], **apart)
    policy = vecsim.load_policy("square_root", placement="edge")
    assert sorted(latencies(scenario, policy)) == approx([0.3, 0.3, 0.6, 0.6])
    sim, greedy = vecsim.Simulation(scenario), vecsim.load_policy("square_root")
    while not sim.done:  # through slots that have no task
        sim.step(greedy.decide(sim.observe()))
    assert sim.result.summary["latency"]["mean"] < 1
    with pytest.raises(vecsim.VecsimError, match="ps or reserved"):
        vecsim.run(simple(), "square_root")


def loaded(queue="fifo", load=0.5, **changes):
    """One task a second of 1 ms, beside jobs of 10 ms on average."""
    background = {"load": load, "cycles": {"exponential": 1e7}}
    common = {
        "duration": 400,
        "slot": 0.2,
        "tasks": [{"arrivals": {"per_slot": 1}, "size": 0, "cycles": 1e4}],
        "rsus__server": {"cores": 1, "cpu": 1e9, "queue": queue, "background": background},
    }
    return simple(**common | changes)


@pytest.mark.parametrize("queue", ["fifo", "reserved"])
def test_a_background_load_is_an_mm1_queue_whose_work_the_policy_sees(queue):
    seen = []

    def watch(obs):
        seen.extend(obs.candidates.wait[: len(obs.tasks)])
        return Decision(EDGE)

    result = vecsim.run(loaded(queue), watch)
    assert np.mean(seen) == approx(0.5 / (1 - 0.5) * 0.01, rel=0.12)
    assert np.mean(np.array(seen) > 0) == approx(0.5, abs=0.04)
    assert result.trace.tasks["t_queue"].to_pylist() == approx(seen, abs=1e-9)
    assert result.summary["features"]["background"] == approx({"jobs": 20_000, "work": 200}, 0.04)


def test_tasks_of_a_higher_priority_preempt_the_background():
    scenario = loaded("priority", duration=20, rsus__server__preemptive=True, job__priority=1)
    assert tasks_of(scenario).t_queue.max() == approx(0)
    urgent = vecsim.load_scenario(scenario, {"rsus.server.background.priority": 2})
    assert tasks_of(urgent).t_queue.max() > 0.01


def test_the_background_is_only_where_it_is_asked_for_and_the_same_for_every_policy():
    places = {"sites": [[0, 0], [500, 0]], "parked": [[0, 0], [500, 0]]}
    scenario = loaded("ps", duration=20, rsus__server__background__at=[1], **places)
    waits = tasks_of(scenario).groupby("vehicle").t_queue.max()
    assert waits[0] == approx(0) and waits[1] > 1e-6
    one, other = (vecsim.run(scenario, each).summary["features"] for each in ("edge", "local"))
    assert one["background"] == other["background"]


def test_a_server_that_is_down_takes_no_background_jobs():
    def fail(sim):
        yield sim.env.timeout(0)
        sim.fail(0)

    summary = vecsim.run(loaded(duration=2), "local", processes=[fail]).summary
    assert summary["features"]["background"]["jobs"] == 0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rsus__server__cores": "unlimited"}, "give a number of cores"),
        ({"rsus__server__background__at": [3]}, "no server 3"),
        ({"rsus__server__background__cycles": 0}, "give larger jobs"),
        ({"load": 1.5}, "at most 1"),
        ({"queue": "reserved", "rsus__server__preemptive": True}, "never pre-empts"),
    ],
)
def test_bad_servers_are_refused(changes, message):
    with pytest.raises(vecsim.ScenarioError, match=message):
        vecsim.run(loaded(**changes), "edge")


@pytest.mark.parametrize(
    ("changes", "seconds"),
    [({}, 2 * 0.05 + 12 / 100 + 12 / 20), ({"cellular": CELLULAR}, 2 * 0.04 + 12 / 20)],
)
def test_the_clouds_link_has_a_rate(changes, seconds):
    cloud = {"latency": "40 ms", "rate": "20 Mbit/s"}
    scenario = simple(cloud=cloud, backhaul=BACKHAUL, job__result=2e6, **changes)
    task = only_task(scenario, "cloud")
    assert task["t_backhaul"] == approx(seconds)
    offer = vecsim.Simulation(scenario).observe().candidates
    forecast = offer.airtime + offer.compute + offer.transit + offer.latency
    assert forecast[offer.target == CLOUD] == approx([task["latency"]])


def test_sleep_does_not_make_background_jobs_vanish():
    scenario = loaded(duration=4, rsus__server__power={"idle": 10, "busy": 5}, warmup=2)

    def jobs(asleep):
        decision = Decision(vecsim.LOCAL, controls={"sleep": [asleep]})
        return vecsim.run(scenario, lambda obs: decision).summary["features"]["background"]["jobs"]

    assert jobs(True) == jobs(False) > 50
