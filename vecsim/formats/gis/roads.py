"""A layer of lines as a network of roads."""

import math
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from vecsim.columns import Array
from vecsim.formats import streets
from vecsim.formats.data import Edge, RoadMap
from vecsim.formats.gis.layers import LINES, read_features
from vecsim.formats.opening import library

_TOUCH = 1.0  # m; a line that ends this near to another meets it
_METRES_PER_DEGREE = 111_200.0
_NO = "no", "f", "false", "0"
_USED = (
    "highway fclass oneway maxspeed lanes bridge tunnel layer access service junction other_tags"
)


def read_gis_roads(path: Path, kind: str, layer: str | None) -> RoadMap:
    """Lines meet where they touch, and where they cross on one level. Attributes have the meaning
    of OpenStreetMap's tags; a layer that has no `highway` is all roads."""
    features = read_features(path, kind, LINES, layer, "road", ("tracks", "routes"))
    rows = list(map(_as_tags, features.tags()))
    usual = {} if any("highway" in row for row in rows) else {"highway": "road"}
    ways = [streets.street(usual | row) for row in rows]
    drivable = np.flatnonzero([any(way.open) for way in ways])
    edges: list[Edge] = []
    levels = np.unique([_level(rows[each]) for each in drivable], return_inverse=True)[1]
    for line, start, end, shape in _stretches(features.shapes[drivable], levels):
        way = ways[drivable[line]]
        for side, (a, b, points) in enumerate([(start, end, shape), (end, start, shape[::-1])]):
            if way.open[side]:
                edges.append(way.edge(side, f"{a}-{b}", a, b, points))
    left_out = features.left_out | {streets.NOT_FOR_CARS: len(ways) - len(drivable)}
    left_out |= Counter(reason for each in drivable for reason in sorted(ways[each].left_out))
    unused = [
        each
        for each in features.attributes.column_names
        if each.lower().partition(":")[0] not in (*_USED.split(), *streets.CAR_MODES)
    ]
    read = {"format": "GIS layer", "lines": len(ways)}
    return RoadMap(
        edges,
        streets.free_turns(edges),
        features.coordinates,
        read,
        left_out,
        unused_columns=tuple(unused),
    )


def _as_tags(row: dict[str, str]) -> dict[str, str]:
    """GDAL packs OpenStreetMap's rarer tags into one text. Geofabrik says `fclass`, and gives an
    unknown speed as 0."""
    tags = dict(re.findall(r'"([^"]+)"=>"([^"]*)"', row.get("other_tags", ""))) | row
    tags = {key: value.removesuffix(".0") for key, value in tags.items()}
    if kind := tags.get("highway") or tags.get("fclass"):
        tags["highway"] = kind.lower()
    return {key: value for key, value in tags.items() if (key, value) != ("maxspeed", "0")}


def _level(tags: dict[str, str]) -> str:
    flags = (tags.get(key, "no").lower() not in _NO for key in ("bridge", "tunnel"))
    return repr((*flags, tags.get("layer", "0")))


def _stretches(lines: Array, levels: Array) -> list[tuple[int, str, str, Array]]:
    """Each line, cut at its junctions: its index, both junctions, and the points between them."""
    if not len(lines):
        return []
    shapely = library("shapely", "a GIS file")
    scale = _metres_per_unit(shapely.get_coordinates(lines))
    lines = shapely.transform(lines, lambda points: points * scale)
    line, points = _meetings(shapely, lines, levels)
    along = shapely.line_locate_point(lines[line], points)
    along[len(lines) : 2 * len(lines)] = shapely.length(lines)  # a ring ends where it begins
    places = shapely.get_coordinates(points)
    near = KDTree(places).query_pairs(_TOUCH, output_type="ndarray").T
    _, junction = connected_components(
        coo_array((np.ones(near.shape[1]), near), (len(places),) * 2)
    )
    centres = places[np.unique(junction, return_index=True)[1]]
    order, found = np.lexsort((along, line)), []
    for index, cuts in enumerate(np.split(order, line[order].searchsorted(range(1, len(lines))))):
        corners = shapely.get_coordinates(lines[index])
        reached = np.append(0, np.hypot(*np.diff(corners, axis=0).T).cumsum())
        for a, b in pairwise(cuts.tolist()):
            if junction[a] != junction[b] or along[b] - along[a] > 4 * _TOUCH:
                inner = corners[(reached > along[a] + 1e-3) & (reached < along[b] - 1e-3)]
                shape = np.vstack([centres[junction[a]], inner, centres[junction[b]]]) / scale
                found.append((index, str(junction[a]), str(junction[b]), shape))
    return found


def _meetings(shapely: Any, lines: Array, levels: Array) -> tuple[Array, Array]:
    """Lines, each with a point at which it is cut: all starts, all ends, and then where others
    meet it. A bridge meets other roads only at a shared end, or where one of them has a corner."""
    own, tree = np.tile(np.arange(len(lines)), 2), shapely.STRtree(lines)
    ends = np.append(shapely.get_point(lines, 0), shapely.get_point(lines, -1))
    end, touched = tree.query(ends, "dwithin", _TOUCH)
    meets = (levels[own[end]] == levels[touched]) | shapely.dwithin(
        ends[end], shapely.extract_unique_points(lines)[touched], 1e-3
    )
    meets &= own[end] != touched
    one, other = tree.query(lines, "intersects")
    level = (one != other) & (levels[one] == levels[other])
    shared = shapely.intersection(lines[one[level]], lines[other[level]])
    crossings, pair = shapely.get_coordinates(shared, return_index=True)
    return (
        np.concatenate([own, touched[meets], one[level][pair]]),
        np.concatenate([ends, ends[end[meets]], shapely.points(crossings)]),
    )


def _metres_per_unit(points: Array) -> Array:
    """Near enough to tell what touches. No map in metres lies within a few units."""
    if np.ptp(points, axis=0).max() > 5 or abs(points).max() > 180:
        return np.ones(2)
    return _METRES_PER_DEGREE * np.array([abs(math.cos(math.radians(points[0, 1]))) + 1e-9, 1])
