"""What the readers give back."""

import math
from dataclasses import dataclass

from vecsim.columns import Array, Columns


@dataclass(frozen=True, eq=False)
class Edge:
    """A stretch of road in one direction, from one junction to the next."""

    name: str
    start: str
    end: str
    shape: Array  # (points, 2), in metres
    length: float  # as the map states it, which may differ from the shape's
    speed_limit: float = math.inf


@dataclass(frozen=True, eq=False)
class RoadMap:
    edges: list[Edge]
    turns: list[tuple[int, int]]  # which edge may follow which, by index


@dataclass(frozen=True, eq=False)
class Recording:
    """Recorded positions of vehicles."""

    names: list[str]
    samples: Columns  # vehicle (an index into names), time, x, y, speed (NaN if not recorded)
    times: Array  # every moment at which vehicles were recorded, even if there were none
