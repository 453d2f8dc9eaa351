"""`Decision.bits`. In the simple scenario, 10 Mbit take 1 s to upload and 2 s on a core."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import vecsim
from tests.helpers import only_task, parked, simple, tasks_of, write_fcd
from vecsim import EDGE, HOLD, LOCAL


def serving(bits, target=EDGE, share=1.0):
    return lambda obs: vecsim.Decision(target, share, bits=bits)


def path(task):
    return {name[2:]: time for name, time in task.items() if name.startswith("t_") and time}


def test_a_task_ends_with_its_last_piece():
    # Pieces of 4, 4 and 2 Mbit start at 0, 1 and 2 s. Each brings back its share of the result.
    result = vecsim.run(simple(job__result=5e6), serving(4e6))
    [task] = result.trace.tasks.to_pylist()
    assert path(task) == approx({"decision": 2, "upload": 0.2, "compute": 0.4, "download": 0.1})
    assert (task["latency"], task["share"], task["energy"]) == approx((2.7, 1, 0.3 + 0.5 * 2))
    assert [each.share for each in result.trace.explain(0).parts] == approx([0.4, 0.4, 0.2])


def test_an_early_piece_may_be_the_last_to_end():
    def policy(obs):
        return vecsim.Decision(EDGE if obs.time else LOCAL, bits=8e6)

    task = only_task(simple(), policy)
    assert path(task) == approx({"compute": 3.2})
    assert (task["share"], task["energy"]) == approx((0.2, 0.6 * 3.2 + 0.3 * 0.2 + 0.5 * 0.4))


def test_a_policy_sees_each_vehicle_s_queue_and_energy():
    seen = []

    def policy(obs):
        seen.append(obs.vehicles.rows("queued_bits", "queued_cycles", "energy", "battery"))
        return vecsim.Decision(EDGE, 0.5, bits=np.where(obs.tasks.vehicle == 1, 4e6, 0))

    vecsim.run(simple(parked=parked(2), drain=1), policy)
    assert [each[0] for each in seen[:2]] == [(1e7, 4e9, 0, np.inf)] * 2
    # Half of the piece is uploaded for 0.2 s, and half is computed for 0.8 s.
    assert seen[1][1] == approx((6e6, 2.4e9, 0.3 * 0.2 + 0.6 * 0.8, np.inf))


def test_a_deadline_drops_the_pieces_in_flight_and_the_rest():
    # By 1.5 s, 0.8 s of uploads and 0.9 s on a core have done 45% of the work. The rest is charged
    # as 2.2 s on board.
    result = vecsim.run(simple(job__deadline=1.5, job__on_deadline="drop"), serving(4e6))
    [task] = result.trace.tasks.to_pylist()
    assert (task["outcome"], task["energy"]) == ("dropped", approx(0.3 * 0.8 + 0.5 * 0.9))
    assert task["cost"] == approx(0.5 * (1.5 + 2.2) + 0.5 * (0.69 + 0.6 * 2.2) + 1)
    assert only_task(simple(job__deadline=1.5), serving(4e6))["outcome"] == "late"


def test_a_vehicle_that_leaves_takes_its_queue_with_it():
    mobility = write_fcd({"car": [(0, 10, 0), (1.5, 10, 0)], "other": [(3, 0, 0), (4, 0, 0)]})
    task = tasks_of(simple(vehicles__mobility=mobility), serving(1e6)).iloc[0]
    assert (task.outcome, task.settled, task.energy) == ("left", 1.5, approx(2 * (0.03 + 0.1)))


@pytest.mark.parametrize("rule", ["retry", "lose"])
def test_an_outage_catches_only_the_piece_in_flight(rule):
    # The second piece fails at 1.5 s and takes 1.6 s on board. The third queues behind it.
    outage = {"what": "server", "during": [[1.5, 99]]}
    task = only_task(simple(outages=outage, on_failure=rule), serving(4e6))
    if rule == "lose":
        assert (task["outcome"], task["settled"]) == ("dropped", 1.5)
    else:
        assert path(task) == approx({"decision": 2, "queue": 1.1, "compute": 0.8})
        assert (task["share"], task["energy"]) == approx((0.4, 0.69 + 0.6 * 2.4))


def test_a_task_is_admitted_once_for_all_its_pieces():
    tasks = tasks_of(simple(admit=1, duration=2, parked=parked(2)), serving(4e6))
    assert tasks.outcome.tolist() == ["on_time", "declined"]
    later = simple(admit=1, duration=2, job__arrivals={"at": [0, 1]})
    assert tasks_of(later, serving(4e6)).outcome.tolist() == ["on_time", "on_time"]


def test_a_budget_pays_once_for_the_whole_task():
    left = []

    def policy(obs):
        left.append(obs.budget_left)
        return vecsim.Decision(EDGE, bits=4e6)

    assert only_task(simple(budget={"data": 3e7}), policy)["outcome"] == "on_time"
    assert left == [3e7, 2e7, 2e7]


@pytest.mark.parametrize("first", [[], [HOLD], [HOLD, EDGE]])
def test_a_trimmed_task_stays_trimmed(first):
    def policy(obs):
        if obs.slot < len(first):
            return vecsim.Decision(first[obs.slot], bits=0)
        return vecsim.Decision(EDGE, bits=4e6)

    task = only_task(simple(budget={"data": 6e6, "last": "trimmed"}), policy)
    assert (task["size"], task["energy"]) == approx((6e6, 0.3 * 0.6 + 0.5 * 1.2))
    assert task["latency"] == approx(len(first) + 1.6)


def test_negative_bits_are_refused():
    with pytest.raises(vecsim.DecisionError, match="bits -1"):
        vecsim.run(simple(), serving(-1))


@given(st.integers(0, 99), st.sampled_from([0.3, 4]), st.sampled_from(["continue", "drop"]))
def test_pieces_add_up_to_their_task(seed, rate, on_deadline):
    random = np.random.default_rng(seed)
    job = {"arrivals": {"poisson": rate}, "size": 2e6, "cycles": 4e8, "result": 1e5}
    scenario = simple(
        duration=2,
        slot=0.2,
        parked=parked(2),
        outages={"what": "server", "during": [[0.7, 0.9]]},
        tasks=[job | {"deadline": 1, "on_deadline": on_deadline}],
    )

    def policy(obs):
        count = len(obs.tasks)
        assert obs.vehicles.queued_bits.sum() >= obs.tasks.size.sum() - 1e-3
        target, bits = random.choice([EDGE, LOCAL, HOLD], count), random.uniform(-1e6, 2e6, count)
        return vecsim.Decision(target, random.random(count), bits=np.maximum(bits, 0))

    trace = vecsim.run(scenario, policy, seed).trace
    tasks = trace.tasks.to_pandas()
    done = tasks[tasks.latency.notna()]
    assert done.filter(regex="^t_").sum(axis=1).to_numpy() == approx(done.latency.to_numpy())
    for task in done[done.created > 0.9].itertuples():  # none of these met the outage
        assert task.energy == approx(task.share * (0.06 + 0.1) + (1 - task.share) * 0.24)
        assert sum(each.share for each in trace.explain(task.task).parts) == approx(1)


@pytest.mark.parametrize("changes", [{}, {"vehicles__uploads": "serial"}])
def test_a_vehicles_queue_counts_the_bits_that_are_still_to_be_sent(changes):
    scenario = simple(slot=0.5, duration=3, job__arrivals={"at": [0, 0]}, **changes)
    sim, bits, cycles = vecsim.Simulation(scenario), [], []
    while not sim.done:
        bits += sim.observe().vehicles.queued_bits.tolist()
        cycles += sim.observe().vehicles.queued_cycles.tolist()
        sim.step(vecsim.Decision(EDGE))
    assert bits == approx([2e7, 1.5e7, 1e7, 0.5e7, 0, 0], abs=1e-3)
    assert cycles == approx([400 * each for each in bits], abs=1)
