"""Task graphs: their shape, and the numbers that each task draws."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vecsim.columns import Array
from vecsim.scenario.distributions import pick
from vecsim.scenario.subtasks import Subtask, wiring
from vecsim.scenario.tasks import TaskClass
from vecsim.world.randomness import Stream
from vecsim.world.shared import Shared


class Amounts(NamedTuple):
    """By subtask, but `data` by edge."""

    cycles: list[float]
    size: list[float]
    result: list[float]
    data: list[float]
    path_cycles: list[float]  # along the heaviest path from this subtask on, itself included


class GraphShape(Shared):
    """One graph of the class that is called `owner`."""

    def __init__(self, owner: str, subtasks: Sequence[Subtask], first: int, seed: int) -> None:
        self.first = first  # the index of its first subtask among the scenario's
        self.edges, self._order = wiring(subtasks)
        self.count = len(subtasks)
        self.into: list[list[tuple[int, int]]] = [[] for _ in subtasks]  # (edge, other end)
        self.out_of: list[list[tuple[int, int]]] = [[] for _ in subtasks]
        for edge, (source, sink) in enumerate(self.edges):
            self.into[sink].append((edge, source))
            self.out_of[source].append((edge, sink))
        self._quantities = {
            name: [(getattr(each, name), Stream(seed, name, owner, each.name)) for each in subtasks]
            for name in ("cycles", "size", "result")
        }
        self._quantities["data"] = [
            (data, Stream(seed, "data", owner, each.name, source))
            for each in subtasks
            for source, data in each.after
        ]

    def draw(self, name: str, items: Array, slots: Array) -> Array:
        """A row for each subtask or edge, and a column for each task."""
        drawn = [
            stream.sample(quantity, items, slots) for quantity, stream in self._quantities[name]
        ]
        return np.reshape(drawn, (len(drawn), len(items)))

    def amounts(self, items: Array, slots: Array) -> list[Amounts]:
        drawn = [self.draw(name, items, slots) for name in self._quantities]
        ahead = drawn[0].copy()
        for subtask in reversed(self._order):
            ahead[subtask] += ahead[[sink for _, sink in self.out_of[subtask]]].max(
                axis=0, initial=0
            )
        return list(map(Amounts, *(each.T.tolist() for each in (*drawn, ahead))))


class GraphClass:
    """The graphs of a class, of which each task draws one. A shape is built when first drawn."""

    def __init__(self, spec: TaskClass, first: int, seed: int) -> None:
        self._name, self._graphs, self._seed = spec.name, spec.graphs, seed
        self._firsts = np.cumsum([first, *map(len, self._graphs)]).tolist()
        self._stream = Stream(seed, "graph", spec.name)
        self._shapes: dict[int, GraphShape] = {}

    def shapes(self, items: Array) -> Iterator[tuple[GraphShape, Array]]:
        """Each graph that some of these tasks draw, with their rows."""
        drawn = pick(self._stream.uniform(items), len(self._graphs))
        for index in np.unique(drawn).tolist():
            if index not in self._shapes:
                self._shapes[index] = GraphShape(
                    self._name, self._graphs[index], self._firsts[index], self._seed
                )
            yield self._shapes[index], (drawn == index).nonzero()[0]

    def total(self, name: str, items: Array, slots: Array) -> Array:
        """For each task, the sum of its subtasks' `cycles`, `size` or `result`."""
        totals = np.empty(len(items))
        for shape, rows in self.shapes(items):
            totals[rows] = shape.draw(name, items[rows], slots[rows]).sum(axis=0)
        return totals
