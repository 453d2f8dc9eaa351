"""The tasks that vehicles make."""

import numpy as np

from vecsim.columns import Array, Columns, concat
from vecsim.model.tolerance import INSTANT
from vecsim.scenario.distributions import Quantity
from vecsim.scenario.scenario import Scenario
from vecsim.scenario.tasks import PerBit
from vecsim.world.layout import Layout
from vecsim.world.mobility.vehicle_types import VehicleTypes
from vecsim.world.randomness import Stream, identity
from vecsim.world.workload.arrivals import ArrivalProcess, make_arrivals
from vecsim.world.workload.demand import is_per_bit
from vecsim.world.workload.graphs import Amounts, GraphShape
from vecsim.world.workload.profile import Profile, Profiled
from vecsim.world.workload.task_list import FromList, TaskList


class _Source:
    """One class of task. Its streams go by its name, so other classes never disturb them."""

    def __init__(
        self,
        scenario: Scenario,
        index: int,
        listed: TaskList | None,
        types: VehicleTypes,
        seed: int,
    ) -> None:
        self.spec = spec = scenario.tasks[index]
        self.listed, self.index, self.slot, self.types = listed, index, scenario.slot, types
        stream = Stream(seed, "arrivals", spec.name)
        self.arrivals: ArrivalProcess = (
            FromList(listed, stream) if listed else make_arrivals(spec.arrivals, self.slot, stream)
        )
        if spec.arrivals.profile:
            self.arrivals = Profiled(self.arrivals, Profile(spec.arrivals))
        self.streams = {
            name: Stream(seed, name, spec.name) for name in ("size", "cycles", "result", "deadline")
        }
        earlier = sum(len(each.subtasks) for each in scenario.tasks[:index])
        self.graph = GraphShape(spec, earlier, seed) if spec.subtasks else None

    def tasks(self, visits: Columns) -> Columns:
        spec = self.spec
        if spec.vehicles:
            makers = self.types.are_among(visits.vehicle, spec.vehicles).nonzero()[0]
            made = self.arrivals.during(visits.take(makers))
            made = made.extended(visit=makers[made.visit])
        else:
            made = self.arrivals.during(visits)
        vehicle = visits.vehicle[made.visit]
        items = identity(vehicle, made.number)
        slots = np.ceil((made.time - INSTANT) / self.slot).clip(min=0)

        def quantity(name: str, given: Quantity | None) -> Array:
            if self.graph and name != "deadline":
                return self.graph.draw(name, items, slots).sum(axis=0)
            if self.listed and name in self.listed.rows:
                return self.listed.rows[name][made.number]
            return self.streams[name].sample(np.inf if given is None else given, items, slots)

        size = quantity("size", spec.size)
        cycles = quantity(
            "cycles", spec.cycles.cycles if isinstance(spec.cycles, PerBit) else spec.cycles
        )
        return Columns(
            visit=made.visit,
            vehicle=vehicle,
            task_class=np.full(len(made), self.index),
            created=np.maximum(made.time, visits.start[made.visit]),
            deadline=quantity("deadline", spec.deadline),
            size=size,
            cycles=cycles * size if is_per_bit(spec, self.listed) else cycles,
            result=quantity("result", spec.result),
            drops=np.full(len(made), spec.on_deadline == "drop"),
            item=items,
            drawn_in=slots,
        )


class Workload:
    def __init__(self, scenario: Scenario, layout: Layout, types: VehicleTypes, seed: int) -> None:
        self.slot = scenario.slot
        self.sources = [
            _Source(scenario, index, listed, types, seed)
            for index, listed in enumerate(layout.task_lists)
        ]
        self.made = 0

    def graphs(self, tasks: Columns) -> dict[int, tuple[GraphShape, Amounts]]:
        """By task, for those that are graphs."""
        found: dict[int, tuple[GraphShape, Amounts]] = {}
        for source in self.sources:
            if shape := source.graph:
                own = tasks.select("task", "item", "drawn_in").take(
                    tasks.task_class == source.index
                )
                amounts = shape.amounts(own.item, own.drawn_in)
                found |= {
                    task: (shape, each)
                    for task, each in zip(own.task.tolist(), amounts, strict=True)
                }
        return found

    def tasks(self, visits: Columns, boundaries: range) -> Columns:
        """The tasks made during these visits, in order, each with the boundary that decides it."""
        tasks = concat([source.tasks(visits) for source in self.sources])
        boundary = np.ceil((tasks.created - INSTANT) / self.slot).astype(int)
        boundary = boundary.clip(boundaries[0], boundaries[-1])
        on_boundary = abs(boundary * self.slot - tasks.created) <= 2 * INSTANT
        created = np.where(on_boundary, boundary * self.slot, tasks.created)
        order = np.lexsort((tasks.vehicle, created))
        numbers = self.made + np.arange(len(order))
        self.made += len(order)
        return tasks.extended(created=created, boundary=boundary).take(order).extended(task=numbers)
