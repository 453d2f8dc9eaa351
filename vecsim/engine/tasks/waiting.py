"""What waits from one boundary to another: tasks on hold, and what features put to the policy."""

from math import inf, nan
from operator import itemgetter
from typing import Any

import numpy as np

from vecsim.columns import Columns, Table
from vecsim.engine.parts.assignment import Assignment
from vecsim.engine.parts.part import Part
from vecsim.engine.parts.task import Task
from vecsim.engine.tasks.lifecycle import PartLifecycle
from vecsim.engine.tasks.request import DecisionRequest
from vecsim.world.world import Block, World

# What a waiting row keeps of its task.
OF_THE_TASK = "task_class", "vehicle_type", "created", "deadline"
_ROW = (
    *(
        "task",
        "subtask",
        "vehicle",
        *OF_THE_TASK,
        "size",
        "cycles",
        "result",
        "away",
        "path_cycles",
    ),
    *("time_left", "drop_time", "x", "y", "vx", "vy", "cpu", "rsu"),
    *("rate", "snr", "cellular_rate", "cellular_snr"),
)
_WHOLE_NUMBERS = "task", "subtask", "vehicle", "task_class", "vehicle_type", "rsu"
_OLDEST_FIRST = itemgetter(0, 1)


class WaitingTask:
    """A row for the next `obs.tasks`. `facts` are its task's OF_THE_TASK.

    A feature's row has a `subtask`, and a function `place(assignment, now)` that dispatches it.
    """

    def __init__(
        self, task: Task, facts: tuple[Any, ...], size: float, cycles: float, result: float
    ) -> None:
        self.task, self.facts = task, facts
        self.size, self.cycles, self.result = size, cycles, result
        self.subtask, self.away, self.path_cycles = -1, 0.0, cycles
        self.portion = 1.0  # what is left of its task
        self.pieces = 0  # how many have been carried out, under `Decision.bits`
        self.admitted = False
        self.place: Any = None
        self.stand_in: Any = None  # of a held task: a part, so that it can be dropped or left


class WaitingTasks:
    """`rows` are by task and subtask. It is also the station of the parts that stand in for
    them."""

    def __init__(self, world: World, lifecycle: PartLifecycle) -> None:
        self._world, self._lifecycle = world, lifecycle
        self.rows: dict[tuple[int, int], WaitingTask] = {}
        self.expected = 0  # the open tasks that may bring more rows, which features count

    def may_grow(self) -> bool:
        """Whether anything waits now, or could by the next boundary."""
        return bool(self.rows or self.expected)

    def add(self, row: WaitingTask) -> None:
        self.rows[row.task.id, row.subtask] = row

    def hold(self, row: WaitingTask, assignment: Assignment) -> None:
        """Put a task, or what is left of it, aside until the next boundary."""
        vehicle: Any = row.task.vehicle
        row.stand_in = Part(row.task, assignment, vehicle.server(), row.portion, row.cycles)
        self._lifecycle.begin(row.stand_in, self)
        self.add(row)

    def still_waits(self, row: Any) -> bool:
        """Whether a request's row, or None for a new task, is still to be decided."""
        return row is None or (row.task.id, row.subtask) in self.rows

    def release(self, row: WaitingTask) -> None:
        """A row has been decided."""
        del self.rows[row.task.id, row.subtask]
        if row.stand_in is not None:
            self._lifecycle.withdraw(row.stand_in)

    def cancel(self, part: Part, now: float) -> None:
        del self.rows[part.task.id, -1]

    def request(
        self, block: Block, slot: int, table: Table, rows: slice, preview: bool
    ) -> DecisionRequest:
        """The new `rows` of a table with all that waits, oldest first. A `preview` changes
        nothing."""
        now, hooks = slot * self._world.scenario.slot, self._lifecycle.hooks
        if not (self.rows or hooks.take_over):
            return DecisionRequest(block, slot, now, table, rows)
        waiting, new = dict(self.rows) if preview else self.rows, []
        if rows.start < rows.stop:
            tasks, taken = table.select(*_ROW).take(rows), set()
            for take_over in hooks.take_over:
                for row in take_over(tasks, block, preview):
                    waiting[row.task.id, row.subtask] = row
                    taken.add(row.task.id)
            if waiting and len(taken) < len(tasks):
                new = [each for each in tasks.rows(*_ROW) if each[0] not in taken]
        if not waiting:
            return DecisionRequest(block, slot, now, table, rows)
        merged = new + [self._as_seen(row, now) for row in waiting.values()]
        merged.sort(key=_OLDEST_FIRST)
        origins = [waiting.get(each[:2]) for each in merged]
        return DecisionRequest(
            block, slot, now, self._table(merged, now), slice(0, len(merged)), origins
        )

    def _as_seen(self, row: WaitingTask, now: float) -> tuple[Any, ...]:
        """Its _ROW, with its vehicle's present state."""
        vehicle: Any = row.task.vehicle
        task_class, vehicle_type, created, deadline = row.facts
        rate, snr = _rate_and_snr(vehicle.access_point, vehicle.id, now)
        cellular_rate, cellular_snr = _rate_and_snr(
            self._lifecycle.network.cellular, vehicle.id, now
        )
        channel = self._world.channels.usual
        place = channel.locate(vehicle.id, now)
        return (
            row.task.id, row.subtask, vehicle.id, task_class, vehicle_type, created, deadline,
            row.size, row.cycles, row.result, row.away, row.path_cycles,
            deadline - (now - created), inf, place.x, place.y, place.vx, place.vy, vehicle.cpu,
            vehicle.rsu, rate, snr, cellular_rate, cellular_snr,
        )  # fmt: skip

    def _table(self, rows: list[tuple[Any, ...]], now: float) -> Columns:
        matrix = np.array(rows, float).T
        matrix.setflags(write=False)
        columns = dict(zip(_ROW, matrix, strict=True))
        for name in _WHOLE_NUMBERS:
            columns[name] = columns[name].astype(np.int64)
        tasks, sites = Columns.of(columns), self._world.layout.sites
        tasks.dwell = sites.time_to_leave(tasks.rsu, tasks)
        senders = tasks.select("vehicle", "x", "y").extended(time=np.full(len(rows), now))
        tasks.blocked = self._world.channels.blocked(senders, tasks.rsu)
        return tasks


def _rate_and_snr(point: Any, vehicle: int, now: float) -> tuple[float, float]:
    if point is None:
        return 0.0, 0.0
    medium = point.uplink.medium
    signal = medium.source.signal(medium.station, vehicle, now)
    curve = medium.source.curve
    return curve.rate(signal, 1.0), signal if curve.power else nan
