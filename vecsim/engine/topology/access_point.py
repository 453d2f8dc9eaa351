"""What a vehicle's radio talks to: an RSU, the cellular network, or a feature's own node."""

from typing import Any

from vecsim.engine.radio.link import Medium
from vecsim.engine.radio.sharing import open_links
from vecsim.scenario.links import LinkSpec


class AccessPoint:
    """`node` names it in the trace. `server` is the one that it reaches with no backhaul, if any.
    `edge` is the one that EDGE means there.

    It `hands_off` if its transfers go with their vehicle when that changes its RSU.
    """

    def __init__(
        self, node: int, spec: LinkSpec, medium: Medium, server: Any, interfered: bool = False
    ) -> None:
        self.node, self.server, self.hands_off = node, server, node >= 0
        self.edge = server
        self.uplink, self.downlink = open_links(spec, medium, interfered)
        self.uplink.access_point = self.downlink.access_point = self
