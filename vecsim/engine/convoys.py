"""The transfers of a jammed link, in convoys, so that a refresh costs no more as the jam grows.

A vehicle's transfers all go at one rate, so they end in the order of their bits left. Only the
first need be in the link's list. The rest follow it, and share one count of the bits sent.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count

from vecsim.engine.part import Part, Place

Transfer = tuple[float, int, Part]  # its tag, its order of arrival, and the part


@dataclass(slots=True)
class _Convoy:
    leader: Part
    rate: float
    sent: float = 0.0  # bits, by each follower, up to the latest refresh
    followers: int = 0
    all_ends: float = 0.0  # the sum of the `sent` at which each will end
    heap: list[tuple[float, int, int, Part]] = field(default_factory=list)  # and some that left


class Convoys:
    """Tags count from the link's latest refresh, as the link's own do."""

    def __init__(self) -> None:
        # For each: the `sent` at which it will end, its order of arrival, and its heap entry's.
        self.followers: dict[Part, tuple[float, int, int]] = {}
        self.work_for: dict[Place, float] = defaultdict(float)  # the followers', by server
        self._by_vehicle: dict[int, _Convoy] = {}
        self._elapsed, self._numbers = 0.0, count()  # virtual time, up to the latest refresh

    def regroup(self, transfers: list[Transfer], elapsed: float) -> list[Transfer]:
        """After a refresh: take in all that can follow another, and return the rest."""
        self._elapsed += elapsed
        for convoy in self._by_vehicle.values():
            convoy.sent += convoy.rate * elapsed
            convoy.rate = convoy.leader.rate
        kept, leaders = [], dict[int, Part]()
        for transfer in transfers:
            tag, arrival, part = transfer
            usual = part.notes.weight == part.notes.power == 1
            if usual and (leader := leaders.setdefault(part.vehicle.id, part)) is not part:
                self._follow(leader, part, tag, arrival)
            else:
                kept.append(transfer)
        return kept

    def leave(self, part: Part) -> Transfer | None:
        """A follower, for the link's list; or for a leader, the one that takes its place."""
        convoy = self._by_vehicle.get(part.vehicle.id)
        if convoy and part is convoy.leader:
            while (first := heappop(convoy.heap))[:3] != self.followers.get(first[3]):
                pass
            convoy.leader = part = first[3]
        if not (convoy and part in self.followers):
            return None
        end, arrival, _ = self.followers.pop(part)
        part.rate, part.tag = convoy.rate, (end - convoy.sent) / convoy.rate
        part.airtime += self._elapsed + part.tag
        self.work_for[part.server] -= part.work
        convoy.all_ends -= end
        convoy.followers -= 1
        if not convoy.followers:
            del self._by_vehicle[part.vehicle.id]
        return part.tag, arrival, part

    def airtime_left(self, virtual: float) -> float:
        return sum(
            (each.all_ends - each.followers * each.sent) / each.rate - each.followers * virtual
            for each in self._by_vehicle.values()
        )

    def _follow(self, leader: Part, part: Part, tag: float, arrival: int) -> None:
        convoy = self._by_vehicle.setdefault(part.vehicle.id, _Convoy(leader, leader.rate))
        convoy.leader, end = leader, convoy.sent + tag * part.rate
        self.followers[part] = entry = end, arrival, next(self._numbers)
        heappush(convoy.heap, (*entry, part))
        part.airtime -= self._elapsed + tag
        self.work_for[part.server] += part.work
        convoy.all_ends += end
        convoy.followers += 1
