"""What a policy is asked at one boundary."""

from functools import cached_property
from typing import Any

from vecsim.columns import Table, declared
from vecsim.policy.tables import TasksAtBoundary
from vecsim.world.world import Block

SEEN = tuple(declared(TasksAtBoundary))


class DecisionRequest:
    """The tasks to decide at the boundary `slot`: the `rows` of a `table` that has the SEEN columns
    and `drop_time`. Unless all are new, `waiting` gives each row's `WaitingTask`, or None."""

    def __init__(
        self,
        block: Block,
        slot: int,
        time: float,
        table: Table,
        rows: slice,
        waiting: list[Any] | None = None,
    ) -> None:
        self.block, self.slot, self.time = block, slot, time
        self.table, self.rows, self.waiting = table, rows, waiting

    @cached_property
    def tasks(self) -> TasksAtBoundary:
        """Its own rows."""
        columns, rows = vars(self.table), self.rows
        return TasksAtBoundary.of({name: columns[name][rows] for name in SEEN})
