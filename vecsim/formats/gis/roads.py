"""A layer of lines as a network of roads."""

import math
import re
from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from vecsim.columns import Array
from vecsim.formats import streets
from vecsim.formats.data import Edge, RoadMap
from vecsim.formats.gis.layers import LINES, Features, read_features
from vecsim.formats.opening import library
from vecsim.scenario.roads import RoadFile

_TOUCH = 1.0  # m; a line that ends this near to another meets it
_METRES_PER_DEGREE = 111_200.0
_NO = "no", "f", "false", "0"
_USED = {*streets.TAGS, "bridge", "tunnel", "layer", "other_tags"} - {"zone", "source", "area"}


def read_gis_roads(spec: RoadFile, kind: str) -> RoadMap:
    """Lines meet where they touch, and where they cross on one level. Attributes have the meaning
    of OpenStreetMap's tags; a layer that has no `highway` is all roads."""
    features = read_features(spec.path, kind, LINES, spec.layer, "road", ("tracks", "routes"))
    named = features.named(spec.columns, spec.path, "road")
    if "highway" not in named and (column := _column_of_classes(features)):
        named["highway"] = column
    rows = list(map(_as_tags, features.tags(named)))
    usual = {} if any("highway" in row for row in rows) else {"highway": "road"}
    ways = [streets.merged_street(usual | row) for row in rows]
    drivable = np.flatnonzero([any(way.open) for way in ways])
    found: list[Edge] = []
    levels = np.unique([_level(rows[each]) for each in drivable], return_inverse=True)[1]
    for line, start, end, shape in _stretches(features.shapes[drivable], levels):
        way = ways[drivable[line]]
        for side, (a, b, points) in enumerate([(start, end, shape), (end, start, shape[::-1])]):
            if way.open[side]:
                found.append(way.edge(side, f"{a}-{b}", a, b, points))
    # OSMnx exports a two-way street as a line for each direction, and marks both as two-way.
    edges = list({(each.name, each.shape.tobytes()): each for each in found}.values())
    left_out = features.left_out | {
        streets.NOT_FOR_CARS: len(ways) - len(drivable),
        "edges that are drawn twice, which are merged": len(found) - len(edges),
    }
    left_out |= Counter(reason for each in drivable for reason in sorted(ways[each].left_out))
    read = {"format": "GIS layer", "lines": len(ways)}
    turns, unused = streets.free_turns(edges), features.unused(_USED, named)
    assumed = {"lines that count as roads, with no road.columns.highway": len(ways) * len(usual)}
    return RoadMap(edges, turns, features.coordinates, read, left_out, (0, 0), unused, assumed)


def _column_of_classes(features: Features) -> str | None:
    """In a layer with no `highway`: one that mostly has its values, as Geofabrik's `fclass`."""
    columns = {name.lower(): features.attributes[name] for name in features.attributes.column_names}
    for name, column in columns.items() if "highway" not in columns else ():
        values = [streets.listed(str(each).lower())[0] for each in column.to_pylist() if each]
        if name == "fclass" or sum(each in streets.CLASSES for each in values) > len(values) / 2:
            return name
    return None


def _as_tags(row: dict[str, str]) -> dict[str, str]:
    """GDAL packs OpenStreetMap's rarer tags into one text. Geofabrik gives an unknown speed
    as 0."""
    tags = dict(re.findall(r'"([^"]+)"=>"([^"]*)"', row.get("other_tags", ""))) | row
    tags = {key: value.removesuffix(".0") for key, value in tags.items()}
    if kind := tags.get("highway"):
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
    parts, pair = shapely.get_parts(shared, return_index=True)
    is_point = shapely.get_dimensions(parts) == 0
    # Lines that run together meet only where they join and part.
    ends_of_runs, run = shapely.get_coordinates(
        shapely.boundary(shapely.line_merge(shared)), return_index=True
    )
    crossings = np.vstack([shapely.get_coordinates(parts[is_point]), ends_of_runs])
    pair = np.append(pair[is_point], run)
    return (
        np.concatenate([own, touched[meets], one[level][pair]]),
        np.concatenate([ends, ends[end[meets]], shapely.points(crossings)]),
    )


def _metres_per_unit(points: Array) -> Array:
    """Near enough to tell what touches. No map in metres lies within a few units."""
    if np.ptp(points, axis=0).max() > 5 or abs(points).max() > 180:
        return np.ones(2)
    return _METRES_PER_DEGREE * np.array([abs(math.cos(math.radians(points[0, 1]))) + 1e-9, 1])
