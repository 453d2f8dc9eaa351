"""The A3 handoff rule, judged on the refresh grid."""

import math
from collections.abc import Iterator

import numpy as np

from vecsim.columns import Array, Columns, concat, grown
from vecsim.model.codes import NO_RSU
from vecsim.model.radio import from_decibels
from vecsim.model.tolerance import INSTANT
from vecsim.scenario.network import A3
from vecsim.world.channel import RadioChannel
from vecsim.world.motion import Motion, Window
from vecsim.world.outages import Downtime
from vecsim.world.sites import Sites, index_of

_CHUNK = 8192  # ticks x vehicles measured at once; about what the CPU's cache holds


class A3Rule:
    """A vehicle hands off once the same RSU has been the strongest, and stronger than its own
    by the hysteresis, for the time to trigger. With its own out of range it does not wait."""

    def __init__(
        self,
        spec: A3,
        sites: Sites,
        channel: RadioChannel,
        refresh: float,
        downtime: Downtime | None,
    ) -> None:
        self.downtime = downtime
        self.sites, self.index = sites, index_of(sites, look_ahead=False)
        self.channel = channel
        self.refresh = refresh
        self.margin = from_decibels(spec.hysteresis)
        self.time_to_trigger = spec.time_to_trigger - INSTANT
        # By vehicle, from one window to the next: the RSU that is ahead, and since when.
        self.rival = np.empty(0, int)
        self.since = np.empty(0)

    def follow(self, motion: Motion, serving: Array) -> Columns:
        """Rows of (visit, time, rsu): each visit's start, and every change after it."""
        visits = motion.visits
        self.rival = grown(self.rival, visits.vehicle.max(initial=0) + 1, NO_RSU)
        self.since = grown(self.since, len(self.rival), 0)
        rival = np.where(visits.enters, NO_RSU, self.rival[visits.vehicle])
        since = self.since[visits.vehicle]
        entering = visits.enters.nonzero()[0]
        serving = serving.copy()
        serving[entering] = self._measure(motion, entering, visits.start[entering])[2]
        found = [Columns(visit=np.arange(len(visits)), time=visits.start, rsu=serving.copy())]

        for ticks in self._ticks(motion.window, len(visits)):
            here = ((visits.start <= ticks[-1]) & (visits.end > ticks[0])).nonzero()[0]
            state = serving[here], rival[here], since[here]
            found += self._judge(motion, here, ticks, *state)
            serving[here], rival[here], since[here] = state
        staying = ~visits.leaves
        self.rival[visits.vehicle[staying]] = rival[staying]
        self.since[visits.vehicle[staying]] = since[staying]
        return concat(found)

    def _ticks(self, window: Window, vehicles: int) -> Iterator[Array]:
        first, stop = (math.ceil(time / self.refresh) for time in (window.start, window.end))
        step = max(1, _CHUNK // max(vehicles, 1))
        for start in range(first, stop, step):
            yield np.arange(start, min(start + step, stop)) * self.refresh

    def _judge(
        self, motion: Motion, visit: Array, ticks: Array, serving: Array, rival: Array, since: Array
    ) -> Iterator[Columns]:
        """Yield the changes over some ticks, and update the three state arrays in place."""
        shape = len(ticks), len(visit)
        # Vehicle by vehicle, so that the search for legs runs in order.
        measured = self._measure(motion, visit.repeat(len(ticks)), np.tile(ticks, len(visit)))
        near, signal, best = (
            each.reshape(*each.shape[:-1], *shape[::-1]).swapaxes(-1, -2) for each in measured
        )
        threshold = signal.max(axis=0) / self.margin
        start, end = motion.visits.start[visit], motion.visits.end[visit]
        present = (ticks[:, None] >= start) & (ticks[:, None] < end)
        for tick, time in enumerate(ticks.tolist()):
            strongest = best[tick]
            # Most vehicles are on the strongest RSU already, and need no more thought.
            others = ((strongest != serving) & present[tick]).nonzero()[0]
            was_rival = rival[others]
            rival.fill(NO_RSU)
            if not len(others):
                continue
            strongest = strongest[others]
            own = (signal[:, tick, others] * (near[:, tick, others] == serving[others])).max(axis=0)
            ahead = own < threshold[tick, others]
            since[others] = began = np.where(was_rival == strongest, since[others], time)
            switch = (own == 0) | (ahead & (time - began >= self.time_to_trigger))
            rival[others] = np.where(ahead & ~switch, strongest, NO_RSU)
            if switch.any():
                changed, rsu = others[switch], strongest[switch]
                serving[changed] = rsu
                yield Columns(visit=visit[changed], time=np.full(len(rsu), time), rsu=rsu)

    def _measure(self, motion: Motion, visit: Array, time: Array) -> tuple[Array, Array, Array]:
        """Nearby RSUs (a row per candidate), their signals (0 out of range), and the best."""
        sites = self.sites
        x, y, driven = motion.position(motion.leg_at(visit, time), time)
        near = np.ascontiguousarray(self.index.near(x, y).T, dtype=int)
        in_range = (x - sites.x[near]) ** 2 + (y - sites.y[near]) ** 2 <= sites.radius[near] ** 2
        if self.downtime:
            in_range &= ~self.downtime.is_down(near, time)
        at = in_range.nonzero()[1]
        senders = Columns(
            vehicle=motion.visits.vehicle[visit], time=time, x=x, y=y, driven=driven.clip(0)
        )
        signal = np.zeros(near.shape)
        signal[in_range] = self.channel.snr(senders.take(at), near[in_range])
        strongest = signal.argmax(axis=0), np.arange(len(x))
        return near, signal, np.where(in_range[strongest], near[strongest], NO_RSU)
