"""One direction of one radio link, whose airtime the active transfers share equally."""

import math
from bisect import bisect_left, insort
from collections.abc import Callable
from typing import NamedTuple

from vecsim.engine.clock import Alarm, Clock, Process
from vecsim.engine.convoys import Convoys, Transfer
from vecsim.engine.notes import PLAIN
from vecsim.engine.part import Part, Place, Step
from vecsim.model.radio import RateCurve
from vecsim.model.tolerance import INSTANT
from vecsim.scenario.links import LinkSpec

JAMMED = 200  # transfers, from which on a link keeps them in convoys


class Medium(NamedTuple):
    node: int
    signal_of: Callable[[int, int, float], float]  # at a station, of a vehicle, at a time
    curve: RateCurve
    station: int
    shared: bool
    refresh: float  # inf where rates never change
    uplink: LinkSpec | None = None  # given where a transfer may have a weight and a power


class Link:
    """Sharing is tracked in virtual time: the airtime that each active transfer has had.

    A transfer ends when that reaches its `tag`, however the crowd changes meanwhile. So one
    sorted list and one alarm serve them all, and a newcomer touches no other transfer. A weight
    multiplies both a transfer's rate and what it adds to the crowd.
    """

    __slots__ = (
        *Medium._fields,
        *("transfers", "on_sent", "_alarm", "_events", "_arrivals", "_weighs", "_convoys"),
        *("_crowd", "_more_weight", "_virtual", "_updated", "_next_end", "_next_refresh"),
    )

    def __init__(self, clock: Clock, medium: Medium, on_sent: Step) -> None:
        self.node, self.signal_of, self.curve, self.station = medium[:4]
        self.shared, self.refresh, self.uplink = medium[4:]
        self.on_sent, self._weighs = on_sent, bool(self.uplink and self.shared)
        self.transfers: list[Transfer] = []  # sorted; less those that follow in `_convoys`
        self._convoys: Convoys | None = None
        self._crowd, self._more_weight, self._arrivals = 1.0, 0.0, 0
        self._virtual = self._updated = 0.0
        self._next_end = math.inf
        self._next_refresh = math.inf if self.refresh == math.inf else 0.0
        self._alarm, self._events = Alarm(clock, self._run()), clock.events

    def send(self, part: Part, now: float, rate: float = 0.0) -> None:
        """Start on `part.bits`. Pass the `rate` if it is known already."""
        if self.transfers:
            self._virtual += (now - self._updated) / self._crowd
        else:
            self._virtual = self._more_weight = 0.0
            if self._next_refresh <= now + INSTANT:
                self._next_refresh = self._tick_after(now)
        self._updated = now
        part.station = self
        if part.notes is PLAIN:
            rate = rate or self.curve.rate(self.signal_of(self.station, part.vehicle.id, now))
            part.airtime += (left := part.bits / rate)
        else:
            weight = self._weight(part)
            self._more_weight += weight - 1
            self._cap_power(part)
            signal = self.signal_of(self.station, part.vehicle.id, now)
            rate = self._own_rate(part, signal) * weight
            part.airtime += (left := part.bits / rate) * weight
        part.rate = rate
        part.tag = tag = self._virtual + left
        self._arrivals += 1
        insort(self.transfers, (tag, self._arrivals, part))
        self._plan()

    def send_last(self, part: Part, now: float) -> None:
        """`send`, as the last thing that an event does. Then a transfer that is alone, and over
        before any other event, needs none of its own: so it is with most downloads."""
        rate = self.curve.rate(self.signal_of(self.station, part.vehicle.id, now))
        end = now + (airtime := part.bits / rate)
        if part.notes is PLAIN and not self.transfers and self._events and end < self._events[0][0]:
            if self._next_refresh <= now + INSTANT:
                self._next_refresh = self._tick_after(now)
            if end < self._next_refresh:
                part.airtime += airtime
                self.on_sent(part, end)
                return
        self.send(part, now, rate)

    def cancel(self, part: Part, now: float) -> None:
        """Take a transfer off the link, leaving in `part.bits` what it has yet to send."""
        self._catch_up(now)
        if self._convoys:
            self._leave_convoy(self._convoys, part)
        index, weight = bisect_left(self.transfers, (part.tag,)), self._weight(part)
        while self.transfers[index][2] is not part:
            index += 1
        del self.transfers[index]
        left = max(part.tag - self._virtual, 0.0)
        part.bits = left * part.rate
        part.airtime -= left * weight
        self._more_weight -= weight - 1
        self._plan()

    @property
    def count(self) -> int:
        return len(self.transfers) + (len(self._convoys.followers) if self._convoys else 0)

    def load(self, server: Place, now: float) -> tuple[float, float]:
        """The seconds of work on their way to a server, and of airtime that all still need."""
        if not (transfers := self.transfers):
            return 0.0, 0.0
        virtual = self._virtual + (now - self._updated) / self._crowd
        work = sum([part.work for _, _, part in transfers if part.server is server])
        if self._more_weight:
            airtime = sum([(tag - virtual) * self._weight(part) for tag, _, part in transfers])
        else:
            airtime = max(sum([tag - virtual for tag, _, _ in transfers]), 0.0)
        if convoys := self._convoys:
            return max(work + convoys.work_for[server], 0), airtime + convoys.airtime_left(virtual)
        return work, airtime

    def airtime_for(self, part: Part, now: float) -> float:
        """The seconds that a part which is not on the link yet would need alone on it."""
        full = self.curve.power
        power = min(part.notes.wish.watts / full, 1.0) if full else 1.0
        return part.bits / self.curve.rate(
            power * self.signal_of(self.station, part.vehicle.id, now)
        )

    def _run(self) -> Process:
        alarm, on_sent = self._alarm, self.on_sent
        while True:
            yield alarm
            now, alarm.due = alarm.due, math.inf
            if self._next_end <= now:
                self._virtual, _, part = self.transfers.pop(0)
                self._updated = now
                if self._convoys:
                    self._leave_convoy(self._convoys, part)
                if part.notes is not PLAIN:
                    self._more_weight -= self._weight(part) - 1
                self._plan()
                on_sent(part, now)
            elif self.transfers:
                if self._next_refresh <= now:
                    self._refresh(now)
                self._plan()

    def _plan(self) -> None:
        if not (transfers := self.transfers):
            self._next_end = math.inf
            return
        if self.shared:
            self._crowd = self._more_weight + len(transfers)
        due = self._next_end = self._updated + (transfers[0][0] - self._virtual) * self._crowd
        if self._next_refresh < due:
            due = self._next_refresh
        if due < self._alarm.due:  # if it is set too early, the link wakes and plans again
            self._alarm.set(due)

    def _refresh(self, now: float) -> None:
        self._next_refresh = self._tick_after(now)
        self._catch_up(now)
        elapsed = self._virtual
        # A crowded link holds many transfers of each vehicle.
        senders = {part.vehicle.id for _, _, part in self.transfers}
        signals = {vehicle: self.signal_of(self.station, vehicle, now) for vehicle in senders}
        self._set_rates(now, lambda part: self._own_rate(part, signals[part.vehicle.id]))
        if self._convoys or (self.shared and len(self.transfers) >= JAMMED):
            self._convoys, before = self._convoys or Convoys(), len(self.transfers)
            self.transfers = self._convoys.regroup(self.transfers, elapsed)
            self._more_weight += before - len(self.transfers)
            if not self._convoys.followers:
                self._convoys = None

    def _leave_convoy(self, convoys: Convoys, part: Part) -> None:
        if transfer := convoys.leave(part):
            insort(self.transfers, transfer)
            self._more_weight -= 1
            if not convoys.followers:
                self._convoys = None

    def _set_rates(self, now: float, new_rate: Callable[[Part], float]) -> None:
        """A transfer's `new_rate` is before its weight."""
        virtual, self._updated = self._virtual + (now - self._updated) / self._crowd, now
        transfers, weighs = [], self._weighs
        for tag, arrival, part in self.transfers:
            weight, left = part.notes.weight if weighs else 1.0, tag - virtual
            rate = new_rate(part) * weight
            part.tag = tag = left * part.rate / rate
            part.airtime += (tag - left) * weight
            part.rate = rate
            transfers.append((tag, arrival, part))
        transfers.sort()
        self.transfers, self._virtual = transfers, 0.0

    def _weight(self, part: Part) -> float:
        return part.notes.weight if self._weighs else 1.0

    def _cap_power(self, part: Part) -> None:
        if self.uplink and (watts := part.notes.wish.watts) < math.inf:
            full = self.curve.power
            part.notes.change_power(min(watts / full, 1.0) if full else 1.0, part.airtime)

    def _own_rate(self, part: Part, signal: float) -> float:
        return self.curve.rate(signal * part.notes.power if self.uplink else signal)

    def _catch_up(self, now: float) -> None:
        self._virtual += (now - self._updated) / self._crowd
        self._updated = now

    def _tick_after(self, now: float) -> float:
        return (math.floor((now + 2 * INSTANT) / self.refresh) + 1) * self.refresh
