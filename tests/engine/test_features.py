"""The feature protocol, through the public API: controls, tables, hooks and charges."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import vecsim
from tests.helpers import driving, only_task, parked, simple
from vecsim import EDGE, LOCAL, Decision


class Compression(vecsim.Feature):
    """Shrinks uploads by a ratio, and charges for each bit saved."""

    def __init__(self, sim, price=1e-7):
        super().__init__(sim)
        self.price, self.ratio = price, 1.0

    def check_control(self, action):
        if not 0 < action <= 1:
            raise ValueError("give a ratio above 0, and at most 1")
        return float(action)

    def control(self, action):
        self.ratio = action
        self.record(ratio=action)

    def observe(self, tasks, now):
        return vecsim.Columns(ratio=np.array([self.ratio]))

    def amend(self, name, table, now):
        return {"packed": table.size * self.ratio} if name == "tasks" else None

    def assign(self, assignments, now):
        for each in assignments:
            self.sim.charge("packing", self.price * each.size * (1 - self.ratio))
            each.size *= self.ratio


class Gate(vecsim.Feature):
    """Holds each part at a MEC server for 10 s, and says so in the forecast."""

    def part_arrived(self, part, now):
        if part.target >= 0:
            part.station = self
            self.sim.env.process(self.open_for(part, now + 10))
        return part.target >= 0

    def open_for(self, part, time):
        yield self.sim.env.timeout(time - self.sim.env.now)
        if part.station is self:
            part.server.accept(part, time)

    def cancel(self, part, now):
        self.record(cancelled=part.task.id)

    @staticmethod
    def forecast(obs, forecast):
        for task in forecast.tasks:
            task.remote[0].latency += 10


class Diary(vecsim.Feature):
    def part_created(self, part, now):
        self.record(what="created")

    def part_ended(self, part, now):
        self.record(what=vecsim.OUTCOMES[part.fate])

    def vehicle_changed(self, vehicle, now):
        self.record(what=f"rsu {vehicle.rsu}")


for kind in Compression, Gate, Diary:
    vecsim.register("feature", kind.__name__.lower(), kind)


def halving(obs):
    return Decision(EDGE, controls={"compression": 0.5})


def test_a_control_acts_before_the_slots_tasks_are_dispatched():
    result = vecsim.run(simple(features="compression"), halving)
    assert result.trace.tasks["latency"].to_pylist() == approx([0.5 + 2])
    task_cost = 0.5 * 2.5 + 0.5 * (0.3 * 0.5 + 0.5 * 2)
    assert result.summary["charges"] == approx({"packing": 0.5})
    assert result.summary["cost"]["total"] == approx(task_cost + 0.5)
    assert result.trace.table("charges").to_pylist() == [
        {"time": 0, "name": "packing", "amount": approx(0.5)}
    ]


def test_a_control_has_the_policy_asked_at_every_boundary():
    class Idle:
        needs_idle_slots = False
        decide = staticmethod(halving)

    trace = vecsim.run(simple(features="compression", duration=4), Idle()).trace
    assert trace.table("features/compression")["time"].to_pylist() == [0, 1, 2, 3]


def test_a_features_tables_are_seen_and_kept():
    sim = vecsim.Simulation(
        simple(features="compression", duration=3, job__arrivals={"at": [0, 1]})
    )
    first = sim.observe()
    sim.step(halving(first))
    second = pickle.loads(pickle.dumps(sim.observe()))
    assert [each.features["compression"].ratio[0] for each in (first, second)] == [1, 0.5]
    assert (second.tasks.packed[0], second.charges.amount[0]) == approx((5e6, 0.5))
    assert len(second.candidates) == 3


@pytest.mark.parametrize(
    ("controls", "message"),
    [
        ({"compression": 2}, r"slot 0 .*control 'compression' is 2: give a ratio"),
        ({"compresion": 1}, "did you mean 'compression'"),
        ([1], "give a dict"),
    ],
)
def test_a_bad_control_is_named(controls, message):
    with pytest.raises(vecsim.DecisionError, match=message):
        vecsim.run(simple(features="compression"), lambda obs: Decision(LOCAL, controls=controls))


def test_rewards_pay_the_charges():
    scenario = simple(features="compression", parked=parked(2), duration=2)
    total = vecsim.run(scenario, halving).summary["cost"]["total"]
    env = vecsim.OffloadEnv(scenario)
    env.reset(seed=0)
    (_, first, *_), (_, second, _, truncated, info) = (env.step(halving(None)) for _ in range(2))
    assert (first, truncated) == (approx(-1), True)
    assert info["drain_cost"] - first - second == approx(total)

    team = vecsim.ParallelOffloadEnv(scenario)
    team.reset(seed=0)
    assert list(team.step(halving(None))[1].values()) == approx([-0.5, -0.5])


def test_charges_of_the_warmup_are_not_counted():
    scenario = simple(features="compression", duration=2, warmup=1, job__arrivals={"at": [0, 1]})
    assert vecsim.run(scenario, halving).summary["charges"] == approx({"packing": 0.5})


def test_a_feature_can_hold_a_part_back_and_forecast_that():
    assert only_task(simple(features="gate"))["latency"] == approx(1 + 10 + 2)
    assert only_task(simple(features="gate"), "greedy")["target"] == "local"
    dropped = vecsim.run(simple(features="gate", job__deadline=5, job__on_deadline="drop"), "edge")
    assert dropped.trace.table("features/gate")["time"].to_pylist() == approx([5])


def test_hooks_come_in_order_and_at_their_times():
    scenario = driving(features="diary", duration=6, job__arrivals={"at": [3]}, job__result=1e6)
    rows = vecsim.run(scenario, "edge").trace.table("features/diary").to_pylist()
    # Computed at 6 s, then a hop of 10 + 10 ms to the next RSU, and 100 ms down.
    assert [row["what"] for row in rows] == ["created", "rsu 1", "on_time"]
    assert [row["time"] for row in rows] == approx([3, 5, 6.12])


@pytest.mark.parametrize(
    ("features", "message"),
    [("nosuch", "no feature model"), (["gate", "gate"], "is taken"), ("v2v", "is taken")],
)
def test_a_feature_that_cannot_start_leaves_no_run(features, message):
    with pytest.raises(vecsim.ScenarioError, match=message):
        vecsim.run(simple(features=features), out="run")
    assert not Path("run/manifest.json").exists()


def test_the_candidates_of_a_task_by_hand():
    v2v = {"link": {"rate": 5e6}, "parked": [[50, 0]], "parked_cpu": 4e9}
    scenario = simple(
        sites=[[0, 0], [500, 0]],
        backhaul={"rate": 1e8, "latency": 0.01, "neighbours": 1},
        cloud={"latency": 0.04},
        v2v=v2v,
    )
    found = vecsim.Simulation(scenario).observe().candidates
    assert found.target.tolist() == [EDGE, vecsim.CLOUD, LOCAL, 1, vecsim.V2V]
    assert found.compute.tolist() == approx([2, 0.4, 4, 2, 1])
    assert found.airtime.tolist() == approx([1, 1, 0, 1, 2])
    assert (found.latency + found.transit).tolist() == approx([0, 0.2, 0, 0.12, 0])


def test_a_feature_may_record_in_its_constructor():
    class Early(vecsim.Feature):
        def __init__(self, sim):
            super().__init__(sim)
            self.record(level=3)

    vecsim.register("feature", "early", Early)
    trace = vecsim.run(simple(features=["early"]), "local").trace
    assert trace.table("features/early").to_pylist() == [{"time": 0, "level": 3}]
