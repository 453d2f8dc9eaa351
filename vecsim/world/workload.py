"""The tasks that vehicles make."""

import numpy as np

from vecsim.columns import Array, Columns, concat
from vecsim.model.tolerance import INSTANT
from vecsim.scenario.distributions import Quantity
from vecsim.scenario.scenario import Scenario
from vecsim.scenario.tasks import PerBit, TaskClass
from vecsim.world.arrivals import make_arrivals
from vecsim.world.demand import is_per_bit
from vecsim.world.layout import Layout
from vecsim.world.randomness import Stream, identity
from vecsim.world.task_list import FromList, TaskList


class _Source:
    """One class of task. Its streams go by its name, so other classes never disturb them."""

    def __init__(
        self, spec: TaskClass, listed: TaskList | None, index: int, slot: float, seed: int
    ) -> None:
        self.spec, self.listed, self.index, self.slot = spec, listed, index, slot
        stream = Stream(seed, "arrivals", spec.name)
        self.arrivals = (
            FromList(listed, stream) if listed else make_arrivals(spec.arrivals, slot, stream)
        )
        self.sizes, self.cycles, self.results, self.deadlines = (
            Stream(seed, quantity, spec.name)
            for quantity in ("size", "cycles", "result", "deadline")
        )

    def tasks(self, visits: Columns) -> Columns:
        spec, made = self.spec, self.arrivals.during(visits)
        vehicle = visits.vehicle[made.visit]
        items = identity(vehicle, made.number)
        slots = np.ceil((made.time - INSTANT) / self.slot).clip(min=0)

        def quantity(name: str, stream: Stream, given: Quantity | None) -> Array:
            if self.listed and name in self.listed.rows:
                return self.listed.rows[name][made.number]
            return stream.sample(np.inf if given is None else given, items, slots)

        size = quantity("size", self.sizes, spec.size)
        work = spec.cycles.cycles if isinstance(spec.cycles, PerBit) else spec.cycles
        cycles = quantity("cycles", self.cycles, work) * (
            size if is_per_bit(spec, self.listed) else 1
        )
        return Columns(
            visit=made.visit,
            vehicle=vehicle,
            task_class=np.full(len(made), self.index),
            created=np.maximum(made.time, visits.start[made.visit]),
            deadline=quantity("deadline", self.deadlines, spec.deadline),
            size=size,
            cycles=cycles,
            result=self.results.sample(spec.result, items, slots),
            drops=np.full(len(made), spec.on_deadline == "drop"),
        )


class Workload:
    def __init__(self, scenario: Scenario, layout: Layout, seed: int) -> None:
        self.slot, self.duration = scenario.slot, layout.duration
        self.sources = [
            _Source(spec, layout.task_lists[index], index, scenario.slot, seed)
            for index, spec in enumerate(scenario.tasks)
        ]
        self.made = 0

    def tasks(self, visits: Columns, boundaries: range) -> Columns:
        """The tasks made during these visits, in order, each with the boundary that decides it."""
        tasks = concat([source.tasks(visits) for source in self.sources])
        boundary = np.ceil((tasks.created - INSTANT) / self.slot).astype(int)
        boundary = boundary.clip(boundaries[0], boundaries[-1])
        on_boundary = abs(boundary * self.slot - tasks.created) <= 2 * INSTANT
        created = np.where(on_boundary, boundary * self.slot, tasks.created)
        order = np.lexsort((tasks.vehicle, created))
        order = order[created[order] < self.duration - INSTANT]
        numbers = self.made + np.arange(len(order))
        self.made += len(order)
        return tasks.extended(created=created, boundary=boundary).take(order).extended(task=numbers)
