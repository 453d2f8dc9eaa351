"""What waits from one boundary to another: tasks on hold, and subtasks that have become ready."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from vecsim.columns import Columns, concat
from vecsim.engine.admission import Order
from vecsim.engine.dispatch import Dispatcher
from vecsim.engine.graph import Graph, Waiting
from vecsim.engine.ledger import lost_undecided
from vecsim.engine.part import Part
from vecsim.model.codes import HOLD, LOCAL
from vecsim.model.tolerance import SHARE_TOLERANCE
from vecsim.world.world import Block, World

_OF_THE_TASK = "task", "vehicle", "task_class", "created", "deadline"
_ROW = *_OF_THE_TASK, "size", "cycles", "result", "subtask", "away", "path_cycles"
_WHOLE_NUMBERS = "task", "vehicle", "task_class", "subtask"


class Pending:
    """It is also the station of the part that stands in for a task on hold."""

    def __init__(self, world: World, dispatcher: Dispatcher) -> None:
        self.world, self.dispatcher, self.journeys = world, dispatcher, dispatcher.journeys
        self.waiting: Waiting = {}
        self._held: dict[int, Part] = {}
        self._graphs: dict[int, Graph] = {}  # and some that have ended

    def may_grow(self) -> bool:
        """Whether anything waits now, or could by the next boundary."""
        return bool(self.waiting or self._graphs)

    def join(self, fresh: Columns, block: Block, boundary: int) -> Columns:
        """A boundary's own tasks with all that waits, oldest first. A graph gives way to its first
        subtasks."""
        self._graphs = {task: each for task, each in self._graphs.items() if each.is_open}
        if block.graphs:
            for *row, drop_time in fresh.rows(*_OF_THE_TASK, "drop_time"):
                if graph := block.graphs.get(task := row[0]):
                    self._take_on(task, drop_time)
                    self._graphs[task] = Graph(self.dispatcher, self.waiting, tuple(row), *graph)
        return self._merge(fresh, block.graphs, self.waiting, block, boundary)

    def preview(self, block: Block, boundary: int) -> Columns:
        """What `join` would give at this boundary of a longer run. It changes nothing."""
        fresh, graphs = self.world.later_tasks(block, boundary)
        lost, drop_time = lost_undecided(fresh, self.world.scenario.slot)
        fresh, waiting = fresh.extended(drop_time=drop_time).take(~lost), dict(self.waiting)
        for row in fresh.rows(*_OF_THE_TASK):
            if graph := graphs.get(row[0]):
                shape, amounts = graph
                for first in (each for each, edges in enumerate(shape.into) if not edges):
                    waiting[row[0], shape.first + first] = (
                        *row,
                        *(amounts.size[first], amounts.cycles[first], amounts.result[first]),
                        *(shape.first + first, 0.0, amounts.path_cycles[first]),
                    )
        return self._merge(fresh, graphs, waiting, block, boundary)

    def _merge(
        self, fresh: Columns, graphs: Collection[int], waiting: Waiting, block: Block, boundary: int
    ) -> Columns:
        if graphs:
            fresh = fresh.take(np.array([task not in graphs for task in fresh.task.tolist()], bool))
        if not waiting:
            return fresh
        table = np.array([waiting[key] for key in sorted(waiting)]).T
        columns = {
            name: values.astype(int) if name in _WHOLE_NUMBERS else values
            for name, values in zip(_ROW, table, strict=True)
        }
        earlier = self.world.seen_again(Columns(**columns), block, boundary)
        tasks = concat([earlier.extended(drop_time=np.full(len(earlier), np.inf)), fresh])
        return tasks.take(tasks.task.argsort(kind="stable")).read_only()

    def sort_out(self, tasks: Columns, orders: list[Order], now: float) -> list[Order]:
        """Hold what is to be held and place the subtasks; return the orders for whole tasks."""
        whole, dispatcher = [], self.dispatcher
        for row, order in zip(tasks.rows(*_ROW), orders, strict=True):
            task, vehicle, _, cycles, _, _, drop_time, target, share, _, wish = order
            if wish and wish.subtask >= 0:
                if target != HOLD:
                    graph = self._graphs[task]
                    target = dispatcher.route(
                        target if share > SHARE_TOLERANCE else LOCAL, graph.vehicle, wish
                    )
                    graph.place(wish.subtask - graph.shape.first, target, wish, now)
            elif target != HOLD:
                if task in self._held:
                    self.journeys.release(self._unhold(task))
                whole.append(order)
            elif task not in self._held:
                self._take_on(task, drop_time)
                owner = dispatcher.vehicles[vehicle]
                self._held[task] = part = Part(task, owner, owner.cpu, 1.0, cycles)
                self.waiting[task, -1] = row
                self.journeys.hold(part, self)
                dispatcher.deadlines.add(part)
        return whole

    def inputs(self, tasks: Columns) -> Columns:
        """For the subtasks among these: row, place and bits."""
        rows: list[Any] = []
        for row, (task, subtask, size) in enumerate(tasks.rows("task", "subtask", "size")):
            if subtask >= 0:
                graph = self._graphs.get(task)  # a previewed one has not begun
                inputs = graph.inputs(subtask - graph.shape.first) if graph else {LOCAL: size}
                rows += [(row, *each) for each in inputs.items()]
        row, place, bits = np.array(rows, float).reshape(-1, 3).T
        return Columns(row=row.astype(int), place=place.astype(int), bits=bits)

    def cancel(self, part: Part, now: float) -> None:
        self._unhold(part.task)

    def _take_on(self, task: int, drop_time: float) -> None:
        self.dispatcher.ledger.taken_on.append(task)
        if drop_time < math.inf:
            self.dispatcher.deadlines.watch(task, drop_time)

    def _unhold(self, task: int) -> Part:
        del self.waiting[task, -1]
        return self._held.pop(task)
