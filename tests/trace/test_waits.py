"""What the trace, its explanations and its exports say of waits, pieces and prices."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from pytest import approx

import vecsim
from tests.helpers import agrees_with_its_row, cli, driving, parked, simple
from tests.properties.test_all_models import mixtures, policies
from tests.strategies import seeds
from vecsim.trace.storage.buffer import RowBuffer
from vecsim.trace.storage.schema import Legs

# The image takes 1 s on the wire and 0.5 s to start.
DETECTOR = {
    "services": [{"name": "detector", "size": "100 Mbit", "startup": 0.5}],
    "job__service": "detector",
    "backhaul": {"rate": "100 Mbit/s"},
}
# The task takes 4 s at 1 W. The battery has 4 J at 3 s.
BATTERY = {"vehicles__battery": {"capacity": 5, "initial": 1, "harvest": 1}, "power__local": 1}
SLEEPY = {"rsus__server__power": {"idle": 10, "asleep": 1, "wake": 3}}
INSTANTLY = {"job__size": 0, "job__cycles": 1e9}  # 0.5 s on a server


def wakes_for_the_task(obs):
    return vecsim.Decision(vecsim.EDGE, controls={"sleep": [obs.time < 1]})


def in_pieces(obs):
    return vecsim.Decision(vecsim.EDGE, bits=4e6)


CASES = {
    "image": (
        lambda: simple(**DETECTOR, **INSTANTLY, job__deadline=1),
        "edge",
        (0, 1.5),
        "late by 1 s: waited 1.5 s for the image of detector at server 0",
    ),
    "move": (  # it begins at the handoff at 5 s, and takes 10 ms + 2 s
        lambda: driving(
            services=[{"name": "twin", "size": 2e8, "per_vehicle": True, "migration": "follow"}],
            job__service="twin",
            job__arrivals={"at": [6]},
            duration=7,
            **INSTANTLY,
        ),
        "edge",
        (6, 7.01),
        "on time, in 1.51 s: waited 1.01 s for twin to move to server 1",
    ),
    "wake": (
        lambda: simple(**SLEEPY, **INSTANTLY, job__arrivals={"at": [1]}, duration=2),
        wakes_for_the_task,
        (1, 4),
        "on time, in 3.5 s: waited 3 s for server 0 to wake",
    ),
    "battery": (
        lambda: simple(**BATTERY, job__deadline=5),
        "local",
        (0, 3),
        "late by 2 s: waited 3 s until its vehicle's battery could cover it",
    ),
}


@pytest.mark.parametrize("kind", CASES)
def test_a_wait_is_stored_explained_and_exported(kind):
    scenario, policy, (start, end), verdict = CASES[kind]
    trace = vecsim.run(scenario(), policy).trace
    story, [task] = trace.explain(0), trace.tasks.to_pylist()
    assert (story.cause.kind, story.verdict) == (kind, verdict)
    assert trace.parts[f"wait_{kind}"].to_pylist() == approx([end - start])
    assert task["t_decision" if kind == "battery" else "t_fetch"] == approx(end - start)
    assert agrees_with_its_row(story)
    assert sum(story.critical_path.values()) == approx(task["latency"])
    [wait, _] = story.parts[0].spans
    assert (wait.step, wait.start, wait.end) == (kind, approx(start), approx(end))
    events = trace.events.to_pandas().set_index("event").time
    assert (events[f"wait_{kind}"], events["queued"]) == approx((start, end))
    slices = json.loads(vecsim.export(trace, "run.json")[0].read_text())["traceEvents"]
    waits = [(each["name"], each["ts"]) for each in slices if each["ph"] in "be"]
    assert waits == [(f"wait for {kind}", round(time * 1e6)) for time in (start, end)]


def test_an_image_that_comes_during_the_upload_holds_the_task_only_for_the_rest():
    story = vecsim.run(simple(**DETECTOR), "edge").trace.explain(0)
    steps = [(span.step, span.end) for span in story.parts[0].spans if span.step != "backhaul"]
    assert steps == [("upload", approx(1)), ("image", approx(1.5)), ("compute", approx(3.5))]


@pytest.mark.parametrize(
    ("kind", "changes", "policy"), [("image", DETECTOR, "edge"), ("battery", BATTERY, "local")]
)
def test_a_task_that_is_dropped_while_it_waits_has_that_cause(kind, changes, policy):
    scenario = simple(**changes, job__size=0, job__deadline=1.25, job__on_deadline="drop")
    story = vecsim.run(scenario, policy).trace.explain(0)
    assert (story.task["outcome"], story.task["t_fetch"]) == ("dropped", None)
    assert (story.cause.kind, story.cause.seconds) == (kind, approx(1.25))


def test_a_miss_that_redirects_is_given_as_the_reason():
    scenario = simple(**DETECTOR, services__0__on_miss="local")
    story = vecsim.run(scenario, "edge").trace.explain(0)
    assert story.executed == "all on the vehicle, since the server did not hold detector"


def test_pieces_are_shown_one_by_one():
    # 4, 4 and 2 Mbit begin at 0, 1 and 2 s. The last takes 0.2 s up and 0.4 s on a core.
    trace = vecsim.run(simple(), in_pieces).trace
    story = trace.explain(0)
    assert [(part.piece, part.share) for part in story.parts] == [
        (piece, approx(share)) for piece, share in enumerate([0.4, 0.4, 0.2])
    ]
    assert story.executed == "in 3 pieces, as below" and "Piece 3, remote part: 20.0%" in str(story)
    assert story.verdict == (
        "on time, in 2.6 s: waited 2 s for decisions, with 2 pieces of it begun in that time"
    )
    assert trace.events.to_pandas().query("event == 'piece'").time.tolist() == [0, 1, 2]
    split = vecsim.run(simple(), lambda obs: vecsim.Decision(vecsim.EDGE, 0.3)).trace.explain(0)
    assert [part.piece for part in split.parts] == [None, None]


def test_only_uploads_on_one_subchannel_are_rivals():
    scenario = simple(parked=parked(3), rsus__link__channels=2, job__cycles=0, job__deadline=3)
    trace = vecsim.run(scenario, lambda obs: vecsim.Decision(vecsim.EDGE, channel=[0, 1, 0])).trace
    assert trace.parts["channel"].to_pylist() == [0, 1, 0]
    assert trace.explain(0).cause.others == [2] and "subchannel 1" in str(trace.explain(1))


@pytest.mark.parametrize(
    "link",
    [
        {"kind": "fixed_rate", "rate": 1e7, "channels": 2},
        {"kind": "urban_los", "split": "noma"},
    ],
)
def test_the_power_of_uploads_at_once_adds_up_to_their_energy(link):
    scenario = simple(parked=[[10, 0], [30, 0], [60, 0]], rsus__link=link, job__cycles=0)
    result = vecsim.run(scenario, "edge")
    joules = sum(result.trace.slots["transmit_power"].to_pylist())
    assert joules == approx(result.summary["energy"]["total"], rel=1e-6)


def test_the_summary_gives_the_price_the_features_and_the_sites_energy():
    scenario = simple(
        **DETECTOR,
        rsus__server__power={"idle": 10},
        prices={"edge": {"per_cycle": 1e-9, "per_bit": 1e-7}},
    )
    result = vecsim.run(scenario, "edge", out="run")
    assert result.trace.tasks["price"].to_pylist() == approx([4 + 1])
    assert result.summary["price"] == approx({"total": 5, "mean": 5})
    said = cli("trace", "summary", "run").stdout
    assert "Price: 5 per task" in said and "Services: hit rate 0.0%, fetches 1," in said
    assert "each counted apart: tasks " in said and ", sites " in said
    Path("run/summary.json").unlink()
    with pytest.warns(UserWarning, match="worked out again"):
        assert vecsim.load_trace("run").summary == result.summary


def test_a_column_that_had_only_its_usual_value_takes_another():
    def legs(vehicles, x):
        columns = dict.fromkeys(["start", "end", "vx", "vy"], np.zeros(len(x)))
        return Legs(vehicle=np.array(vehicles), x=np.array(x), y=np.full(len(x), np.nan), **columns)

    buffer = RowBuffer(Legs, "vehicle", mostly={"x": 1.0, "y": np.nan})
    buffer.add(legs([0, 5], [1.0, 1.0]))
    buffer.add(legs([9, 8, 7, 6], [1.0] * 4))  # it grows
    buffer.drop(1)
    buffer.add(legs([2, 10], [3.0, 1.0]))
    assert buffer.first().x.tolist() == [3, 1, 1, 1, 1, 1, 1] and np.isnan(buffer.first().y).all()


def test_parts_are_exported_for_the_tasks_of_a_period():
    scenario = simple(job__arrivals={"at": [0, 10]}, duration=11)
    trace = vecsim.run(scenario, lambda obs: vecsim.Decision(vecsim.EDGE, 0.75)).trace
    assert trace.parts["task"].to_pylist() == [0, 0, 1, 1]
    vecsim.export(trace, "parts.csv", tables="parts", since=5)
    exported = pd.read_csv("parts.csv")[["task", "part", "portion"]]
    assert exported.to_numpy().tolist() == [[1, "local", 0.25], [1, "remote", 0.75]]


@given(mixtures(), policies, seeds)
def test_explanations_and_events_agree_with_the_tasks_under_all_models(scenario, policy, seed):
    trace = vecsim.run(scenario, policy, seed).trace
    for story in trace.explain_all(range(min(len(trace.tasks), 60))):
        task, path = story.task, story.critical_path
        assert sum(path.values()) == approx(task["settled"] - task["created"], abs=1e-7)
        if task["latency"] is not None:
            assert agrees_with_its_row(story)
        for part in story.parts:
            edges = np.ravel([(span.start, span.end) for span in part.spans])
            assert np.diff(edges)[1::2] == approx(0, abs=1e-7)  # no gap, no overlap
            assert (edges >= task["created"] - 1e-7).all()
    events = trace.events.to_pandas().groupby("task").event
    assert (events.first() == "created").all()
    assert events.last().tolist() == trace.tasks["outcome"].to_pylist()
    assert json.loads(vecsim.export(trace, formats="perfetto")[0].read_text())


def test_the_power_adds_up_when_an_upload_moves_to_a_link_with_other_subchannels():
    link = {"kind": "urban_los", "bandwidth": "1 MHz", "channels": 3}
    job = {"arrivals": {"periodic": 0.7}, "size": 4e6, "cycles": 1e6}
    radios = [{"at": 1, "link": link | {"channels": 1}}]
    scenario = driving(duration=18, rsus__link=link, rsus__radios=radios, tasks=[job])
    trace = vecsim.run(scenario, "edge").trace
    airtime = trace.parts.to_pandas().upload_airtime.sum()
    assert trace.slots.to_pandas().transmit_power.sum() == approx(0.3 * airtime)


def test_the_summary_gives_each_place_its_share_of_the_work():
    vecsim.run(simple(), lambda obs: vecsim.Decision(vecsim.EDGE, 0.39), out="run")
    said = " ".join(cli("trace", "summary", "run").stdout.split())
    assert "edge servers 39.0%, the task's own vehicle 61.0%" in said
