"""Wired paths, which delay a part but are never contended."""

from heapq import heappop, heappush
from math import inf

from vecsim.engine.kernel.clock import COMPLETION, Agenda, Process
from vecsim.engine.parts.part import Part, Steps
from vecsim.model.backhaul import Path


class BackhaulLink(Process):
    """Holds all parts that are on their way `outward` to a server, or all on their way back."""

    def __init__(self, clock: Agenda, lifecycle: Steps, outward: bool) -> None:
        Process.__init__(self, clock)
        self._lifecycle, self._outward = lifecycle, outward
        self._in_transit: list[tuple[float, int, Part]] = []
        self._sent = 0

    def carry(self, part: Part, path: Path, bits: float, now: float) -> None:
        """Take a part with these bits along a path."""
        self.send(part, now + path.delay(bits))

    def send(self, part: Part, arrival: float) -> None:
        """Deliver a part at the time `arrival`."""
        part.station = self
        self._sent += 1
        heappush(self._in_transit, (arrival, self._sent, part))
        if arrival < self.due:
            self.clock.add(self, arrival, COMPLETION)

    def cancel(self, part: Part, now: float) -> None:
        """Nothing to free: a part whose station has changed is passed over on arrival."""

    def wake(self) -> None:
        now, _, part = heappop(self._in_transit)
        self.due = inf
        if self._in_transit:
            self.clock.add(self, self._in_transit[0][0], COMPLETION)
        if part.station is self:
            self._lifecycle.crossed(part, self._outward, now)
