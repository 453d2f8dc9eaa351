"""Task graphs: their shape, and the numbers that each task draws."""

from typing import NamedTuple

import numpy as np

from vecsim.columns import Array
from vecsim.scenario.subtasks import wiring
from vecsim.scenario.tasks import TaskClass
from vecsim.world.randomness import Stream


class Amounts(NamedTuple):
    """By subtask, but `data` by edge."""

    cycles: list[float]
    size: list[float]
    result: list[float]
    data: list[float]
    path_cycles: list[float]  # along the heaviest path from this subtask on, itself included


class GraphShape:
    def __init__(self, spec: TaskClass, first: int, seed: int) -> None:
        self.first = first  # the index of its first subtask among the scenario's
        self.edges, self._order = wiring(spec.subtasks)
        self.count = len(spec.subtasks)
        self.into: list[list[tuple[int, int]]] = [[] for _ in spec.subtasks]  # (edge, other end)
        self.out_of: list[list[tuple[int, int]]] = [[] for _ in spec.subtasks]
        for edge, (source, sink) in enumerate(self.edges):
            self.into[sink].append((edge, source))
            self.out_of[source].append((edge, sink))
        self._quantities = {
            name: [
                (getattr(each, name), Stream(seed, name, spec.name, each.name))
                for each in spec.subtasks
            ]
            for name in ("cycles", "size", "result")
        }
        self._quantities["data"] = [
            (data, Stream(seed, "data", spec.name, each.name, source))
            for each in spec.subtasks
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
