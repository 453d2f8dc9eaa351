"""Rates that a table gives over time: a harvest, arrivals and a background load."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import vecsim
from tests.helpers import cli, parked, simple, tasks_of

SUNSHINE = "time,watts\n0,0\n10,0.02\n20,0.04\n"


def series(content, name="series.csv", **keys):
    Path(name).write_text(content)
    return {"file": name, **keys}


def harvested(harvest, duration=30, **changes):
    battery = {"capacity": 1e6, "initial": 0, "harvest": harvest}
    scenario = simple(vehicles__battery=battery, duration=duration, job__arrivals__at=[], **changes)
    return vecsim.run(scenario).summary["features"]["battery"]["harvested"]


@pytest.mark.parametrize(
    ("content", "keys", "joules"),
    [
        (SUNSHINE, {}, 0.6),
        (SUNSHINE, {"repeat": 15}, 0.2),
        (SUNSHINE, {"start": 15}, 0.1 + 1),
        ("Power (mW);Time\n40;20\n0;0\n20,0;10\n", {}, 0.6),
        (
            "time,sun,note\n07:00:00,0,a\n07:00:10,20,b\n07:00:20,40,c\n",
            {"units": {"value": "mW"}},
            0.6,
        ),
        ("time,a,b\n500,9,0\n510,9,1\n", {"columns": {"value": "b"}, "start": "first_row"}, 20),
    ],
)
def test_a_harvest_follows_its_series(content, keys, joules):
    assert harvested(series(content, **keys)) == approx(joules)


@given(st.lists(st.integers(0, 9), min_size=1, max_size=6), st.sampled_from([0.3, 1, 4]))
def test_the_harvest_is_the_integral_whatever_the_slot(watts, slot):
    rows = "".join(f"{2 * n},{each}\n" for n, each in enumerate(watts))
    harvest = series(f"time,watts\n{rows}", f"{hash(tuple(watts))}.csv")
    assert harvested(harvest, 12, slot=slot) == approx(
        2 * sum(watts) + (12 - 2 * len(watts)) * watts[-1]
    )


def test_a_task_waits_for_the_sun_and_the_run_repeats_from_its_folder():
    battery = {"capacity": 5, "initial": 0, "harvest": series(SUNSHINE)}
    result = vecsim.run(simple(vehicles__battery=battery), "edge", out="run")
    assert result.trace.tasks["decided"].to_pylist() == [23]  # 0.3 J: 0.2 J by 20 s, and 2.5 s more
    assert vecsim.rerun("run").summary == result.summary
    Path("series.csv").write_text(SUNSHINE + "21,5\n")
    assert "series.csv" in cli("run", "run").stderr


def test_arrivals_follow_their_series():
    rate = series("time,rate (/min)\n0,600\n10,0\n20,1800\n")
    job = {"arrivals": {"poisson": rate}, "size": 0, "cycles": 1}
    scenario = simple(duration=30, parked=parked(10), tasks=[job])
    assert vecsim.describe(scenario)["tasks"]["expected"] == approx(4000)
    counts = np.histogram(tasks_of(scenario).created, [0, 10, 20, 30])[0]
    assert counts == approx([1000, 0, 3000], rel=0.1)


def test_a_background_load_follows_its_series_and_may_differ_by_server():
    small = {"cycles": 2e6}
    scenario = simple(
        duration=40,
        warmup=20,
        sites=[[0, 0], [500, 0], [1000, 0]],
        rsus__server__background={"load": series("time,load (%)\n0,10\n30,70\n"), **small},
        rsus__servers=[{"at": 1, "background": {"load": 0.2, **small}}],
    )
    shares = [site["core_utilisation"] for site in vecsim.run(scenario).summary["sites"]]
    assert shares == approx([0.4, 0.2, 0.4], rel=0.06)
    assert vecsim.check(scenario)["models"]["background"]["load"] == approx((0.25 + 0.2 + 0.25) / 3)


def test_only_the_server_with_its_own_load_is_said_to_have_one():
    own = [{"at": 0, "background": {"load": 0.99}}]
    scenario = simple(rsus__servers=own, job__arrivals__at=[20], duration=21, job__deadline=3.01)
    assert "background load" in vecsim.run(scenario, "edge").trace.explain(0).verdict


@pytest.mark.parametrize(
    ("content", "message", "advice"),
    [
        ("time,a,b\n0,1,2\n", r"like \{value: a\}", {"columns": {"value": "a"}}),
        ("time,a\n5,1\n", r"begins 5 s after.*harvest\.start to first_row", {"start": "first_row"}),
        ("time,a (W/m2)\n0,1\n", r"harvest\.units\.value", {"units": {"value": "W"}}),
        ("time,a\n0,1\n1,\n", "line 3.*is blank", None),
        ("time,a\n0,1\n1,-1\n", "line 3.*from 0 up", None),
        ("time,a\n0,1\n0,2\n", "line 3.*comes twice", None),
    ],
)
def test_a_bad_series_is_refused_with_advice_that_works(content, message, advice):
    with pytest.raises(vecsim.ScenarioError, match=message):
        harvested(series(content))
    if advice:
        assert harvested(series(content, **advice)) == approx(30)


@pytest.mark.parametrize("written", ["10 Hz", "10/s", "600/min", "100 ms"])
def test_a_period_may_be_given_as_a_rate(written):
    assert simple(job__arrivals={"periodic": written}).tasks[0].arrivals.periodic == approx(0.1)
