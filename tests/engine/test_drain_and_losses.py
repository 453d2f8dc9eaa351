"""When the drain ends, and from when a task that is lost is charged."""

import pytest
from pytest import approx

from tests.helpers import only_task, simple, write_fcd


@pytest.mark.parametrize(
    ("changes", "end"),
    [
        ({"drain": 3}, 1.5 + 3),  # from `duration`
        ({"drain": 3, "job__arrivals": {"at": [1.25]}}, 2 + 3),  # from the last task's boundary
        ({"drain": 0.25}, 2),  # not before the first boundary from `duration` on
        ({"drain": 3, "duration": 9, "budget": {"data": 1e7}}, 0 + 3),  # from the budget's end
        ({}, 1.5 + 60),
        ({"job__deadline": 10}, 1.5 + 10 * 10),
    ],
)
def test_when_the_drain_ends(changes, end):
    task = only_task(simple(**{"duration": 1.5, "job__cycles": 1e12} | changes), "local")
    assert (task["outcome"], task["settled"]) == ("unfinished", approx(end))


@pytest.mark.parametrize(("drain", "outcome"), [(3, "on_time"), (2.999, "unfinished")])
def test_a_task_may_finish_at_the_very_end_of_the_drain(drain, outcome):
    assert only_task(simple(drain=drain), "local")["outcome"] == outcome  # it takes 4 s


@pytest.mark.parametrize(("deadline", "charged_from"), [(10, 10), (2, 3), (None, 3)])
def test_a_lost_task_is_charged_from_the_later_of_its_deadline_and_its_loss(deadline, charged_from):
    # The vehicle leaves at 3 s, with 1 s of its 4 s still to compute.
    leaving = write_fcd({"v": [(time, 0, 0) for time in range(4)], "w": [(8, 0, 0), (9, 0, 0)]})
    task = only_task(simple(vehicles__mobility=leaving, job__deadline=deadline), "local")
    assert (task["outcome"], task["settled"], task["energy"]) == ("left", 3, approx(0.6 * 3))
    assert task["cost"] == approx(0.5 * (charged_from + 1) + 0.5 * 0.6 * 4 + 1)
