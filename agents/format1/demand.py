"""What a scenario asks of its machines, which the congestion charge depends on."""

from functools import lru_cache
from typing import NamedTuple

import vecsim

_LEAST, _MOST = 0.2, 3.0  # of the factor for load; a mean says little of a scenario's hot spots


class Demand(NamedTuple):
    cycles_per_second: float  # of one vehicle
    load: float  # over what the vehicles and the MEC servers can do together
    core_time: float  # a usual task's seconds on a core, times a server's cores

    def price_factors(self, usual: "Demand", load_exponent: float) -> tuple[float, float]:
        """For the link and the server price, if they suit the `usual` scenario.

        The fuller the system, the longer a task's delay lingers for others. And a backlog of a
        second holds fewer tasks up where each task is long, or where there are many cores.
        """
        by_load = min(max((self.load / usual.load) ** load_exponent, _LEAST), _MOST)
        return by_load, by_load * usual.core_time / self.core_time


@lru_cache(maxsize=1)
def demand_of(scenario: vecsim.Scenario) -> Demand:
    facts, server = vecsim.describe(scenario), scenario.rsus.server
    cycles, capacity = facts["demand"]["cycles_per_second"], facts["capacity"]
    edge = capacity["edge"] if isinstance(capacity["edge"], float) else 1e30
    per_task = cycles / (sum(facts["tasks"]["rates"].values()) or 1)
    return Demand(
        cycles / (facts["vehicles"]["mean_on_map"] or 1),
        max(cycles / (capacity["local"] + edge or 1), 1e-9),
        max(per_task / server.cpu * min(server.core_count, 1e4), 1e-9),
    )
