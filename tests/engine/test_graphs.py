"""Task graphs, holds, and the backhaul as a graph."""

import pytest
from pytest import approx

import vecsim
from tests.helpers import BACKHAUL, only_task, parked, simple, tasks_of, write_fcd
from vecsim import CLOUD, EDGE, HOLD, LOCAL

# The link sends 10 Mbit a second; a vehicle computes 1 Gcycle a second, and a server 2.
DIAMOND = [
    {"name": "a", "size": 1e7, "cycles": 2e9},
    {"name": "b", "cycles": 4e9, "after": {"a": 1e7}},
    {"name": "c", "cycles": 1e9, "after": {"a": 2e7}},
    {"name": "d", "cycles": 2e9, "after": {"b": 1e7, "c": 5e6}, "result": 1e7},
]


def diamond(job=(), **changes):
    tasks = [{"arrivals": {"at": [0]}, "subtasks": DIAMOND, **dict(job)}]
    return simple(**{"tasks": tasks, "backhaul": BACKHAUL, "sites": [[0, 0], [900, 0]]} | changes)


def placing(*targets):
    return lambda obs: vecsim.Decision([targets[each] for each in obs.tasks.subtask])


def path(task):
    return {name[2:]: time for name, time in task.items() if name.startswith("t_") and time}


def test_on_one_server_no_data_moves_between_subtasks():
    task = only_task(diamond())
    assert path(task) == approx({"upload": 1, "compute": 1 + 2 + 1, "download": 1})
    assert (task["size"], task["cycles"], task["share"]) == (1e7, 9e9, approx(1))
    assert task["energy"] == approx(0.3 * 1 + 0.5 * 4.5)
    assert only_task(diamond(), "local")["latency"] == approx(9)


def test_data_moves_between_wherever_its_two_ends_ran():
    # a ends at 2 s. b is at server 1 by 2.11 s and done by 4.11 s; c comes down by 4 s and is done
    # by 5 s. So d is placed at 5 s, has b's data by 5.11 s and c's by 5.5 s, and returns by 7.5 s.
    result = vecsim.run(diamond(), placing(EDGE, 1, LOCAL, EDGE))
    [task] = result.trace.tasks.to_pylist()
    assert path(task) == approx({"upload": 1.5, "compute": 1 + 1 + 1, "download": 2 + 1})
    assert (task["latency"], task["share"]) == approx((7.5, 8 / 9))
    assert task["energy"] == approx(0.3 * 1.5 + 0.5 * 4 + 0.6 * 1)
    story = result.trace.explain(0)
    assert [each.subtask for each in story.parts if each.critical and each.share] == ["a", "c", "d"]
    assert "Subtask b" in str(story) and "server 1, core 0" in str(story)


def test_a_subtask_waits_for_a_boundary_and_is_told_where_its_input_is():
    seen = []

    def policy(obs):
        seen.extend(obs.tasks.rows("subtask", "size", "away", "path_cycles"))
        seen.extend([obs.inputs.rows("place", "bits")] * (3 in obs.tasks.subtask))
        return placing(CLOUD, CLOUD, LOCAL, LOCAL)(obs)

    task = only_task(diamond(cloud={"cpu": 2e9, "latency": 0.1}), policy)
    assert seen == [
        *((0, 1e7, 0, 8e9), (1, 0, 1e7, 6e9), (2, 0, 2e7, 3e9), (3, 5e6, 1e7, 2e9)),
        [(CLOUD, 1e7), (LOCAL, 5e6)],
    ]
    # a ends at 2.21 s; c is placed at 3 s and ends at 6.31 s; d is placed at 7 s.
    assert (task["latency"], task["t_decision"]) == approx((7 + 1.21 + 2, 0.79 + 0.69))


@pytest.mark.parametrize(
    ("targets", "on_wires"),
    [
        ((EDGE, CLOUD), 0.41 + 0.31),  # and the empty result comes back from the cloud
        ((CLOUD, EDGE), 0.31 + 0.41),  # and the empty input goes up to it
    ],
)
def test_data_between_a_server_and_the_cloud_takes_a_hop_and_the_clouds_latency(targets, on_wires):
    # The hop takes 0.01 s and 0.1 s for the 10 Mbit; the cloud is 0.3 s further.
    chain = [{"name": "a", "cycles": 2e9}, {"name": "b", "cycles": 2e9, "after": {"a": 1e7}}]
    scenario = diamond({"subtasks": chain}, cloud={"cpu": 2e9, "latency": 0.3})
    assert only_task(scenario, placing(*targets))["t_backhaul"] == approx(on_wires)


def test_the_deadline_is_the_whole_graphs():
    task = only_task(diamond({"deadline": 3, "on_deadline": "drop"}))
    # By 3 s: a and c are done, and half of b. The other 4 Gcycles are charged to the vehicle.
    assert (task["outcome"], task["settled"]) == ("dropped", 3)
    assert task["energy"] == approx(spent := 0.3 + 0.5 * (1 + 1 + 0.5))
    assert task["cost"] == approx(0.5 * (3 + 4) + 0.5 * (spent + 0.6 * 4) + 1)


