"""What goes first: within one instant, among equal keys, and among work that fails together."""

import pytest
from pytest import approx

import vecsim
from tests.helpers import only_task, parked, simple, tasks_of, write_fcd

SIDELINK = {"range": 100, "link": {"rate": 1e7}}


def on_the_map_until(end):
    # Another vehicle comes later, since those that are there at a trace's end stay.
    return write_fcd({"v": [(time, 0, 0) for time in range(end + 1)], "w": [(8, 0, 0), (9, 0, 0)]})


@pytest.mark.parametrize(
    ("leaves", "deadline", "outcome"), [(4, 4, "on_time"), (3, 3, "left"), (3, 2.999, "dropped")]
)
def test_completions_come_before_changes_in_the_world_and_those_before_drops(
    leaves, deadline, outcome
):
    scenario = simple(
        vehicles__mobility=on_the_map_until(leaves), job__deadline=deadline, job__on_deadline="drop"
    )
    task = only_task(scenario, "local")  # it takes 4 s
    assert (task["outcome"], task["settled"]) == (outcome, approx(deadline))


@pytest.mark.parametrize("queue", ["priority", "edf"])
def test_an_equal_key_does_not_preempt(queue):
    # Both have priority 0 and are due at 10 s. The second comes halfway through the first's 2 s.
    tasks = [
        {"name": name, "arrivals": {"at": [at]}, "size": 0, "cycles": 4e9, "deadline": 10 - at}
        for name, at in (("first", 0), ("second", 1))
    ]
    server = {"cores": 1, "cpu": 2e9, "queue": queue, "preemptive": True}
    scenario = simple(duration=2, tasks=tasks, rsus__server=server)
    trace = vecsim.run(scenario, "edge").trace
    assert trace.tasks["finished"].to_pylist() == approx([2, 4])
    # A first that was pre-empted would win the core back at once, so only the events would tell.
    assert "preempted" not in trace.events["event"].to_pylist()


def test_a_failed_servers_parts_retry_the_least_advanced_first():
    # At 2.5 s task 0 computes, 1 waits for the core, 2 uploads and 3 waits for its turn to. They
    # join the vehicle's queue as 3, 1, 2, 0, and take 4 s each.
    scenario = simple(
        job__arrivals={"at": [0] * 4},
        vehicles__uploads="serial",
        rsus__server__cores=1,
        outages={"what": "server", "during": [[2.5, 99]]},
    )
    assert tasks_of(scenario).finished.tolist() == approx([18.5, 10.5, 14.5, 6.5])


def test_parts_that_are_equally_advanced_retry_vehicle_by_vehicle():
    # At 1.5 s task 0 computes. Task 2, of vehicle 0, goes before the older task 1, of vehicle 1.
    # So they reach the cloud's one core as 2, 1, 3, 0, and take 1 s each.
    scenario = simple(
        duration=2,
        parked=parked(2),
        job__arrivals={"at": [0, 1]},
        job__size=0,
        rsus__server__cores=1,
        backhaul={"latency": 0},
        cloud={"cores": 1, "cpu": 4e9, "latency": 0},
        outages={"what": "server", "during": [[1.5, 99]]},
    )
    tasks = tasks_of(scenario)
    assert tasks.vehicle.tolist() == [0, 1, 0, 1]
    assert tasks.finished.tolist() == approx([5.5, 3.5, 2.5, 4.5])


def test_parts_that_go_out_of_a_helpers_range_retry_in_the_order_sent():
    # The vehicle is 100 m past the helper at 1.5 s, which the refresh at 1.6 s finds.
    scenario = simple(
        vehicles__mobility=write_fcd({"v": [(0, 0, 0), (20, 2000, 0)]}),
        job__arrivals={"at": [0, 0]},
        v2v=SIDELINK | {"parked": [[50, 0]]},
    )
    assert tasks_of(scenario, "v2v").finished.tolist() == approx([1.6 + 4, 1.6 + 8])


def test_the_parts_of_a_helper_that_leaves_the_map_retry_the_latest_first():
    tracks = {"v": [(t, 0, 0) for t in range(20)], "helper": [(t, 9, 0) for t in range(3)]}
    scenario = simple(
        vehicles__mobility=write_fcd(tracks), job__arrivals={"at": [0, 0]}, v2v=SIDELINK
    )
    tasks = tasks_of(scenario, "v2v").query("vehicle_name == 'v'")
    assert tasks.finished.tolist() == approx([2 + 8, 2 + 4])
