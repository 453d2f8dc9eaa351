"""What a policy is asked at one boundary, and what its answer says of each task."""

from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
import simpy

from vecsim.columns import Columns
from vecsim.engine.notes import Wish
from vecsim.model.codes import V2V
from vecsim.model.queues import UNORDERED
from vecsim.policy.decision import Answer
from vecsim.policy.observation import NO_HELPERS
from vecsim.world.world import Block, World


class Question:
    """The tasks to decide: some rows of a table."""

    def __init__(
        self,
        world: World,
        block: Block,
        slot: int,
        table: Columns,
        rows: slice,
        answer: simpy.Event,
    ) -> None:
        self.world, self.block, self.slot = world, block, slot
        self.table, self.rows = table, rows
        self.answer = answer  # takes an `Answer`

    @cached_property
    def tasks(self) -> Columns:
        return self.table.take(self.rows)

    @cached_property
    def helpers(self) -> Columns:
        if not (self.world.helpers and len(self.tasks)):
            return NO_HELPERS
        return self.world.helpers.near(self.tasks, self.slot * self.world.scenario.slot)

    def wishes(self, answer: Answer) -> Any:
        """A `Wish` for each task; or None for each, if none could differ from the usual."""
        scenario, given = self.world.scenario, answer.allocation
        machines = filter(None, (scenario.rsus.server, scenario.cloud))
        ordered = any(each.queue not in UNORDERED for each in machines)
        to_helpers = scenario.v2v and V2V in answer.targets
        if not (given or ordered or to_helpers or any(each.subtasks for each in scenario.tasks)):
            return repeat(None)
        tasks, usual = self.tasks, Wish()
        priorities = np.array([each.priority for each in scenario.tasks])
        columns = (
            given.get("weight", repeat(usual.weight)),
            given.get("power", repeat(usual.watts)),
            given.get("frequency", repeat(usual.frequency)),
            self._chosen_helpers(given.get("helper")) if to_helpers else repeat(usual.helper),
            tasks.subtask.tolist(),
            (tasks.created + tasks.deadline).tolist(),
            priorities[tasks.task_class].tolist(),
            tasks.task_class.tolist(),
        )
        return map(Wish, *columns)

    def _chosen_helpers(self, named: list[float] | None) -> list[int]:
        """The one that was named if it is a candidate, or with none named the nearest; else -1."""
        chosen = [-1] * len(self.tasks)
        for row, vehicle in reversed(self.helpers.rows("row", "vehicle")):
            if named is None or named[row] < 0 or named[row] == vehicle:
                chosen[row] = vehicle
        return chosen
