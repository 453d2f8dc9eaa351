"""Uploads that take more than was set aside for them, as when a signal fades.

Such an upload draws on the rest of its battery, and stalls when that is empty. Computing needs no
such watch, since it takes exactly what was set aside.
"""

from math import inf, isnan

from vecsim.engine.kernel.clock import COMPLETION, Alarm
from vecsim.engine.parts.assignment import Assignment
from vecsim.engine.parts.part import Part
from vecsim.engine.radio.link import Link
from vecsim.engine.tasks.lifecycle import PartLifecycle
from vecsim.features.battery.levels import Levels
from vecsim.model.tolerance import INSTANT

# A shared link gives an upload only some of each second, so a watch comes ever nearer to the end of
# its energy without reaching it. This share of that energy counts as none.
_NEGLIGIBLE = 1e-7


class _Watch(Alarm):
    """One battery's uploads on the air. They draw at most `watts` together, and none of them draws
    on the battery before the time `covered_until`."""

    def __init__(self, drawing: "Drawing", row: int) -> None:
        Alarm.__init__(self, drawing.lifecycle.clock)
        self.drawing = drawing
        self.row = row
        self.uploads: dict[Part, None] = {}
        self.watts = 0.0
        self.covered_until = inf

    def ring(self) -> None:
        now = self.due
        self.due = inf
        self.drawing.update(self.row, now)


class Drawing:
    """`set_aside` has the joules for the upload of each assignment. It is also the station of the
    stalled uploads."""

    def __init__(self, levels: Levels, lifecycle: PartLifecycle) -> None:
        self.lifecycle = lifecycle
        self._levels = levels
        self._transmit_power = lifecycle.model.transmit_power
        # By assignment, because a subtask's input travels as a part of its own.
        self.set_aside: dict[Assignment, float] = {}
        self._watches: dict[int, _Watch] = {}
        self._stalled: dict[Part, float] = {}  # with the joules that each is forecast to need
        self._next_boundary = 0.0

    def spent_on(self, part: Part, airtime: float) -> float:
        """The joules of an upload that has been on the air for these seconds."""
        if part.notes is None:
            return self._transmit_power * airtime
        return self._transmit_power * part.notes.time_at_full_power(airtime)

    def on_air(self, part: Part, now: float) -> None:
        """An upload has joined a link."""
        row = self._levels.row_of(part.vehicle.id)
        if row < 0 or not self._transmit_power:
            return
        watch = self._watches.get(row)
        if watch is None:
            watch = self._watches[row] = _Watch(self, row)
        link = part.station
        spare = self._draw(part, row, link.progress(part, now)[0])
        self._include(watch, part, spare, now)
        self.plan(row, now)

    def plan(self, row: int, now: float) -> None:
        """Wake by the earliest time at which a battery could be empty."""
        watch = self._watches.get(row)
        if watch is not None:
            due = watch.covered_until + max(self._levels.level_of(row), 0.0) / watch.watts
            if due < watch.due and due < self._next_boundary:
                self.lifecycle.clock.add(watch, max(due, now + INSTANT), COMPLETION)

    def update(self, row: int, now: float) -> None:
        """Bring a battery's level up to the present, and stall what it can no longer feed."""
        watch = self._watches.get(row)
        if watch is None:
            return
        uploads = watch.uploads
        watch.uploads = {}
        watch.watts = 0.0
        watch.covered_until = inf
        on_air = []
        for part in uploads:
            if isinstance(part.station, Link) and isnan(part.uploaded):
                link = part.station
                airtime, bits, rate = link.progress(part, now)
                on_air.append((part, self._draw(part, row, airtime), bits / rate))
            elif part.station is not None:  # one that has ended is settled already
                self._draw(part, row, part.airtime if isnan(part.uploaded) else part.upload_airtime)
        for part, spare, airtime in on_air:
            watts = self._watts(part)
            nothing = max(_NEGLIGIBLE * self.set_aside.get(part.assignment, 0.0), watts * INSTANT)
            if spare + self._levels.level_of(row) > nothing:
                self._include(watch, part, spare, now)
            elif watts * airtime > 10.0 * nothing:  # or else it is as good as sent
                self._stalled[part] = watts * airtime
                self.lifecycle.stall(part, self, now)
        if watch.uploads:
            self.plan(row, now)
        else:
            watch.entry = None
            del self._watches[row]

    def end_slot(self, now: float, next_boundary: float) -> None:
        """Bring all levels up to a boundary, before its harvest."""
        self._next_boundary = next_boundary
        for row in list(self._watches):
            self.update(row, now)

    def resume(self, now: float) -> None:
        """After the harvest. The stalled uploads get it before any new task does, oldest first."""
        for part, needed in list(self._stalled.items()):
            row = self._levels.row_of(part.vehicle.id)
            energy = min(needed, self._levels.level_of(row))
            if energy > self._watts(part) * INSTANT:
                self._set_more_aside(part, row, energy)
                del self._stalled[part]
                self.lifecycle.resume(part, now)

    def cancel(self, part: Part, now: float) -> None:
        del self._stalled[part]

    def _include(self, watch: _Watch, part: Part, spare: float, now: float) -> None:
        watts = self._watts(part)
        watch.uploads[part] = None
        watch.watts += watts
        watch.covered_until = min(watch.covered_until, now + spare / watts)

    def _draw(self, part: Part, row: int, airtime: float) -> float:
        """Take from the battery what an upload has overspent. Returns the joules left for it."""
        spare = self.set_aside.get(part.assignment, 0.0) - self.spent_on(part, airtime)
        if spare >= 0.0:
            return spare
        self._set_more_aside(part, row, -spare)
        return 0.0

    def _set_more_aside(self, part: Part, row: int, energy: float) -> None:
        self.set_aside[part.assignment] = self.set_aside.get(part.assignment, 0.0) + energy
        self._levels.reserve(row, energy)

    def _watts(self, part: Part) -> float:
        return self._transmit_power * (1.0 if part.notes is None else part.notes.power)
