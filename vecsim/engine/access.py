"""Which link a transfer uses, and what happens to it when the vehicle's coverage changes."""

import math
from collections.abc import Callable

from vecsim.engine.clock import Clock
from vecsim.engine.interference import Band, InterferedLink
from vecsim.engine.link import Link, Medium
from vecsim.engine.part import Incident, Part, Step
from vecsim.engine.split_link import open_link
from vecsim.model.codes import CELLULAR, HANDOFF, NO_RSU, PAUSED, RESUMED
from vecsim.model.tolerance import INSTANT
from vecsim.world.world import World


class Access:
    """All uplinks, or all downlinks. It is also the station of the transfers that are paused."""

    def __init__(
        self,
        clock: Clock,
        world: World,
        on_sent: Step,
        log: Callable[[Incident], None],
        upward: bool,
    ) -> None:
        self.clock, self.world = clock, world
        self.on_sent = on_sent
        self.log = log
        self.upward = upward
        self.links: dict[int, Link] = {}  # by RSU or CELLULAR, each made when first used
        self._out_of_coverage = CELLULAR if world.cellular_channel else NO_RSU
        interference = world.scenario.rsus.interference
        self.band = Band(interference, world) if interference and upward else None
        self._paused_since: dict[Part, float] = {}

    def link_for(self, part: Part, node: int, now: float) -> Link | None:
        """The link on which to start a transfer at `node`; or none, and it is paused."""
        if node == NO_RSU:
            node = self._out_of_coverage
        if node == NO_RSU or (node >= 0 and now < part.vehicle.silent_until - INSTANT):
            self._pause(part, node, now)
            return None
        return self.links.get(node) or self._open(node)

    def link_at(self, node: int) -> Link | None:
        """The link of a vehicle that is served at `node`, if there is one."""
        node = self._out_of_coverage if node == NO_RSU else node
        return None if node == NO_RSU else self.links.get(node) or self._open(node)

    def follow(self, part: Part, handoff: bool, now: float) -> None:
        """Move a transfer of ours to where its vehicle is now served, keeping the bits sent."""
        station, rsu = part.station, part.vehicle.rsu
        on_rsu_link = isinstance(station, Link) and station.node != CELLULAR
        if not (station is self or (on_rsu_link and self.links.get(station.node) is station)):
            return
        if handoff:
            self.log(part.incident(now, HANDOFF, rsu))
        part.station.cancel(part, now)
        if link := self.link_for(part, rsu, now):
            link.send(part, now)
            if self.upward and part.uplink == NO_RSU:  # it was paused from the start
                part.uplink = link.node
            elif not self.upward and part.downlink == NO_RSU:
                part.downlink = link.node
            self.log(part.incident(now, RESUMED, link.node))

    def cancel(self, part: Part, now: float) -> None:
        part.pause += now - self._paused_since.pop(part)

    def _pause(self, part: Part, node: int, now: float) -> None:
        part.station = self
        self._paused_since[part] = now
        self.log(part.incident(now, PAUSED, node))
        if node >= 0:
            part.vehicle.await_reconnection()

    def _open(self, node: int) -> Link:
        scenario, world = self.world.scenario, self.world
        spec, channel, station = scenario.rsus.link, world.rsu_channel, node
        if node == CELLULAR and scenario.cellular and world.cellular_channel:
            spec, channel, station = scenario.cellular.link, world.cellular_channel, 0
        refresh = scenario.refresh if channel.varies else math.inf
        uplink = spec if self.upward else None
        medium = Medium(node, channel.signal, channel.curve, station, spec.shared, refresh, uplink)
        if self.band and node != CELLULAR:
            self.links[node] = InterferedLink(self.clock, medium, self.on_sent, self.band)
        else:
            self.links[node] = open_link(self.clock, medium, self.on_sent)
        return self.links[node]
