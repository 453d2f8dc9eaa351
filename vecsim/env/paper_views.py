"""Each paper's state and action, for a fleet of fixed size."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from vecsim.columns import Array
from vecsim.env.view import SHARES, View
from vecsim.errors import VecsimError
from vecsim.model.codes import CLOUD, EDGE
from vecsim.policy.decision import Decision
from vecsim.policy.observation import Observation
from vecsim.policy.tables import VehicleState
from vecsim.scenario.scenario import Scenario
from vecsim.world.survey.description import describe


class FleetView(View):
    """The base of the states that have inputs for each vehicle of a fixed fleet.

    :param shape: What `shape_for` gave for the scenario.
    :param normalise: Whether the state is normalised as in the paper.
    """

    state_range = -1e30, 1e30

    def __init__(self, shape: Mapping[str, Any], normalise: bool) -> None:
        self.shape, self.normalise = shape, normalise
        self.vehicles: int = shape["vehicles"]

    @classmethod
    def shape_for(cls, scenario: Scenario) -> dict[str, Any]:
        """Return a `scenario`'s sizes, and the scales for normalising, in SI units."""
        facts = describe(scenario)
        if facts["vehicles"]["kind"] not in ("drive", "parked"):
            raise VecsimError(
                f"the papers' states have an input for each vehicle, and {scenario.name} has no "
                "fixed fleet; use drive or parked mobility, or a per-task agent."
            )
        return {
            "vehicles": facts["vehicles"]["count"],
            "rsus": facts["rsus"]["count"],
            "admit": scenario.admit,
            "extent": facts["extent"],
            "budget": scenario.budget.data if scenario.budget else None,
            "size": facts["tasks"]["size"],
            "cycles": facts["tasks"]["cycles"],
        }

    def check_fit(self, scenario: Scenario) -> None:
        """Raise a `VecsimError` if the `scenario` has other sizes than this view."""
        found = self.shape_for(scenario)
        for key, noun in ("vehicles", "vehicles"), ("rsus", "RSUs"), ("admit", "as its admit"):
            if found[key] != self.shape[key]:
                raise VecsimError(
                    f"the checkpoint was trained with {self.shape[key]} {noun}, and "
                    f"{scenario.name} has {found[key]}; train one on this scenario, or use "
                    "ddpg.pt, which fits any."
                )

    def heads_in_use(self, obs: Observation) -> Array:
        """For each head of a discrete action, 1 if it has an effect on this `obs`, or else 0."""
        return np.ones(self.heads)

    def _seat(self, vehicle: Array) -> Array:
        return vehicle % self.vehicles  # a vehicle that replaces another takes its place

    def _by_seat(self, table: VehicleState, column: str) -> Array:
        return np.bincount(self._seat(table.vehicle), table[column], self.vehicles)

    def _places(self, *coordinates: Array) -> Array:
        return np.column_stack(coordinates).ravel() / (
            self.shape["extent"] if self.normalise else 1
        )

    def _vehicle_places(self, obs: Observation) -> Array:
        return self._places(self._by_seat(obs.vehicles, "x"), self._by_seat(obs.vehicles, "y"))

    def _budget_left(self, obs: Observation) -> list[float]:
        if not self.shape["budget"] or obs.budget_left == np.inf:
            return [0.0]
        return [obs.budget_left / (self.shape["budget"] if self.normalise else 1)]


class TodmView(FleetView):
    """The TODM paper's state (Eq. 30, normalised by Algorithm 1) and action (Eq. 31). For each
    vehicle, the action chooses MEC or cloud, and a share.

    :param shape: What `shape_for` gave for the scenario.
    :param normalise: Whether the state is normalised as in the paper.
    """

    def __init__(self, shape: Mapping[str, Any], normalise: bool) -> None:
        super().__init__(shape, normalise)
        self.state_size = 1 + 2 * shape["rsus"] + 5 * self.vehicles
        self.action_size = 2 * self.vehicles
        self.heads, self.options = self.vehicles, 2 * len(SHARES)

    def state(self, obs: Observation) -> Array:
        """Return the state vector for the observation `obs`."""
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

    def heads_in_use(self, obs: Observation) -> Array:
        """For each vehicle, 1 if it has a task in `obs`, or else 0."""
        return np.bincount(self._seat(obs.tasks.vehicle), minlength=self.vehicles).clip(max=1)

    def decision(self, obs: Observation, action: Array) -> Decision:
        """Return the `Decision` for `obs` from an `action`, a vector of numbers from 0 to 1."""
        to_edge, share = action.reshape(2, -1)[:, self._seat(obs.tasks.vehicle)]
        return Decision(np.where(to_edge >= 0.5, EDGE, CLOUD), share)

    def as_action(self, choices: Array) -> Array:
        """Return the action vector that these discrete `choices`, one for each head, stand for."""
        to_edge, level = np.divmod(choices, len(SHARES))
        return np.concatenate([to_edge, SHARES[level]])


class NlddpgView(FleetView):
    """The NLDDPG paper's state (Eq. 15, normalised by Eq. 16) and action (Eq. 17). The action
    chooses one vehicle, and its share.

    :param shape: What `shape_for` gave for the scenario.
    :param normalise: Whether the state is normalised as in the paper.
    """

    def __init__(self, shape: Mapping[str, Any], normalise: bool) -> None:
        super().__init__(shape, normalise)
        self.state_size, self.action_size = 1 + 4 * self.vehicles, 2
        self.heads, self.options = 1, self.vehicles * len(SHARES)

    @classmethod
    def shape_for(cls, scenario: Scenario) -> dict[str, Any]:
        """As for `FleetView`. The `scenario` must admit one task in a slot."""
        if scenario.admit != 1:
            raise VecsimError(
                f"NLDDPG's action picks one task a slot, and {scenario.name} does not say "
                "`admit: 1`; add that, or use a per-task agent."
            )
        return super().shape_for(scenario)

    def state(self, obs: Observation) -> Array:
        """Return the state vector for the observation `obs`."""
        size = self._by_seat(obs.tasks, "size")
        if self.normalise:
            size = size / (size.sum() or 1)
        blocked = self._by_seat(obs.vehicles, "blocked")
        return np.concatenate([self._budget_left(obs), self._vehicle_places(obs), size, blocked])

    def decision(self, obs: Observation, action: Array) -> Decision:
        """Return the `Decision` for `obs` from an `action`, a vector of numbers from 0 to 1."""
        picked = min(int(action[0] * self.vehicles), self.vehicles - 1)
        return Decision(EDGE, float(action[1]), self._seat(obs.tasks.vehicle) == picked)

    def as_action(self, choices: Array) -> Array:
        """Return the action vector that these discrete `choices`, one for each head, stand for."""
        vehicle, level = divmod(int(choices[0]), len(SHARES))
        return np.array([(vehicle + 0.5) / self.vehicles, SHARES[level]])
