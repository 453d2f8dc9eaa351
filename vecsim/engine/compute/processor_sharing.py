"""Processor sharing: all parts on a core run at once, and divide its speed by their weights."""

from typing import Any

from vecsim.engine.compute.core import Core
from vecsim.engine.kernel.clock import Agenda
from vecsim.engine.kernel.fair_share import FairShare
from vecsim.engine.parts.part import Part, Steps


class SharedCore(Core):
    """Time that a part loses to the others counts as `suspended`."""

    def __init__(self, clock: Agenda, lifecycle: Steps, index: int) -> None:
        Core.__init__(self, clock, lifecycle, index)
        self._cycles = _Cycles(clock, self)

    def accept(self, part: Part, now: float) -> None:
        part.started, weight = now, part.assignment.server_weight
        part.remaining, part.rate, part.weight = part.cycles, part.cpu, weight
        if weight != 1.0:
            part.noted().server_weight = weight
        self._cycles.join(part, now)

    def cancel(self, part: Part, now: float) -> None:
        self._cycles.leave(part, now)
        self.free_at -= part.remaining / part.cpu
        self._let_go(part, now)

    def complete(self, part: Part, now: float) -> None:
        self._let_go(part, now)
        self.hand_on(part, now)

    def _let_go(self, part: Part, now: float) -> None:
        served = (part.cycles - part.remaining) / part.cpu
        part.noted().suspended = max(now - part.started - served, 0.0)
        self.count_out(now)


class _Cycles(FairShare):
    def __init__(self, clock: Agenda, core: SharedCore) -> None:
        FairShare.__init__(self, clock, True)
        self._core = core

    def finished(self, flow: Any, now: float) -> None:
        self._core.complete(flow, now)
