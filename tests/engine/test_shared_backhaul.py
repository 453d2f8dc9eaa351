"""Transfers that contend on a wire."""

import pytest
from pytest import approx

import vecsim
from tests.engine.test_services import cached, events, job, latencies, seen_at, twin
from tests.helpers import fixed, parked, simple, tasks_of
from vecsim import CLOUD

SHARED = {"rate": "10 Mbit/s", "latency": 0.1, "shared": True}
ROW = [[0, 0], [500, 0], [1000, 0]]


def two_senders(**changes):
    """Both uploads end at 1 s, and each then needs a wire for 1 s."""
    common = {"parked": parked(2), "sites": ROW, "rsus__link__shared": False, "backhaul": SHARED}
    return simple(**{**common, **changes})


@pytest.mark.parametrize(
    ("changes", "target", "seconds"),
    [
        ({"backhaul__shared": False}, 1, [1.2, 1.2]),
        ({}, 1, [2.2, 2.2]),
        ({}, [1, 2], [1.2, 1.2]),
        # On a chain both cross the first wire, and the second task then has the next to itself.
        ({"backhaul__neighbours": 0}, [1, 2], [2.2, 3.4]),
        ({"cloud": {"latency": 0.5, "rate": "20 Mbit/s"}}, CLOUD, [2 + 1 + 1.2] * 2),
    ],
)
def test_tasks_share_the_wires_that_they_have_in_common(changes, target, seconds):
    assert tasks_of(two_senders(**changes), fixed(target)).t_backhaul.tolist() == approx(seconds)


def test_a_dropped_task_frees_its_wire():
    task = {"arrivals": {"at": [0]}, "size": "10 Mbit", "cycles": 1}
    tasks = [task | {"name": "kept"}, task | {"name": "lost", "deadline": 2, "on_deadline": "drop"}]
    found = tasks_of(two_senders(parked=parked(1), tasks=tasks), fixed(1))
    assert found.t_backhaul.dropna().tolist() == approx([1.5 + 0.2])


def test_images_share_a_wire():
    scenario = cached(job("a", 0), job("b", 0), room=2, cores=2, backhaul__shared=True)
    assert latencies(scenario) == [3.5, 3.5]
    obs = seen_at(1, scenario)
    assert obs.placements.ready_in.tolist() == approx([1.5, 1.5])
    assert obs.caches.fetch_rate.tolist() == approx([100e6 / 3])


def test_a_result_holds_up_a_move():
    # The result leaves the old host as the move begins, at 5 s. It takes 0.1 s of the wire.
    scenario = twin(4, task={"result": "10 Mbit", "cycles": "1.01 Gcycles"}, backhaul__shared=True)
    assert events(vecsim.run(scenario, "edge"), "moved")[0] == (6.2, "twin", 1)


def test_the_forecast_counts_the_others_on_a_wire():
    scenario = two_senders(cloud={}, duration=3, job__arrivals={"at": [0, 2]})
    candidates = seen_at(2, scenario, fixed(CLOUD)).candidates
    assert candidates.transit[candidates.target == CLOUD].tolist() == approx([3, 3])
