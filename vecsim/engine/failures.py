"""Servers and the cloud link going down, and what becomes of the work that is caught."""

import math

import numpy as np

from vecsim.columns import Columns, concat
from vecsim.engine.clock import Clock, Phase, Process
from vecsim.engine.dispatch import Dispatcher
from vecsim.engine.journey import waiting_first
from vecsim.engine.part import Part
from vecsim.model.codes import CLOUD, DROPPED, LOCAL, RETRIED
from vecsim.scenario.outages import FAILING
from vecsim.world.world import World


class Failures:
    def __init__(self, clock: Clock, world: World, dispatcher: Dispatcher) -> None:
        self.clock, self.world, self.dispatcher = clock, world, dispatcher
        self.journeys = dispatcher.journeys
        self.retries = world.scenario.on_failure == "retry"
        self._down_since: dict[int, float] = {}
        self._periods: list[tuple[int, float, float]] = []  # target, start and end
        if world.helpers:
            self.journeys.sidelinks.on_break = self.fail_part
        for what in "server", "cloud":
            if what in world.downtime:
                periods = world.downtime[what].periods
                clock.process(
                    self._follow(periods.extended(unit=periods.unit + CLOUD * (what == "cloud")))
                )

    def fail(self, target: int, now: float) -> None:
        """Parts at a server or on their way to it fail; for the cloud, on the way back too."""
        self._down_since.setdefault(target, now)
        self.dispatcher.places.down.add(target)
        caught = (
            part
            for vehicle in self.dispatcher.vehicles.values()
            for part in vehicle.parts
            if part.target == target
            and math.isnan(part.returned if target == CLOUD else part.computed)
        )
        for part in waiting_first(caught):
            if part.station is not None:
                self.fail_part(part, now)

    def repair(self, target: int, now: float) -> None:
        if target in self._down_since:
            self._periods.append((target, self._down_since.pop(target), now))
            self.dispatcher.places.down.remove(target)

    def fail_part(self, part: Part, now: float) -> None:
        notes, journeys = part.noted(), self.journeys
        if notes.graph:
            notes.graph.fail(part, self.retries, now)
            return
        notes.failed = 1
        if self.retries:
            journeys.cancel(part, RETRIED, now)
            self._start_again(part, now)
        else:
            siblings = [
                each for each in part.vehicle.parts if each.task == part.task and each is not part
            ]
            journeys.cancel_all(siblings, DROPPED, now)
            journeys.cancel(part, DROPPED, now)

    def outages(self, until: float) -> Columns:
        """All that began by then: what (an index into FAILING), unit, start and end."""
        still_down = [(target, since, math.inf) for target, since in self._down_since.items()]
        target, start, end = np.array([*self._periods, *still_down]).reshape(-1, 3).T
        what = np.where(target == CLOUD, FAILING.index("cloud"), FAILING.index("server"))
        found = [Columns(what=what, unit=target.astype(int), start=start, end=end)]
        if radios := self.world.downtime.get("rsu"):
            found.append(
                radios.periods.extended(what=np.full(len(radios.periods), FAILING.index("rsu")))
            )
        outages = concat(found)
        outages = outages.take(outages.start.argsort(kind="stable"))
        return outages.take(outages.start <= until)

    def _start_again(self, failed: Part, now: float) -> None:
        """From nothing, in the cloud if that can be reached and did not fail; or else on board."""
        dispatcher, vehicle, wish = self.dispatcher, failed.vehicle, failed.notes.wish
        target = LOCAL if failed.target == CLOUD else dispatcher.route(CLOUD, vehicle, wish)
        cycles = failed.work * failed.server.cpu / failed.share
        part = dispatcher.part(failed.task, vehicle, target, failed.share, cycles, wish, now)
        before = 1 if math.isnan(failed.notes.number) else failed.notes.number
        part.notes.number, part.notes.after, part.notes.began = before + 1, before, now
        dispatcher.ledger.more_parts.append(part.task)
        dispatcher.deadlines.add(part)
        if target == LOCAL:
            self.journeys.run_in_place(part, now)
        else:
            self.journeys.offload(part, failed.size, failed.result, 0.0, now)

    def _follow(self, periods: Columns) -> Process:
        times = np.append(periods.end, periods.start)
        for change in times.argsort(kind="stable").tolist():
            yield self.clock.at(now := float(times[change]), Phase.WORLD)
            fails, row = divmod(change, len(periods))
            (self.fail if fails else self.repair)(int(periods.unit[row]), now)
