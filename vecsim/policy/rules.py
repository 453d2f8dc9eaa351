"""Policies that look at nothing."""

import numpy as np

from vecsim.errors import VecsimError
from vecsim.model.codes import CLOUD, EDGE, LOCAL, V2V
from vecsim.policy.decision import Decision
from vecsim.policy.observation import Observation
from vecsim.scenario.scenario import Scenario


class Local:
    """Every task runs on its vehicle."""

    needs_idle_slots = False

    def decide(self, obs: Observation) -> Decision:
        return Decision(LOCAL, 0.0)


class _Fixed:
    needs_idle_slots = False
    target: int

    def __init__(self, share: float = 1.0) -> None:
        if not 0 <= share <= 1:
            raise ValueError(f"share must be from 0 to 1, but is {share}")
        self.share = share

    def decide(self, obs: Observation) -> Decision:
        return Decision(self.target, self.share)


class Edge(_Fixed):
    """The same share of every task goes to the serving RSU's server."""

    target = EDGE


class Cloud(_Fixed):
    """The same share of every task goes to the cloud."""

    target = CLOUD

    def reset(self, scenario: Scenario, rng: np.random.Generator) -> None:
        _require_cloud(scenario, "cloud")


class Nearby(_Fixed):
    """The same share of every task goes to the nearest vehicle that helps."""

    target = V2V

    def reset(self, scenario: Scenario, rng: np.random.Generator) -> None:
        if not scenario.has_helpers:
            remedy = (
                "let a vehicle type help, or list v2v.parked" if scenario.v2v else "add `v2v: {}`"
            )
            raise VecsimError(
                f"policy v2v: {scenario.name} has no helpers; {remedy}, or choose another policy."
            )


class Random:
    """A random target among those that the scenario has, and a random share.

    `target` fixes the target, and leaves only the share to chance.
    """

    needs_idle_slots = False

    def __init__(self, target: str | None = None) -> None:
        if target not in (None, "edge", "cloud"):
            raise ValueError(f"target must be edge or cloud, but is {target}")
        self.only = [EDGE if target == "edge" else CLOUD] if target else []

    def reset(self, scenario: Scenario, rng: np.random.Generator) -> None:
        if self.only == [CLOUD]:
            _require_cloud(scenario, "random")
        self.rng = rng
        further = [CLOUD] * bool(scenario.cloud) + [V2V] * bool(scenario.v2v)
        self.targets = np.array(self.only or [LOCAL, EDGE, *further])

    def decide(self, obs: Observation) -> Decision:
        target, share = self.rng.random((2, len(obs.tasks)))
        return Decision(self.targets[(target * len(self.targets)).astype(int)], share)


def _require_cloud(scenario: Scenario, policy: str) -> None:
    if not scenario.cloud:
        raise VecsimError(
            f"policy {policy}: {scenario.name} has no cloud; add `cloud: {{}}` to the scenario, "
            "or choose another policy."
        )
