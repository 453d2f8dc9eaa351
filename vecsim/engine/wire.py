"""Wired paths, which delay a part but are never contended."""

import math
from heapq import heappop, heappush

from vecsim.engine.clock import Alarm, Clock, Process
from vecsim.engine.part import Part, Step


class Wire:
    def __init__(self, clock: Clock, on_arrival: Step) -> None:
        self.on_arrival = on_arrival
        self._in_transit: list[tuple[float, int, Part]] = []
        self._sent = 0
        self._alarm = Alarm(clock, self._run())

    def send(self, part: Part, arrival: float) -> None:
        part.station = self
        self._sent += 1
        heappush(self._in_transit, (arrival, self._sent, part))
        if arrival < self._alarm.due:
            self._alarm.set(arrival)

    def cancel(self, part: Part, now: float) -> None:
        """Nothing to free: a part whose station has changed is passed over on arrival."""

    def _run(self) -> Process:
        alarm, in_transit = self._alarm, self._in_transit
        while True:
            yield alarm
            now, _, part = heappop(in_transit)
            if in_transit:
                alarm.set(in_transit[0][0])
            else:
                alarm.due = math.inf
            if part.station is self:
                self.on_arrival(part, now)
