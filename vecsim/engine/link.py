"""One direction of one radio link, whose airtime the active transfers share equally."""

import math
from bisect import bisect_left, insort
from collections.abc import Callable

from vecsim.engine.clock import Alarm, Clock, Process
from vecsim.engine.part import Part, Step
from vecsim.model.radio import narrowed_rate
from vecsim.model.tolerance import INSTANT
from vecsim.scenario.links import LinkSpec


class Link:
    """Sharing is tracked in virtual time: the airtime that each active transfer has had.

    A transfer ends when that reaches its `tag`, however the crowd changes meanwhile. So one
    sorted list and one alarm serve them all, and a newcomer touches no other transfer.
    """

    def __init__(
        self,
        clock: Clock,
        node: int,
        rate_of: Callable[[int, float], float],
        shared: bool,
        refresh: float,
        on_sent: Step,
    ) -> None:
        self.node = node
        self.rate_of = rate_of  # of a vehicle alone on the link, at a time
        self.shared = shared
        self.refresh = refresh  # inf where rates never change
        self.on_sent = on_sent
        self.transfers: list[tuple[float, int, Part]] = []  # (tag, task, part)
        self._crowd = 1
        self._virtual = self._updated = 0.0
        self._next_end = math.inf
        self._next_refresh = math.inf if refresh == math.inf else 0.0
        self._alarm = Alarm(clock)
        clock.process(self._run())

    def send(self, part: Part, now: float, rate: float = 0.0) -> None:
        """Start on `part.bits`. Pass the `rate` if it is known already."""
        if self.transfers:
            self._virtual += (now - self._updated) / self._crowd
        else:
            self._virtual = 0.0
            if self._next_refresh <= now + INSTANT:
                self._next_refresh = self._tick_after(now)
        self._updated = now
        part.station = self
        part.rate = rate = rate or self.rate_of(part.vehicle.id, now)
        airtime = part.bits / rate
        part.airtime += airtime
        part.tag = tag = self._virtual + airtime
        insort(self.transfers, (tag, part.task, part))
        self._plan()

    def cancel(self, part: Part, now: float) -> None:
        """Take a transfer off the link, leaving in `part.bits` what it has yet to send."""
        self._catch_up(now)
        del self.transfers[bisect_left(self.transfers, (part.tag, part.task))]
        unused = max(part.tag - self._virtual, 0.0)
        part.bits = unused * part.rate
        part.airtime -= unused
        self._plan()

    def airtime_left(self, now: float) -> float:
        virtual = self._virtual + (now - self._updated) / self._crowd
        return max(sum([tag - virtual for tag, _, _ in self.transfers]), 0.0)

    def _run(self) -> Process:
        alarm = self._alarm
        while True:
            yield alarm.wait()
            if not alarm.rings():
                continue
            now, alarm.due = alarm.due, math.inf
            if self._next_end <= now:
                self._virtual, _, part = self.transfers.pop(0)
                self._updated = now
                self._plan()
                self.on_sent(part, now)
            elif self.transfers:
                if self._next_refresh <= now:
                    self._read_rates(now)
                self._plan()

    def _plan(self) -> None:
        if not (transfers := self.transfers):
            self._next_end = math.inf
            return
        if self.shared:
            self._crowd = len(transfers)
        due = self._next_end = self._updated + (transfers[0][0] - self._virtual) * self._crowd
        if self._next_refresh < due:
            due = self._next_refresh
        if due < self._alarm.due:  # if it is set too early, the link wakes and plans again
            self._alarm.set(due)

    def _read_rates(self, now: float) -> None:
        self._catch_up(now)
        self._next_refresh = self._tick_after(now)
        rates: dict[int, float] = {}  # a crowded link holds many transfers of each vehicle
        transfers = []
        for tag, task, part in self.transfers:
            vehicle = part.vehicle.id
            if not (rate := rates.get(vehicle)):
                rate = rates[vehicle] = self.rate_of(vehicle, now)
            rate = self._own_rate(part, rate)
            left = tag - self._virtual
            part.tag = left * part.rate / rate
            part.airtime += part.tag - left
            part.rate = rate
            transfers.append((part.tag, task, part))
        transfers.sort()
        self.transfers, self._virtual = transfers, 0.0

    def _own_rate(self, part: Part, whole_rate: float) -> float:
        return whole_rate

    def _catch_up(self, now: float) -> None:
        self._virtual += (now - self._updated) / self._crowd
        self._updated = now

    def _tick_after(self, now: float) -> float:
        return (math.floor((now + 2 * INSTANT) / self.refresh) + 1) * self.refresh


class SplitLink(Link):
    """Transfers that start together divide the band once, counting those already on it."""

    def __init__(
        self,
        clock: Clock,
        node: int,
        rate_of: Callable[[int, float], float],
        spec: LinkSpec,
        refresh: float,
        on_sent: Step,
    ) -> None:
        super().__init__(clock, node, rate_of, False, refresh, on_sent)
        self.spec = spec
        self._divisor: dict[Part, int] = {}

    def send(self, part: Part, now: float, rate: float = 0.0) -> None:
        self._divisor.pop(part, None)
        super().send(part, now, rate)
        self._next_refresh = now  # how many start together is known only when all have
        self._plan()

    def _read_rates(self, now: float) -> None:
        crowd = len(self.transfers)
        self._divisor = {part: self._divisor.get(part, crowd) for _, _, part in self.transfers}
        super()._read_rates(now)

    def _own_rate(self, part: Part, whole_rate: float) -> float:
        return float(narrowed_rate(self.spec, whole_rate, self._divisor[part]))
