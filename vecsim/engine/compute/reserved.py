"""Reservations: each part runs at the speed that it reserved, beside the others that fit."""

from collections import OrderedDict
from heapq import heapify, heappop, heappush
from typing import Any

from vecsim.engine.compute.core import Core
from vecsim.engine.kernel.clock import Agenda
from vecsim.engine.kernel.fair_share import FairShare
from vecsim.engine.parts.part import Part, Steps

_FULL = 1.0 + 1e-9  # shares that sum to the whole core fit, however they were rounded
_REPLANNED_AFTER = 0.125  # of the waiting parts were cancelled; so a jam costs no quadratic time


class ReservedCore(Core):
    """Parts start in the order of their arrival, each once its share of the core is free."""

    def __init__(self, clock: Agenda, lifecycle: Steps, index: int) -> None:
        Core.__init__(self, clock, lifecycle, index)
        self._running = _Running(clock, self)
        self._waiting: OrderedDict[Part, None] = OrderedDict()
        self._reserved = 0.0  # the share of the core that running parts have
        self._changed = self._used = 0.0  # when that last changed, and its integral until then
        # The plan behind `free_at`: the last part's start, and the (end, share) of all that
        # will run then, with the sum of those shares.
        self._last_start = self._planned_share = self._last_end = 0.0
        self._planned: list[tuple[float, float]] = []
        self._cancelled = 0  # since the plan was last exact

    def can_start(self, part: Part) -> bool:
        return not self._waiting and self._reserved + _share(part) <= _FULL

    def accept(self, part: Part, now: float) -> None:
        if self.parts == 1:
            self._claim(-self._reserved, now)  # what rounding has left
            self._replan(now)
        self._plan(part, now)
        if self.can_start(part):
            self._start(part, now)
        else:
            self._waiting[part] = None

    def cancel(self, part: Part, now: float) -> None:
        if part in self._waiting:
            del self._waiting[part]
        else:
            self._running.leave(part, now)
            self._claim(-_share(part), now)
        self._go_on(now)
        self._cancelled += 1
        if self.parts and self._cancelled >= _REPLANNED_AFTER * len(self._waiting):
            self._replan(now)

    def complete(self, part: Part, now: float) -> None:
        self._claim(-_share(part), now)
        self._go_on(now)
        self.hand_on(part, now)

    def used_time(self, now: float) -> float:
        return self._used + self._reserved * (now - self._changed)

    def _claim(self, share: float, now: float) -> None:
        self._used, self._changed = self.used_time(now), now
        self._reserved += share

    def _start(self, part: Part, now: float) -> None:
        part.started = now
        part.remaining, part.rate, part.weight = part.cycles, part.cpu, 1.0
        self._claim(_share(part), now)
        self._running.join(part, now)

    def _go_on(self, now: float) -> None:
        """A part has left, so start those that now fit."""
        self.count_out(now)
        while self._waiting:
            part = next(iter(self._waiting))
            if self._reserved + _share(part) > _FULL:
                return
            del self._waiting[part]
            self._start(part, now)

    def _plan(self, part: Part, now: float) -> None:
        start, share = max(self._last_start, now), _share(part)
        while self._planned and (
            self._planned[0][0] <= start or self._planned_share + share > _FULL
        ):
            end, freed = heappop(self._planned)
            self._planned_share -= freed
            start = max(start, end)
        end = start + part.cycles / part.cpu
        heappush(self._planned, (end, share))
        self._planned_share += share
        self._last_start = start
        self.free_at = self._last_end = max(self._last_end, end)

    def _replan(self, now: float) -> None:
        self._planned = []
        self._last_start = self._last_end = now
        self._planned_share, self._cancelled = self._reserved, 0
        for part in self._running.flows:  # the last ends last
            self._last_end = part.started + part.cycles / part.cpu
            self._planned.append((self._last_end, _share(part)))
        heapify(self._planned)
        self.free_at = self._last_end
        if self._waiting:
            for part in self._waiting:
                self._plan(part, now)


class _Running(FairShare):
    def __init__(self, clock: Agenda, core: ReservedCore) -> None:
        FairShare.__init__(self, clock, False)
        self._core = core

    def finished(self, flow: Any, now: float) -> None:
        self._core.complete(flow, now)


def _share(part: Part) -> float:
    return part.cpu / part.server.cpu
