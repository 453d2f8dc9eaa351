"""Whatever the order and the batches in which tasks arrive, the stored run is the same."""

import duckdb
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import vecsim
from tests.helpers import simple
from vecsim.trace.records import Incidents
from vecsim.trace.storage import schema, writer
from vecsim.trace.storage.buffer import RowBuffer


@given(st.lists(st.tuples(st.lists(st.integers(0, 9)), st.integers(0, 10))))
def test_a_buffer_keeps_rows_in_a_stable_order_of_key(rounds):
    buffer, expected, serial = RowBuffer(Incidents, "task"), [], 0
    for keys, limit in rounds:
        task, number = np.array(keys, int), serial + np.arange(len(keys))
        others = dict.fromkeys(("time", "node", "channel", "feature", "event"), task)
        buffer.add(Incidents(task=task, number=number, **others))
        expected, serial = sorted([*expected, *zip(keys, number, strict=True)]), serial + len(keys)
        assert buffer.first().rows("task", "number") == expected
        buffer.drop(buffer.count_before(limit))
        expected = [row for row in expected if row[0] >= limit]


@pytest.mark.parametrize("name", ["graphs", "outages"])
def test_tasks_may_come_in_any_order(monkeypatch, name):
    scenario = vecsim.load_scenario(name, {"duration": 4})
    plain = vecsim.run(scenario, "random")
    add_tasks, rng = writer.RunWriter.add_tasks, np.random.default_rng(0)

    def shuffled(self, tasks, parts, oldest_open):
        batches = np.array_split(rng.permutation(len(tasks)), 5)
        for index, rows in enumerate(batches):
            own = [np.flatnonzero(parts.task == task) for task in tasks.task[rows]]
            later = [task for each in batches[index + 1 :] for task in tasks.task[each]]
            their_parts = parts.take(np.concatenate([np.empty(0, int), *own]))
            add_tasks(self, tasks.take(rows), their_parts, min([oldest_open, *later]))

    monkeypatch.setattr(writer.RunWriter, "add_tasks", shuffled)
    monkeypatch.setattr(writer, "_FIRST_FILE", 10)
    result = vecsim.run(scenario, "random")
    assert len(list((result.folder / "tasks").iterdir())) > 1
    for table in "tasks", "parts":
        assert result.trace.table(table).equals(plain.trace.table(table))
    assert result.summary["latency"] == approx(plain.summary["latency"])


def test_other_programs_read_every_table_as_vecsim_does(monkeypatch):
    monkeypatch.setattr(writer, "_FIRST_FILE", 10)
    trace = vecsim.run(vecsim.load_scenario("outages", {"duration": 30}), "random", out="run").trace
    for name, columns in schema.TABLES.items():
        ours, stored = trace.table(name), pq.read_table(f"run/{name}")
        assert all(field.nullable for field in ours.schema)
        assert [field.nullable for field in stored.schema] == [c.null for c in columns.values()]
        assert stored.cast(ours.schema).equals(ours)
        pd.testing.assert_frame_equal(pd.read_parquet(f"run/{name}"), ours.to_pandas())
        rows = duckdb.sql(f"select * from 'run/{name}/*.parquet'").fetchall()
        assert rows == [tuple(row.values()) for row in ours.to_pylist()]


@pytest.mark.parametrize("trace", [True, False])
def test_a_run_that_ends_early_judges_its_backlog_over_the_time_that_it_ran(trace):
    # One task a second and one done every four: 60 are open after 80 s, a hundredth of the run.
    sim = vecsim.Simulation(simple(duration=8000, job__arrivals={"per_slot": 1}), trace=trace)
    while sim.time < 80:
        sim.step(vecsim.Decision(vecsim.LOCAL))
    assert sim.stop().summary["backlog_growing"]
