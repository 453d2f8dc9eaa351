"""The sections for RSUs, the cellular network, the backhaul and the cloud."""

import math
from typing import Annotated, Literal, Self

from pydantic import model_validator

from vecsim.scenario import units
from vecsim.scenario.distributions import Quantity, expected
from vecsim.scenario.fields import (
    AnyCase,
    DataRate,
    Decibels,
    Frequency,
    InputFile,
    Kinds,
    Length,
    Measure,
    OneOrMany,
    Point,
    Random,
    Section,
    Time,
    Whole,
    XYPair,
    error_at,
    setting,
)
from vecsim.scenario.links import LinkSpec, RadioLink
from vecsim.scenario.site_power import SitePower
from vecsim.scenario.tables import COLUMNS_HELP, UNITS_HELP, Coordinates, SiteColumns, SiteUnits

MAX_RSUS = 20_000

RsuIndex = Annotated[int, Whole(0, MAX_RSUS)]
RsuIndices = Annotated[tuple[RsuIndex, ...], OneOrMany]
_Link = Annotated[LinkSpec, Kinds(LinkSpec)]
_Cores = Annotated[
    int | Literal["unlimited"],
    Whole(1, 10_000, unlimited=True),
    setting(description="A count, or `unlimited`."),
]
_Cpu = Annotated[Frequency, setting(description="The speed of each core.")]


class Spacing(Section):
    """RSUs at even distances, 10 m from the road's centre line."""

    kind: Literal["spacing"] = "spacing"
    every: Annotated[float, Measure(units.LENGTH, low=1, positive=True)] = setting(
        "500 m", description="On a highway the first stands at half this distance."
    )


class Cover(Section):
    """RSUs on the points of the road (or else of the trajectories) that cover most."""

    kind: Literal["cover"] = "cover"
    count: Annotated[int, Whole(0, MAX_RSUS)] | None = setting(
        None, description="By default, as many as it takes to cover all."
    )


class Points(Section):
    """RSUs where you say."""

    kind: Literal["points"] = "points"
    at: tuple[Point, ...] = setting(description="One `[x, y]` per RSU; `[]` for none.")


class SiteFile(Section):
    """RSUs at the sites in a table, which may give each a radius, cores and cpu of its own."""

    kind: Literal["file"] = "file"
    path: InputFile = setting(description="CSV or Parquet, with x and y or longitude and latitude.")
    coordinates: Coordinates = None
    columns: SiteColumns = setting({}, description=COLUMNS_HELP)
    units: SiteUnits = setting({}, description=UNITS_HELP)


Placement = Spacing | Cover | Points | SiteFile


class _Handoff(Section):
    interruption: Time = setting("50 ms", description="How long transfers pause at a handoff.")


class Nearest(_Handoff):
    """The nearest RSU in range serves the vehicle."""

    kind: Literal["nearest"] = "nearest"


class A3(_Handoff):
    """Hand off once another RSU has been clearly stronger for a while."""

    kind: Literal["a3"] = "a3"
    hysteresis: Decibels = setting("3 dB", description="By how much it must be stronger.")
    time_to_trigger: Time = setting("256 ms", description="For how long.")


class PerSlotHandoff(_Handoff):
    """At each boundary, the nearest RSU that is in range now and, on the vehicle's present
    course, at the end of the slot. It then serves for the whole slot."""

    kind: Literal["per_slot"] = "per_slot"


Handoff = Nearest | A3 | PerSlotHandoff


class _Machine(Section):
    cores: _Cores
    queue: Annotated[str, AnyCase] = setting(
        "fifo",
        description="How a core serves its queue: `fifo`, `edf` (earliest deadline first), "
        "`priority` (of the class), `ps` (processor sharing), `reserved` (each part reserves a "
        "speed), or a registered name.",
    )
    preemptive: bool = setting(
        False,
        description="Whether a part that goes first takes the core at once.",
    )

    @model_validator(mode="after")
    def _only_an_order_can_preempt(self) -> Self:
        if self.preemptive and self.queue in ("fifo", "ps", "reserved"):
            raise error_at("preemptive", f"{self.queue} never pre-empts; use edf or priority")
        return self

    @property
    def core_count(self) -> float:
        return math.inf if self.cores == "unlimited" else float(self.cores)


class BackgroundLoad(Section):
    """Jobs that belong to no vehicle. They arrive at random, and share the cores with the tasks."""

    load: Annotated[float, Measure(units.NUMBER, high=1)] = setting(
        description="The share of the server's cores that the jobs keep busy, on average."
    )
    cycles: Annotated[Quantity, Random(units.CYCLES)] = setting(
        {"exponential": "0.5 Gcycles"}, description="The work of one job."
    )
    priority: Annotated[float, Measure(units.NUMBER, low=-math.inf)] = setting(
        0, description="Under `queue: priority`, the highest goes first."
    )
    at: RsuIndices | None = setting(
        None, description="The indices of the servers that have this load; by default all."
    )

    @model_validator(mode="after")
    def _a_job_is_not_tiny(self) -> Self:
        if expected(self.cycles) < 1e5:  # or else a simulated second would take too many events
            raise error_at("cycles", "the mean must be at least 0.1 Mcycles; give larger jobs")
        return self

    def is_at(self, server: int) -> bool:
        """Whether the server with this index has the load."""
        return self.at is None or server in self.at


