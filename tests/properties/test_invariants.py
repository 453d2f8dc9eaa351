"""What must hold for every scenario."""

import gc
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import vecsim
from tests.helpers import percentiles_of
from tests.strategies import GRAPH, Erratic, planners, policies, scenarios, seeds
from vecsim.world import world

WORLD = ["task", "vehicle", "class", "created", "deadline", "size", "cycles", "result", "x", "y"]


def frames(result):
    return result.trace.tasks.to_pandas(), result.trace.table("parts").to_pandas()


@given(scenarios(), policies, seeds)
def test_tasks_time_and_work_add_up(scenario, policy, seed):
    check_the_sums(scenario, policy, seed)


def check_the_sums(scenario, policy, seed):
    result = vecsim.run(scenario, policy, seed)
    tasks, parts = frames(result)
    counts = dict(result.summary["tasks"])
    assert tasks.task.tolist() == list(range(counts.pop("generated")))
    assert tasks.created.is_monotonic_increasing
    assert tasks.outcome.value_counts().to_dict() == {k: n for k, n in counts.items() if n}
    assert result.summary["cost"]["total"] == approx(tasks.cost.sum())

    done = tasks[tasks.outcome.isin(["on_time", "late"])]
    assert done.index.equals(tasks.dropna(subset="latency").index)
    path = done.filter(regex="^t_")
    assert path.sum(axis=1).tolist() == approx(done.latency.tolist(), abs=1e-8)
    assert (done.outcome == "late").tolist() == (done.latency > done.deadline + 1e-9).tolist()
    assert list(result.summary["latency"].values())[1:] == percentiles_of(tasks)

    parts = parts.merge(tasks, on="task").fillna({"suspended": 0, "speed": 1})
    whole = parts[parts.outcome.isin(["on_time", "late"]) & ~parts.cancelled]
    assert whole.groupby("task").portion.sum().tolist() == approx([1] * len(done))

    ran = parts.dropna(subset=["core", "started"]).copy()
    ran["stopped"] = ran.computed.fillna(ran.ended)
    ran["served"] = ran.stopped - ran.started - ran.suspended
    on_board = ran.place.isin(["local", "v2v"])
    ran["machine"] = ran.place.where(~on_board, "car") + ran.node.fillna(
        ran.vehicle * on_board
    ).astype(str)
    for _, core in ran.sort_values(["started", "stopped"]).groupby(["machine", "core"]):
        # No core does more than a second's work in a second, between any start and any stop.
        for start in core.started.unique():
            later = core[core.started >= start].sort_values("stopped")
            assert (later.served.cumsum() <= later.stopped - start + 1e-7).all()
    remote = ran[~on_board & ran.computed.notna()]
    speed = np.where(remote.place == "cloud", 1e10, 2e9)
    assert (remote.served * speed).tolist() == approx(
        (remote.portion * remote.cycles).tolist(), abs=20
    )


@given(scenarios(), policies, seeds)
def test_energy_is_the_integral_of_the_three_powers(scenario, policy, seed):
    trace = vecsim.run(scenario, policy, seed).trace
    powers = trace.slots.to_pandas()[["local_power", "transmit_power", "remote_power"]]
    spent = powers.to_numpy().sum() * scenario.slot
    assert trace.tasks.to_pandas().energy.sum() == approx(spent, rel=1e-6, abs=1e-6)


