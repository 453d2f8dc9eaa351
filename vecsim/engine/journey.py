"""The steps of a part, in the order that it takes them."""

import math
from collections.abc import Iterable

from vecsim.engine.access import Access
from vecsim.engine.clock import Clock
from vecsim.engine.cores import core_kind
from vecsim.engine.part import Incident, Part, Station
from vecsim.engine.server import Server, make_server
from vecsim.engine.sidelinks import Sidelinks
from vecsim.engine.wire import Wire
from vecsim.model.codes import CELLULAR, CLOUD, LOCAL, NO_RSU, V2V
from vecsim.world.world import World


class Journeys:
    """Joins links, wires and servers: each calls the next step here when it is done with a part."""

    sidelinks: Sidelinks  # where the scenario has v2v

    def __init__(self, clock: Clock, world: World) -> None:
        scenario = world.scenario
        self.in_flight = 0
        self.ended: list[bytes] = []  # the ledger empties these two
        self.incidents: list[Incident] = []

        log = self.incidents.append
        self.uplinks = Access(clock, world, self._uploaded, log, upward=True)
        self.downlinks = Access(clock, world, self.finish, log, upward=False)
        if world.helpers:
            self.sidelinks = Sidelinks(
                clock, world.helpers, scenario.refresh, self._uploaded, self.finish
            )
        self._outward, self._homeward = Wire(clock, self._arrived), Wire(clock, self._returned)
        self._wiring, self._cloud_via_cellular = world.backhaul, scenario.cloud_via_cellular
        kind = core_kind(scenario.rsus.server.queue, scenario.rsus.server.preemptive, log)
        self.servers: dict[int, Server] = {
            index: make_server(clock, index, cores, cpu, self.computed, kind)
            for index, (cores, cpu) in enumerate(world.servers.rows("cores", "cpu"))
        }
        if cloud := scenario.cloud:
            kind = core_kind(cloud.queue, cloud.preemptive, log)
            self.servers[CLOUD] = make_server(
                clock, CLOUD, cloud.core_count, cloud.cpu, self.computed, kind
            )

    def run_in_place(self, part: Part, now: float) -> None:
        """Start a part whose input is at its server already, and whose output stays there."""
        self.in_flight += 1
        part.vehicle.parts[part] = None
        part.result = None
        part.server.accept(part, now)

    def offload(self, part: Part, size: float, result: float, rate: float, now: float) -> None:
        """Start a remote part. `rate` is the vehicle's to its RSU or helper (0 if unknown)."""
        self.in_flight += 1
        part.vehicle.parts[part] = None
        part.size = part.bits = size
        part.result = result
        if size:
            self._upload(part, rate, now)
        else:
            self._uploaded(part, now)

    def _upload(self, part: Part, rate: float, now: float) -> None:
        if part.target == V2V:
            part.uplink = self.sidelinks.send(part, True, now, rate)
            return
        node = part.vehicle.rsu
        if self._cloud_via_cellular and part.target == CLOUD:
            node, rate = CELLULAR, 0.0
        if link := self.uplinks.link_for(part, node, now):
            part.uplink = link.node
            link.send(part, now, rate)

    def _uploaded(self, part: Part, now: float) -> None:
        part.uploaded, part.upload_pause, part.upload_airtime = now, part.pause, part.airtime
        if part.notes.earlier_power:
            part.notes.end_upload(part.airtime)
        node = part.station.node if part.size else part.vehicle.rsu
        if part.target == node >= 0 or part.target == V2V:
            part.server.accept(part, now)
        else:
            self._outward.send(part, now + self._wiring.path(node, part.target).delay(part.size))

    def _arrived(self, part: Part, now: float) -> None:
        part.server.accept(part, now)

    def computed(self, part: Part, now: float) -> None:
        if part.result is None:
            self.finish(part, now)
        elif part.target == part.vehicle.rsu or part.target == V2V:
            self._returned(part, now)
        else:
            path = self._wiring.path(part.vehicle.rsu, part.target)
            self._homeward.send(part, now + path.delay(part.result))

    def _returned(self, part: Part, now: float) -> None:
        part.returned, part.bits = now, part.result
        if not part.result:
            self.finish(part, now)
        elif part.target == V2V:
            part.downlink = self.sidelinks.send(part, False, now)
        else:
            by_cellular = self._cloud_via_cellular and part.target == CLOUD
            node = CELLULAR if by_cellular else part.vehicle.rsu
            if link := self.downlinks.link_for(part, node, now):
                part.downlink = link.node
                link.send_last(part, now)

    def finish(self, part: Part, now: float) -> None:
        part.ended, part.station = now, None
        del part.vehicle.parts[part]
        self.in_flight -= 1
        self.ended.append(part.record())
        if part.notes.graph:
            part.notes.graph.part_ended(part, now)

    def waiting_uploads(self, now: float) -> Iterable[tuple[Part, int, float]]:
        """Those that wait for their turn, each with the link that it would take now and the
        seconds of airtime that it would need there."""
        return ()

    # A graph's data takes only some of the steps.

    def forward(self, part: Part, source: int, bits: float, now: float) -> None:
        """From one server to another."""
        self.hold(part, self._outward)
        part.uploaded = now
        self._outward.send(part, now + self._wiring.between(source, part.target).delay(bits))

    def fetch(self, part: Part, bits: float, now: float) -> None:
        """From a server to the vehicle."""
        self.hold(part, self._homeward)
        part.uploaded = part.queued = part.started = part.computed = now
        part.result = bits
        self.computed(part, now)

    def hold(self, part: Part, station: Station) -> None:
        """Count a part as in flight, so that whatever ends its task ends it too."""
        self.in_flight += 1
        part.vehicle.parts[part] = None
        part.station = station

    def release(self, part: Part) -> None:
        """Undo `hold`, leaving no trace."""
        self.in_flight -= 1
        del part.vehicle.parts[part]
        part.station = None

    def cancel(self, part: Part, fate: int, now: float) -> None:
        """End a part wherever it is, and free its link or core at once."""
        part.fate = fate
        part.station.cancel(part, now)
        if part.target != LOCAL:
            _note_what_was_carried(part)
        self.finish(part, now)

    def cancel_all(self, parts: Iterable[Part], fate: int, now: float) -> None:
        for part in waiting_first(parts):
            if part.station is not None:  # a graph's parts end together
                self.cancel(part, fate, now)


def _note_what_was_carried(cancelled: Part) -> None:
    notes = cancelled.noted()
    if math.isnan(cancelled.uploaded):
        notes.sent = max(cancelled.size - cancelled.bits, 0.0)
        notes.end_upload(cancelled.airtime)
    downloading = not math.isnan(cancelled.returned)
    notes.received = max(cancelled.result - cancelled.bits, 0.0) if downloading else 0.0


def waiting_first(parts: Iterable[Part]) -> list[Part]:
    """The order to cancel in, so that none of them starts on a core or a link just freed."""
    return sorted(parts, key=lambda part: (not math.isnan(part.started), part.uplink != NO_RSU))
