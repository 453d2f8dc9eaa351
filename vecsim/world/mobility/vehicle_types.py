"""What each vehicle is: its type, and its CPU."""

import numpy as np

from vecsim.columns import Array
from vecsim.scenario.vehicles import Vehicles
from vecsim.world.randomness import Stream


class VehicleTypes:
    def __init__(self, spec: Vehicles, seed: int) -> None:
        self.spec = spec
        self._types, self._cpus = Stream(seed, "type"), Stream(seed, "cpu")
        self._bounds = np.cumsum([each.share for each in spec.types])

    def of(self, vehicle: Array) -> Array:
        """An index into the scenario's types, or -1 if it has none."""
        if not self.spec.types:
            return np.full(len(vehicle), -1)
        return self._bounds.searchsorted(self._types.uniform(vehicle) * self._bounds[-1])

    def cpu(self, vehicle: Array) -> Array:
        cpu = self._cpus.sample(self.spec.cpu, vehicle)
        for index, each in enumerate(self.spec.types):
            if each.cpu is not None:
                own = self.of(vehicle) == index
                cpu[own] = self._cpus.sample(each.cpu, vehicle[own])
        return cpu

    def are_among(self, vehicle: Array, names: tuple[str, ...]) -> Array:
        return np.array([each.name in names for each in self.spec.types])[self.of(vehicle)]

    def help(self, vehicle: Array) -> Array:
        return np.array([*(each.helps for each in self.spec.types), True])[self.of(vehicle)]
