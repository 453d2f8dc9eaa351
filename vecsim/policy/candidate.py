"""One place where one task could run, and what that is likely to take."""

from math import inf

from vecsim.model.backhaul import Path
from vecsim.model.codes import LOCAL
from vecsim.model.radio import rate_curve
from vecsim.scenario.links import LinkSpec

_NO_WIRES = Path()


class ServerState:
    """A server or a vehicle's CPU, as in `obs.servers`, with the `power` (W) of a busy core."""

    def __init__(self, number: int, cores: float, cpu: float, power: float) -> None:
        self.number, self.cores, self.cpu, self.power = number, cores, cpu, power
        self.room = inf
        self.backlog = self.wait = self.inbound = 0.0
        self.booked_work = self.booked_parts = 0.0  # by a policy's earlier choices in the slot


class Sharing:
    """How uploads on one kind of link hold each other up."""

    def __init__(self, spec: LinkSpec) -> None:
        self.shared, self.own_band = spec.shared, spec.split == "per_slot"
        self._curve = rate_curve(spec)

    def crowding(self, rate: float, snr: float) -> float:
        """How much longer an upload takes for each other one, as a share of its airtime."""
        if not self.own_band:
            return 1.0 if self.shared else 0.0
        halved = self._curve.rate(snr if self._curve.power else rate, 0.5)
        return (rate - halved) / halved if halved > 0.0 else 1.0


class LinkState:
    """An access point's links, as in `obs.servers`."""

    def __init__(self, number: int, sharing: Sharing) -> None:
        self.number, self.sharing = number, sharing
        self.uploads = self.downloads = self.upload_backlog = 0.0
        self.booked_uploads = 0.0


class Candidate:
    """The task in this `row` of `obs.tasks` at a `server`. Its fields are those of
    `obs.candidates`, and times are in seconds for the whole task. A feature may add to `latency`,
    which any share pays, and to `compute`; or set `earliest_start` or `reachable`."""

    def __init__(self, row: int, target: int, server: ServerState, cycles: float) -> None:
        self.row, self.target, self.helper = row, target, -1
        self.server, self.compute = server, cycles / server.cpu
        self.reachable = target == LOCAL
        self.link: LinkState = None  # type: ignore[assignment]
        self.path = _NO_WIRES  # between its link and its server
        self.rate = self.crowding = self.airtime = self.transit = 0.0
        self.latency = self.earliest_start = self.price = 0.0

    def connect(self, link: LinkState, rate: float, snr: float, size: float, result: float) -> None:
        """It is reached over this link, at this `rate` (bit/s) and `snr`, with these bits."""
        self.link, self.rate, self.crowding = link, rate, link.sharing.crowding(rate, snr)
        self.reachable = rate > 0.0 and self.server.room > 0.0
        if self.reachable:
            self.airtime = size / rate
            self.transit = result / rate * (link.downloads + 1.0 if self.crowding > 0.0 else 1.0)

    def has_room(self) -> bool:
        """Whether it can still be chosen, after the slot's earlier choices."""
        return self.reachable and self.server.booked_parts < self.server.room

    def uploads(self) -> float:
        """The others on its link, each counting for its crowding."""
        return self.link.uploads * self.crowding + self.link.booked_uploads

    def upload_time(self) -> float:
        """If the link stays as crowded as it is."""
        return self.airtime * (self.uploads() + 1.0)

    def wait(self) -> float:
        """Until a core could take it."""
        wait = self.server.wait + self.server.booked_work
        return wait if wait > self.earliest_start else self.earliest_start

    def book(self, share: float) -> None:
        """Count this share of the task against the slot's later choices."""
        self.server.booked_parts += 1.0
        self.server.booked_work += share * self.compute / self.server.cores
        if self.airtime:
            self.link.booked_uploads += self.crowding
