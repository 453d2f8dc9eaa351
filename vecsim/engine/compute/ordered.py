"""The part with the least key goes first: earliest deadline, priority, or a user's discipline."""

from heapq import heappop, heappush
from typing import Any

from vecsim.engine.compute.fifo import FifoCore
from vecsim.engine.kernel.clock import COMPLETION, Agenda
from vecsim.engine.parts.part import Part, Steps
from vecsim.model.codes import CONTINUED, PREEMPTED
from vecsim.model.queues import Discipline, Queued


class OrderedCore(FifoCore):
    """Equal keys go by arrival. If it `preempts`, a part with a lesser key takes the core at
    once."""

    def __init__(
        self, clock: Agenda, lifecycle: Steps, index: int, order: Discipline, preempts: bool
    ) -> None:
        FifoCore.__init__(self, clock, lifecycle, index)
        self._order, self._preempts = order, preempts
        self._heap: list[tuple[Any, int, Part]] = []  # and some that were cancelled
        self._arrivals = 0
        self._on_core: Any = None  # the running part's entry
        self._interrupted: dict[Part, tuple[float, float]] = {}  # since when, and the seconds left

    def accept(self, part: Part, now: float) -> None:
        given = part.assignment
        key = self._order(
            Queued(part.cycles / part.cpu, given.due, given.priority, given.task_class)
        )
        self._arrivals += 1
        heappush(self._heap, (key, self._arrivals, part))
        if self.running is None:
            self.start_next(now)
        elif self._preempts and key < self._on_core[0] and self.due > now:
            self._interrupted[self.running] = now, self.due - now
            self.log(self.running, PREEMPTED, now)
            heappush(self._heap, self._on_core)
            self.start_next(now)

    def cancel(self, part: Part, now: float) -> None:
        if part in self._interrupted:
            self.free_at += part.cycles / part.cpu - self._take_up(part, now)
        FifoCore.cancel(self, part, now)

    def start_next(self, now: float) -> None:
        while True:
            self._on_core = heappop(self._heap)
            part = self._on_core[2]
            if part.station is self:
                break
        if self.parts == 1:
            del self._heap[:]  # only cancelled parts are left in it
        if part in self._interrupted:
            self.running = part
            self.clock.add(self, now + self._take_up(part, now), COMPLETION)
            self.log(part, CONTINUED, now)
        else:
            self.start(part, now)

    def _take_up(self, part: Part, now: float) -> float:
        since, left = self._interrupted.pop(part)
        notes = part.noted()
        notes.suspended += now - since
        return left
