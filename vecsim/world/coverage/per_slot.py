"""Coverage that is judged once a slot."""

import math

import numpy as np

from vecsim.columns import Array, concat
from vecsim.model.codes import NO_RSU
from vecsim.model.tolerance import INSTANT
from vecsim.world.coverage.outages import Downtime
from vecsim.world.coverage.serving import Associations
from vecsim.world.coverage.sites import Sites, index_of
from vecsim.world.mobility.motion import Motion

_CHUNK = 50_000  # boundaries x vehicles judged at once


class PerSlotRule:
    """The nearest RSU that is in range at a boundary and, on the present course, at the next."""

    def __init__(self, sites: Sites, slot: float, downtime: Downtime | None) -> None:
        self.downtime = downtime
        self.sites, self.index, self.slot = sites, index_of(sites, look_ahead=False), slot

    def follow(self, motion: Motion, serving: Array) -> Associations:
        """The RSU at each visit's start, and at every boundary within it."""
        visits, window = motion.visits, motion.window
        found = [Associations(visit=np.arange(len(visits)), time=visits.start, rsu=serving)]
        first, stop = (math.ceil(time / self.slot) for time in (window.start, window.end))
        step = max(1, _CHUNK // max(len(visits), 1))
        for start in range(first, stop, step):
            times = np.arange(start, min(start + step, stop)) * self.slot
            present = (times + INSTANT >= visits.start[:, None]) & (times < visits.end[:, None])
            visit, boundary = present.nonzero()
            time = np.maximum(times[boundary], visits.start[visit])
            found.append(Associations(visit=visit, time=time, rsu=self._judge(motion, visit, time)))
        return _without_opening_gap(concat(found), len(visits))

    def _judge(self, motion: Motion, visit: Array, time: Array) -> Array:
        sites, leg = self.sites, motion.leg_at(visit, time + INSTANT)
        x, y, _ = motion.position(leg, time)
        near = self.index.near(x, y)
        dx, dy = x - sites.x[near], y - sites.y[near]
        now = np.hypot(dx, dy)
        then = np.hypot(dx + motion.legs.vx[leg] * self.slot, dy + motion.legs.vy[leg] * self.slot)
        inside = np.maximum(now, then) <= sites.radius[near]
        if self.downtime:
            inside &= ~self.downtime.is_down(near, time + INSTANT)
        best = np.where(inside, now, np.inf).argmin(axis=0), np.arange(len(x))
        return np.where(inside[best], near[best], NO_RSU)


def _without_opening_gap(rows: Associations, visits: int) -> Associations:
    """A vehicle that enters on a boundary has that boundary's RSU from the start."""
    at_entry = visits + (rows.time[visits:] == rows.time[rows.visit[visits:]]).nonzero()[0]
    rows.rsu[rows.visit[at_entry]] = rows.rsu[at_entry]
    return rows
