"""Vehicles, which sleep until they enter, change RSU or leave."""

import simpy

from vecsim.engine.clock import Clock, Phase, Process
from vecsim.engine.journey import Journeys
from vecsim.engine.part import Part
from vecsim.engine.server import Server
from vecsim.model.codes import AWAY, LEFT, LOCAL, NO_RSU
from vecsim.world.world import Block, World


class Vehicle:
    __slots__ = (
        *("fleet", "id", "rsu", "parts", "silent_until", "news"),
        *("_cpu", "_cpu_speed", "_reconnects_at"),
    )

    def __init__(self, fleet: "Fleet", id: int, speed: float, rsu: int) -> None:
        self.fleet, self.id, self.rsu = fleet, id, rsu
        self._cpu: Server | None = None
        self._cpu_speed = speed
        self.parts: dict[Part, None] = {}  # in flight; a set that keeps its order
        self.silent_until = 0.0  # the end of the latest handoff's interruption
        self._reconnects_at = 0.0
        self.news = simpy.Event(fleet.clock)  # carries the time and the new RSU
        fleet.clock.process(self._drive())

    @property
    def cpu(self) -> Server:
        if self._cpu is None:
            fleet = self.fleet
            self._cpu = Server(fleet.clock, LOCAL, 1, self._cpu_speed, fleet.journeys.computed)
        return self._cpu

    def backlog(self, now: float) -> float:
        """Seconds of work on its own CPU."""
        left = self._cpu.free_at[0] - now if self._cpu else 0.0
        return left if left > 0.0 else 0.0

    def await_reconnection(self) -> None:
        """Wake when the interruption ends. Most handoffs pause nothing, and never need this."""
        if self._reconnects_at != self.silent_until:
            self._reconnects_at = self.silent_until
            self.fleet.clock.process(self._reconnect(self.silent_until))

    def _drive(self) -> Process:
        while True:
            now, rsu = yield self.news
            if rsu == AWAY:
                break
            self.news = simpy.Event(self.fleet.clock)
            handoff = self.rsu >= 0 and rsu >= 0
            self.rsu = rsu
            self.silent_until = now + self.fleet.interruption if handoff else 0.0
            self._move_transfers(handoff, now)
        self.fleet.journeys.cancel_all(self.parts, LEFT, now)
        del self.fleet.vehicles[self.id]
        if self.fleet.world.helpers:
            self.fleet.journeys.sidelinks.depart(self.id, now)

    def _reconnect(self, time: float) -> Process:
        yield self.fleet.clock.at(time, Phase.WORLD)
        if self.silent_until == time:  # or else a later change has taken over
            self._move_transfers(False, time)

    def _move_transfers(self, handoff: bool, now: float) -> None:
        journeys = self.fleet.journeys
        for part in self.parts:
            journeys.uplinks.follow(part, handoff, now)
            journeys.downlinks.follow(part, handoff, now)


class Fleet:
    """The vehicles on the map. It tells each one when the world changes for it."""

    def __init__(self, clock: Clock, world: World, journeys: Journeys) -> None:
        self.clock, self.world, self.journeys = clock, world, journeys
        self.interruption = world.scenario.rsus.handoff.interruption
        self.vehicles: dict[int, Vehicle] = {}
        if helpers := world.helpers:
            for id in helpers.parked.vehicle.tolist():
                self.vehicles[id] = Vehicle(self, id, helpers.spec.parked_cpu, NO_RSU)

    def follow(self, block: Block) -> Process:
        changes = block.coverage.changes
        changes = changes.extended(cpu=self.world.types.cpu(changes.vehicle))
        for now, id, rsu, previous, cpu in changes.rows(
            "time", "vehicle", "rsu", "previous", "cpu"
        ):
            yield self.clock.at(now, Phase.WORLD)
            if previous == AWAY:
                self.vehicles[id] = Vehicle(self, id, cpu, rsu)
            else:
                self.vehicles[id].news.succeed((now, rsu))
