"""Dropping the parts of a task at its deadline."""

from vecsim.engine.clock import Clock, Phase
from vecsim.engine.journey import Journeys
from vecsim.engine.part import Part
from vecsim.model.codes import DROPPED


def drop_at(clock: Clock, journeys: Journeys, part: Part, deadline: float) -> None:
    def drop(_event: object) -> None:
        if part.station is not None:
            journeys.cancel(part, DROPPED, deadline)

    clock.at(deadline, Phase.DROP).callbacks.append(drop)
