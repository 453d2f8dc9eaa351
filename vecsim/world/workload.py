"""The tasks that vehicles make."""

import numpy as np

from vecsim.columns import Columns, concat
from vecsim.model.tolerance import INSTANT
from vecsim.scenario.scenario import Scenario
from vecsim.scenario.tasks import PerBit, TaskClass
from vecsim.world.arrivals import make_arrivals
from vecsim.world.randomness import Stream, identity


class _Source:
    """One class of task. Its streams go by its name, so other classes never disturb them."""

    def __init__(self, spec: TaskClass, index: int, slot: float, seed: int) -> None:
        self.spec, self.index, self.slot = spec, index, slot
        self.arrivals = make_arrivals(spec.arrivals, slot, Stream(seed, "arrivals", spec.name))
        self.sizes, self.cycles, self.results, self.deadlines = (
            Stream(seed, quantity, spec.name)
            for quantity in ("size", "cycles", "result", "deadline")
        )

    def tasks(self, visits: Columns) -> Columns:
        spec, made = self.spec, self.arrivals.during(visits)
        vehicle = visits.vehicle[made.visit]
        items = identity(vehicle, made.number)
        slots = np.ceil((made.time - INSTANT) / self.slot).clip(min=0)
        size = self.sizes.sample(spec.size, items, slots)
        if isinstance(spec.cycles, PerBit):
            cycles = self.cycles.sample(spec.cycles.cycles, items, slots) * size
        else:
            cycles = self.cycles.sample(spec.cycles, items, slots)
        return Columns(
            visit=made.visit,
            vehicle=vehicle,
            task_class=np.full(len(made), self.index),
            created=np.maximum(made.time, visits.start[made.visit]),
            deadline=self.deadlines.sample(spec.deadline or np.inf, items, slots),
            size=size,
            cycles=cycles,
            result=self.results.sample(spec.result, items, slots),
            drops=np.full(len(made), spec.on_deadline == "drop"),
        )


class Workload:
    def __init__(self, scenario: Scenario, duration: float, seed: int) -> None:
        self.slot, self.duration = scenario.slot, duration
        self.sources = [
            _Source(spec, index, scenario.slot, seed) for index, spec in enumerate(scenario.tasks)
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
