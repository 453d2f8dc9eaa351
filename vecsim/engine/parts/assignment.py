"""What was decided for one row of `obs.tasks`."""

from math import inf
from typing import Any

from vecsim.engine.parts.task import Task
from vecsim.model.codes import LOCAL


class Assignment:
    """A task, or a subtask, with where it is to go. A feature may change it before its dispatch.

    It has the fields of a `Decision`, such as `target` and `share`, with one value each.
    `size` (bit), `cycles` and `result` (bit) are what is carried out now, of the
    `row` of `obs.tasks`. `task.id` and `task.vehicle.id` say whose it is.
    """

    def __init__(self) -> None:
        self.task: Task = None  # type: ignore[assignment]
        self.row = self.task_class = 0
        self.target, self.share, self.rank = LOCAL, 0.0, 0.0
        self.size = self.cycles = self.result = 0.0
        self.due, self.priority = inf, 0.0  # the time of its deadline, and its class's priority
        self.helper, self.weight, self.power, self.frequency = -1, 1.0, inf, inf
        self.server_weight, self.server_cpu, self.bits, self.channel = 1.0, inf, inf, -1
        self.portion = 1.0  # of its task; less where `bits` carries that out piece by piece
        self.piece = -1  # which of those pieces it is, or -1 if its task goes whole
        self.admitted = False
        self.rate = 0.0  # bit/s to its RSU, or by `via`; 0 if it is not known
        self.waiting: Any = None  # its `WaitingTask`, if it did not arrive for this boundary
        # A feature that offers a target of its own names its server, and the access point to it.
        self.server: Any = None
        self.via: Any = None

    def is_subtask(self) -> bool:
        """Whether its row is one of several that a feature has split its task into."""
        return self.waiting is not None and self.waiting.place is not None
