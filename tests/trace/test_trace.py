import gc
import json
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import vecsim
from tests.helpers import parked, percentiles_of, simple
from vecsim.trace.analysis.percentiles import Percentiles

COLUMNS = """task vehicle class created decided finished deadline latency outcome size cycles
chosen_share chosen_target share target server rsu energy cost
t_decision t_upload t_backhaul t_queue t_compute t_download t_outage""".split()  # noqa: SIM905


def test_pandas_reads_every_task_in_order():
    result = vecsim.run(vecsim.load_scenario("highway", {"duration": 50}), "random", out="run")
    tasks = pd.read_parquet("run/tasks")
    assert len(list(Path("run/tasks").iterdir())) > 1
    assert list(tasks.columns[: len(COLUMNS)]) == COLUMNS
    assert tasks.task.tolist() == list(range(result.summary["tasks"]["generated"]))
    assert vecsim.load_trace("run").summary == result.summary


def test_a_run_without_tasks_has_the_columns_and_null_means():
    result = vecsim.run(simple(job__arrivals={"at": []}), out="run")
    assert list(pd.read_parquet("run/tasks").columns[: len(COLUMNS)]) == COLUMNS
    assert result.trace.events.column_names == ["time", "task", "part", "event", "node", "core"]
    assert result.summary["cost"] == {"total": 0, "mean": None}


def test_the_summary_by_class_and_server_leaves_out_the_warmup():
    result = vecsim.run(vecsim.load_scenario("city", {"duration": 6, "warmup": 2}))
    tasks = result.trace.tasks.to_pandas()
    assert tasks.created.min() < 0.1
    tasks = tasks[tasks.created >= 2]
    groups = {
        "all": (result.summary, tasks),
        "class": (result.summary["classes"]["map"], tasks[tasks["class"] == "map"]),
        "server": (result.summary["servers"]["server 2"], tasks[tasks.server == 2]),
        "cloud": (result.summary["servers"]["cloud"], tasks[tasks.target == "cloud"]),
    }
    for figures, rows in groups.values():
        assert figures["tasks"]["generated"] == len(rows)
        assert figures["on_time_rate"] == approx((rows.outcome == "on_time").mean())
        assert figures["latency"]["p95"] == percentiles_of(rows)[1]
        assert figures["energy"]["mean"] == approx(rows.energy.mean())


@pytest.mark.parametrize("few", [0, 1000], ids=["in bins", "sorted"])
@given(st.lists(st.lists(st.tuples(st.integers(0, 2), st.floats(0, 1e3) | st.floats(1, 1.01)))))
def test_percentiles_are_exact(few, chunks):
    arrays = [np.array(chunk).reshape(-1, 2).T for chunk in chunks]
    pairs, percentiles = (
        [(g.astype(int), v.copy()) for g, v in arrays],
        Percentiles(lambda cell: np.array([cell, 0 * cell + 3])),
    )
    for pair in pairs:
        percentiles.add(*pair)
    with patch("vecsim.trace.analysis.percentiles._FEW", few):
        table = percentiles.find(pairs, 4, [0, 50, 99])
    for group, row in enumerate(table):
        values = [value for chunk in chunks for each, value in chunk if group in (each, 3)]
        assert row == approx(np.percentile(values or [np.nan], [0, 50, 99]), nan_ok=True)


def test_a_temporary_trace_lasts_as_long_as_it_is_used():
    trace = vecsim.run(simple()).trace
    gc.collect()
    folder = trace.folder
    assert trace.tasks.num_rows == 1
    del trace
    gc.collect()
    assert not folder.exists()


def test_only_an_earlier_run_is_ever_overwritten():
    vecsim.run(simple(parked=parked(3)), out="run")
    Path("run/notes.txt").write_text("mine")
    with pytest.raises(vecsim.VecsimError, match="force=True"):
        vecsim.run(simple(), out="run")
    assert vecsim.run(simple(), out="run", force=True).trace.tasks.num_rows == 1
    assert Path("run/notes.txt").read_text() == "mine"
    Path("work").mkdir()
    Path("work/manifest.json").write_text("{}")
    with pytest.raises(vecsim.VecsimError, match="no record of writing it"):
        vecsim.run(simple(), out="work", force=True)


def test_a_backlog_past_the_limit_stops_the_run():
    scenario = simple(duration=100, max_backlog=10, job__arrivals={"per_slot": 1})
    with pytest.raises(vecsim.BacklogError, match="max_backlog"):
        vecsim.run(scenario, "local", out="run")
    trace = vecsim.load_trace("run")
    # One task a second, and one done every four: 14 decided and 3 done by 14 s.
    assert (trace.status, trace.manifest["stopped_at"]) == ("overloaded", 14)
    assert (trace.summary["tasks"]["on_time"], trace.summary["tasks"]["unfinished"]) == (3, 12)


def test_foreign_newer_and_damaged_folders_are_named():
    with pytest.raises(vecsim.VecsimError, match="is not a run"):
        vecsim.load_trace(".")
    manifest = vecsim.run(simple(), out="run").trace.manifest
    next(Path("run/tasks").iterdir()).write_bytes(b"PAR1")
    with pytest.raises(vecsim.VecsimError, match=r"part-000000\.parquet is damaged"):
        _ = vecsim.load_trace("run").tasks
    Path("run/manifest.json").write_text(json.dumps(manifest | {"version": 99}))
    with pytest.raises(vecsim.VecsimError, match="upgrade vecsim"):
        vecsim.load_trace("run")
