"""Task graphs: their shape, and the numbers that each task draws."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vecsim.columns import Array
from vecsim.scenario.distributions import Distribution, Quantity, expected, pick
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


class _Quantities:
    """Quantities with the names of their streams. Constants, as files give, are filled at once."""

    def __init__(self, seed: int, named: Sequence[tuple[Quantity, tuple[str, ...]]]) -> None:
        self._means = np.array([expected(quantity) for quantity, _ in named], float)
        self._random = [
            (row, quantity, Stream(seed, *name))
            for row, (quantity, name) in enumerate(named)
            if isinstance(quantity, Distribution)
        ]

    def draw(self, items: Array, slots: Array) -> Array:
        drawn = self._means[:, None].repeat(len(items), axis=1)
        for row, quantity, stream in self._random:
            drawn[row] = stream.sample(quantity, items, slots)
        return drawn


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
            name: _Quantities(
                seed, [(getattr(each, name), (name, owner, each.name)) for each in subtasks]
            )
            for name in ("cycles", "size", "result")
        }
        data = [
            (bits, ("data", owner, s.name, source)) for s in subtasks for source, bits in s.after
        ]
        self._quantities["data"] = _Quantities(seed, data)

    def draw(self, name: str, items: Array, slots: Array) -> Array:
        """A row for each subtask or edge, and a column for each task."""
        return self._quantities[name].draw(items, slots)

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
