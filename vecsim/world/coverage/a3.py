"""The A3 handoff rule, judged on the refresh grid."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated

import numpy as np

from vecsim.columns import Array, Column, Columns, Table, concat, run_starts, whole
from vecsim.model.codes import NO_RSU
from vecsim.model.radio import from_decibels
from vecsim.model.tolerance import INSTANT
from vecsim.scenario.network import A3
from vecsim.world.coverage.outages import Downtime
from vecsim.world.coverage.serving import Associations
from vecsim.world.coverage.sites import Sites, index_of
from vecsim.world.mobility.motion import Motion, Window
from vecsim.world.propagation.mixed import SiteChannels

_CHUNK = 8192  # ticks x vehicles measured at once; about what the CPU's cache holds
_GROUP = 512  # vehicles followed over the ticks together, so that the walls around them stay cached


class _Signals(Table):
    """The RSUs that vehicles hear, by measurement and then by RSU."""

    measurement: Annotated[Array, whole("Which of the measurements that were asked for.")]
    visit: Annotated[Array, whole("Who hears.")]
    rsu: Annotated[Array, whole("An RSU that is in range, and is not down.")]
    snr: Annotated[Array, Column("", "Before fading.")]


class A3Rule:
    """Each neighbour has a timer, which runs while that RSU is stronger than the vehicle's own by
    the hysteresis (TS 38.331, 5.5.4.4). The vehicle hands off to the strongest of those whose timer
    has reached the time to trigger. With its own RSU out of range it does not wait."""

    def __init__(
        self,
        spec: A3,
        sites: Sites,
        channel: SiteChannels,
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

    def follow(self, motion: Motion, serving: Array) -> Associations:
        """The RSU at each visit's start, and at every change after it."""
        visits = motion.visits
        continuing = (~visits.enters).nonzero()[0]
        self._pass_timers(visits.vehicle[continuing], continuing)
        entering = visits.enters.nonzero()[0]
        serving = serving.copy()
        if len(entering):
            _take_strongest(self._measure(motion, entering, visits.start[entering]), serving)
        found = [Associations(visit=np.arange(len(visits)), time=visits.start, rsu=serving.copy())]

        for ticks in self._ticks(motion.window, len(visits)):
            found += self._judge(motion, ticks, serving)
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
        step = _CHUNK // min(max(vehicles, 1), _GROUP)
        for start in range(first, stop, step):
            yield np.arange(start, min(start + step, stop)) * self.refresh

    def _judge(self, motion: Motion, ticks: Array, serving: Array) -> Iterator[Associations]:
        """Yield the changes over some ticks, and update `serving` (by visit) in place."""
        visits = motion.visits
        present = (ticks[:, None] >= visits.start) & (ticks[:, None] < visits.end)
        groups = [
            self._heard_by_tick(motion, ticks, present[:, first : first + _GROUP], first)
            for first in range(0, max(len(visits), 1), _GROUP)
        ]
        for tick, time in enumerate(ticks.tolist()):
            heard = concat([each[tick] for each in groups])
            if len(changed := self._hand_off(heard, present[tick], time, serving)):
                times = np.full(len(changed), time)
                yield Associations(visit=changed, time=times, rsu=serving[changed])

    def _heard_by_tick(
        self, motion: Motion, ticks: Array, present: Array, first: int
    ) -> list[_Signals]:
        """For the visits from `first` on, which are the columns of `present`."""
        tick, visit = present.nonzero()
        signals = self._measure(motion, first + visit, ticks[tick])
        bounds = [0, *signals.measurement.searchsorted(present.sum(axis=1).cumsum()).tolist()]
        return [signals.take(slice(*each)) for each in pairwise(bounds)]

    def _hand_off(self, heard: _Signals, present: Array, time: float, serving: Array) -> Array:
        """Judge one tick: update `serving`, and return the visits whose RSU has changed."""
        is_own = heard.rsu == serving[heard.visit]
        own = np.bincount(heard.visit, heard.snr * is_own, len(serving))  # by visit; 0 if unheard
        stronger = heard.take(heard.snr > (own * self.margin)[heard.visit])
        self._run_timers(stronger.visit * self.sites.count + stronger.rsu, time)
        out_of_range = present & (own == 0)
        triggered = (time - self._since >= self.time_to_trigger) | out_of_range[stronger.visit]
        switches = out_of_range & (serving != NO_RSU)
        switches[stronger.visit[triggered]] = True
        changed = switches.nonzero()[0]
        if len(changed):
            serving[changed] = NO_RSU
            _take_strongest(stronger.take(triggered), serving)
            stays = ~switches[stronger.visit]  # a handoff stops all of the vehicle's timers
            self._keys, self._since = self._keys[stays], self._since[stays]
        return changed

    def _run_timers(self, keys: Array, time: float) -> None:
        """These timers go on, or else start at `time`. All others stop."""
        since = np.full(len(keys), time)
        if len(self._keys):
            place = self._keys[:-1].searchsorted(keys)
            np.copyto(since, self._since[place], where=self._keys[place] == keys)
        self._keys, self._since = keys, since

    def _measure(self, motion: Motion, visit: Array, time: Array) -> _Signals:
        """What each of these visits hears at its time."""
        sites = self.sites
        x, y, driven = motion.position(motion.leg_at(visit, time), time)
        at, rsu = self.index.pairs(x, y)
        squared = (x[at] - sites.x[rsu]) ** 2 + (y[at] - sites.y[rsu]) ** 2
        in_range = squared <= (sites.radius**2)[rsu]
        if self.downtime:
            in_range &= ~self.downtime.is_down(rsu, time[at])
        kept = in_range.nonzero()[0]
        at, rsu = at[kept], rsu[kept]
        vehicle = motion.visits.vehicle[visit]
        senders = Columns(vehicle=vehicle, time=time, x=x, y=y, driven=np.maximum(driven, 0))
        snr = self.channel.snr(senders.take(at), rsu)
        return _Signals(measurement=at, visit=visit[at], rsu=rsu, snr=snr)


def _take_strongest(heard: _Signals, serving: Array) -> None:
    """Each visit among these is served by its strongest RSU; of equals, by the lowest."""
    order = np.lexsort((-heard.snr, heard.visit))
    strongest = order[run_starts(heard.visit[order])]
    serving[heard.visit[strongest]] = heard.rsu[strongest]
