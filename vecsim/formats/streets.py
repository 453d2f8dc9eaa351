"""What OpenStreetMap's tags mean for a car, and the turns at plain junctions."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from vecsim.columns import Array
from vecsim.formats.data import Edge
from vecsim.formats.speed_limits import speed_limit

NOT_FOR_CARS = "ways not open to cars"
CAR_MODES = "motorcar", "motor_vehicle", "vehicle"  # what a car is, the most specific first

_MAIN_ROADS = "motorway", "trunk", "primary", "secondary", "tertiary"
_DRIVABLE = {
    *_MAIN_ROADS,
    *(f"{road}_link" for road in _MAIN_ROADS),
    *("unclassified", "residential", "living_street", "service", "road"),
}
CLASSES = _DRIVABLE | {  # the usual values of `highway`
    *("footway", "path", "steps", "cycleway", "pedestrian", "track", "bridleway", "busway"),
    *("corridor", "platform", "construction", "proposed", "raceway"),
}
TAGS = {  # those that say how a car may use a way, also with subkeys such as `maxspeed:forward`
    *("highway", "access", "service", "area", "junction", "oneway", "lanes", *CAR_MODES),
    *("maxspeed", "speed_kph", "zone", "source"),
}
_NO_THROUGH_SERVICE = {"driveway", "parking_aisle", "drive-through", "emergency_access"}
_FORBIDDEN = {
    *("no", "private", "permit", "agricultural", "forestry", "delivery"),
    *("emergency", "psv", "bus", "taxi", "military"),
}
_SOLID_BARRIERS = {
    *("block", "bollard", "bus_trap", "chain", "cycle_barrier", "debris", "fence"),
    *("jersey_barrier", "kissing_gate", "planter", "stile", "sump_buster", "turnstile", "wall"),
}
_MOST_LANES = 8
_DIRECTIONS = "forward", "backward"
_ONEWAY = {  # whether each direction is open; T and F are Geofabrik's, which OSMnx takes too
    **dict.fromkeys(("yes", "true", "1", "F"), (True, False)),
    **dict.fromkeys(("-1", "reverse", "T"), (False, True)),
    **dict.fromkeys(("no", "false", "0", "B", "alternating"), (True, True)),
    "reversible": (False, False),  # its direction depends on the hour
}
_ZONE_KEYS = "maxspeed:type", "source:maxspeed", "zone:maxspeed", "zone:traffic"
_CONDITIONAL_WORDS = {*CAR_MODES, *_DIRECTIONS, "access", "oneway", "maxspeed", "conditional"}

Tags = Mapping[str, str]


class Street(NamedTuple):
    """How a car may use a way. The pairs are for its forward and its backward direction."""

    open: tuple[bool, ...] = (False, False)
    speed_limits: tuple[float, ...] = (math.inf, math.inf)  # m/s
    left_out: frozenset[str] = frozenset()  # the reasons for which some of its tags are not used
    lanes: tuple[int, ...] = (1, 1)
    kind: str = "road"

    def edge(self, side: int, name: str, start: str, end: str, shape: Array) -> Edge:
        """Its forward (0) or backward (1) direction, between two junctions, as it is drawn."""
        limit, lanes = self.speed_limits[side], self.lanes[side]
        return Edge(name, start, end, shape, math.nan, limit, lanes=lanes, kind=self.kind)


def street(tags: Tags) -> Street:
    """Read the tags of a way."""
    if (
        tags.get("highway") not in _DRIVABLE
        or tags.get("area") == "yes"
        or tags.get("service") in _NO_THROUGH_SERVICE
    ):
        return Street()
    left_out: set[str] = set()
    is_open = tuple(
        allowed and _admits_cars(tags, direction) is not False
        for direction, allowed in zip(_DIRECTIONS, _oneway(tags, left_out), strict=True)
    )
    limits = tuple(_speed_limit(tags, direction, left_out) for direction in _DIRECTIONS)
    if any(
        key.endswith(":conditional") and {*key.split(":")} <= _CONDITIONAL_WORDS for key in tags
    ):
        left_out.add("conditional rules of ways")
    return Street(is_open, limits, frozenset(left_out), _lanes(tags, is_open), tags["highway"])


def merged_street(tags: Tags) -> Street:
    """An edge that OSMnx merged from several ways has lists of values; the strictest holds."""
    return _strictest(*(each for each in tags.items() if each[0].partition(":")[0] in TAGS))


@lru_cache(maxsize=4096)
def _strictest(*tags: tuple[str, str]) -> Street:
    values = {key: listed(value) for key, value in tags}
    first = {key: each[0] for key, each in values.items()}
    others = (first | {key: value} for key, each in values.items() for value in each[1:])
    is_open, limits, left_out, lanes, kinds = zip(*map(street, (first, *others)), strict=True)
    return Street(
        tuple(map(all, zip(*is_open, strict=True))),
        tuple(map(min, zip(*limits, strict=True))),
        frozenset().union(*left_out),
        tuple(map(min, zip(*lanes, strict=True))),
        kinds[0],
    )


def listed(value: str) -> list[str]:
    """The values of a tag, which may be a list as Python or JSON writes it."""
    if not value.startswith("["):
        return [value]
    return [re.sub(r"^u?['\"]|['\"]$", "", each.strip()) for each in value[1:-1].split(",")]


def stops_cars(tags: Tags) -> bool:
    """Whether a node with these tags is a barrier that a car cannot pass."""
    if "barrier" not in tags:
        return False
    admits = _admits_cars(tags, "forward")
    return tags["barrier"] in _SOLID_BARRIERS if admits is None else not admits


def for_cars(tags: Tags, key: str, direction: str = "") -> str | None:
    """The value of the most specific `key[:mode][:direction]` that holds for a car."""
    for mode in (*(f"{key}:{mode}" for mode in CAR_MODES), key):
        if value := tags.get(f"{mode}:{direction}") or tags.get(mode):
            return value
    return None


def _lanes(tags: Tags, is_open: tuple[bool, ...]) -> tuple[int, ...]:
    """`lanes` counts both directions."""

    def stated(key: str) -> int:
        found = re.match(r"\d\d?(?!\d)", tags.get(key, ""))
        return int(found[0]) if found else 0

    each = stated("lanes") // max(sum(is_open), 1) or (2 if tags["highway"] == "motorway" else 1)
    return tuple(
        min(stated(f"lanes:{direction}") or each, _MOST_LANES) for direction in _DIRECTIONS
    )


def _admits_cars(tags: Tags, direction: str) -> bool | None:
    for key in (*CAR_MODES, "access"):
        if value := tags.get(f"{key}:{direction}") or tags.get(key):
            return not {each.strip() for each in value.lower().split(";")} <= _FORBIDDEN
    return None


def _oneway(tags: Tags, left_out: set[str]) -> tuple[bool, bool]:
    if value := for_cars(tags, "oneway"):
        if known := _ONEWAY.get(value.strip()) or _ONEWAY.get(value.strip().lower()):
            return known
        left_out.add("unknown values of oneway")
    implied = tags.get("junction") in ("roundabout", "circular") or tags["highway"] == "motorway"
    return True, not implied


def _speed_limit(tags: Tags, direction: str, left_out: set[str]) -> float:
    stated = for_cars(tags, "maxspeed", direction)
    # These keys also hold words such as `sign`, which say only where a limit came from.
    zones = [tags[key] for key in _ZONE_KEYS if ":" in tags.get(key, "")]
    for value in filter(None, (stated, *zones, tags.get("speed_kph"))):
        if limit := speed_limit(value):
            return limit
        left_out.add("unknown values of maxspeed")
    return math.inf


def is_u_turn(before: Edge, after: Edge) -> bool:
    """Whether `after` leads back along the stretch on which `before` arrived."""
    return bool(before.shape[-2].tolist() == after.shape[1].tolist())


def free_turns(
    edges: Sequence[Edge], allowed: Callable[[int, int], bool] = lambda before, after: True
) -> list[tuple[int, int]]:
    """Every `allowed` turn at each junction; but a U-turn only where there is no other way on."""
    leaving = defaultdict(list)
    for index, edge in enumerate(edges):
        leaving[edge.start].append(index)
    turns = []
    for index, edge in enumerate(edges):
        options = [each for each in leaving[edge.end] if allowed(index, each)]
        onward = [each for each in options if not is_u_turn(edge, edges[each])]
        turns += [(index, each) for each in onward or options]
    return turns
