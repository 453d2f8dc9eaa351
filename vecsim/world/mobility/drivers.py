"""Generated traffic: vehicles that follow routes, all moved together a piece of road at a time."""

from abc import ABC, abstractmethod

import numpy as np

from vecsim.columns import Array, Columns, concat
from vecsim.errors import ScenarioError
from vecsim.scenario.distributions import expected
from vecsim.scenario.vehicles import MAX_VEHICLES, Drive, Flow
from vecsim.world.mobility.motion import Window
from vecsim.world.randomness import Stream, identity
from vecsim.world.roads.road import Road
from vecsim.world.roads.routes import ARRIVED, plan_routes

_CRAWL = 1e-9  # m/s; stands in for a speed of 0, so that every leg has an end
_POOL = 20_000  # trips drawn to learn a flow's steady state


class Drivers(ABC):
    """What `drive` and `flow` share. `self.fleet` has a row per vehicle, on its present piece."""

    fleet: Columns

    def __init__(self, spec: Drive | Flow, road: Road, seed: int) -> None:
        self.routes = plan_routes(road, max(expected(spec.speed), _CRAWL))
        self.speed = spec.speed
        self.speeds = Stream(seed, "speed")
        self.choices = Stream(seed, "route")
        self.lanes = Stream(seed, "lane")
        self.head_starts = Stream(seed, "head start")

    def legs(self, window: Window) -> Columns:
        routes, fleet = self.routes, self.fleet
        driven, waiting = [], []
        while True:
            fleet = fleet.extended(
                end=fleet.start + routes.time_on(fleet.piece, fleet.speed),
                following=routes.following(fleet.piece, fleet.destination),
            )
            driven.append(fleet)
            done = fleet.end < window.end
            if not (len(done) and done.all()):
                waiting.append(fleet.take(~done))
                fleet = fleet.take(done)
            if not len(fleet):
                break
            fleet = self._step(fleet)
        self.fleet = concat(waiting).select(*self.fleet)
        passes = concat(driven)
        return self._as_legs(passes.take(passes.end >= window.start))

    @property
    @abstractmethod
    def leave_on_arrival(self) -> bool: ...

    @abstractmethod
    def _after_arrival(self, arrived: Columns) -> Columns:
        """Those who drive on when these reach their destination."""

    def _step(self, fleet: Columns) -> Columns:
        odometer = fleet.odometer + self.routes.road.pieces.length[fleet.piece]
        arrived = fleet.following == ARRIVED
        fleet = fleet.extended(
            start=fleet.end,
            odometer=odometer,
            piece=np.where(arrived, fleet.piece, fleet.following),
        ).select(*self.fleet)
        if not arrived.any():
            return fleet
        return concat([fleet.take(~arrived), self._after_arrival(fleet.take(arrived))])

    def _as_legs(self, passes: Columns) -> Columns:
        piece = self.routes.road.pieces.take(passes.piece)
        speed = np.minimum(passes.speed, piece.speed_limit) / piece.stretch  # across the map
        start = passes.start.clip(min=0)  # those on the road at time 0 set out before it
        along = (start - passes.start) * speed
        return Columns(
            vehicle=passes.vehicle,
            start=start,
            end=passes.end,
            x=piece.x + piece.ux * along + piece.uy * passes.lane,
            y=piece.y + piece.uy * along - piece.ux * passes.lane,
            odometer=passes.odometer + along,
            vx=piece.ux * speed,
            vy=piece.uy * speed,
            leaves=(passes.following == ARRIVED) & self.leave_on_arrival,
        )

    def _draw_speed(self, items: Array) -> Array:
        return self.speeds.sample(self.speed, items).clip(min=_CRAWL)

    def _draw_trip(self, items: Array) -> Columns:
        trips = self.routes.trips
        return trips.take((self.choices.uniform(items) * len(trips)).astype(int))

    def _set_out(self, vehicle: Array, speed: Array, trips: Columns, start: Array) -> Columns:
        offsets = np.array(self.routes.road.lane_offsets)
        return Columns(
            vehicle=vehicle,
            speed=speed,
            lane=offsets[(self.lanes.uniform(vehicle) * len(offsets)).astype(int)],
            destination=trips.destination,
            trips=np.zeros(len(vehicle), int),
            piece=self.routes.first_piece[trips.origin],
            start=start,
            odometer=np.zeros(len(vehicle)),
        )

    def _under_way(self, speed: Array, trips: Columns) -> Columns:
        """The first vehicles, each at a random moment of its trip."""
        vehicle = np.arange(len(speed))
        head_start = self.head_starts.uniform(vehicle) * self.routes.duration(trips, speed)
        return self._set_out(vehicle, speed, trips, -head_start)

    def _by_duration(self, durations: Array, count: int) -> Array:
        """Pick trips as a snapshot of the road would: in proportion to how long they last."""
        shares = np.cumsum(durations)
        return np.searchsorted(shares, self.choices.uniform(np.arange(count), 1) * shares[-1])


