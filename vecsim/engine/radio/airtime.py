"""A link whose active transfers take turns on the air, each for its weight."""

from typing import Any

from vecsim.engine.parts.part import Part, Place
from vecsim.engine.radio.flow_groups import FlowGroup
from vecsim.engine.radio.link import Link, Medium

GROUPED_FROM = 12  # transfers in the list; with fewer, grouping them would not pay


class AirtimeLink(Link):
    """When it is crowded, it keeps each vehicle's transfers in a `FlowGroup`."""

    def __init__(self, medium: Medium, upward: bool) -> None:
        Link.__init__(self, medium, upward)
        self.shared = True
        self.groups: dict[Any, FlowGroup] = {}
        self._followers = 0
        self._followers_work: dict[Place, float] = {}  # cycles, by server

    def cancel(self, part: Part, now: float) -> None:
        group = part.group
        if group is not None and group.leader is not part:
            self.catch_up(now)
            self.count_service(group.leader)
            self._list(group, part)
        self.leave(part, now)

    def count(self) -> int:
        return len(self.flows) + self._followers

    def add_work(self, cycles: dict[Place, float]) -> None:
        Link.add_work(self, cycles)
        if self.groups:
            for server, work in self._followers_work.items():
                cycles[server] = cycles.get(server, 0.0) + work

    def airtime_left(self, now: float) -> float:
        airtime = Link.airtime_left(self, now)
        for group in self.groups.values():
            airtime += group.airtime_left(self.virtual + (now - self.updated) / self.crowd)
        return airtime

    def progress(self, part: Part, now: float) -> tuple[float, float, float]:
        group = part.group
        if group is None or group.leader is part:
            return Link.progress(self, part, now)
        virtual = self.virtual + (now - self.updated) / self.crowd
        return group.progress(part, virtual - group.leader.mark, group.leader.rate)

    def served(self, flow: Any, seconds: float) -> None:
        part = flow
        part.airtime += seconds
        if part.group is not None:
            group = part.group
            group.airtime += seconds / part.weight
            group.sent += seconds / part.weight * part.rate

    def release(self, flow: Any) -> None:
        part = flow
        self.count_service(part)
        self.total_weight -= part.weight
        if part.group is not None:
            group, part.group = part.group, None
            successor = group.first_follower()
            self._list(group, successor)
            if group.followers:
                group.leader, successor.group = successor, group

    def refresh(self, now: float) -> None:
        reads = self.next_reading <= now
        Link.refresh(self, now)
        if reads and len(self.flows) >= GROUPED_FROM:
            self._regroup()

    def _regroup(self) -> None:
        """All signals have just been read, so a vehicle's transfers at one power are alike."""
        listed, leaders = [], {}
        for part in self.flows:
            key = part.vehicle.id, (1.0 if part.notes is None else part.notes.power)
            if key not in leaders:
                leaders[key] = part
                listed.append(part)
                continue
            leader = leaders[key]
            if key not in self.groups:
                self.groups[key] = FlowGroup(key, leader)
            group = self.groups[key]
            group.leader, leader.group = leader, group
            group.add(part)
            self._count_follower(part, 1)
        self.flows = listed

    def _list(self, group: FlowGroup, follower: Part) -> None:
        group.remove(follower)
        self._count_follower(follower, -1)
        self.insert(follower)
        if not group.followers:
            group.leader.group = None
            del self.groups[group.key]

    def _count_follower(self, part: Part, sign: int) -> None:
        self._followers += sign
        work = self._followers_work
        work[part.server] = work.get(part.server, 0.0) + sign * part.cycles
        if not self._followers:
            work.clear()
