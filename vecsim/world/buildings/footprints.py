"""Buildings in the scenario's frame."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from vecsim.columns import Array, Columns, run_starts
from vecsim.formats.opening import library
from vecsim.world.shared import Shared

if TYPE_CHECKING:
    from vecsim.world.propagation.urban.walls import Walls


def geometry() -> Any:
    """The library shapely."""
    return library("shapely", "a link among buildings")


@dataclass(frozen=True, eq=False)
class Buildings(Shared):
    """`shapes` are shapely's polygons, each with a `height` (m). `facts` says what was read. A ray
    passes below a building's `base` (m), which is on the ground by default."""

    shapes: Array
    height: Array
    facts: dict[str, Any]
    base: Array | None = None

    @classmethod
    def from_outlines(cls, outlines: Columns) -> Self:
        """The inverse of `outlines`."""
        shapely, opens = geometry(), run_starts(outlines.ring)
        rings = shapely.linearrings(outlines.x, outlines.y, indices=outlines.ring)
        shapes = shapely.polygons(rings, indices=outlines.building[opens])
        return cls(shapes, outlines.height[run_starts(outlines.building)], {})

    @cached_property
    def outlines(self) -> Columns:
        """Every corner of every ring. Outer rings run anticlockwise, and courtyards clockwise."""
        shapely = geometry()
        rings, building = shapely.get_rings(shapely.orient_polygons(self.shapes), return_index=True)
        corners, ring = shapely.get_coordinates(rings, return_index=True)
        (x, y), building = corners.T, building[ring]
        return Columns(building=building, ring=ring, x=x, y=y, height=self.height[building])

    @cached_property
    def walls(self) -> "Walls":
        """For following rays."""
        from vecsim.world.propagation.urban.walls import Walls

        corners = self.outlines
        first = np.flatnonzero(np.diff(corners.ring) == 0)
        walls = corners.take(first).extended(end_x=corners.x[first + 1], end_y=corners.y[first + 1])
        base = np.zeros(len(first)) if self.base is None else self.base[walls.building]
        return Walls(walls.extended(base=base))

    def at(self, points: Array) -> Array:
        """For each row of (x, y), the building that it lies in or on; or -1."""
        point, building = self._tree.query(geometry().points(points), "dwithin", 0.05)
        found = np.full(len(points), -1)
        found[point] = building
        return found

    @cached_property
    def _tree(self) -> Any:
        return geometry().STRtree(self.shapes)


def outlines_of(buildings: Buildings | None) -> Columns:
    """`Buildings.outlines`, or none."""
    if buildings:
        return buildings.outlines
    whole, real = np.empty(0, int), np.empty(0)
    return Columns(building=whole, ring=whole, x=real, y=real, height=real)
