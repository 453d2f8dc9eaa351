"""Opening a stored run."""

import json
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from vecsim.columns import Columns, concat
from vecsim.errors import VecsimError
from vecsim.scenario.scenario import Scenario
from vecsim.trace import schema
from vecsim.trace.arrow import numbers, to_numpy
from vecsim.trace.events import derive_events
from vecsim.trace.folder import read_manifest
from vecsim.trace.recorder import count_handoffs
from vecsim.trace.rows import coded
from vecsim.trace.summary import RunFacts, summarise
from vecsim.trace.tables import read_files, read_table, summary_chunks


def load_trace(folder: str | os.PathLike[str]) -> "Trace":
    """Open a run folder, even one whose run was killed."""
    return Trace(Path(folder))


class Trace:
    """A stored run. Its tables are pyarrow Tables, each read when it is first used."""

    def __init__(self, folder: Path, keep_alive: object = None) -> None:
        self.folder, self._keep_alive = folder, keep_alive
        self.manifest = manifest = read_manifest(folder)
        if manifest.get("version") != schema.FORMAT_VERSION:
            raise VecsimError(
                f"{folder} has run format {manifest.get('version')}, and this vecsim reads "
                f"{schema.FORMAT_VERSION}; upgrade vecsim."
            )
        try:
            self.scenario = Scenario.model_validate(manifest["scenario"])
            self.status: str = manifest["status"]
            self._facts = RunFacts(
                self.scenario, manifest["seed"], manifest["policy"]["name"], manifest["duration"]
            )
        except (KeyError, TypeError, ValueError):
            raise VecsimError(f"{folder / schema.MANIFEST} is damaged; restore it.") from None

    @cached_property
    def summary(self) -> dict[str, Any]:
        """As the run left it or, if it was killed, from the tasks that it had stored."""
        try:
            return json.loads((self.folder / schema.SUMMARY).read_bytes())
        except (OSError, ValueError):
            pass
        until = float(self.columns("tasks", ["created"]).created.max(initial=0))
        changes = self.columns("world/serving")
        classes = self.scenario.class_names
        return {
            "status": self.status,
            **summarise(self._facts, lambda: summary_chunks(self.folder, classes), until),
            "vehicles": len(np.unique(changes.vehicle[changes.time <= until])),
            "handoffs": count_handoffs(changes, until),
        }

    @cached_property
    def tasks(self) -> pa.Table:
        """One row for every task, in order of id."""
        tasks = self.table("tasks")
        ids = to_numpy(tasks["task"])
        return tasks if (np.diff(ids) > 0).all() else tasks.take(numbers(np.argsort(ids)))

    @cached_property
    def events(self) -> pa.Table:
        """Every step of every part, in order of time."""
        tasks = self.columns("tasks")
        tasks = tasks.take(np.argsort(tasks.task, kind="stable"))
        return derive_events(tasks, self.columns("parts"), self.columns("incidents"))

    def table(self, name: str) -> pa.Table:
        """Any stored table, such as `parts`, `world/sites` or `world/legs`."""
        if name not in schema.TABLES:
            raise VecsimError(f"a run has no table '{name}'; it has {', '.join(schema.TABLES)}.")
        return read_table(self.folder, name)

    def columns(self, table: str, names: Sequence[str] | None = None) -> Columns:
        """A stored table as NumPy columns, with codes in place of text."""
        classes = self.scenario.class_names
        return concat([coded(piece, classes) for piece in read_files(self.folder, table, names)])

    def __repr__(self) -> str:
        return f"Trace({self.folder}, {self.status})"