@given(scenarios(), policies, seeds, st.sampled_from(["local", "transmit"]))
def test_no_vehicle_spends_more_than_its_power_times_the_time(scenario, policy, seed, kind):
    watts = {"local": 0, "transmit": 0, "remote": 0, "kappa": None, "remote_kappa": None}
    overrides = {f"power.{name}": each for name, each in (watts | {kind: 2}).items()}
    for section in "rsus", "cellular", "v2v":
        if getattr(scenario, section):
            overrides |= {f"{section}.link.shared": True, f"{section}.link.split": "airtime"}
    tasks, parts = frames(vecsim.run(vecsim.load_scenario(scenario, overrides), policy, seed))
    parts = parts.merge(tasks[["task", "vehicle"]], on="task")
    for vehicle, own in tasks.sort_values("created").groupby("vehicle"):
        earlier_end = own.settled.cummax().shift(fill_value=0)
        busy = (own.settled - np.maximum(own.created, earlier_end)).clip(lower=0).sum()
        # It has one CPU, but may send on several links at once: each helper has its own.
        helpers = parts.node[(parts.vehicle == vehicle) & (parts.place == "v2v")].nunique()
        links = 1 + bool(scenario.cellular) + helpers
        at_once = links if kind == "transmit" and scenario.vehicles.uploads == "parallel" else 1
        assert own.energy.sum() <= 2 * at_once * busy + 1e-6


@given(scenarios(), planners, seeds)
def test_sparse_task_graphs_add_up_under_every_planner(scenario, policy, seed):
    graphs = [{"arrivals": {"periodic": 2}, "subtasks": GRAPH}]
    overrides = {"tasks": graphs, "admit": None, "budget": None, "duration": 6}
    check_the_sums(vecsim.load_scenario(scenario, overrides), policy, seed)


@pytest.mark.parametrize("policy", ["greedy", "priced", "heft"])
def test_task_graphs_finish_on_a_quiet_system(policy):
    subtasks = [
        {"name": "detect", "cycles": "1 Gcycles", "size": "1 Mbit"},
        {"name": "act", "cycles": "1 Mcycles", "after": {"detect": "10 kbit"}, "size": "5 Mbit"},
    ]
    scenario = vecsim.Scenario(
        duration="10 s",
        vehicles={"mobility": {"kind": "parked", "at": [[0, 0]]}},
        rsus={"placement": {"kind": "points", "at": [[50, 0]]}},
        tasks=[{"arrivals": {"periodic": "2 s"}, "subtasks": subtasks}],
    )
    assert vecsim.run(scenario, policy).trace.tasks["outcome"].to_pylist() == ["on_time"] * 5


@given(scenarios(), seeds)
def test_bits_are_conserved(scenario, seed):
    link = {"kind": "fixed_rate", "rate": 4e6}
    overrides = {"rsus.link": link, "rsus.interference": None, "cellular": {"link": link}}
    overrides |= {"rsus.handoff": {"interruption": scenario.rsus.handoff.interruption}}
    overrides |= {"v2v.link": link} if scenario.v2v else {}
    tasks, parts = frames(vecsim.run(vecsim.load_scenario(scenario, overrides), Erratic, seed))
    sent = parts[(parts.part == "remote") & ~parts.cancelled].merge(tasks, on="task")
    for airtime, bits, whole in ("upload", "sent", "size"), ("download", "received", "result"):
        expected = sent[bits].fillna(sent.portion * sent[whole])
        assert (sent[f"{airtime}_airtime"] * 4e6).tolist() == approx(expected.tolist(), abs=1)
    assert (sent.uploaded - sent.began.fillna(sent.decided) >= sent.upload_airtime - 1e-8).all()


ORDER = "upload_start upload_end queued compute_start compute_end download_start download_end"


@given(scenarios(), policies, seeds)
def test_events_are_in_causal_order(scenario, policy, seed):
    trace = vecsim.run(scenario, policy, seed).trace
    assert np.all(np.diff(trace.events["time"]) >= 0)
    stories = {}
    for event in trace.events.to_pylist():
        stories.setdefault(event["task"], []).append((event["part"], event["event"]))
    outcomes = trace.tasks["outcome"].to_pylist()
    assert sorted(stories) == list(range(len(outcomes)))
    for task, story in stories.items():
        assert (story[0][1], story[-1][1]) == ("created", outcomes[task])
        assert len(story) == 2 or story[1][1] == "decided"
        for part in () if any(event == "failed" for _, event in story) else ("local", "remote"):
            steps = [event for owner, event in story if owner == part]
            in_order = [step for step in ORDER.split() if step in steps]
            assert [step for step in steps if step in in_order] == in_order
            transferring = False
            for step in steps:
                assert step in (*in_order, "preempted", "continued") or transferring
                transferring = step.endswith("load_start") or (
                    transferring and step not in in_order
                )


