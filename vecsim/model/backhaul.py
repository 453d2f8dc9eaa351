"""The fixed delays between a link and a server."""

import math
from dataclasses import dataclass
from typing import Any

from vecsim.scenario.scenario import Scenario


@dataclass(frozen=True, slots=True)
class Path:
    """An uncontended wired path, one way."""

    latency: float = 0.0
    rate: float = math.inf

    def delay(self, bits: Any) -> Any:
        return self.latency + bits / self.rate


def hop(scenario: Scenario) -> Path:
    """Between two RSUs, or an RSU and the cellular network."""
    return Path(scenario.backhaul.latency, scenario.backhaul.rate or math.inf)


def cloud_path(scenario: Scenario) -> Path:
    """Between the cloud and the link that a part uses to reach it."""
    first = Path() if scenario.cloud_via_cellular else hop(scenario)
    return Path(first.latency + (scenario.cloud.latency if scenario.cloud else 0.0), first.rate)
