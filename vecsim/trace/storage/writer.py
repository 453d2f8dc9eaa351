"""Streams a run into its folder, so that memory stays flat and a killed run keeps what it had."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from vecsim.columns import Columns, concat, take_from
from vecsim.files import TemporaryFolder, make_folder
from vecsim.trace.analysis.summary import Charge
from vecsim.trace.recorder import Recorder, RunFacts
from vecsim.trace.result import Result
from vecsim.trace.storage import rows, schema
from vecsim.trace.storage.destination import Destination
from vecsim.trace.storage.feature_log import FeatureLog
from vecsim.trace.storage.folder import write_json
from vecsim.trace.storage.table_files import TableFiles
from vecsim.trace.storage.tables import task_chunks

# Files double in size up to the largest, so that even a slow run soon has some on disk.
_FIRST_FILE, _LARGEST_FILE = 1024, 32_768


class _Table:
    """Rows that wait to be written to one folder of Parquet files."""

    def __init__(
        self, destination: Destination, name: str, convert: Callable[[Columns], pa.Table]
    ) -> None:
        self.files, self.convert = TableFiles(destination, name), convert
        self._waiting: list[Columns] = []

    def add(self, columns: Columns) -> None:
        if len(columns) or not self._waiting:
            self._waiting.append(columns)

    @property
    def rows(self) -> int:
        return sum(map(len, self._waiting))

    def flush(self, before_task: float | None = None) -> None:
        """Write all that waits or, in order of task, the rows before one."""
        waiting = self._waiting
        if before_task is None:
            columns, self._waiting = concat(waiting), [waiting[0].take(np.arange(0))]
        else:
            task = np.concatenate([each.task for each in waiting])
            order, count = task.argsort(kind="stable"), np.count_nonzero(task < before_task)
            later = (each.take(each.task >= before_task) for each in waiting)
            columns, self._waiting = take_from(waiting, order[:count]), [concat(list(later))]
        del waiting
        if len(columns) or (not self.files.rows and before_task in (None, np.inf)):
            self.files.append(self.convert(columns))


def _flush_if_full(*tables: _Table | FeatureLog) -> None:
    for table in tables:
        if table.rows >= _LARGEST_FILE:
            table.flush()


class RunWriter(Recorder):
    keeps_trace = True

    def __init__(
        self,
        facts: RunFacts,
        manifest: Mapping[str, Any],
        out: str | os.PathLike[str] | None,
        force: bool,
        vehicle_names: Sequence[str] | None,
    ) -> None:
        super().__init__(facts)
        self._temporary = None
        if out is None:
            self._temporary = TemporaryFolder()
            out = self._temporary.path
        self._destination = destination = Destination(Path(out), force, bool(self._temporary))
        self._manifest = {"format": schema.FORMAT, "version": schema.FORMAT_VERSION, **manifest}
        converters: dict[str, Callable[[Columns], pa.Table]] = {
            **{name: partial(rows.plain_rows, name) for name in schema.TABLES},
            "tasks": partial(rows.task_rows, scenario=facts.scenario, names=vehicle_names),
            "parts": partial(rows.part_rows, scenario=facts.scenario),
            "world/outages": rows.outage_rows,
            "incidents": rows.incident_rows,
            "charges": rows.charge_rows,
        }
        self._tables = {name: _Table(destination, name, each) for name, each in converters.items()}
        self._logs: dict[str, FeatureLog] = {}
        self._file_size = _FIRST_FILE
        self.add_charges([])

    def begin(self, roads: Columns, sites: Columns) -> None:
        """Write the manifest and the map, after which the folder opens as a run."""
        self._write_manifest("incomplete", None, None)
        for table in self._tables.values():
            make_folder(table.files.folder)
        for name, columns in ("world/roads", roads), ("world/sites", sites):
            self._tables[name].add(columns)
            self._tables[name].flush()

    def add_world(self, legs: Columns, start: float, changes: Columns) -> None:
        super().add_world(legs, start, changes)
        self._tables["world/legs"].add(legs.select(*schema.LEGS).take(legs.start >= start))
        self._tables["world/serving"].add(changes)
        _flush_if_full(self._tables["world/legs"], self._tables["world/serving"])

    def add_charges(self, rows: Sequence[Charge]) -> None:
        super().add_charges(rows)
        time, name, amount = np.array(rows, object).reshape(-1, 3).T
        self._tables["charges"].add(Columns(time=time, name=name, amount=amount))
        _flush_if_full(self._tables["charges"])

    def add_feature_rows(self, feature: str, rows: Sequence[dict[str, Any]]) -> None:
        if not rows:
            return
        if feature not in self._logs:
            files = TableFiles(self._destination, f"{schema.FEATURES}/{feature}")
            self._logs[feature] = FeatureLog(feature, files)
        self._logs[feature].add(rows)
        _flush_if_full(self._logs[feature])

    def add_incidents(self, incidents: Sequence[tuple[float, ...]]) -> None:
        time, *codes = np.array(incidents).reshape(-1, 5).T
        # A part with no number is its task's one remote part.
        task, number, event, node = np.nan_to_num(codes, nan=1).astype(int)
        self._tables["incidents"].add(
            Columns(time=time, task=task, number=number, event=event, node=node)
        )

    def add_outages(self, outages: Columns) -> None:
        self._tables["world/outages"].add(outages)
        self._tables["world/outages"].flush()

    def add_tasks(self, tasks: Columns, parts: Columns, oldest_open: float) -> None:
        self._tables["tasks"].add(tasks)
        self._tables["parts"].add(parts)
        if self._tables["tasks"].rows < self._file_size:
            return
        # Rows wait for older tasks, to keep the files in order; but not without end.
        self._flush(oldest_open)
        if self._tables["tasks"].rows >= _LARGEST_FILE:
            self._flush(np.inf)
        self._file_size = min(2 * self._file_size, _LARGEST_FILE)

    def close(self, status: str, message: str | None, time: float, replace: bool) -> Result:
        destination = self._destination
        try:
            self._flush(np.inf)
            summary = self._summary(status, time)
            write_json(destination.folder / schema.SUMMARY, summary, destination.record)
            stored = [table.files for table in self._tables.values()]
            stored += [log.files for log in self._logs.values() if log.files.rows]
            self._manifest["rows"] = {files.name: files.rows for files in stored}
            self._write_manifest(status, message, time)
            if replace:
                destination.replace_earlier()
        finally:
            destination.release()
        return Result(summary, destination.folder, self._temporary)

    def discard(self) -> None:
        self._destination.discard()

    def release(self) -> None:
        self._destination.release()

    @property
    def whereabouts(self) -> str | None:
        return None if self._temporary else self._destination.whereabouts

    def _flush(self, before_task: float) -> None:
        # Tasks go last, so that whatever a stored task refers to is stored too.
        for name in "world/legs", "world/serving", "incidents", "charges":
            self._tables[name].flush()
        for log in self._logs.values():
            log.flush()
        self._tables["parts"].flush(before_task)
        self._tables["tasks"].flush(before_task)

    def _chunks(self, columns: Sequence[str]) -> Iterable[Columns]:
        return task_chunks(self._destination.folder, self.facts.scenario, columns)

    def _write_manifest(self, status: str, message: str | None, time: float | None) -> None:
        state = {"status": status, "message": message, "stopped_at": time}
        record = self._destination.record
        write_json(record.folder / schema.MANIFEST, self._manifest | state, record)
