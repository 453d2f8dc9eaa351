"""The unit of work that moves through the engine."""

from collections.abc import Callable
from math import nan
from struct import Struct
from typing import TYPE_CHECKING, Any, Protocol

from vecsim.engine.notes import PLAIN, Notes
from vecsim.model.codes import NO_RSU, ON_TIME

if TYPE_CHECKING:
    from vecsim.engine.vehicle import Vehicle


class Station(Protocol):
    """Where a part spends time: a link, a wire or a core."""

    def cancel(self, part: "Part", now: float) -> None: ...


class Place(Protocol):
    """Where a part is bound."""

    target: int
    cpu: float

    def accept(self, part: "Part", now: float) -> None: ...


class Part:
    """A share of a task that runs in one place.

    It collects a time stamp at each step, and the whole trace is later derived from those, in
    NumPy. That is far cheaper than logging each event as it happens.
    """

    RECORDED = (
        *("task", "target", "share", "cpu", "work", "core", "uplink", "downlink", "fate"),
        *("uploaded", "queued", "started", "computed", "returned", "ended"),
        *("pause", "upload_pause", "airtime", "upload_airtime"),
    )
    __slots__ = (
        *RECORDED,
        "bits",
        "notes",
        "rate",
        "result",
        "server",
        "size",
        "station",
        "tag",
        "vehicle",
    )

    # Set when a transfer starts: the bits to go, its rate alone on the link, its virtual end.
    bits: float
    rate: float
    tag: float
    # Of a remote part: the bits to upload and to download.
    size: float
    result: Any  # None if it stays where it is computed
    station: Any  # a Station while the part is in flight, then None

    def __init__(
        self, task: int, vehicle: "Vehicle", server: "Place", share: float, cycles: float
    ) -> None:
        self.task = task
        self.vehicle = vehicle
        self.notes = PLAIN
        self.server = server
        self.target = server.target
        self.share = share
        self.cpu = server.cpu
        self.work = share * cycles / server.cpu  # seconds on a core
        self.core = -1
        self.uplink = self.downlink = NO_RSU  # where each transfer began
        self.fate = ON_TIME  # unless it is cancelled
        self.uploaded = self.queued = self.started = self.computed = nan
        self.returned = self.ended = nan  # back at the vehicle's link; back at the vehicle
        # Running totals over both transfers, and their values when the upload ended.
        self.pause = self.upload_pause = self.airtime = self.upload_airtime = 0.0

    def record(self) -> bytes:
        """Its `RECORDED` values and its notes, as a row of floats. Packing them as it ends, while
        they are still in the processor's cache, is much quicker than reading them later."""
        notes = self.notes
        return _pack(
            self.task, self.target, self.share, self.cpu, self.work, self.core, self.uplink,
            self.downlink, self.fate, self.uploaded, self.queued, self.started, self.computed,
            self.returned, self.ended, self.pause, self.upload_pause, self.airtime,
            self.upload_airtime, _PLAIN_RECORD if notes is PLAIN else notes.record(),
        )  # fmt: skip

    def noted(self) -> Notes:
        """Its notes, to write in."""
        if self.notes is PLAIN:
            self.notes = Notes()
        return self.notes

    def incident(self, now: float, kind: int, node: int) -> "Incident":
        return now, self.task, self.notes.number, kind, node


_PLAIN_RECORD = PLAIN.record()
_pack = Struct(f"{len(Part.RECORDED)}d{len(_PLAIN_RECORD)}s").pack

Incident = tuple[float, int, float, int, int]  # time, task, number, one of codes.INCIDENTS, node
Step = Callable[[Part, float], None]
