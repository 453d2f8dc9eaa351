"""The control of UAVs, what a policy sees of them, and the charge for their flight."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from vecsim.columns import Array, Columns, Table, declared
from vecsim.engine.feature import Feature
from vecsim.engine.kernel.clock import WORLD, Timer
from vecsim.engine.system import System
from vecsim.features.meter import Meter
from vecsim.features.uavs.flight import Flight, limits_of
from vecsim.features.uavs.handoff import Handoffs
from vecsim.features.uavs.overlay import Overlay
from vecsim.model.tolerance import INSTANT
from vecsim.policy.observation import Observation
from vecsim.policy.site_tables import UavTable
from vecsim.world.mobility.motion import time_within

_AXES, _SECTORS = ("vx", "vy"), 8


class Uavs(Feature):
    """Its control is `{"vx": [...], "vy": [...]}`, in m/s, which holds until it is changed."""

    def __init__(self, sim: Any) -> None:
        super().__init__(sim)
        self._system: System = sim.system
        system, world = self._system, self._system.world
        self._first = world.layout.ground.count
        self._flights = [
            Flight(
                self._first + index,
                spec,
                world.equipment.uav_channels[index].course,
                limits_of(spec, world.layout),
            )
            for index, spec in enumerate(sim.scenario.uavs)
        ]
        self._handoffs = Handoffs(world, self._flights)
        self._overlay = system.fleet = Overlay(system, self._handoffs)
        weight = sim.scenario.cost.flight_weight
        self._meter = Meter(system, "flight", weight, self._totals, self._at_boundary)
        for flight in self._flights:
            self._record(flight, 0.0)
            self._watch(flight, 0.0)

    def control_space(self) -> Any:
        from gymnasium import spaces

        top = np.array([flight.spec.speed for flight in self._flights], np.float32)
        return spaces.Dict({axis: spaces.Box(-top, top) for axis in _AXES})

    @staticmethod
    def control_state(obs: Observation, table: Any) -> Array:
        """For each UAV: its position in its radii, its velocity in top speeds, whether it flies,
        and asinh of its minutes of flight left. Then, for each of eight directions from it, the
        share of all vehicles that lie there: first those that it serves, then those that no site
        serves."""
        vehicles, radius, top = obs.vehicles, obs.servers.radius[table.rsu], table.speed + 1e-9
        minutes = np.minimum(table.battery / (60 * table.power + 1e-9), 100) * table.flying
        own = table.x / radius, table.y / radius, table.vx / top, table.vy / top, table.flying
        angles = np.arctan2(vehicles.y - table.y[:, None], vehicles.x - table.x[:, None])
        sector = np.round(angles / (2 * np.pi) * _SECTORS).astype(int) % _SECTORS
        in_sector = sector[..., None] == np.arange(_SECTORS)
        groups = vehicles.rsu == table.rsu[:, None], np.broadcast_to(vehicles.rsu < 0, sector.shape)
        shares = [
            (in_sector & g[..., None]).sum(1) * _SECTORS / (len(vehicles) or 1) for g in groups
        ]
        return np.column_stack([*own, np.arcsinh(minutes), *shares]).ravel()

    def check_control(self, action: Any) -> list[list[float]]:
        count = len(self._flights)
        if not isinstance(action, Mapping) or action.keys() != set(_AXES):
            raise ValueError("give {'vx': [...], 'vy': [...]}, in m/s")
        velocities = np.empty((count, 2))
        for column, axis in enumerate(_AXES):
            given = np.asarray(action[axis])
            if given.shape not in ((), (count,)) or given.dtype.kind not in "iuf":
                raise ValueError(f"give {axis} as one number for each of the {count} UAVs")
            velocities[:, column] = given
        if not (abs(velocities) < 1e30).all():
            raise ValueError("give finite velocities")
        return velocities.tolist()

    def control(self, action: list[list[float]]) -> None:
        if self._meter.is_over:
            return
        now = self.sim.now
        for flight, (vx, vy) in zip(self._flights, action, strict=True):
            self._steer(flight, vx, vy, now)

    def observe(self, tasks: Table, now: float) -> UavTable:
        rows = [
            (
                *(each.rsu, *each.course.at(now), each.course.vx, each.course.vy),
                *(each.spec.speed, each.power, each.battery(now), each.flying),
            )
            for each in self._flights
        ]
        columns = zip(declared(UavTable).items(), zip(*rows, strict=True), strict=True)
        return UavTable.of({name: np.array(each, kind.type) for (name, kind), each in columns})

    def amend(self, name: str, table: Table, now: float) -> dict[str, Array] | None:
        if name == "servers":
            x, y, on_air = (table[column].copy() for column in ("x", "y", "on_air"))
            for flight in self._flights:
                x[flight.rsu], y[flight.rsu] = flight.course.at(now)
                on_air[flight.rsu] &= flight.flying
            return {"x": x, "y": y, "on_air": on_air}
        if name == "vehicles":
            rsu = self._overlay.serving[table["vehicle"]]
            rsu = np.where(rsu >= self._first, rsu, table["rsu"])
            return {"rsu": rsu, "blocked": self._blocked(table, rsu, now)}
        if name == "tasks" and (table["rsu"] >= self._first).any():
            return {"dwell": self._dwell(table, now)}
        return None

    def close(self, now: float) -> None:
        self._meter.read(now)
        for flight in self._flights:
            self._record(flight, now)

    def figures(self) -> dict[str, float | None]:
        energy, distance = self._meter.counted.tolist()
        return {"energy": energy, "distance": distance}

    def _totals(self, now: float) -> tuple[float, float]:
        flights = self._flights
        return sum(each.spent(now) for each in flights), sum(each.flown(now) for each in flights)

    def _at_boundary(self, now: float) -> None:
        for flight in self._flights:
            if self._meter.is_over:  # no policy steers in the drain, so it hovers
                self._steer(flight, 0.0, 0.0, now)
            self._watch(flight, now)

    def _steer(self, flight: Flight, vx: float, vy: float, now: float) -> None:
        if flight.flying and flight.steer(vx, vy, now):
            self._record(flight, now)
            self._watch(flight, now)

    def _watch(self, flight: Flight, now: float) -> None:
        """Look only as far as the next boundary, since most courses change long before the battery
        is empty or the edge is reached."""
        horizon = math.inf if self._meter.is_over else now + self.sim.scenario.slot + INSTANT
        for time, action in (flight.empty_at(), self._land), (flight.at_edge(), self._follow_edge):
            if time < horizon:
                Timer(self._system.clock, time, WORLD, action, flight)

    def _follow_edge(self, flight: Flight, now: float) -> None:
        if flight.at_edge() == now:  # or else its course has changed since
            self._steer(flight, flight.course.vx, flight.course.vy, now)

    def _land(self, flight: Flight, now: float) -> None:
        if flight.empty_at() != now:
            return  # its course has changed since
        flight.land(now)
        self._record(flight, now)
        self._overlay.release(flight.rsu, now)
        # Its vehicles move first, so that the work that fails starts again from where they are.
        Timer(self._system.clock, now, WORLD, self.sim.features["failures"].retire, flight.rsu)

    def _record(self, flight: Flight, now: float) -> None:
        course, (x, y) = flight.course, flight.course.at(now)
        self.record(
            time=now,
            uav=flight.rsu,
            x=x,
            y=y,
            vx=course.vx,
            vy=course.vy,
            battery=flight.battery(now),
        )

    def _dwell(self, tasks: Table, now: float) -> Array:
        """With the time until a vehicle and its UAV part, if both keep their courses."""
        rows = (tasks["rsu"] >= self._first).nonzero()[0]
        rsu, dwell = tasks["rsu"][rows], tasks["dwell"].copy()
        courses = [flight.course for flight in self._flights]
        states = np.array([(*each.at(now), each.vx, each.vy) for each in courses])
        x, y, vx, vy = states[rsu - self._first].T
        relative = Columns(vx=tasks["vx"][rows] - vx, vy=tasks["vy"][rows] - vy)
        radius = self._system.world.layout.sites.radius[rsu]
        dwell[rows] = time_within(tasks["x"][rows] - x, tasks["y"][rows] - y, relative, radius)
        return dwell

    def _blocked(self, vehicles: Table, rsu: Array, now: float) -> Array:
        """Whether an obstacle weakens each vehicle's signal to this RSU or UAV."""
        senders = vehicles.select("vehicle", "x", "y").extended(time=np.full(len(rsu), now))
        return self._system.world.channels.blocked(senders, rsu)
