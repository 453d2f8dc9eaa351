"""The state that follows a run's last decision, for learners that bootstrap from it."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import simpy

from vecsim.engine.clock import Phase
from vecsim.engine.observer import Observer
from vecsim.engine.question import Question
from vecsim.engine.simulation import Simulation
from vecsim.model.tolerance import first_tick
from vecsim.policy.decision import Decision
from vecsim.policy.observation import Observation


class LookaheadSimulation(Simulation):
    """A `Simulation` that can tell what a longer run would have shown after its last decision.

    Which decision is the last is known only afterwards, since a graph may need another. So from
    the end of the duration on, the boundary after each decision is previewed.
    """

    _looks_ahead = True

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._decisions: list[Decision] = []
        self._preview: Observation | None = None
        super().__init__(*arguments, **options)

    def step(self, decision: Decision) -> None:
        super().step(decision)
        # Copies, since the caller may use its arrays again.
        given = {name: np.array(each) for name, each in vars(decision).items() if each is not None}
        self._decisions.append(replace(decision, **given))

    def next_observation(self) -> Observation:
        """Once time has run out: the observation at the boundary after the last decision."""
        if self._preview is None:
            # The drain ended before that boundary, so repeat the run with a longer drain.
            drain = self.world.drain + 2 * self.scenario.slot
            longer = self.scenario.model_copy(update={"drain": drain, "max_backlog": np.inf})
            repeat = LookaheadSimulation(longer, self.seed, trace=False)
            for decision in self._decisions:
                repeat.step(decision)
            self._preview = repeat._preview
        assert self._preview is not None
        return self._preview

    def _advance(self) -> None:
        slot, self._preview = self.scenario.slot, None
        boundary = self._question.slot + 1 if self._question else 0
        if boundary >= first_tick(self.world.duration, slot):
            self._controller.runs_until = boundary * slot
            # Made before the controller's own event for that boundary, so it comes first.
            event = self._clock.at(boundary * slot, Phase.DECISION)
            event.callbacks.append(partial(self._take_preview, boundary))
        super()._advance()

    def _take_preview(self, boundary: int, _: simpy.Event) -> None:
        controller, never = self._controller, simpy.Event(self._clock)
        tasks = controller.pending.preview(controller.block, boundary)
        question = Question(self.world, controller.block, boundary, tasks, slice(None), never)
        now = boundary * self.scenario.slot
        self._preview = self._observation_of(Observer(controller, question, now))
        self._preview.freeze()
        self._ledger.tell_again()
