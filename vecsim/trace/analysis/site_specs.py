"""Which section of a scenario describes each link and server of a run."""

from dataclasses import dataclass

from vecsim.model.codes import CELLULAR, SIDELINK
from vecsim.scenario.links import LinkSpec
from vecsim.scenario.network import Server
from vecsim.scenario.scenario import Scenario
from vecsim.scenario.uavs import Uav


@dataclass(frozen=True)
class SiteSpecs:
    """A run has `count` sites, of which the scenario's UAVs are the last."""

    scenario: Scenario
    count: int

    def link(self, node: int) -> LinkSpec:
        """The link of a site, or with CELLULAR or SIDELINK that link."""
        scenario = self.scenario
        section = {CELLULAR: scenario.cellular, SIDELINK: scenario.v2v}.get(node) or self._uav(node)
        return (section and section.link) or scenario.rsus.link

    def server(self, site: int) -> Server:
        """The MEC server of a site."""
        return ((uav := self._uav(site)) and uav.server) or self.scenario.rsus.server

    def _uav(self, site: int) -> Uav | None:
        index = site - (self.count - len(self.scenario.uavs))
        return self.scenario.uavs[index] if index >= 0 else None
