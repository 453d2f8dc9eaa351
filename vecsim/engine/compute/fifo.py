"""First in, first out."""

from collections import deque
from typing import Any

from vecsim.engine.compute.core import Core
from vecsim.engine.kernel.clock import COMPLETION, Agenda
from vecsim.engine.parts.part import Part, Steps


class FifoCore(Core):
    """Runs one part at a time, in the order of their arrival."""

    def __init__(self, clock: Agenda, lifecycle: Steps, index: int) -> None:
        Core.__init__(self, clock, lifecycle, index)
        self.running: Any = None
        self._waiting: deque[Part] = deque()  # and some that were cancelled

    def accept(self, part: Part, now: float) -> None:
        if self.running is None:
            self.start(part, now)
        else:
            self._waiting.append(part)

    def cancel(self, part: Part, now: float) -> None:
        was_running = part is self.running
        self.free_at -= self.due - now if was_running else part.cycles / part.cpu
        self.count_out(now)
        if was_running:
            self.running = None
            if self.parts:
                self.start_next(now)

    def wake(self) -> None:
        part, now = self.running, self.due
        if part is not None:
            self.running = None
            self.count_out(now)
            if self.parts:
                self.start_next(now)
            self.hand_on(part, now)

    def start(self, part: Part, now: float) -> None:
        self.running, part.started = part, now
        self.clock.add(self, now + part.cycles / part.cpu, COMPLETION)

    def start_next(self, now: float) -> None:
        """Start the part whose turn it is. There is one."""
        part = self._waiting.popleft()
        while part.station is not self:
            part = self._waiting.popleft()
        self.start(part, now)
