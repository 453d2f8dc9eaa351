"""Generated traffic: vehicles that follow routes, all moved together a piece of road at a time."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Annotated

import numpy as np

from vecsim.columns import (
    Array,
    Column,
    Table,
    concat,
    whole,
)
from vecsim.errors import ScenarioError
from vecsim.scenario.distributions import expected, pick
from vecsim.scenario.vehicles import MAX_VEHICLES, Drive, Flow
from vecsim.world.mobility.motion import Legs, Window
from vecsim.world.mobility.vehicle_types import VehicleTypes
from vecsim.world.randomness import Stream, identity
from vecsim.world.roads.road import Road
from vecsim.world.roads.routes import ARRIVED, Trips, plan_routes

_CRAWL = 1e-9  # m/s; stands in for a speed of 0, so that every leg has an end
_POOL = 20_000  # trips drawn to learn a flow's steady state
_TRIPS_AHEAD = 8  # a vehicle's destinations are drawn so many at a time


class Fleet(Table):
    """Vehicles, each on one piece of road."""

    vehicle: Annotated[Array, whole("Its number.")]
    speed: Annotated[Array, Column("m/s", "How fast it wants to drive.")]
    lane: Annotated[Array, Column("m", "How far to the right of the road's shape it drives.")]
    destination: Annotated[Array, whole("A row of `Routes.next_edge`.")]
    trips: Annotated[Array, whole("How many trips it has ended.")]
    piece: Annotated[Array, whole("A row of `Road.pieces`.")]
    start: Annotated[Array, Column("s", "When it reaches the piece.")]
    odometer: Annotated[Array, Column("m", "The distance that it has driven before the piece.")]


class Drivers(ABC):
    """What `drive` and `flow` share."""

    def __init__(self, spec: Drive | Flow, road: Road, types: VehicleTypes, seed: int) -> None:
        self.routes = plan_routes(road, max(expected(spec.speed), _CRAWL))
        self.speed, self.types = spec.speed, types
        self.choices = Stream(seed, "route")
        self.lanes = Stream(seed, "lane")
        self.head_starts = Stream(seed, "head start")

    @cached_property
    def fleet(self) -> Fleet:
        """Each vehicle on its present piece. At first, each is at a random moment of its trip.
        A world that is only asked for its sizes never pays for finding them."""
        speed, trips = self._first_trips()
        vehicle = np.arange(len(speed))
        head_start = self.head_starts.uniform(vehicle) * self.routes.duration(trips, speed)
        return self._set_out(vehicle, speed, trips, -head_start)

    def legs(self, window: Window) -> Legs:
        fleet, driven, waiting = self.fleet, [], []
        while True:
            end = fleet.start + self.routes.time_on(fleet.piece, fleet.speed)
            done = end < window.end
            driven.append(fleet)
            if not (len(done) and done.all()):
                waiting.append(fleet.take(~done))
                fleet, end = fleet.take(done), end[done]
            if not len(end):
                break
            fleet = self._step(fleet, end)
        self.fleet = concat(waiting)
        return self._as_legs(concat(driven), window)

    @property
    @abstractmethod
    def leave_on_arrival(self) -> bool: ...

    @abstractmethod
    def _first_trips(self) -> tuple[Array, Trips]:
        """The speeds and the trips of those on the road at time 0."""

    @abstractmethod
    def _after_arrival(self, fleet: Fleet, arrived: Array, last_piece: Array) -> Fleet:
        """The fleet that drives on, when these of its rows have ended a trip on these pieces."""

    def _step(self, fleet: Fleet, time: Array) -> Fleet:
        """The fleet on the next pieces, which it reaches at `time`."""
        moved = Fleet.of(vars(fleet).copy())
        moved.start = time
        moved.odometer = fleet.odometer + self.routes.pieces.length[fleet.piece]
        moved.piece = self.routes.following(fleet.piece, fleet.destination)
        arrived = (moved.piece == ARRIVED).nonzero()[0]
        return self._after_arrival(moved, arrived, fleet.piece[arrived]) if len(arrived) else moved

    def _as_legs(self, passes: Fleet, window: Window) -> Legs:
        routes = self.routes
        end = passes.start + routes.time_on(passes.piece, passes.speed)
        in_window = end >= window.start
        passes, end = passes.where(in_window), end[in_window]
        piece = routes.pieces.take(passes.piece)
        speed = np.minimum(passes.speed, piece.speed_limit) / piece.stretch  # across the map
        start = np.maximum(passes.start, 0)  # those on the road at time 0 set out before it
        along = (start - passes.start) * speed
        leaves = np.zeros(len(end), bool)
        if self.leave_on_arrival:
            leaves = routes.following(passes.piece, passes.destination) == ARRIVED
        return Legs(
            vehicle=passes.vehicle,
            start=start,
            end=end,
            x=piece.x + piece.ux * along + piece.uy * passes.lane,
            y=piece.y + piece.uy * along - piece.ux * passes.lane,
            odometer=passes.odometer + along,
            vx=piece.ux * speed,
            vy=piece.uy * speed,
            leaves=leaves,
        )

    def _draw_speed(self, items: Array) -> Array:
        return self.types.speed(items, self.speed).clip(min=_CRAWL)

    def _draw_trip(self, items: Array) -> Trips:
        trips = self.routes.trips
        return trips.take(pick(self.choices.uniform(items), len(trips)))

    def _set_out(self, vehicle: Array, speed: Array, trips: Trips, start: Array) -> Fleet:
        offsets = np.array(self.routes.road.lane_offsets)
        return Fleet(
            vehicle=vehicle,
            speed=speed,
            lane=offsets[pick(self.lanes.uniform(vehicle), len(offsets))],
            destination=trips.destination,
            trips=np.zeros(len(vehicle), int),
            piece=self.routes.first_piece[trips.origin],
            start=start,
            odometer=np.zeros(len(vehicle)),
        )

    def _by_duration(self, durations: Array, count: int) -> Array:
        """Pick trips as a snapshot of the road would: in proportion to how long they last."""
        shares = np.cumsum(durations)
        return np.searchsorted(shares, self.choices.uniform(np.arange(count), 1) * shares[-1])


class FixedFleet(Drivers):
    """`drive`: vehicles go on to a new destination or, on a road with ends, are replaced."""

    def __init__(self, spec: Drive, road: Road, types: VehicleTypes, seed: int) -> None:
        super().__init__(spec, road, types, seed)
        self.count = spec.count
        if self.routes.closed:
            self._moves = self._draw_moves(np.arange(spec.count), np.zeros(spec.count, int))

    @property
    def leave_on_arrival(self) -> bool:
        return not self.routes.closed

    def _first_trips(self) -> tuple[Array, Trips]:
        trips = self.routes.trips
        picked = self._by_duration(trips.duration, self.count)
        return self._draw_speed(np.arange(self.count)), trips.take(picked)

    def _after_arrival(self, fleet: Fleet, arrived: Array, last_piece: Array) -> Fleet:
        routes, vehicle = self.routes, fleet.vehicle[arrived]
        if not routes.closed:
            # The newcomer keeps the speed, or the road would fill up with slow vehicles.
            vehicle, speed, start = vehicle + self.count, fleet.speed[arrived], fleet.start[arrived]
            newcomers = self._set_out(vehicle, speed, self._draw_trip(vehicle), start)
            return concat([fleet.take(fleet.piece != ARRIVED), newcomers])
        trips = fleet.trips[arrived] + 1
        column = trips % _TRIPS_AHEAD
        if len(spent := (column == 0).nonzero()[0]):
            self._moves[vehicle[spent]] = self._draw_moves(vehicle[spent], trips[spent])
        choices = len(routes.next_edge)
        destination = (fleet.destination[arrived] + self._moves[vehicle, column]) % choices
        # The fleet of the step before has the same two arrays, and is still needed.
        fleet.destination, fleet.trips = fleet.destination.copy(), fleet.trips.copy()
        fleet.destination[arrived], fleet.trips[arrived] = destination, trips
        fleet.piece[arrived] = routes.following(last_piece, destination)
        return fleet

    def _draw_moves(self, vehicle: Array, trips: Array) -> Array:
        """How far down the list of destinations each vehicle moves, when it has ended this many
        trips and after each of its next few. It never moves so far that it is back again."""
        numbers = trips[:, None] + np.arange(_TRIPS_AHEAD)
        draws = self.choices.uniform(identity(vehicle[:, None], numbers))
        return 1 + pick(draws, len(self.routes.next_edge) - 1)


class FlowingFleet(Drivers):
    """`flow`: vehicles enter as a Poisson process, and leave at the end of one trip."""

    def __init__(self, spec: Flow, road: Road, types: VehicleTypes, seed: int) -> None:
        super().__init__(spec, road, types, seed)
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
        picked = self._of_their_types(picked, types.of(pool), durations)
        self._under_way = speed[picked], trips.take(picked)
        self.next_vehicle, self.last_entry = len(picked), 0.0

    @property
    def leave_on_arrival(self) -> bool:
        return True

    def legs(self, window: Window) -> Legs:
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

    def _first_trips(self) -> tuple[Array, Trips]:
        return self._under_way

    def _of_their_types(self, picked: Array, kinds: Array, durations: Array) -> Array:
        """A vehicle's number gives its type, so it must have a trip at the speed of that type."""
        own = self.types.of(np.arange(len(picked)))
        if any(each.speed is not None for each in self.types.spec.types):
            for kind in set(own.tolist()) & set(kinds.tolist()):
                anew = self._by_duration(durations * (kinds == kind), len(picked))
                picked = np.where(own == kind, anew, picked)
        return picked

    def _after_arrival(self, fleet: Fleet, arrived: Array, last_piece: Array) -> Fleet:
        return fleet.take(fleet.piece != ARRIVED)
