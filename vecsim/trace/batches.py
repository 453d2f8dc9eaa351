"""Stored tasks together with their parts and incidents, a file's worth at a time."""

from dataclasses import dataclass

import numpy as np

from vecsim.columns import Array, Columns, concat, run_starts
from vecsim.model.codes import LOCAL
from vecsim.model.tolerance import INSTANT


@dataclass(frozen=True)
class Batch:
    """Each table is sorted by task. A task's parts are in the order that they ended."""

    tasks: Columns
    parts: Columns
    incidents: Columns

    def only(self, rows: Array) -> "Batch":
        """The tasks picked by a mask or by rising indices."""
        tasks = self.tasks.take(rows)
        return Batch(tasks, of_tasks(self.parts, tasks), of_tasks(self.incidents, tasks))

    def row_of(self, task: Array) -> Array:
        return np.searchsorted(self.tasks.task, task)

    def of_owner(self, column: str) -> Array:
        """A column of `tasks`, with a row for each part."""
        return self.tasks[column][self.row_of(self.parts.task)]

    def places(self) -> Array:
        """Where each part ran: a server's index, CLOUD or LOCAL."""
        return np.where(self.parts.remote, self.of_owner("target"), LOCAL)

    def critical(self) -> Array:
        """A mask of the parts that ended last of their task's."""
        return np.roll(run_starts(self.parts.task), -1)

    def incident_parts(self) -> tuple[Array, Array]:
        """For each incident: the row of its part, and whether it befell the download."""
        remote = self.parts.remote.nonzero()[0]
        part = remote[np.searchsorted(self.parts.task[remote], self.incidents.task)]
        return part, self.incidents.time >= self.parts.returned[part] - INSTANT


def of_tasks(table: Columns, tasks: Columns) -> Columns:
    return table.take(np.isin(table.task, tasks.task))


def by_task(table: Columns) -> Columns:
    return table.take(np.argsort(table.task, kind="stable"))


def joined(batches: list[Batch]) -> Batch:
    tables = zip(*((each.tasks, each.parts, each.incidents) for each in batches), strict=True)
    return Batch(*(by_task(concat(pieces)) for pieces in tables))
