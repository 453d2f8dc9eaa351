"""The one rule for which link carries a vehicle's data. The engine and the forecast share it."""

from vecsim.model.codes import CELLULAR, CLOUD, NO_RSU
from vecsim.scenario.scenario import Scenario


class Routing:
    """A scenario's choice of links."""

    def __init__(self, scenario: Scenario) -> None:
        self._out_of_coverage = CELLULAR if scenario.cellular else NO_RSU
        self._cloud_via_cellular = scenario.cloud_via_cellular

    def link(self, rsu: int, target: int) -> int:
        """For a vehicle at this RSU (or NO_RSU) and a server: the RSU, CELLULAR, or NO_RSU."""
        if rsu == NO_RSU:
            return self._out_of_coverage
        return CELLULAR if target == CLOUD and self._cloud_via_cellular else rsu
