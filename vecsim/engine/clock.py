"""SimPy's environment, with absolute times and a stated order for things that happen at once."""

import math
from collections.abc import Generator
from enum import IntEnum
from heapq import heappop, heappush
from typing import Any

import simpy

from vecsim.model.tolerance import INSTANT

Process = Generator[simpy.Event, Any, None]


class Phase(IntEnum):
    """The order within one instant. Completions come first, at SimPy's normal priority."""

    COMPLETION = 1
    WORLD = 2
    DROP = 3
    DECISION = 4


class Clock(simpy.Environment):
    """SimPy schedules by delay, and `now + (time - now)` is not always `time`.

    Each phase also runs an instant after the one before, so that the order holds for times that
    differ only by rounding. Processes therefore pass on the time that they waited for, as `now`.
    """

    @property
    def events(self) -> list[Any]:
        """The heap of what is to come; each entry begins with its time."""
        return self._queue

    def at(self, time: float, phase: Phase) -> simpy.Event:
        event = simpy.Event(self)
        event._ok, event._value = True, None
        due = max(time + (phase - 1) * INSTANT, self._now)
        heappush(self._queue, (due, phase, next(self._eid), event))  # type: ignore[misc]
        return event

    def step(self) -> None:
        """Most events are alarms, which need none of SimPy's bookkeeping of who waits for what."""
        queue = self._queue
        while queue and type(alarm := queue[0][3]) is Alarm:
            self._now = now = heappop(queue)[0]
            if alarm.due <= now:  # or else it has been set again since
                next(alarm.process)
        super().step()


class Alarm(simpy.Event):
    """The one event that a station's process waits for, set again and again. That saves making
    an event for each completion."""

    __slots__ = "clock", "due", "process"

    def __init__(self, clock: Clock, process: Process) -> None:
        super().__init__(clock)
        self.clock, self.due, self.process = clock, math.inf, process
        clock.process(process)

    def set(self, time: float) -> None:
        self.due = time
        clock = self.clock
        if time < clock._now:
            time = clock._now
        heappush(clock._queue, (time, 1, next(clock._eid), self))  # type: ignore[misc]
