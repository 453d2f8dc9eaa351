"""Parts on their way over the backhaul."""

from heapq import heappop, heappush
from math import inf

from vecsim.engine.kernel.clock import COMPLETION, Agenda, Process
from vecsim.engine.parts.part import Part, Steps
from vecsim.engine.topology.wires import Wires
from vecsim.model.backhaul import Path


class BackhaulLink(Process):
    """Holds all parts that are on their way `outward` to a server, or all on their way back."""

    def __init__(self, clock: Agenda, lifecycle: Steps, wires: Wires, outward: bool) -> None:
        Process.__init__(self, clock)
        self._lifecycle, self._wires, self._outward = lifecycle, wires, outward
        self._in_transit: list[tuple[float, int, Part]] = []
        self._sent = 0

    def carry(self, part: Part, node: int, path: Path, bits: float, now: float) -> None:
        """Take a part with these bits along the path between a node and the part's server."""
        if not (self._wires.shared and bits):
            self.send(part, now + path.delay(bits))
            return
        start, end = (node, part.target) if self._outward else (part.target, node)
        part.station = self._wires.send(start, end, path, bits, self._delivered, part, now)

    def _delivered(self, part: Part, now: float) -> None:
        self._lifecycle.crossed(part, self._outward, now)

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
