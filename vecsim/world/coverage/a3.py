"""The A3 handoff rule, judged on the refresh grid."""

import math
from collections.abc import Iterator

import numpy as np

from vecsim.columns import Array, Columns, concat
from vecsim.model.codes import NO_RSU
from vecsim.model.radio import from_decibels
from vecsim.model.tolerance import INSTANT
from vecsim.scenario.network import A3
from vecsim.world.coverage.outages import Downtime
from vecsim.world.coverage.sites import Sites, index_of
from vecsim.world.mobility.motion import Motion, Window
from vecsim.world.propagation.channel import RadioChannel

_CHUNK = 8192  # ticks x vehicles measured at once; about what the CPU's cache holds


class A3Rule:
    """Each neighbour has a timer, which runs while that RSU is stronger than the vehicle's own by
    the hysteresis (TS 38.331, 5.5.4.4). The vehicle hands off to the strongest of those whose timer
    has reached the time to trigger. With its own RSU out of range it does not wait."""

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
        # Few timers run at once, so only those are kept: a sorted key for each, and its start.
        # A key is holder x RSUs + RSU; the holder is a visit, or between windows a vehicle.
        self._keys, self._since = np.empty(0, int), np.empty(0)

    def follow(self, motion: Motion, serving: Array) -> Columns:
        """Rows of (visit, time, rsu): each visit's start, and every change after it."""
        visits = motion.visits
        continuing = (~visits.enters).nonzero()[0]
        self._pass_timers(visits.vehicle[continuing], continuing)
        entering = visits.enters.nonzero()[0]
        serving = serving.copy()
        serving[entering] = self._measure(motion, entering, visits.start[entering])[2]
        found = [Columns(visit=np.arange(len(visits)), time=visits.start, rsu=serving.copy())]

        for ticks in self._ticks(motion.window, len(visits)):
            here = ((visits.start <= ticks[-1]) & (visits.end > ticks[0])).nonzero()[0]
            found += self._judge(motion, here, ticks, serving)
        staying = (~visits.leaves).nonzero()[0]
        self._pass_timers(staying, visits.vehicle[staying])
        return concat(found)

    def _pass_timers(self, holders: Array, heirs: Array) -> None:
        """Give the timers of each holder to its heir, and stop all others. Both arrays rise."""
        holder, rsu = np.divmod(self._keys, self.sites.count)
        kept = np.isin(holder, holders)
        self._keys = heirs[holders.searchsorted(holder[kept])] * self.sites.count + rsu[kept]
        self._since = self._since[kept]

    def _ticks(self, window: Window, vehicles: int) -> Iterator[Array]:
        first, stop = (math.ceil(time / self.refresh) for time in (window.start, window.end))
        step = max(1, _CHUNK // max(vehicles, 1))
        for start in range(first, stop, step):
            yield np.arange(start, min(start + step, stop)) * self.refresh

    def _judge(
        self, motion: Motion, visit: Array, ticks: Array, serving: Array
    ) -> Iterator[Columns]:
        """Yield the changes over some ticks, and update `serving` (by visit) in place."""
        shape = len(ticks), len(visit)
        # Vehicle by vehicle, so that the search for legs runs in order.
        measured = self._measure(motion, visit.repeat(len(ticks)), np.tile(ticks, len(visit)))
        near, signal, best = (
            each.reshape(*each.shape[:-1], *shape[::-1]).swapaxes(-1, -2) for each in measured
        )
        start, end = motion.visits.start[visit], motion.visits.end[visit]
        present = (ticks[:, None] >= start) & (ticks[:, None] < end)
        for tick, time in enumerate(ticks.tolist()):
            # Most vehicles are on the strongest RSU already, and need no more thought.
            others = ((best[tick] != serving[visit]) & present[tick]).nonzero()[0]
            if not len(others):
                self._keys = self._since = others
                continue
            visitor, rsus, heard = visit[others], near[:, tick, others], signal[:, tick, others]
            own = (heard * (rsus == serving[visitor])).max(axis=0)
            column, row = (heard > own * self.margin).T.nonzero()  # in the order of the keys
            self._run_timers(visitor[column] * self.sites.count + rsus[row, column], time)
            switch = own == 0
            triggered = (time - self._since >= self.time_to_trigger) | switch[column]
            switch[column[triggered]] = True
            if switch.any():
                heard[row[~triggered], column[~triggered]] = 0
                changed = switch.nonzero()[0]
                strongest = heard[:, changed].argmax(axis=0), changed
                serving[visitor[changed]] = rsu = np.where(
                    heard[strongest] > 0, rsus[strongest], NO_RSU
                )
                stays = ~switch[column]  # a handoff stops all of the vehicle's timers
                self._keys, self._since = self._keys[stays], self._since[stays]
                yield Columns(visit=visitor[changed], time=np.full(len(rsu), time), rsu=rsu)

    def _run_timers(self, keys: Array, time: float) -> None:
        """These timers go on, or else start at `time`. All others stop."""
        since = np.full(len(keys), time)
        if len(self._keys):
            place = self._keys[:-1].searchsorted(keys)
            np.copyto(since, self._since[place], where=self._keys[place] == keys)
        self._keys, self._since = keys, since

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
