"""Costs that belong to no task, and the tables that features log."""

import json
import math
import shutil
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from pytest import approx

import vecsim
from tests.helpers import ROOT, cli, parked, simple
from vecsim.trace.storage import writer

CHARGES = [(0.5, "flight", 100.0), (1.0, "flight", 2.0), (1.5, "<rent>", 4), (2.0, "flight", 1.0)]
LEVELS = [
    {"time": 0, "vehicle": 0, "level": 5, "low": False, "mode": "idle"},
    {"time": 1, "vehicle": np.int32(1), "level": 4, "low": np.False_, "mode": "=busy"},
    {"mode": "idle", "low": True, "level": 0.5, "vehicle": 2, "time": 2.5},
]
TWO_TASKS = {"duration": 2, "warmup": 1, "parked": parked(2), "job__arrivals": {"at": [1]}}


@pytest.fixture(autouse=True)
def a_file_for_each_row(monkeypatch):
    monkeypatch.setattr(writer, "_LARGEST_FILE", 1)


def begun(charges=(), logs=None, changes=TWO_TASKS, **options):
    """A simulation whose recorder has been given these rows, one at a time."""
    sim = vecsim.Simulation(simple(**changes), **options)
    for charge in charges:
        sim._recorder.add_charges([charge])
    for feature, rows in (logs or {}).items():
        sim._recorder.add_feature_rows(feature, [])
        for row in rows:
            sim._recorder.add_feature_rows(feature, [row])
    return sim


def run(*arguments, **options):
    sim = begun(*arguments, **options)
    while not sim.done:
        sim.step(vecsim.Decision(vecsim.EDGE))
    return sim.result


@pytest.mark.parametrize("trace", [True, False])
def test_charges_from_the_warmup_on_count_in_the_total_cost_only(trace):
    plain, charged = run().summary, run(CHARGES, trace=trace).summary
    assert plain["charges"] == {} and charged["charges"] == {"<rent>": 4, "flight": 3}
    assert charged["cost"]["total"] == approx(plain["cost"]["total"] + 7)
    assert charged["cost"]["mean"] == approx(plain["cost"]["mean"] + 3.5)
    assert (charged["classes"], charged["servers"]) == (plain["classes"], plain["servers"])


def test_a_charge_at_the_boundary_that_ends_the_warmup_counts():
    changes = TWO_TASKS | {"duration": 3, "warmup": 2.1}
    assert run([(3 * 0.7, "rent", 1)], changes=changes).summary["charges"] == {"rent": 1}


def test_all_charges_are_stored_and_give_the_summary_again():
    result = run(CHARGES, out="run")
    assert [tuple(row.values()) for row in result.trace.table("charges").to_pylist()] == CHARGES
    assert pd.read_parquet("run/charges").amount.sum() == 107
    Path("run/summary.json").unlink()
    with pytest.warns(UserWarning, match="worked out again"):
        assert vecsim.load_trace("run").summary == result.summary


def test_a_killed_run_keeps_its_charges_and_logs():
    sim = begun(CHARGES, {"battery": LEVELS}, out="run")
    sim._recorder.release()
    trace = vecsim.load_trace("run")
    assert trace.status == "incomplete"
    assert trace.summary["cost"] == {"total": 7, "mean": None}
    assert "flight 3" in cli("trace", "summary", "run").stdout
    assert trace.table("features/battery").to_pylist() == LEVELS


def test_summaries_name_charges_only_where_there_are_any():
    result = run(CHARGES, out="run")
    assert "charges, in total: <rent> 4, flight 3." in cli("trace", "summary", "run").stdout
    for page in result._repr_html_(), vecsim.write_report("run").read_text(encoding="utf-8"):
        assert "&lt;rent&gt; 4, flight 3" in page
    for folder in run(out="plain").folder, ROOT / "tests/stored/format1/town":
        printed = cli("trace", "summary", folder).stdout
        assert "Outcomes" in printed and "charges" not in printed


@pytest.mark.parametrize("file_size", [1, 100])
def test_a_log_opens_as_one_table_after_whole_numbers_become_floats(monkeypatch, file_size):
    monkeypatch.setattr(writer, "_LARGEST_FILE", file_size)
    table = run(logs={"battery": LEVELS}, out="run").trace.table("features/battery")
    assert table.to_pylist() == LEVELS
    assert list(map(str, table.schema.types)) == ["double", "int64", "double", "bool", "string"]
    assert pq.read_table("run/features/battery").equals(table)
    total = duckdb.sql("select sum(level) from 'run/features/battery/*.parquet'").fetchall()
    assert total == [(9.5,)]


