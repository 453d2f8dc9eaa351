"""What every core has, whatever its scheduler."""

from typing import Any

from vecsim.engine.kernel.clock import Agenda, Process
from vecsim.engine.parts.part import Part, Steps


class Core(Process):
    """`free_at` is when it will have run all that it holds, or 0 while it is idle."""

    def __init__(self, clock: Agenda, lifecycle: Steps, index: int) -> None:
        Process.__init__(self, clock)
        self.lifecycle, self.index = lifecycle, index
        self.free_at = 0.0
        self.parts = 0  # running or waiting
        self.pool: Any = None  # a list of idle cores that it returns to, if its server keeps one

    def accept(self, part: Part, now: float) -> None:
        """Run a part, now or in its turn."""
        raise NotImplementedError

    def cancel(self, part: Part, now: float) -> None:
        """Give up a part, and take its work off `free_at`."""
        raise NotImplementedError

    def count_out(self) -> None:
        """A part has left."""
        self.parts -= 1
        if not self.parts:
            self.free_at = 0.0  # idle cores tie, and the lowest is taken first
            if self.pool is not None:
                self.pool.append(self)
