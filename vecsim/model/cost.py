"""A task's energy and cost, and the share to offload that makes the cost least."""

from typing import Any

from vecsim.model.tolerance import INSTANT
from vecsim.plugins import model_named
from vecsim.scenario.scenario import Scenario


class CostModel:
    """A scenario's powers and weights. `energy` and `cost` take numbers or arrays."""

    def __init__(self, scenario: Scenario, with_function: bool = True) -> None:
        self.local_power = scenario.power.local
        self.transmit_power = scenario.power.transmit
        self.remote_power = scenario.power.remote
        self.delay_weight = scenario.cost.delay_weight
        self.energy_weight = scenario.cost.energy_weight
        self.miss_penalty = scenario.cost.miss_penalty
        if scenario.cost.function and with_function:  # a stored run opens without it
            self.cost = model_named("cost", scenario.cost.function)  # type: ignore[method-assign]

    def energy(self, local_time: Any, upload_time: Any, remote_time: Any) -> Any:
        return (
            self.local_power * local_time
            + self.transmit_power * upload_time
            + self.remote_power * remote_time
        )

    @staticmethod
    def at_speed(local_time: Any, speed: Any) -> Any:
        """The time at full speed that takes as much energy as `local_time` at a share of it: the
        energy of a cycle grows as the square of the frequency."""
        return local_time * speed**3

    def cost(self, latency: Any, energy: Any, missed: Any) -> Any:
        return (
            self.delay_weight * latency + self.energy_weight * energy + self.miss_penalty * missed
        )

    def best_share(
        self,
        time_left: float,
        local_wait: float,
        local_time: float,
        remote_wait: float,
        remote_time: float,
        extra_energy: float,
        extra_charge: float = 0.0,
        divisible: bool = True,
    ) -> tuple[float, float]:
        """The share in (0, 1] that costs least, and its cost.

        The local part ends after `local_wait + (1 - share) * local_time`, and the remote part
        after `remote_wait + share * remote_time`. Offloading all adds `extra_energy` and
        `extra_charge` to what staying local needs, which the cost returned leaves out.

        Cost is piecewise linear in the share, so the best one is 1, the point where both parts
        end together, or an end of the range that meets the deadline.
        """
        limit, cost_of = time_left + INSTANT, self.cost
        end = remote_wait + remote_time
        best, least = 1.0, cost_of(end, extra_energy, end > limit) + extra_charge
        if local_time <= 0.0 or remote_time <= 0.0 or not divisible:
            return best, least
        local_end = local_wait + local_time
        for share in (
            (local_end - remote_wait) / (local_time + remote_time),
            (local_end - time_left) / local_time,
            (time_left - remote_wait) / remote_time,
        ):
            if 0.0 < share < 1.0:
                here, there = local_end - share * local_time, remote_wait + share * remote_time
                end = here if here > there else there  # max() would cost as much as all the rest
                cost = cost_of(end, share * extra_energy, end > limit) + share * extra_charge
                if cost < least:
                    best, least = share, cost
        return best, least