def test_a_feature_that_logs_nothing_has_no_table():
    trace = run(logs={"quiet": [], "battery": LEVELS}, out="run").trace
    with pytest.raises(vecsim.VecsimError, match=r"no table 'features/quiet'.*features/battery"):
        trace.table("features/quiet")
    assert run(logs={"battery": LEVELS}, trace=False).summary == trace.summary


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"time": 1}, r"keys \['time'\], but its table has \['time', 'level'\]"),
        ({"time": 1, "level": "full"}, "numbers and text as 'level'"),
        ({"time": 1, "level": True}, "booleans and numbers as 'level'"),
        ({"time": 1, "level": [1]}, "a list as 'level'"),
        ({"time": 1, "level": 2**70}, "over 64 bits as 'level'"),
    ],
)
def test_a_row_that_does_not_fit_is_refused_and_earlier_rows_stay(row, message):
    sim = begun(logs={"battery": [{"time": 0, "level": 1}]})
    with pytest.raises(vecsim.VecsimError, match=f"the feature 'battery' logged .*{message}"):
        sim._recorder.add_feature_rows("battery", [row])
    assert sim.stop().trace.table("features/battery").to_pylist() == [{"time": 0, "level": 1}]


def test_a_lost_or_added_file_of_a_log_is_named():
    run(logs={"battery": LEVELS}, out="run")
    last = max(Path("run/features/battery").iterdir())
    copy = shutil.copy(last, last.with_name("part-000003.parquet"))
    with pytest.raises(vecsim.VecsimError, match=r"part-000003\.parquet is not a file of this run"):
        vecsim.load_trace("run")
    copy.unlink()
    shutil.rmtree("run/features")
    with pytest.raises(vecsim.VecsimError, match=r"battery.part-000000\.parquet is missing"):
        vecsim.load_trace("run")


def test_force_replaces_the_logs_of_the_earlier_run_and_keeps_a_users_files():
    run(logs={"battery": LEVELS, "uavs": LEVELS, "sleep": LEVELS}, out="run")
    Path("run/features/sleep/notes.txt").write_text("mine")
    trace = run(logs={"battery": LEVELS[:1], "cache": LEVELS[:1]}, out="run", force=True).trace
    assert len(trace.table("features/battery")) == len(trace.table("features/cache")) == 1
    assert {path.relative_to("run/features").as_posix() for path in Path().glob("run/f*/**/*")} == {
        *("battery", "battery/part-000000.parquet", "cache", "cache/part-000000.parquet"),
        *("sleep", "sleep/notes.txt"),
    }
    assert not Path("run/unfinished").exists()
    Path("run/features/cache/part-000000.parquet").write_text("mine")
    with pytest.raises(vecsim.VecsimError, match="no record of writing it"):
        run(out="run", force=True)


def test_a_discarded_run_leaves_no_log():
    begun(CHARGES, {"battery": LEVELS}, out="run").abort(ValueError())
    assert not Path("run").exists()


def test_charges_and_logs_are_exported():
    odd = [{"time": 1, 'a "b"': math.inf}]
    run(CHARGES, {"battery": LEVELS, "Odd": odd}, out="run")
    names = {path.name for path in vecsim.export("run")}
    assert names == {f"{n}.csv" for n in ("tasks", "parts", "events", "charges")} | {
        f"features-{n}.csv" for n in ("battery", "Odd")
    }
    assert pd.read_csv("run/export/features-battery.csv")["mode"][1] == "'=busy"
    vecsim.export("run", "charges.csv", tables="charges", since=1, until=1.5)
    assert pd.read_csv("charges.csv").amount.tolist() == [2, 4]
    vecsim.export("run", "odd.jsonl", tables="features/Odd")
    assert json.loads(Path("odd.jsonl").read_text()) == {"time": 1, 'a "b"': None}
    plain = [path.name for path in vecsim.export(run(out="plain"))]
    assert plain == ["tasks.csv", "parts.csv", "events.csv"]
