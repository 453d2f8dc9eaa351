import json

import numpy as np
import pytest
from hypothesis import given
from pytest import approx

import vecsim
from tests.helpers import agrees_with_its_row, cli, driving, fixed, parked, simple, write_fcd
from tests.strategies import policies, scenarios, seeds
from vecsim.trace.storage import writer

TINY = {"job__size": 0, "job__cycles": 0}

# By cause: the scenario, the policy, the task, and what must be said of it.
CASES = {
    "queue": (
        lambda: simple(parked=parked(3), rsus__server__cores=1, job__size=0, job__deadline=5),
        "edge",
        2,
        "late by 1 s: waited 4 s on server 0, core 0, behind tasks 0 and 1",
    ),
    "shared_uplink": (
        lambda: simple(parked=parked(10), job__cycles=0, job__deadline=2),
        "edge",
        4,
        "late by 8 s: shared RSU 0's uplink with up to 9 others, which added 9 s",
    ),
    "shared_downlink": (
        lambda: simple(parked=parked(2), **TINY, job__result=1e7, job__deadline=1.5),
        "edge",
        0,
        "late by 500 ms: shared RSU 0's downlink with up to 1 other, which added 1 s",
    ),
    "handoff": (
        lambda: driving(job__size=0, job__result=4e7, job__deadline=6.1),
        "edge",
        0,
        "late by 150 ms: paused 250 ms by the handoff to RSU 1",
    ),
    "no_coverage": (
        lambda: driving(rsus__radius=30, job__size=5e7, job__deadline=9),
        "edge",
        0,
        "late by 2.52 s: waited 4 s out of coverage",
    ),
    "slot": (
        lambda: simple(job__arrivals={"at": 0.25}, job__deadline=3.5),
        "edge",
        0,
        "late by 250 ms: waited 750 ms for the next slot boundary",
    ),
    "compute": (
        lambda: simple(job__arrivals={"at": 0.9}, job__deadline=1),
        fixed(vecsim.EDGE, 0.25),
        0,
        "late by 2.1 s: spent 3 s computing 3 Gcycles on the vehicle's CPU",
    ),
    "upload": (
        lambda: simple(job__size=5e7, job__deadline=6),
        "edge",
        0,
        "late by 1 s: spent 5 s of airtime uploading 50 Mbit over RSU 0",
    ),
    "download": (
        lambda: simple(job__result=3e7, job__deadline=2),
        "edge",
        0,
        "late by 4 s: spent 3 s of airtime downloading 30 Mbit over RSU 0",
    ),
    "backhaul": (
        lambda: simple(cloud={"latency": 2}, job__deadline=5),
        "cloud",
        0,
        "late by 400 ms: spent 4 s on the backhaul between its link and the cloud",
    ),
    "left": (
        lambda: simple(
            vehicles__mobility=write_fcd({"a": [(0, 0, 0), (2, 0, 0)]} | {"b": [(9, 0, 0)]})
        ),
        "edge",
        0,
        "lost: its vehicle left the map 2 s after it was made, "
        "while it was computing (server 0, core 0)",
    ),
    "unfinished": (
        lambda: simple(job__size=1e9, drain=1),
        "edge",
        0,
        "unfinished: the run ended 2 s after it was made, while it was uploading (RSU 0)",
    ),
}


@pytest.mark.parametrize("kind", CASES)
def test_each_cause(kind):
    make, policy, task, verdict = CASES[kind]
    explanation = vecsim.run(make(), policy).trace.explain(task)
    assert (explanation.cause.kind, explanation.verdict) == (kind, verdict)


def test_a_dropped_task_is_blamed_on_what_held_it():
    scenario = simple(job__arrivals={"at": [0, 0]}, job__deadline=5, job__on_deadline="drop")
    assert vecsim.run(scenario, "local").trace.explain(1).verdict == (
        "dropped at its deadline of 5 s: waited 4 s on the vehicle's CPU, behind task 0"
    )


def test_show_tells_choice_execution_and_timeline():
    vecsim.run(driving(job__size=1e8), fixed(vecsim.EDGE, 0.8), out="run")
    shown = json.loads(cli("trace", "show", "run", 0, "--json").stdout)
    local, remote = shown["parts"]
    assert (local["critical"], remote["critical"]) == (False, True)
    assert [(s["step"], round(s["end"], 6), s["where"]) for s in remote["spans"]] == [
        ("upload", 5, "RSU 0"),
        ("handoff", 5.25, "to RSU 1"),
        ("upload", 8.25, "RSU 1"),
        ("backhaul", 9.06, "server 0"),
        ("compute", 10.66, "server 0, core 0"),
        ("backhaul", 10.67, "server 0"),
    ]
    assert "80.0% to server 0, the rest on the vehicle" in cli("trace", "show", "run", 0).stdout
    redirected = vecsim.run(simple(parked=[[500, 0]]), "edge").trace.explain(0)
    assert redirected.executed == "all on the vehicle, since the vehicle had no coverage"


@given(scenarios(), policies, seeds)
def test_every_task_is_explained_and_its_breakdown_sums(scenario, policy, seed):
    trace = vecsim.run(scenario, policy, seed).trace
    for story in trace.explain_all(range(trace.tasks.num_rows)):
        task, path = story.task, story.critical_path
        assert sum(path.values()) == approx(task["settled"] - task["created"], abs=1e-7)
        if task["latency"] is not None:
            assert agrees_with_its_row(story)
        for part in story.parts:
            edges = [(span.start, span.end) for span in part.spans]
            assert np.diff(np.ravel(edges))[1::2] == approx(0, abs=1e-7)  # no gap, no overlap
        if (
            story.cause.kind in ("queue", "shared_uplink", "shared_downlink")
            and len(story.parts) < 3
            and not any(part.subtask for part in story.parts)  # one may wait for its sibling
        ):
            assert story.cause.others or not story.cause.seconds
        assert story.verdict in str(story) and story.timeline_html()


def test_how_the_trace_is_cut_into_files_changes_nothing(monkeypatch):
    scenario = vecsim.load_scenario("highway", {"duration": 4})
    whole = vecsim.run(scenario, "random").trace
    monkeypatch.setattr(writer, "_FIRST_FILE", 20)
    monkeypatch.setattr(writer, "_LARGEST_FILE", 60)
    monkeypatch.setattr("vecsim.world.world._BLOCK_TASKS", 50)
    cut = vecsim.run(scenario, "random").trace
    assert len(list(cut.folder.glob("tasks/*"))) > 10
    assert cut.tasks["task"].equals(whole.tasks["task"])
    assert cut.events.drop_columns("time").equals(whole.events.drop_columns("time"))
    some = range(0, 1400, 70)
    assert [each.verdict for each in cut.explain_all(some)] == [
        each.verdict for each in whole.explain_all(some)
    ]
    for query in {}, {"sort": "class", "descending": True, "limit": 700}:
        assert cut.select(**query)["task"].equals(whole.select(**query)["task"])
