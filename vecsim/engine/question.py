"""What a policy is asked at one boundary, and what its answer says of each task."""

from collections.abc import Iterator
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
import simpy

from vecsim.columns import Columns, run_starts
from vecsim.engine.notes import Wish
from vecsim.model.codes import V2V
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

    def wishes(self, answer: Answer) -> Iterator[Wish]:
        scenario, given = self.world.scenario, answer.allocation
        tasks, usual = self.tasks, Wish()
        priorities = np.array([each.priority for each in scenario.tasks])
        helpers: Any = repeat(usual.helper), repeat(usual.helper_rate)
        if scenario.v2v and V2V in answer.targets:
            helpers = self._chosen_helpers(given.get("helper"))
        columns = (
            given.get("weight", repeat(usual.weight)),
            given.get("power", repeat(usual.watts)),
            given.get("frequency", repeat(usual.frequency)),
            *helpers,
            tasks.subtask.tolist(),
            (tasks.created + tasks.deadline).tolist(),
            priorities[tasks.task_class].tolist(),
            tasks.task_class.tolist(),
        )
        return map(Wish._make, zip(*columns, strict=False))

    def _chosen_helpers(self, named: list[float] | None) -> tuple[list[int], list[float]]:
        """The one that was named if it is a candidate, or with none named the nearest; else -1.
        And the rate to it."""
        helpers, count = self.helpers, len(self.tasks)
        if named is not None:
            wanted = np.array(named)[helpers.row]
            helpers = helpers.take((wanted < 0) | (wanted == helpers.vehicle))
        first = run_starts(helpers.row)
        chosen, rate = np.full(count, -1), np.zeros(count)
        chosen[helpers.row[first]], rate[helpers.row[first]] = (
            helpers.vehicle[first],
            helpers.rate[first],
        )
        return chosen.tolist(), rate.tolist()
