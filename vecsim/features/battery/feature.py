"""Batteries: their harvest in each slot, and what a policy and the trace see of them."""

import math
from typing import Any

import numpy as np

from vecsim.columns import Array, Table
from vecsim.engine.feature import Feature
from vecsim.engine.kernel.clock import DROP, Process
from vecsim.engine.parts.assignment import Assignment
from vecsim.engine.system import System
from vecsim.engine.topology.vehicle import Vehicle
from vecsim.errors import VecsimError
from vecsim.features.battery.drawing import Drawing
from vecsim.features.battery.forecast import add_waits
from vecsim.features.battery.levels import Levels
from vecsim.features.battery.lines import Lines
from vecsim.features.battery.retries import WaitingRetries
from vecsim.features.battery.spending import Spending
from vecsim.model.codes import FIRST_PARKED
from vecsim.model.tolerance import first_tick
from vecsim.scenario.series import Series
from vecsim.world.series import profile_of


class Batteries(Feature):
    """It adds `battery` and `battery_capacity` (J) to `obs.tasks` and `obs.vehicles`."""

    forecast = staticmethod(add_waits)

    def __init__(self, sim: Any) -> None:
        super().__init__(sim)
        self._system: System = sim.system
        system, self._slot = self._system, sim.scenario.slot
        spec = sim.scenario.vehicles.battery
        series = (
            profile_of(spec.harvest, sim.scenario) if isinstance(spec.harvest, Series) else None
        )
        self._levels = Levels(spec, series, sim.seed)
        self._drawing = Drawing(self._levels, system.lifecycle)
        self._spending = Spending(self._levels, self._drawing, system.dispatcher, self._slot)
        self._lines = Lines(self._spending, system.waiting)
        self._retries = WaitingRetries(self._spending, system.lifecycle, sim.features["failures"])
        system.hooks.part_created.append(self._spending.part_created)
        system.hooks.part_ended.append(self._spending.part_ended)
        system.lifecycle.on_air.append(self._drawing.on_air)
        self._on_map: set[int] = set()  # the vehicles that have been there since a boundary
        self._rows = np.zeros(0, np.int64)  # of their batteries
        self._boundary, self._last_decision = 0, -1
        self._unrecorded: dict[str, float] = {}  # the latest boundary's row, until it is decided
        self._counts_from = first_tick(sim.scenario.warmup, self._slot)
        _Boundaries(self, self._slot)

    def pass_boundary(self, boundary: int, now: float) -> bool:
        """Credit the slot that ends here, before the decision. False once the work is over, so
        that the totals do not depend on how long the clock runs on."""
        system, levels = self._system, self._levels
        self._record_boundary()
        last = max(first_tick(system.world.duration, self._slot), self._last_decision + 1)
        if boundary > last and not system.lifecycle.in_flight:
            return False
        self._boundary = boundary
        self._drawing.end_slot(now, (boundary + 1) * self._slot)
        levels.harvest(self._rows, boundary - 1, self._slot)
        self._take_in_newcomers()
        if boundary == self._counts_from:
            levels.restart_totals()
        self._drawing.resume(now)
        if self._spending.refused or self._lines.by_vehicle:
            self._lines.move_up(now)
        if self._retries.since:
            self._retries.start_covered(now)
        if len(level := levels.level[self._rows]):
            self._unrecorded = {
                "time": now,
                "mean_level": float(level.sum()) / len(level),
                "least_level": float(level.min()),
                "waiting": len(self._retries.since) + len(self._lines),
            }
        return True

    def veto(self, assignments: list[Assignment], now: float) -> None:
        self._last_decision = self._boundary
        self._spending.hold_uncovered(assignments, now)
        if self._unrecorded:
            self._unrecorded["waiting"] += len(self._spending.refused)

    def credit(self, vehicle: int, joules: float) -> None:
        """Give the battery of the `vehicle` with this number these `joules`, as a harvest does."""
        if vehicle in self._system.network.vehicles and vehicle < FIRST_PARKED:
            self._levels.open([vehicle] * (vehicle not in self._levels.rows))
        if not 0 <= joules < math.inf or vehicle not in self._levels.rows:
            raise VecsimError(
                f"cannot credit {joules} J to vehicle {vehicle}; give a vehicle that is on the "
                "map, and a number from 0 up."
            )
        self._drawing.update(self._levels.rows[vehicle], self.sim.now)
        self._levels.credit(np.array([self._levels.rows[vehicle]]), np.array([float(joules)]))

    def vehicle_left(self, vehicle: Vehicle, now: float) -> None:
        if vehicle.id in self._on_map:
            self._on_map.remove(vehicle.id)
            self._rows = self._rows[self._rows != self._levels.rows[vehicle.id]]

    def amend(self, name: str, table: Table, now: float) -> dict[str, Array] | None:
        if name not in ("tasks", "vehicles"):
            return None
        levels, vehicles = self._levels, table["vehicle"].tolist()
        if not self._on_map.issuperset(vehicles):  # they came after the work was over
            levels.open(vehicles)
        rows = np.array([levels.rows[each] for each in vehicles], np.int64)
        columns = {"battery": levels.level[rows], "battery_capacity": levels.capacity[rows]}
        if name == "vehicles" and self._lines.by_vehicle:
            lines = map(self._lines.by_vehicle.get, vehicles)
            bits, cycles = np.reshape(
                [(each.bits, each.cycles) if each else (0, 0) for each in lines], (-1, 2)
            ).T
            columns["queued_bits"] = table["queued_bits"] + bits
            columns["queued_cycles"] = table["queued_cycles"] + cycles
        return columns

    def close(self, now: float) -> None:
        self._record_boundary()

    def figures(self) -> dict[str, float | None]:
        levels = self._levels
        if self._boundary < self._counts_from:  # the run was stopped during its warmup
            levels.restart_totals()
        return {
            "initial": float(levels.initial),
            "harvested": float(levels.harvested),
            "spent": float(levels.spent),
            "spilt": float(levels.spilt),
            "final": float(levels.stored()),
        }

    def _take_in_newcomers(self) -> None:
        """They are the last of the network's vehicles. Parked helpers have no battery."""
        new = []
        for vehicle in reversed(self._system.network.vehicles):
            if vehicle in self._on_map or vehicle >= FIRST_PARKED:
                break
            new.append(vehicle)
        if new:
            self._levels.open(new)
            self._on_map.update(new)
            self._rows = np.append(self._rows, [self._levels.rows[each] for each in new])

    def _record_boundary(self) -> None:
        if self._unrecorded:
            self.record(**self._unrecorded)
            self._unrecorded = {}


class _Boundaries(Process):
    """Wakes at each boundary, after vehicles have come and gone and before the decision."""

    def __init__(self, batteries: Batteries, slot: float) -> None:
        super().__init__(batteries.sim.system.clock)
        self._batteries, self._slot, self._boundary = batteries, slot, 0
        self.clock.add(self, 0.0, DROP)

    def wake(self) -> None:
        if self._batteries.pass_boundary(self._boundary, self.due):
            self._boundary += 1
            self.clock.add(self, self._boundary * self._slot, DROP)
        else:
            self.has_ended = True
