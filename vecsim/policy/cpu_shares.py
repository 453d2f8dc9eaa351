"""Baselines for dividing a server's CPU."""

from dataclasses import replace
from typing import Any

import numpy as np

from vecsim.errors import VecsimError
from vecsim.model.codes import CLOUD, EDGE
from vecsim.policy.decision import Decision
from vecsim.policy.observation import Observation
from vecsim.policy.priced import Greedy, Priced
from vecsim.policy.quote_table import GIGACYCLE
from vecsim.policy.rules import Edge
from vecsim.scenario.scenario import Scenario

_PLACEMENTS: dict[str, Any] = {"greedy": Greedy, "priced": Priced, "edge": Edge}


class SquareRoot:
    """Each part gets a share of its server's CPU in proportion to the square root of its cycles.

    For speeds that are fixed, this makes the sum of computing times least. It is the closed form
    in Tran and Pompili, "Joint Task Offloading and Resource Allocation for Multi-Server Mobile-Edge
    Computing Networks" (IEEE Transactions on Vehicular Technology 68(1), 2019), with each user's
    coefficient set to its cycles.

    Under `queue: ps` the roots are weights. Under `queue: reserved` the parts of one slot divide
    all of their server's cores, and each gets at most one core.

    `placement` is the policy that chooses targets and shares: greedy, priced or edge. An `exponent`
    of 0 in place of 0.5 gives an equal split, and 1 a split in proportion to the cycles.
    """

    needs_idle_slots = False

    def __init__(self, placement: str = "greedy", exponent: float = 0.5) -> None:
        if placement not in _PLACEMENTS:
            raise ValueError(f"placement must be greedy, priced or edge, but is {placement}")
        if not -2 <= exponent <= 2:
            raise ValueError(f"exponent must be from -2 to 2, but is {exponent}")
        self.placement, self.exponent = _PLACEMENTS[placement](), exponent

    def reset(self, scenario: Scenario, rng: np.random.Generator) -> None:
        if not any(each.queue in ("ps", "reserved") for each in scenario.machines):
            raise VecsimError(
                f"policy square_root: no server of {scenario.name} divides its CPU; set "
                "rsus.server.queue to ps or reserved, or choose another policy."
            )

    def decide(self, obs: Observation) -> Decision:
        placed, tasks = self.placement.decide(obs), obs.tasks
        if not len(tasks):
            return placed
        cycles = np.maximum(tasks.cycles * placed.share, 1.0)
        weight = np.clip((cycles / GIGACYCLE) ** self.exponent, 1e-6, 1e6)

        # Machines by number: the servers, the cloud, and then one that stands for all the rest.
        target, count = np.broadcast_to(placed.target, len(tasks)), len(obs.servers)
        server = np.where(target == EDGE, np.append(obs.servers.edge, -1)[tasks.rsu], target)
        machine = np.where(target == CLOUD, count, np.where(server >= 0, server, count + 1))
        cloud = obs.cloud.cores * obs.cloud.cpu if len(obs.cloud) else [np.inf]
        speeds = np.concatenate([obs.servers.cores * obs.servers.cpu, cloud, [np.inf]])
        reserved = speeds[machine] * weight / np.bincount(machine, weight)[machine]
        return replace(placed, server_weight=weight, server_cpu=reserved)


POLICIES: dict[str, Any] = {"square_root": SquareRoot}
