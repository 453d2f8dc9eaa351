"""Carrying out decisions: from a task's target and share to its parts."""

import math
from collections.abc import Iterable

from vecsim.engine.admission import Order, Places
from vecsim.engine.deadlines import Deadlines
from vecsim.engine.journey import Journeys
from vecsim.engine.ledger import Ledger
from vecsim.engine.notes import Notes, Wish
from vecsim.engine.part import Part
from vecsim.engine.vehicle import Fleet, Vehicle
from vecsim.model.codes import CLOUD, EDGE, LOCAL, V2V
from vecsim.model.tolerance import SHARE_TOLERANCE

_NEARLY_ALL = 1 - SHARE_TOLERANCE


class Dispatcher:
    def __init__(self, fleet: Fleet, journeys: Journeys, ledger: Ledger) -> None:
        self.vehicles, self.journeys, self.ledger = fleet.vehicles, journeys, ledger
        self.scenario = scenario = fleet.world.scenario
        self.places = Places(scenario.rsus.server.capacity)
        self.deadlines = Deadlines(fleet.clock, journeys)

    def carry_out(self, orders: Iterable[Order], now: float) -> None:
        journeys, places, deadlines = self.journeys, self.places, self.deadlines
        vehicles, servers = self.vehicles, journeys.servers
        all_have_room = not places.down and places.capacity == math.inf
        for task, id, size, cycles, result, rate, drop_time, target, share, _, wish in orders:
            vehicle = vehicles[id]
            if target == EDGE and all_have_room and vehicle.rsu >= 0:  # the usual case, in short
                target = vehicle.rsu
            else:
                target = self.route(target, vehicle, wish)
            if target == LOCAL or share <= SHARE_TOLERANCE:
                share = 0.0
            elif share >= _NEARLY_ALL:
                share = 1.0
            if drop_time < math.inf:
                deadlines.watch(task, drop_time)

            if share < 1.0:
                if wish:
                    part = self.part(task, vehicle, LOCAL, 1.0 - share, cycles, wish, now)
                else:
                    part = Part(task, vehicle, vehicle.cpu, 1.0 - share, cycles)
                journeys.run_in_place(part, now)
                if deadlines.watched:
                    deadlines.add(part)
            if share > 0.0:
                if wish:
                    part = self.part(task, vehicle, target, share, cycles, wish, now)
                    rate = wish.helper_rate if target == V2V else rate
                else:
                    part = Part(task, vehicle, servers[target], share, cycles)
                journeys.offload(part, share * size, share * result, rate, now)
                if deadlines.watched:
                    deadlines.add(part)
                if not all_have_room:
                    places.take(part)
                if share < 1.0:
                    self.ledger.more_parts.append(task)

    def route(self, target: int, vehicle: Vehicle, wish: Wish | None) -> int:
        """The target itself if it is possible; or else the cloud, or else the vehicle."""
        if target == LOCAL or (target == V2V and wish and wish.helper >= 0):
            return target
        server = vehicle.rsu if target == EDGE else target
        if server >= 0 and vehicle.rsu >= 0 and self.places.room(server) > 0:
            return server
        has_link = self.scenario.cellular is not None or vehicle.rsu >= 0
        return CLOUD if has_link and self.scenario.cloud and self.places.room(CLOUD) else LOCAL

    def part(
        self,
        task: int,
        vehicle: Vehicle,
        target: int,
        share: float,
        cycles: float,
        wish: Wish,
        now: float,
    ) -> Part:
        """A part with notes, for a target that is possible."""
        if target in (LOCAL, V2V):
            server = (vehicle if target == LOCAL else self.vehicles[wish.helper]).cpu
        else:
            server = self.journeys.servers[target]
        part = Part(task, vehicle, server, share, cycles)
        part.target, part.notes = target, self.notes(target, wish)
        if target == V2V:
            self.journeys.sidelinks.host(part, wish.helper, now)
        elif target == LOCAL and wish.frequency < server.cpu:
            part.notes.speed = wish.frequency / server.cpu
            part.work /= part.notes.speed
            part.cpu = wish.frequency
        return part

    def notes(self, target: int, wish: Wish) -> Notes:
        return Notes(wish) if target == LOCAL else Notes(wish, weight=wish.weight)
