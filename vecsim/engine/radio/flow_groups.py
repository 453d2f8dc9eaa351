"""One vehicle's transfers on a crowded link, as a group, so that a jam does not slow the engine.

They have one signal, so they end in the order of their bits for each unit of weight. Only the
first, the leader, need be in the link's list. The others follow it, and share its count of service.
"""

from heapq import heappop, heappush
from typing import Any

from vecsim.engine.parts.part import Part


class FlowGroup:
    """`sent` (bit), `airtime` and `interfered` (s) are running totals for a weight of 1."""

    def __init__(self, key: Any, leader: Part) -> None:
        self.key, self.leader = key, leader
        self.sent = self.airtime = self.interfered = 0.0
        self.weight = 0.0  # of all followers
        self.followers: dict[Part, tuple[float, int, Part]] = {}  # with the `sent` at their end
        self._heap: list[tuple[float, int, Part]] = []  # and some that have left
        self._joined = 0
        self._all_ends = 0.0  # the sum of each follower's weight x its end

    def add(self, part: Part) -> None:
        """Take in a follower whose service is counted up to now."""
        self._joined += 1
        end = self.sent + part.remaining / part.weight
        self.followers[part] = entry = end, self._joined, part
        heappush(self._heap, entry)
        part.group = self
        self._book(part, end, part.weight)

    def remove(self, part: Part) -> None:
        """Let a follower go on by itself, with the leader's signal and all that it has had."""
        end = self.followers.pop(part)[0]
        part.remaining = max(end - self.sent, 0.0) * part.weight
        part.rate, part.signal, part.group = self.leader.rate, self.leader.signal, None
        self._book(part, end, -part.weight)

    def first_follower(self) -> Part:
        """The one that will end first."""
        while self.followers.get(self._heap[0][2]) is not self._heap[0]:
            heappop(self._heap)
        return self._heap[0][2]

    def bits_to_first_end(self) -> float:
        """What all followers together will have sent when the first of them ends."""
        self.first_follower()
        end = self._heap[0][0]
        return max(end - self.sent, 0.0) * self.weight

    def bits_left(self) -> float:
        """What all followers together have yet to send."""
        return self._all_ends - self.weight * self.sent

    def airtime_left(self, virtual: float) -> float:
        """The seconds that the followers still need, at the link's present virtual time."""
        return self.bits_left() / self.leader.rate - self.weight * (virtual - self.leader.mark)

    def progress(self, part: Part, service: float, rate: float) -> tuple[float, float, float]:
        """`Link.progress` of a follower, after more `service` (s for a weight of 1) at a `rate`."""
        left = self.followers[part][0] - self.sent - service * rate
        airtime = part.airtime + part.weight * (self.airtime + service)
        return airtime, max(left, 0.0) * part.weight, rate

    def _book(self, part: Part, end: float, weight: float) -> None:
        # A follower gives up the totals so far as it joins, and gets them back as it leaves.
        part.airtime -= weight * self.airtime
        if self.interfered:
            part.notes.interfered -= weight * self.interfered
        self.weight += weight
        self._all_ends += weight * end
