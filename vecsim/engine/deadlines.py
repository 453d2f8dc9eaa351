"""Dropping a task at its deadline."""

from vecsim.engine.clock import Clock, Phase
from vecsim.engine.journey import Journeys
from vecsim.engine.part import Part
from vecsim.model.codes import DROPPED


class Deadlines:
    def __init__(self, clock: Clock, journeys: Journeys) -> None:
        self.clock, self.journeys = clock, journeys
        self.watched: dict[int, list[Part]] = {}  # by task, each part that it has had

    def watch(self, task: int, deadline: float) -> None:
        def drop(_event: object) -> None:
            self.journeys.cancel_all(self.watched.pop(task), DROPPED, deadline)

        self.watched[task] = []
        self.clock.at(deadline, Phase.DROP).callbacks.append(drop)

    def add(self, part: Part) -> None:
        if part.task in self.watched:
            self.watched[part.task].append(part)
