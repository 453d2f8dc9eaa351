"""What each vehicle is: its type, its CPU and its speed."""

import numpy as np

from vecsim.columns import Array
from vecsim.scenario.distributions import Quantity
from vecsim.scenario.vehicles import Drive, Sumo, Vehicles
from vecsim.world.mobility.vehicle_classes import Kinds
from vecsim.world.randomness import Stream, traffic_seed


class VehicleTypes:
    """`kinds` are those that a file gives its vehicles. `named` then has each vehicle's type, or -1
    if no type has its name; it is None if no vehicle has such a type."""

    def __init__(self, spec: Vehicles, seed: int, kinds: Kinds | None = None) -> None:
        self.spec = spec
        self.named = kinds.indices(spec.type_names) if kinds else None
        # SUMO drives a vehicle as its type does, so the type goes with the traffic.
        of_traffic = traffic_seed(seed) if isinstance(spec.mobility, Sumo) else seed
        self._types, self._speeds = Stream(of_traffic, "type"), Stream(of_traffic, "speed")
        self._cpus = Stream(seed, "cpu")
        # In a fixed fleet, a newcomer keeps the speed of the vehicle that it replaces.
        has_speeds = any(each.speed is not None for each in spec.types)
        self._seats = spec.mobility.count if isinstance(spec.mobility, Drive) and has_speeds else 0
        shares = np.array([each.share for each in spec.types])
        if self.named is not None and (free := ~np.isin(range(len(shares)), self.named)).any():
            shares *= free  # a type that the file names has just those vehicles
        self._bounds = np.cumsum(shares)

    def of(self, vehicle: Array) -> Array:
        """An index into the scenario's types, or -1 if it has none."""
        if not self.spec.types:
            return np.full(len(vehicle), -1)
        if self._seats:
            vehicle = vehicle % self._seats
        drawn = self._bounds.searchsorted(self._types.uniform(vehicle) * self._bounds[-1])
        if self.named is None:
            return drawn
        named = self.named.take(vehicle, mode="clip")  # a parked helper's type is never used
        return np.where(named >= 0, named, drawn)

    def share_of(self, names: tuple[str, ...]) -> float:
        """Of the fleet; with no names, all of it."""
        if self.named is None or not names:
            return self.spec.share_of(names)
        return float(self.are_among(np.arange(len(self.named)), names).mean())

    def cpu(self, vehicle: Array) -> Array:
        return self._drawn("cpu", self.spec.cpu, self._cpus, vehicle)

    def speed(self, vehicle: Array, usual: Quantity) -> Array:
        """How fast each wants to drive (m/s), if that is `usual` for a type that does not say."""
        return self._drawn("speed", usual, self._speeds, vehicle)

    def are_among(self, vehicle: Array, names: tuple[str, ...]) -> Array:
        return np.array([each.name in names for each in self.spec.types])[self.of(vehicle)]

    def help(self, vehicle: Array) -> Array:
        return np.array([*(each.helps for each in self.spec.types), True])[self.of(vehicle)]

    def _drawn(self, key: str, usual: Quantity, stream: Stream, vehicle: Array) -> Array:
        values = stream.sample(usual, vehicle)
        for index, each in enumerate(self.spec.types):
            if (quantity := getattr(each, key)) is not None:
                own = self.of(vehicle) == index
                values[own] = stream.sample(quantity, vehicle[own])
        return values
