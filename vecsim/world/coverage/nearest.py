"""Handoff to the nearest RSU, at the exact moments when that changes."""

import numpy as np

from vecsim.columns import Array, concat
from vecsim.model.codes import NO_RSU
from vecsim.world.coverage.outages import Downtime
from vecsim.world.coverage.serving import Associations
from vecsim.world.coverage.sites import Sites, index_of
from vecsim.world.mobility.motion import Motion

_PROBE = 1e-4  # m; on a border, look this far ahead to see which side the vehicle is going to
_TIE = 1e-6  # m^2; squared distances this close are equal


class NearestRule:
    """Moves every vehicle from one possible change to the next, all vehicles at once.

    After `s` metres on a leg, the squared distance to an RSU is `squared + 2 slope s + s^2`.
    So a change can only come at a root: where that meets a radius, or another RSU's curve.
    """

    def __init__(self, sites: Sites, downtime: Downtime | None) -> None:
        self.sites, self.downtime = sites, downtime
        self.index = index_of(sites, look_ahead=True)

    def follow(self, motion: Motion, serving: Array) -> Associations:
        """The RSU at each visit's start, and at least at every change after it."""
        legs, visits = motion.legs, motion.visits
        visit, time, leg = np.arange(len(visits)), visits.start, visits.first_leg
        found = []
        while True:
            leg_end = np.minimum(legs.end[leg], visits.end[visit])
            speed = legs.speed[leg]
            road_left = (leg_end - time) * speed
            serving, clear, until = self._look(motion, leg, time, road_left, serving)
            found.append(Associations(visit=visit, time=time, rsu=serving))
            to_end = clear >= road_left - _PROBE
            later = np.nextafter(time + clear / np.where(to_end, np.inf, speed), np.inf)
            time = np.where(to_end, leg_end, later)
            time, leg = np.minimum(time, until), leg + (to_end & (time <= until))
            going = (time < visits.end[visit]).nonzero()[0]
            if not len(going):
                return concat(found)
            visit, time, leg, serving = visit[going], time[going], leg[going], serving[going]

    def _look(
        self, motion: Motion, leg: Array, time: Array, road_left: Array, serving: Array
    ) -> tuple[Array, Array, Array | float]:
        """The RSU that serves from here on; for how many metres at least; and until what time,
        at which an RSU nearby fails or is repaired."""
        legs, sites = motion.legs, self.sites
        x, y, _ = motion.position(leg, time)
        near = self.index.near(x, y)
        dx, dy = x - sites.x[near], y - sites.y[near]
        squared = dx * dx + dy * dy
        slope = (dx * legs.vx[leg] + dy * legs.vy[leg]) / np.maximum(legs.speed[leg], 1e-300)
        reach, until = sites.radius[near] ** 2, np.inf
        if self.downtime:
            reach[self.downtime.is_down(near, time)] = -1
            until = self.downtime.next_change(near, time).min(axis=0)

        ahead = squared + 2 * slope * np.minimum(road_left, _PROBE)
        inside = ahead <= reach + _TIE
        nearest = inside & (ahead <= np.where(inside, ahead, np.inf).min(axis=0) + _TIE)
        kept = nearest & (near == serving)
        chosen = np.where(kept.any(axis=0), kept.argmax(axis=0), nearest.argmax(axis=0))
        own = chosen, np.arange(len(leg))
        covered = inside[own]

        with np.errstate(divide="ignore", invalid="ignore"):
            half_chord = np.sqrt(slope * slope - squared + reach)
            roots = np.where(inside, np.inf, -slope - half_chord)  # where others come in range
            roots[own] = np.where(covered, np.fmax(half_chord[own] - slope[own], 0), roots[own])
            gaining = slope[own] - slope
            overtakes = np.where(covered & (gaining > 0), (squared - squared[own]) / gaining / 2, 0)
            # Coming in range matters only to an RSU that is by then the nearer one.
            behind = covered & ~inside & (squared - squared[own] > 2 * gaining * roots)
        roots[behind] = np.inf
        roots = np.concatenate([roots, overtakes])
        clear = np.where(roots > _PROBE / 2, roots, np.inf).min(axis=0)
        # The probe may be in range while the exit is nearer still than a root is trusted.
        clear[covered & (roots[own] <= _PROBE / 2)] = _PROBE
        clear = np.minimum(clear, min(self.index.margin, 1e9))
        return np.where(covered, near[own], NO_RSU), clear, until