class FixedFleet(Drivers):
    """`drive`: vehicles go on to a new destination or, on a road with ends, are replaced."""

    def __init__(self, spec: Drive, road: Road, seed: int) -> None:
        super().__init__(spec, road, seed)
        self.count = spec.count
        trips = self.routes.trips.take(self._by_duration(self.routes.trips.duration, spec.count))
        self.fleet = self._under_way(self._draw_speed(np.arange(spec.count)), trips)

    @property
    def leave_on_arrival(self) -> bool:
        return not self.routes.closed

    def _after_arrival(self, arrived: Columns) -> Columns:
        routes = self.routes
        if not routes.closed:
            # The newcomer keeps the speed, or the road would fill up with slow vehicles.
            vehicle = arrived.vehicle + self.count
            return self._set_out(vehicle, arrived.speed, self._draw_trip(vehicle), arrived.start)
        choices, trips = len(routes.next_edge), arrived.trips + 1
        draw = self.choices.uniform(identity(arrived.vehicle, trips))
        destination = (arrived.destination + 1 + (draw * (choices - 1)).astype(int)) % choices
        piece = routes.following(arrived.piece, destination)
        return arrived.extended(destination=destination, trips=trips, piece=piece)


class FlowingFleet(Drivers):
    """`flow`: vehicles enter as a Poisson process, and leave at the end of one trip."""

    def __init__(self, spec: Flow, road: Road, seed: int) -> None:
        super().__init__(spec, road, seed)
        self.rate = spec.rate
        self.gaps = Stream(seed, "entry")
        pool = np.arange(_POOL) + 2**62  # apart from the numbers that vehicles will use
        speed, trips = self._draw_speed(pool), self._draw_trip(pool)
        durations = self.routes.duration(trips, speed)
        self.mean_count = spec.rate * float(durations.mean())  # Little's law
        if self.mean_count > MAX_VEHICLES:
            raise ScenarioError(
                f"vehicles.mobility: this flow puts {self.mean_count:.3g} vehicles on the road, "
                f"and the limit is {MAX_VEHICLES:,}; lower the rate, or raise the slowest speed."
            )
        picked = self._by_duration(durations, self.gaps.generator().poisson(self.mean_count))
        self.fleet = self._under_way(speed[picked], trips.take(picked))
        self.next_vehicle, self.last_entry = len(picked), 0.0

    @property
    def leave_on_arrival(self) -> bool:
        return True

    def legs(self, window: Window) -> Columns:
        while True:
            batch = int(self.rate * (window.end - window.start)) + 16
            vehicle = self.next_vehicle + np.arange(batch)
            gaps = -np.log(self.gaps.uniform(vehicle)) / self.rate
            start = np.cumsum(np.append(self.last_entry, gaps))[1:]
            vehicle, start = vehicle[start < window.end], start[start < window.end]
            if not len(vehicle):
                return super().legs(window)
            entering = self._set_out(
                vehicle, self._draw_speed(vehicle), self._draw_trip(vehicle), start
            )
            self.fleet = concat([self.fleet, entering])
            self.next_vehicle, self.last_entry = int(vehicle[-1]) + 1, start[-1]

    def _after_arrival(self, arrived: Columns) -> Columns:
        return arrived.take(slice(0))
