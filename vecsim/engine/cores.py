"""A core and its queue: first in, first out; in some order; or shared."""

import math
from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from heapq import heappop, heappush
from itertools import count
from typing import TYPE_CHECKING, Any

from vecsim.engine.clock import Alarm, Process
from vecsim.engine.link import Link, Medium
from vecsim.engine.part import Incident, Part
from vecsim.model.codes import CONTINUED, PREEMPTED
from vecsim.model.queues import Discipline, Queued, discipline
from vecsim.model.radio import RateCurve

if TYPE_CHECKING:
    from vecsim.engine.server import Server

Log = Callable[[Incident], None]


class Core:
    """Runs its queue first in, first out."""

    __slots__ = "_alarm", "index", "running", "server", "waiting"

    def __init__(self, server: "Server", index: int) -> None:
        self.server, self.index = server, index
        self.running: Part | None = None
        self.waiting: OrderedDict[Part, None] = OrderedDict()  # a queue that is quick to leave
        self._alarm = Alarm(server.clock, self._run())

    @property
    def count(self) -> int:
        return len(self.waiting) + 1 if self.running else 0

    def accept(self, part: Part, now: float) -> None:
        part.station, part.core, part.queued = self, self.index, now
        if self.running is None:
            self._start(part, now)
        else:
            self.waiting[part] = None

    def cancel(self, part: Part, now: float) -> None:
        if part is self.running:
            self.server.free_at[self.index] -= self._alarm.due - now
            self._start_next(now)
        else:
            self.server.free_at[self.index] -= part.work
            del self.waiting[part]

    def _run(self) -> Process:
        alarm, on_computed = self._alarm, self.server.on_computed
        while True:
            yield alarm
            if part := self.running:
                part.computed = now = alarm.due
                self._start_next(now)
                on_computed(part, now)

    def _start(self, part: Part, now: float) -> None:
        self.running, part.started = part, now
        self._alarm.set(now + part.work)

    def _start_next(self, now: float) -> None:
        if self.waiting:
            self._start(self.waiting.popitem(last=False)[0], now)
        else:
            self.running = None
            self.server.on_idle(self, now)


class OrderedCore(Core):
    """Runs the part with the least key. If it `preempts`, such a part takes the core at once."""

    def __init__(
        self, server: "Server", index: int, order: Discipline, preempts: bool, log: Log
    ) -> None:
        super().__init__(server, index)
        self._order, self._preempts, self._log = order, preempts, log
        self._heap: list[tuple[Any, int, Part]] = []  # and some that no longer wait
        self._arrivals = count()
        self._on_core: tuple[Any, int, Part]
        self._interrupted: dict[Part, tuple[float, float]] = {}  # since when, and the work left

    def accept(self, part: Part, now: float) -> None:
        part.station, part.core, part.queued = self, self.index, now
        wish = part.notes.wish
        key = self._order(Queued(part.work, wish.due, wish.priority, wish.task_class))
        self._wait((key, next(self._arrivals), part))
        if (running := self.running) is None:
            self._start_next(now)
        elif self._preempts and key < self._on_core[0] and self._alarm.due > now:
            self._interrupted[running] = now, self._alarm.due - now
            self._log(running.incident(now, PREEMPTED, running.target))
            self._wait(self._on_core)
            self._start_next(now)

    def cancel(self, part: Part, now: float) -> None:
        if part in self._interrupted:
            self.server.free_at[self.index] += part.work - self._take_up(part, now)
        super().cancel(part, now)

    def _wait(self, entry: tuple[Any, int, Part]) -> None:
        self.waiting[entry[2]] = None
        heappush(self._heap, entry)

    def _start_next(self, now: float) -> None:
        if not self.waiting:
            self._heap.clear()
            super()._start_next(now)
            return
        while (entry := heappop(self._heap))[2] not in self.waiting:
            pass
        self._on_core, part = entry, entry[2]
        del self.waiting[part]
        if part in self._interrupted:
            self.running = part
            self._alarm.set(now + self._take_up(part, now))
            self._log(part.incident(now, CONTINUED, part.target))
        else:
            self._start(part, now)

    def _take_up(self, part: Part, now: float) -> float:
        since, left = self._interrupted.pop(part)
        part.noted().suspended += now - since
        return left


class SharedCore:
    """Processor sharing: a link whose transfers are seconds of work."""

    def __init__(self, server: "Server", index: int) -> None:
        self.server, self.index = server, index
        self._link = Link(
            server.clock,
            Medium(index, lambda *_: 1.0, RateCurve(), 0, True, math.inf),
            self._computed,
        )

    @property
    def count(self) -> int:
        return self._link.count

    def accept(self, part: Part, now: float) -> None:
        part.core, part.queued, part.started = self.index, now, now
        airtime, part.bits = part.airtime, part.work
        self._link.send(part, now, 1.0)
        part.airtime, part.station = airtime, self

    def cancel(self, part: Part, now: float) -> None:
        airtime = part.airtime
        self._link.cancel(part, now)
        part.airtime = airtime
        self.server.free_at[self.index] -= part.bits
        self._release(part, part.work - part.bits, now)

    def _computed(self, part: Part, now: float) -> None:
        part.computed = now
        self._release(part, part.work, now)
        self.server.on_computed(part, now)

    def _release(self, part: Part, served: float, now: float) -> None:
        part.noted().suspended = max(now - part.started - served, 0.0)
        if not self.count:
            self.server.on_idle(self, now)


AnyCore = Core | SharedCore
CoreKind = Callable[["Server", int], AnyCore]


def core_kind(queue: str, preempts: bool, log: Log) -> CoreKind:
    if queue in ("fifo", "ps"):
        return Core if queue == "fifo" else SharedCore
    return partial(OrderedCore, order=discipline(queue), preempts=preempts, log=log)