@given(scenarios(), seeds)
def test_every_policy_meets_the_same_world(scenario, seed):
    local, other = (vecsim.run(scenario, policy, seed) for policy in ("local", Erratic))
    if scenario.budget:  # what a policy admits decides when the run ends
        return
    a, b = (each.trace.tasks.to_pandas() for each in (local, other))
    both = a.decided.notna() & b.decided.notna()
    assert (
        a[WORLD].equals(b[WORLD])
        and a.rsu[both].fillna(-1).tolist() == b.rsu[both].fillna(-1).tolist()
    )
    a, b = (each.trace.table("world/outages").to_pandas() for each in (local, other))
    assert a.start[a.start < 2].tolist() == b.start[b.start < 2].tolist()
    for key in "vehicles", "handoffs":
        assert local.summary[key] == other.summary[key]


@given(scenarios(), policies, seeds)
def test_the_length_of_blocks_changes_nothing(scenario, policy, seed):
    whole = vecsim.run(scenario, policy, seed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(world, "_BLOCK_TASKS", 5)
        chopped = vecsim.run(scenario, policy, seed)
    a, b = frames(whole)[0], frames(chopped)[0]
    assert a[WORLD[:8]].equals(b[WORLD[:8]])
    assert a.cost.tolist() == approx(b.cost.tolist(), rel=1e-5)
    assert whole.summary["handoffs"] == chopped.summary["handoffs"]


@given(scenarios(), seeds)
def test_stepping_from_outside_tells_of_each_task_once(scenario, seed):
    sim, policy, told = vecsim.Simulation(scenario, seed), vecsim.Greedy(), []
    while True:
        obs = sim.observe()
        told += obs.finished.rows("task", "cost")
        if sim.done:
            break
        sim.step(policy.decide(obs))
    tasks = sim.result.trace.tasks
    assert sorted(told) == list(enumerate(tasks["cost"].to_pylist()))
    assert tasks.equals(vecsim.run(scenario, "greedy", seed).trace.tasks)
    assert sim.result.summary["cost"] == approx(
        vecsim.run(scenario, seed=seed, trace=False).summary["cost"]
    )


def test_more_vehicles_classes_or_time_leave_the_rest_as_it_was():
    def planning(**overrides):
        scenario = vecsim.load_scenario("city", {"duration": 3} | overrides)
        tasks = vecsim.run(scenario, "local").trace.tasks.to_pandas()
        kept = tasks[(tasks["class"] == "planning") & (tasks.vehicle < 150) & (tasks.created < 3)]
        return kept[["vehicle", "created", "size", "x", "y", "rsu"]].reset_index(drop=True)

    more = {"duration": 5, "vehicles.mobility.count": 170, "tasks.map.arrivals.poisson": 2}
    assert planning().equals(planning(**more))


def test_nothing_leaks_from_one_episode_to_the_next():
    scenario = vecsim.load_scenario("highway", {"duration": 0.2, "vehicles.mobility.count": 20})

    def episodes(count):
        for _ in range(count):
            sim = vecsim.Simulation(scenario, trace=False)
            sim.step(vecsim.Decision(vecsim.EDGE, 0.5))
            sim.step(vecsim.Decision(vecsim.EDGE, 0.5))  # and abandoned with tasks in flight
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    fresh = vecsim.run(scenario).trace.tasks
    episodes(400)
    tracemalloc.start()
    try:
        before, after = episodes(10), episodes(90)
    finally:
        tracemalloc.stop()
    assert after - before < 200_000
    assert vecsim.run(scenario).trace.tasks.equals(fresh)