def test_a_failed_subtask_is_placed_again():
    outage = {"what": "server", "at": 1, "during": [[3.5, 99]]}
    task = only_task(diamond(outages=outage), placing(EDGE, 1, EDGE, EDGE))
    # b runs from 2.11 s to 3.5 s. At 4 s it falls back to the vehicle: 1 s down, then 4 s.
    assert (task["latency"], task["t_outage"]) == approx((9 + 1 + 1 + 1, 1.39))
    assert (
        only_task(diamond(outages=outage, on_failure="lose"), placing(0, 1, 0, 0))["settled"] == 3.5
    )


def test_heft_follows_the_data():
    assert only_task(diamond(vehicles__cpu=5e8), "heft")["latency"] == approx(6)
    assert only_task(diamond(rsus__link__rate=1e6), "heft")["share"] == 0
    scenario = vecsim.load_scenario("graphs", {"duration": 3})
    heft, local = (vecsim.run(scenario, each).summary["on_time_rate"] for each in ("heft", "local"))
    assert heft > 0.95 and local == 0


@pytest.mark.parametrize(
    ("subtasks", "message"),
    [
        (
            [{"name": "a", "cycles": 1, "after": "b"}, {"name": "b", "cycles": 1, "after": "a"}],
            "circle",
        ),
        (
            [{"name": "lane", "cycles": 1}, {"name": "b", "cycles": 1, "after": "lanes"}],
            "mean 'lane'",
        ),
        ([{"name": "a", "cycles": 1}] * 2, "a name of its own"),
    ],
)
def test_a_bad_graph_is_named(subtasks, message):
    with pytest.raises(vecsim.ScenarioError, match=message):
        diamond({"subtasks": subtasks})


def holding(until):
    return lambda obs: vecsim.Decision(EDGE if obs.time >= until else HOLD)


def test_a_held_task_is_asked_about_until_it_is_placed():
    result = vecsim.run(simple(), holding(3))
    [task] = result.trace.tasks.to_pylist()
    assert (task["decided"], task["t_decision"], task["latency"]) == (3, 3, approx(6))
    slots = result.trace.slots.to_pydict()
    assert slots["pending"] == [1, 1, 1, 1, 0, 0, 0] and slots["tasks"] == [1] * 6 + [0]
    assert slots["cycles"] == approx([4e9] * 5 + [2e9, 0])
    assert slots["transmit_power"] == approx([0, 0, 0, 0.3, 0, 0, 0])
    assert slots["remote_power"] == approx([0, 0, 0, 0, 0.5, 0.5, 0])


def test_a_task_on_hold_can_be_dropped_left_or_unfinished():
    leaving = write_fcd({"v": [(0, 0, 0), (1, 0, 0), (2, 0, 0)], "w": [(8, 0, 0), (9, 0, 0)]})
    for changes, outcome, settled in (
        ({"job__deadline": 2.5, "job__on_deadline": "drop"}, "dropped", 2.5),
        ({"vehicles__mobility": leaving}, "left", 2),
        ({"drain": 5}, "unfinished", 6),
    ):
        task = only_task(simple(**changes), holding(99))
        assert (task["outcome"], task["settled"], task["decided"]) == (outcome, settled, None)
        assert task["energy"] == 0
        assert task["cost"] == approx(0.5 * (settled + 4) + 0.5 * 0.6 * 4 + 1)


ROW = {"sites": [[0, 0], [300, 0], [600, 0]], "job__result": 1e6}


def test_a_backhaul_graph_forwards_hop_by_hop_on_the_quickest_route():
    links = [
        {"between": [0, 1]},
        {"between": [2, 1], "rate": 1e7, "latency": 0.2},
        {"between": [0, 2], "latency": 5},
    ]
    task = only_task(
        simple(**ROW, backhaul=BACKHAUL | {"links": links}), lambda obs: vecsim.Decision(2)
    )
    assert task["t_backhaul"] == approx(2 * (0.01 + 0.2) + 1.1e7 / 1e8 + 1.1e7 / 1e7)
    with pytest.raises(vecsim.ScenarioError, match="no wires lead from RSU 0 to RSU 2"):
        vecsim.check(simple(**ROW, backhaul={"links": links[:1]}))


@pytest.mark.parametrize("policy", ["greedy", vecsim.Priced(every_server=False)])
def test_greedy_and_priced_use_neighbouring_servers(policy):
    crowd = {"parked": parked(3), "job__size": 1e5, "rsus__server__cores": 1, "vehicles__cpu": 1e7}
    wired = simple(**ROW, **crowd, backhaul=BACKHAUL | {"neighbours": 0})
    assert tasks_of(wired, policy).server.tolist()[:2] == [0, 1]
    assert set(tasks_of(simple(**ROW, **crowd), policy).server) == {0}
