"""The tasks that are still open, and their settlement in batches."""

import numpy as np

from vecsim.columns import Array, Columns, concat, run_starts
from vecsim.engine.journey import Journeys
from vecsim.engine.settlement import (
    ENDED,
    TASK,
    as_columns,
    as_matrix,
    critical_path,
    never_started,
    on_critical_path,
    settle,
)
from vecsim.model.codes import DECLINED, DROPPED, HOLD, LEFT, LOCAL, UNFINISHED
from vecsim.model.cost import CostModel
from vecsim.model.tolerance import INSTANT
from vecsim.trace.recorder import Recorder
from vecsim.world.world import Block, World

_KEPT = (
    *("task", "vehicle", "task_class", "created", "deadline"),
    *("cpu", "vehicle_type", "rsu", "x", "y"),
)


def lost_undecided(tasks: Columns, slot: float) -> tuple[Array, Array]:
    """A mask of the tasks that do not live to their boundary, and each task's time of dropping."""
    drop_time = np.where(tasks.drops, tasks.created + tasks.deadline, np.inf)
    return (tasks.vehicle_gone < np.inf) | (drop_time <= tasks.boundary * slot + INSTANT), drop_time


class Ledger:
    """Ended parts are settled once a block, or whenever a policy asks what has finished."""

    def __init__(self, world: World, journeys: Journeys, recorder: Recorder) -> None:
        self.world, self.journeys, self.recorder = world, journeys, recorder
        self.model = CostModel(world.scenario)
        self.more_parts: list[int] = []  # a task's id for each part that it has just gained
        self.taken_on: list[int] = []  # tasks that have just got a part ahead of their decision
        self._open: Columns | None = None  # sorted by task
        self._early: dict[int, list[bytes]] = {}  # by task: ended parts, while it has others
        self._doomed = as_matrix([])  # the parts of tasks that will be lost undecided, by time
        self._declined: list[Array] = []  # and those of tasks that were declined
        self._seen_declined = 0
        self._settled: list[tuple[Columns, Columns]] = []  # tasks and parts, not yet recorded
        self._seen_parts, self._seen_until = 0, -1.0  # as of the previous observation
        self._previewed: Columns | None = None  # told to a preview, and still to be observed

    def open_block(self, block: Block) -> Columns:
        """Take in a block's tasks, and return those that will live to be decided."""
        self.recorder.add_world(
            block.motion.legs, block.motion.window.start, block.coverage.changes
        )
        tasks, count = block.tasks, len(block.tasks)
        doomed, drop_time = lost_undecided(tasks, self.world.scenario.slot)
        lost = np.minimum(tasks.vehicle_gone, drop_time)
        fate = np.where(tasks.vehicle_gone <= drop_time + INSTANT, LEFT, DROPPED)
        opened = tasks.select(*_KEPT).extended(
            **{name: tasks[name].copy() for name in ("size", "cycles", "result")},  # may be trimmed
            decided=np.full(count, np.nan),
            chosen_target=np.full(count, LOCAL),
            chosen_share=np.full(count, np.nan),
            parts_left=np.ones(count, int),
            has_part=np.zeros(count, bool),
        )
        if self._open is not None:
            self._collect()
            self._record()
            opened = concat([self._open.take(self._open.parts_left > 0), opened])
        self._open = opened
        stubs = never_started(tasks.take(doomed), fate[doomed], lost[doomed])
        self._doom(stubs)
        return tasks.extended(drop_time=drop_time).where(~doomed).read_only()

    def decided(self, task: Array, targets: list[int], shares: list[float], now: float) -> None:
        table = self._table
        rows = table.task.searchsorted(task)
        table.decided[rows] = now
        table.chosen_target[rows], table.chosen_share[rows] = targets, shares

    def decided_in_part(
        self, task: Array, targets: list[int], shares: list[float], now: float
    ) -> None:
        """Among holds and subtasks: a task's row keeps its first decision that is not a hold."""
        placed = (np.array(targets) != HOLD).nonzero()[0]
        is_new = np.isnan(self._table.decided[self._table.task.searchsorted(task[placed])])
        rows = placed[run_starts(task[placed]) & is_new].tolist()
        self.decided(task[rows], [targets[n] for n in rows], [shares[n] for n in rows], now)

    def resize(self, task: int, size: float, cycles: float, result: float) -> None:
        table, row = self._table, np.searchsorted(self._table.task, task)
        table.size[row], table.cycles[row], table.result[row] = size, cycles, result

    def decline(self, declined: list[int], now: float) -> None:
        tasks = self._table.select("task", "created", "cycles", "cpu")
        tasks = tasks.take(np.searchsorted(tasks.task, declined))
        self._declined.append(never_started(tasks, DECLINED, now))

    def end_arrivals(self, now: float) -> None:
        """The tasks that were to be made after `now` never were."""
        table = self._table
        table.parts_left[table.created > now] = 0
        self._doomed = self._doomed[
            np.isin(self._doomed[:, TASK], table.task[table.created <= now])
        ]
        self.recorder.end_arrivals(now)

    def mark_seen(self, now: float) -> None:
        self._seen_parts, self._seen_until = len(self.journeys.ended), now
        self._seen_declined, self._previewed = len(self._declined), None

    def newly_settled(self, now: float) -> Columns:
        """The tasks settled since `mark_seen`."""
        if self._seen_parts or self._seen_declined or self._doomed_by(self._seen_until):
            self._collect()
        previewed = self._previewed
        self.mark_seen(now)
        if previewed is None:
            return self._collect()
        tasks = concat([previewed, self._collect()])
        return tasks.take(tasks.task.argsort())

    def tell_again(self) -> None:
        """What `newly_settled` has just told went to a preview, so its next answer includes it."""
        self._previewed = self._settled[-1][0]

    def abandon_undecided(self, now: float) -> None:
        """The run stops at `now`: tasks made by then are unfinished, and later ones never were."""
        table = self._table
        self._catch_up()
        self._doomed = self._doomed[self._doomed[:, ENDED] <= now + INSTANT]
        waiting = np.isnan(table.decided) & (table.parts_left > 0) & (table.created <= now)
        tasks = table.take(waiting & ~table.has_part & ~np.isin(table.task, self._doomed[:, TASK]))
        stubs = never_started(tasks, UNFINISHED, now)
        self._doom(stubs)

    def close(self) -> None:
        self.mark_seen(np.inf)
        self._collect()
        self._record()

    @property
    def _table(self) -> Columns:
        assert self._open is not None
        return self._open

    def _catch_up(self) -> None:
        table = self._table
        if self.more_parts:
            np.add.at(table.parts_left, table.task.searchsorted(self.more_parts), 1)
            self.more_parts.clear()
        if self.taken_on:
            table.has_part[table.task.searchsorted(self.taken_on)] = True
            self.taken_on.clear()

    def _doom(self, stubs: Array) -> None:
        doomed = np.concatenate([self._doomed, stubs])
        self._doomed = doomed[doomed[:, ENDED].argsort(kind="stable")]

    def _doomed_by(self, time: float) -> int:
        return int(self._doomed[:, ENDED].searchsorted(time + INSTANT, "right"))

    def _collect(self) -> Columns:
        """Settle what can be, of all that had ended by the last `mark_seen`."""
        table, ended = self._table, self.journeys.ended
        self._catch_up()
        due = self._doomed_by(self._seen_until)
        declined, doomed = self._declined[: self._seen_declined], self._doomed[:due]
        matrix = as_matrix([*ended[: self._seen_parts], *declined, doomed])
        del ended[: self._seen_parts], self._declined[: self._seen_declined]
        self._doomed, self._seen_parts, self._seen_declined = self._doomed[due:], 0, 0

        task = matrix[:, TASK].astype(int)
        rows = table.task.searchsorted(task)
        np.subtract.at(table.parts_left, rows, 1)
        waits = table.parts_left[rows] > 0
        if self._early or waits.any():
            matrix = self._whole_tasks(matrix, task.tolist(), waits.tolist())
            rows = table.task.searchsorted(matrix[:, TASK].astype(int))
        order = rows.argsort(kind="stable")  # parts of one task stay in order of ending
        rows, parts = rows[order], as_columns(matrix, order)
        first = run_starts(rows).nonzero()[0]
        tasks = settle(table.take(rows[first]), parts, first, self.model)
        self._settled.append((tasks, parts))
        return tasks

    def _whole_tasks(self, matrix: Array, tasks: list[int], waits: list[bool]) -> Array:
        """Put aside the parts whose task goes on, and bring back those whose task has ended."""
        early, brought_back, kept = self._early, [], []
        for row, task in enumerate(tasks):
            if waits[row]:
                early.setdefault(task, []).append(matrix[row].tobytes())
            else:
                kept.append(row)
                if task in early:
                    brought_back += early.pop(task)
        return as_matrix([*brought_back, matrix[kept]])

    def _record(self) -> None:
        all_tasks, all_parts = zip(*self._settled, strict=True)
        tasks, parts = concat(all_tasks), None
        self._settled.clear()
        if self.recorder.keeps_trace:
            parts = concat(all_parts)
            parts = parts.extended(critical=on_critical_path(parts))
            tasks = tasks.extended(**critical_path(tasks, parts))
        self.recorder.add_incidents(self.journeys.incidents)
        self.journeys.incidents.clear()
        still_open = self._table.task[self._table.parts_left > 0]
        self.recorder.add_tasks(tasks, parts, still_open[0] if len(still_open) else np.inf)