class Server(_Machine):
    """The MEC server at each RSU."""

    cores: _Cores = setting(4)
    cpu: _Cpu = setting("5 GHz")
    capacity: Annotated[int, Whole(0, 10**9)] | None = setting(
        None,
        description="The most parts that it takes on at once, those on their way included. "
        "More overflow to the cloud, or stay on their vehicles.",
    )
    storage: Annotated[float, Measure(units.DATA)] | None = setting(
        None, description="The room for the images of shared `services`; by default unlimited."
    )
    eviction: Annotated[Literal["lru", "lfu", "manual"], AnyCase] = setting(
        "lru",
        description="Which image makes room: the least recently used (`lru`), the least "
        "frequently used (`lfu`), or only what the policy evicts (`manual`).",
    )
    power: SitePower | None = setting(None, description="Absent unless given.")
    background: BackgroundLoad | None = setting(None, description="Absent unless given.")

    @model_validator(mode="after")
    def _a_load_is_a_share_of_some_cores(self) -> Self:
        if self.background and self.cores == "unlimited":
            raise error_at("background", "no load fills unlimited cores; give a number of cores")
        return self


class OwnServer(Section):
    """What differs at some RSUs."""

    at: RsuIndices = setting(description="Their indices.")
    cores: Annotated[int, Whole(1, 10_000)] | None = setting(
        None, description="By default the usual."
    )
    cpu: Frequency | None = setting(None, description="Likewise.")


class Interference(Section):
    """Uploads disturb the other cells that use the same band."""

    reuse: Annotated[int, Whole(1, MAX_RSUS)] = setting(
        1,
        description="The number of bands. RSU i uses band i modulo this, at its whole `bandwidth`.",
    )
    range: Length | None = setting(
        None, description="RSUs further apart do not disturb each other; by default 4 x `radius`."
    )


class Rsus(Section):
    """Roadside units. Each has an uplink, a downlink and a server."""

    placement: Annotated[Placement, Kinds(Placement)] | None = setting(
        None, description="By default `spacing` on a highway, and `cover` elsewhere."
    )
    radius: Length = setting("300 m", description="How far an RSU reaches over the ground.")
    link: _Link = setting("highway_los", description="Between a vehicle and an RSU.")
    handoff: Annotated[Handoff, Kinds(Handoff)] = setting(
        "nearest", description="Which RSU serves a vehicle."
    )
    server: Server = setting({}, description="The MEC server at each RSU.")
    servers: Annotated[tuple[OwnServer, ...], OneOrMany] = setting(
        [], description="Those that differ."
    )
    interference: Interference | None = setting(None, description="Absent unless given.")

    @model_validator(mode="after")
    def _a3_needs_a_signal(self) -> Self:
        if isinstance(self.handoff, A3) and not isinstance(self.link, RadioLink):
            raise error_at(
                "handoff.kind",
                f"a3 compares signal strengths, and a {self.link.kind} link has none; "
                "use nearest, or a radio link such as urban_los",
            )
        link = self.link
        if self.interference and not (link.has_snr and link.shared and link.split != "per_slot"):
            raise error_at(
                "interference",
                "this needs a radio link whose airtime is shared, or one with split: noma; use one",
            )
        return self


class Cellular(Section):
    """One link that covers the whole map."""

    link: _Link = setting("macro", description="Between a vehicle and the base station.")
    at: Point | None = setting(
        None, description="The base station of a radio link; by default the map's centre."
    )


class BackhaulLink(Section):
    """A wire between two RSUs, both ways."""

    between: Annotated[tuple[RsuIndex, RsuIndex], XYPair] = setting(description="Their indices.")
    rate: DataRate | None = setting(None, description="By default the backhaul's.")
    latency: Time | None = setting(None, description="Likewise.")


class Backhaul(Section):
    """The wires between RSUs, and from them to the cellular network and the cloud."""

    rate: DataRate | None = setting(None, description="Of each wire; by default unlimited.")
    latency: Time = setting("0 ms", description="Paid on every hop.")
    shared: bool = setting(False, description="Whether transfers on one wire share its `rate`.")
    neighbours: Annotated[int, Whole(0, 20)] | None = setting(
        None,
        description="Makes it a graph: each RSU is wired to this many of the nearest, and the "
        "shortest further wires join them all.",
    )
    links: Annotated[tuple[BackhaulLink, ...], OneOrMany] = setting(
        [], description="Makes it a graph, or adds to that of `neighbours`."
    )


class V2v(Section):
    """Nearby vehicles as targets."""

    range: Length = setting("150 m", description="Beyond it the sidelink breaks.")
    link: _Link = setting(
        {"kind": "urban_los", "bandwidth": "10 MHz", "station_height": "1.5 m"},
        description="Each helper has one, which the transfers to it share.",
    )
    candidates: Annotated[int, Whole(1, 100)] = setting(
        3, description="How many of the nearest helpers a task may choose from."
    )
    parked: tuple[Point, ...] = setting([], description="Further helpers, which make no tasks.")
    parked_cpu: Frequency = setting("2 GHz", description="The speed of each of those.")


class Cloud(_Machine):
    """A far server."""

    cores: _Cores = setting("unlimited")
    cpu: _Cpu = setting("10 GHz")
    latency: Time = setting("40 ms", description="One way; paid both ways.")
    rate: DataRate | None = setting(
        None, description="Of its link, each way; by default unlimited."
    )
    via: Annotated[Literal["rsu", "cellular"], AnyCase] | None = setting(
        None, description="By default `cellular` if there is such a section, else `rsu`."
    )
