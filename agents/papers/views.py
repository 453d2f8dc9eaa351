"""Each paper's state and action, for a fleet of fixed size."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

import vecsim

Vector = NDArray[Any]

SHARES = np.linspace(0, 1, 21)  # the levels that DQN chooses among


class View(ABC):
    """An action is a vector in [0, 1]; or, for DQN, one of `options` for each of `heads`."""

    state_size: int
    action_size: int
    heads: int
    options: int

    def __init__(self, shape: Mapping[str, Any], normalise: bool) -> None:
        self.shape, self.normalise = shape, normalise
        self.vehicles: int = shape["vehicles"]

    @classmethod
    def shape_for(cls, scenario: vecsim.Scenario) -> dict[str, Any]:
        """The sizes, and the scales for normalising."""
        facts, classes = vecsim.check(scenario), scenario.tasks
        if facts["vehicles"]["kind"] not in ("drive", "parked"):
            raise vecsim.VecsimError(
                f"this agent has an input for each vehicle, and {scenario.name} has no fixed "
                "fleet; use drive or parked mobility, or the agent ddpg."
            )
        least, most = zip(*(each.cycles_range for each in classes), strict=True)
        return {
            "vehicles": facts["vehicles"]["count"],
            "rsus": facts["rsus"]["count"],
            "admit": scenario.admit,
            "extent": facts["extent"],
            "budget": scenario.budget.data if scenario.budget else None,
            "size": [
                min(vecsim.smallest(c.size) for c in classes),
                max(vecsim.largest(c.size) for c in classes),
            ],
            "cycles": [min(least), max(most)],
        }

    def check_fit(self, scenario: vecsim.Scenario) -> None:
        found = self.shape_for(scenario)
        for key, noun in ("vehicles", "vehicles"), ("rsus", "RSUs"), ("admit", "as its admit"):
            if found[key] != self.shape[key]:
                raise vecsim.VecsimError(
                    f"the checkpoint was trained with {self.shape[key]} {noun}, and "
                    f"{scenario.name} has {found[key]}; train one on this scenario, or use "
                    "ddpg.pt, which fits any."
                )

    @abstractmethod
    def state(self, obs: vecsim.Observation) -> Vector: ...

    @abstractmethod
    def decision(self, obs: vecsim.Observation, action: Vector) -> vecsim.Decision: ...

    @abstractmethod
    def as_action(self, choices: Vector) -> Vector:
        """The action vector that DQN's choices stand for."""

    def heads_in_use(self, obs: vecsim.Observation) -> Vector:
        return np.ones(self.heads)

    def _seat(self, vehicle: Vector) -> Vector:
        return vehicle % self.vehicles  # a vehicle that replaces another takes its place

    def _by_seat(self, table: vecsim.Columns, column: str) -> Vector:
        return np.bincount(self._seat(table.vehicle), table[column], self.vehicles)

    def _places(self, *coordinates: Vector) -> Vector:
        return np.column_stack(coordinates).ravel() / (
            self.shape["extent"] if self.normalise else 1
        )

    def _vehicle_places(self, obs: vecsim.Observation) -> Vector:
        return self._places(self._by_seat(obs.vehicles, "x"), self._by_seat(obs.vehicles, "y"))

    def _budget_left(self, obs: vecsim.Observation) -> list[float]:
        if not self.shape["budget"] or obs.budget_left == np.inf:
            return [0.0]
        return [obs.budget_left / (self.shape["budget"] if self.normalise else 1)]


class TodmView(View):
    """The state of Eq. 30, normalised by Algorithm 1. The action of Eq. 31: for each vehicle, MEC
    or cloud, and a share."""

    def __init__(self, shape: Mapping[str, Any], normalise: bool) -> None:
        super().__init__(shape, normalise)
        self.state_size = 1 + 2 * shape["rsus"] + 5 * self.vehicles
        self.action_size = 2 * self.vehicles
        self.heads, self.options = self.vehicles, 2 * len(SHARES)

    def state(self, obs: vecsim.Observation) -> Vector:
        request, loads = self.heads_in_use(obs), []
        for column in "size", "cycles":
            load, (low, high) = self._by_seat(obs.tasks, column), self.shape[column]
            loads.append(
                (load - low) / (high - low or high or 1) * request if self.normalise else load
            )
        servers = self._places(obs.servers.x, obs.servers.y)
        return np.concatenate(
            [self._budget_left(obs), request, servers, self._vehicle_places(obs), *loads]
        )

    def heads_in_use(self, obs: vecsim.Observation) -> Vector:
        return np.bincount(self._seat(obs.tasks.vehicle), minlength=self.vehicles).clip(max=1)

    def decision(self, obs: vecsim.Observation, action: Vector) -> vecsim.Decision:
        to_edge, share = action.reshape(2, -1)[:, self._seat(obs.tasks.vehicle)]
        return vecsim.Decision(np.where(to_edge >= 0.5, vecsim.EDGE, vecsim.CLOUD), share)

    def as_action(self, choices: Vector) -> Vector:
        to_edge, level = np.divmod(choices, len(SHARES))
        return np.concatenate([to_edge, SHARES[level]])


class NlddpgView(View):
    """The state of Eq. 15, normalised by Eq. 16. The action of Eq. 17: a vehicle, and its share."""

    def __init__(self, shape: Mapping[str, Any], normalise: bool) -> None:
        super().__init__(shape, normalise)
        self.state_size, self.action_size = 1 + 4 * self.vehicles, 2
        self.heads, self.options = 1, self.vehicles * len(SHARES)

    @classmethod
    def shape_for(cls, scenario: vecsim.Scenario) -> dict[str, Any]:
        if scenario.admit != 1:
            raise vecsim.VecsimError(
                f"this agent picks one task a slot, and {scenario.name} does not say `admit: 1`; "
                "add that, or use the agent ddpg."
            )
        return super().shape_for(scenario)

    def state(self, obs: vecsim.Observation) -> Vector:
        size = self._by_seat(obs.tasks, "size")
        if self.normalise:
            size = size / (size.sum() or 1)
        blocked = self._by_seat(obs.vehicles, "blocked")
        return np.concatenate([self._budget_left(obs), self._vehicle_places(obs), size, blocked])

    def decision(self, obs: vecsim.Observation, action: Vector) -> vecsim.Decision:
        picked = min(int(action[0] * self.vehicles), self.vehicles - 1)
        return vecsim.Decision(
            vecsim.EDGE, float(action[1]), self._seat(obs.tasks.vehicle) == picked
        )

    def as_action(self, choices: Vector) -> Vector:
        vehicle, level = divmod(int(choices[0]), len(SHARES))
        return np.array([(vehicle + 0.5) / self.vehicles, SHARES[level]])
