"""What OpenStreetMap's tags mean for a car, and the turns at plain junctions."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from vecsim.formats.data import Edge

NOT_FOR_CARS = "ways not open to cars"

_MAIN_ROADS = "motorway", "trunk", "primary", "secondary", "tertiary"
_DRIVABLE = {
    *_MAIN_ROADS,
    *(f"{road}_link" for road in _MAIN_ROADS),
    *("unclassified", "residential", "living_street", "service", "road"),
}
_NO_THROUGH_SERVICE = {"driveway", "parking_aisle", "drive-through", "emergency_access"}
_FORBIDDEN = {"no", "private", "agricultural", "forestry", "emergency", "psv", "bus", "military"}
_ACCESS_KEYS = "motorcar", "motor_vehicle", "vehicle", "access"  # the most specific first
_KM_PER_HOUR = {"mph": 1.609344, "knots": 1.852}
_ZONES = {"walk": 7, "living_street": 10, "urban": 50}  # km/h; other zones differ by country

Tags = Mapping[str, str]


def is_drivable(tags: Tags) -> bool:
    access = next((tags[key] for key in _ACCESS_KEYS if key in tags), "yes")
    return (
        tags.get("highway") in _DRIVABLE
        and tags.get("area") != "yes"
        and tags.get("service") not in _NO_THROUGH_SERVICE
        and tags.get("oneway") != "reversible"  # its direction depends on the hour
        and not set(access.split(";")) <= _FORBIDDEN
    )


def directions(tags: Tags) -> tuple[bool, bool]:
    """Whether a way may be driven forward, and backward."""
    implied = tags.get("junction") in ("roundabout", "circular") or tags["highway"] == "motorway"
    oneway = tags.get("oneway", "yes" if implied else "no").lower()
    return oneway not in ("-1", "reverse"), oneway not in ("yes", "true", "1")


def speed_limit(maxspeed: str) -> float:
    """In m/s: the lowest that the text gives, or inf."""
    numbers = re.findall(r"(\d+(?:\.\d+)?)\s*(mph|knots)?", maxspeed.lower())
    limits = [float(number) * _KM_PER_HOUR.get(unit, 1) for number, unit in numbers]
    limits = limits or [limit for zone, limit in _ZONES.items() if zone in maxspeed]
    return min(filter(None, limits), default=math.inf) / 3.6


def free_turns(edges: Sequence[Edge]) -> list[tuple[int, int]]:
    """Every turn at each junction; but a U-turn only where there is no other way on."""
    leaving = defaultdict(list)
    for index, edge in enumerate(edges):
        leaving[edge.start].append(index)
    turns = []
    for index, edge in enumerate(edges):
        came_from = edge.shape[-2].tolist()
        onward = [each for each in leaving[edge.end] if edges[each].shape[1].tolist() != came_from]
        turns += [(index, each) for each in onward or leaving[edge.end]]
    return turns
