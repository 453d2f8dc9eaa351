"""The steps of a part, in the order that it takes them."""

import math
from collections.abc import Iterable

from vecsim.engine.access import Access, Incident
from vecsim.engine.clock import Clock
from vecsim.engine.part import Part
from vecsim.engine.server import Server, make_server
from vecsim.engine.wire import Wire
from vecsim.model.backhaul import cloud_path, hop
from vecsim.model.codes import CELLULAR, CLOUD
from vecsim.world.world import World


class Journeys:
    """Joins links, wires and servers: each calls the next step here when it is done with a part."""

    def __init__(self, clock: Clock, world: World) -> None:
        scenario = world.scenario
        self.in_flight = 0
        self.ended: list[Part] = []  # the ledger empties these two
        self.incidents: list[Incident] = []

        self.uplinks = Access(clock, world, self._uploaded, self.incidents.append, upward=True)
        self.downlinks = Access(clock, world, self.finish, self.incidents.append, upward=False)
        self._outward, self._homeward = Wire(clock, self._arrived), Wire(clock, self._returned)
        self._hop, self._to_cloud = hop(scenario), cloud_path(scenario)
        self._cloud_via_cellular = scenario.cloud_via_cellular
        self.servers: dict[int, Server] = {
            index: make_server(clock, index, cores, cpu, self._computed)
            for index, (cores, cpu) in enumerate(world.servers.rows("cores", "cpu"))
        }
        if cloud := scenario.cloud:
            self.servers[CLOUD] = make_server(
                clock, CLOUD, cloud.core_count, cloud.cpu, self._computed
            )

    def run_locally(self, part: Part, now: float) -> None:
        self.in_flight += 1
        part.vehicle.parts[part] = None
        part.server.accept(part, now)  # the vehicle's CPU calls `finish`

    def offload(self, part: Part, size: float, result: float, rate: float, now: float) -> None:
        """Start a remote part. `rate` is the vehicle's, now, at its serving RSU (0 if none)."""
        self.in_flight += 1
        vehicle = part.vehicle
        vehicle.parts[part] = None
        part.size = part.bits = size
        part.result = result
        if not size:
            self._uploaded(part, now)
        elif self._cloud_via_cellular and part.target == CLOUD:
            part.uplink = self.uplinks.send(part, CELLULAR, now)
        else:
            part.uplink = self.uplinks.send(part, vehicle.rsu, now, rate)

    def _uploaded(self, part: Part, now: float) -> None:
        part.uploaded, part.upload_pause, part.upload_airtime = now, part.pause, part.airtime
        if part.target == (part.station.node if part.size else part.vehicle.rsu) >= 0:
            part.server.accept(part, now)
        else:
            path = self._to_cloud if part.target == CLOUD else self._hop
            self._outward.send(part, now + path.delay(part.size))

    def _arrived(self, part: Part, now: float) -> None:
        part.server.accept(part, now)

    def _computed(self, part: Part, now: float) -> None:
        if part.target == part.vehicle.rsu:
            self._returned(part, now)
        else:
            path = self._to_cloud if part.target == CLOUD else self._hop
            self._homeward.send(part, now + path.delay(part.result))

    def _returned(self, part: Part, now: float) -> None:
        part.returned, part.bits = now, part.result
        if not part.result:
            self.finish(part, now)
        elif self._cloud_via_cellular and part.target == CLOUD:
            part.downlink = self.downlinks.send(part, CELLULAR, now)
        else:
            part.downlink = self.downlinks.send(part, part.vehicle.rsu, now)

    def finish(self, part: Part, now: float) -> None:
        part.ended, part.station = now, None
        del part.vehicle.parts[part]
        self.in_flight -= 1
        self.ended.append(part)

    def cancel(self, part: Part, fate: int, now: float) -> None:
        """End a part wherever it is, and free its link or core at once."""
        part.station.cancel(part, now)
        part.fate = fate
        self.finish(part, now)

    def cancel_all(self, parts: Iterable[Part], fate: int, now: float) -> None:
        # Those that wait go first, so that none of them starts on a core just freed.
        for part in sorted(parts, key=lambda part: not math.isnan(part.started)):
            self.cancel(part, fate, now)
