"""Stored tasks together with their parts and incidents, a file's worth at a time."""

from dataclasses import dataclass

import numpy as np

from vecsim.columns import Array, Columns, concat, pair_key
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

    def incident_parts(self) -> Array:
        """For each incident, the row of its part."""
        keys = pair_key(self.parts.task, self.parts.number)
        order = keys.argsort()
        return order[keys[order].searchsorted(pair_key(self.incidents.task, self.incidents.number))]

    def in_download(self, part: Array) -> Array:
        """For each incident, given its part: whether the result was on its way by then."""
        return self.incidents.time >= self.parts.returned[part] - INSTANT


def completed(parts: Columns, tasks: Columns) -> Columns:
    """With what is stored as null, since the task's own row says it; and with whether
    each part `uploads` and `downloads`."""
    row, offloaded = tasks.task.searchsorted(parts.task), parts.portion * parts.remote
    usual = {
        "began": tasks.decided[row],
        "sent": offloaded * tasks.size[row],
        "received": offloaded * tasks.result[row],
    }
    parts = parts.extended(
        **{name: np.where(np.isnan(parts[name]), each, parts[name]) for name, each in usual.items()}
    )
    # A transfer that was cut short may have carried nothing, and still have been waited for.
    cut_short = parts.remote & parts.cancelled
    return parts.extended(
        uploads=(parts.sent > 0) | (cut_short & np.isnan(parts.uploaded)),
        downloads=(parts.received > 0) | (cut_short & ~np.isnan(parts.returned)),
    )


def of_tasks(table: Columns, tasks: Columns) -> Columns:
    return table.take(np.isin(table.task, tasks.task))


def by_task(table: Columns) -> Columns:
    return table.take(np.argsort(table.task, kind="stable"))


def joined(batches: list[Batch]) -> Batch:
    tables = zip(*((each.tasks, each.parts, each.incidents) for each in batches), strict=True)
    return Batch(*(by_task(concat(pieces)) for pieces in tables))
