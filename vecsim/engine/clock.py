"""SimPy's environment, with absolute times and a stated order for things that happen at once."""

import math
from collections.abc import Generator
from enum import IntEnum
from heapq import heappush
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

    def at(self, time: float, phase: Phase) -> simpy.Event:
        event = simpy.Event(self)
        event._ok, event._value = True, None
        due = max(time + (phase - 1) * INSTANT, self._now)
        heappush(self._queue, (due, phase, next(self._eid), event))  # type: ignore[misc]
        return event


class Alarm(simpy.Event):
    """A completion that can be set again and again, which saves making an event for each.

    Earlier settings still go off, so a process that wakes asks whether the alarm `rings`.
    """

    env: Clock

    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        self._ok, self._value = True, None
        self.due = math.inf

    def set(self, time: float) -> None:
        self.due = time
        clock = self.env
        if time < clock._now:
            time = clock._now
        heappush(clock._queue, (time, 1, next(clock._eid), self))  # type: ignore[misc]

    def wait(self) -> "Alarm":
        self.callbacks = []
        return self

    def rings(self) -> bool:
        return self.due <= self.env._now
