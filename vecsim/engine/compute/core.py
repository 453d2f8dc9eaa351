"""What every core has, whatever its scheduler."""

from typing import Any

from vecsim.engine.kernel.clock import Agenda, Process
from vecsim.engine.parts.part import BACKGROUND, Part, Steps


class Core(Process):
    """`free_at` is when it will have run all that it holds, or 0 while it is idle."""

    def __init__(self, clock: Agenda, lifecycle: Steps, index: int) -> None:
        Process.__init__(self, clock)
        self.lifecycle, self.index = lifecycle, index
        self.free_at = 0.0
        self.parts = 0  # running or waiting
        self.busy_since = self.busy_before = 0.0  # a time, and the seconds that it worked till then
        self.pool: Any = None  # a list of idle cores that it returns to, if its server keeps one

    def can_start(self, part: Part) -> bool:
        """Whether a part would start at once."""
        return not self.parts

    def accept(self, part: Part, now: float) -> None:
        """Run a part, now or in its turn."""
        raise NotImplementedError

    def cancel(self, part: Part, now: float) -> None:
        """Give up a part, and take its work off `free_at`."""
        raise NotImplementedError

    def busy_time(self, now: float) -> float:
        """The seconds so far in which it had work."""
        return self.busy_before + (now - self.busy_since if self.parts else 0.0)

    def used_time(self, now: float) -> float:
        """The seconds that its work so far would have taken at its full speed."""
        return self.busy_time(now)

    def count_out(self, now: float) -> None:
        """A part has left."""
        self.parts -= 1
        if not self.parts:
            self.free_at = 0.0  # idle cores tie, and the lowest is taken first
            self.busy_before += now - self.busy_since
            if self.pool is not None:
                self.pool.append(self)

    def hand_on(self, part: Part, now: float) -> None:
        """Send a part that is computed on its way."""
        part.computed = now
        if part.errand != BACKGROUND:
            self.lifecycle.computed(part, now)

    def log(self, part: Part, incident: int, now: float) -> None:
        """One of `codes.INCIDENTS` has befallen a part here."""
        if part.errand != BACKGROUND:
            self.lifecycle.log(part, incident, part.target, now)
