"""Which MEC servers a task is offered, besides the one at its RSU."""

from collections import deque

import numpy as np

from vecsim.policy.tables import Servers
from vecsim.world.coverage.backhaul import BackhaulPaths

ALL_UP_TO = 17  # servers; with more, listing all for each task would take quadratic time
_NEAREST, _SOONEST = 16, 4


class Reach:
    """`neighbours` has, by RSU, the servers that a wire of a backhaul graph joins to it."""

    def __init__(self, backhaul: BackhaulPaths) -> None:
        self.neighbours: dict[int, list[int]] = {}
        for start, end in backhaul.links.rows("start", "end"):
            self.neighbours.setdefault(start, []).append(end)
        self._lasting: dict[int, list[int]] = {}

    def near(self, rsus: list[int]) -> list[list[int]]:
        """For the task at each of these RSUs, the wired neighbours."""
        return [self.neighbours.get(rsu, []) for rsu in rsus]

    def wide(self, rsus: list[int], servers: Servers, cycles: float) -> list[list[int]]:
        """For the task at each of these RSUs, every other server; or of many, those worth a look.

        On a graph those are the fewest hops away. Where all are one hop apart, they are those
        that would finish these usual `cycles` first, dealt out so that the tasks do not herd.
        """
        count = len(servers)
        if count <= ALL_UP_TO or self.neighbours:
            return [self._around(rsu, count) for rsu in rsus]
        finish = servers.wait + servers.backlog + cycles / servers.cpu
        finish = np.where(servers.room > 0, finish, np.inf)
        soonest = finish.argsort(kind="stable")[: max(_SOONEST, len(rsus))]
        places = np.arange(len(rsus) * _SOONEST).reshape(-1, _SOONEST) % len(soonest)
        hands = zip(rsus, soonest[places].tolist(), strict=True)
        return [[each for each in hand if each != rsu and rsu >= 0] for rsu, hand in hands]

    def _around(self, rsu: int, count: int) -> list[int]:
        if rsu not in self._lasting:
            if rsu < 0:
                found = []
            elif count <= ALL_UP_TO:
                found = sorted(set(range(count)) - {rsu}, key=lambda each: abs(each - rsu))
            else:
                found = self._fewest_hops(rsu)
            self._lasting[rsu] = found
        return self._lasting[rsu]

    def _fewest_hops(self, rsu: int) -> list[int]:
        seen, frontier = {rsu: None}, deque([rsu])
        while frontier and len(seen) <= _NEAREST:
            new = [each for each in self.neighbours.get(frontier.popleft(), ()) if each not in seen]
            seen.update(dict.fromkeys(new))
            frontier.extend(new)
        return list(seen)[1:]
