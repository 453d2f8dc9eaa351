"""Outlines of buildings, from OpenStreetMap, from SUMO's shapes, or from a GIS layer."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from vecsim.errors import ScenarioError
from vecsim.formats.data import DEGREES, METRES, Footprints
from vecsim.formats.opening import (
    GIS,
    MAX_MAP_BYTES,
    SUMO_SHAPES,
    TO_GIS,
    damaged_xml,
    format_of,
    library,
    open_bytes,
    refuse_layer,
)
from vecsim.formats.osm import opened_osm, read_nodes
from vecsim.scenario.units import FOOT

_STOREY = 3.0  # m
_NO_WALLS = "roofs, and buildings under the ground"
_LEVELS = "building:levels", "building_levels", "building_l", "levels", "floors", "num_floors"

Tags = Mapping[str, str]


def read_buildings(path: Path, layer: str | None = None, untyped: bool = True) -> Footprints:
    """With `untyped`, SUMO's polygons that have no type count as buildings."""
    kind = format_of(path, ("<osm>", "pbf", *SUMO_SHAPES, *GIS), "a file of buildings", TO_GIS)
    if kind in GIS:
        return _from_gis(path, kind, layer)
    refuse_layer(layer, path, "buildings")
    shapely = library("shapely", "a link among buildings")
    if kind in SUMO_SHAPES:
        return _from_sumo(shapely, path, untyped)
    return _from_osm(shapely, path, kind.strip("<>"))


def _footprints(
    found: Sequence[tuple[Any, Tags]], coordinates: str, left_out: dict[str, int], **more: Any
) -> Footprints:
    walled = [(shape, _height(tags)) for shape, tags in found if _has_walls(tags)]
    shapes, heights = np.array(walled, object).reshape(-1, 2).T
    left_out = left_out | {_NO_WALLS: len(found) - len(walled)}
    return Footprints(shapes, heights.astype(float), coordinates, left_out, **more)


def _has_walls(tags: Tags) -> bool:
    below = tags.get("location") == "underground" or (
        tags.get("layer", "").startswith("-") and not _height(tags) > 0
    )
    return tags.get("building") not in ("roof", "carport", "bridge", "no") and not below


def _height(tags: Tags) -> float:
    """In metres, or NaN. A height may be in feet, and may have a decimal comma."""
    for key, metres in ("height", 1.0), *((each, _STOREY) for each in _LEVELS):
        found = re.match(r"\s*(\d+(?:[.,]\d+)?)\s*(ft|feet|')?", tags.get(key, ""))
        if found and (number := float(found[1].replace(",", "."))):
            return number * (FOOT if found[2] else metres)
    return math.nan


def _from_gis(path: Path, kind: str, layer: str | None) -> Footprints:
    """If some polygons have the attribute `building`, the others are parks and the like."""
    from vecsim.formats.gis.layers import POLYGONS, read_features

    features = read_features(path, kind, POLYGONS, layer, "buildings")
    polygons = list(zip(features.shapes, features.tags(), strict=True))
    found = [each for each in polygons if "building" in each[1]] or polygons
    others = {"polygons that are not buildings": len(polygons) - len(found)}
    known = "building", "height", "location", "layer", *_LEVELS
    unused = tuple(each for each in features.attributes.column_names if each.lower() not in known)
    return _footprints(
        found, features.coordinates, features.left_out | others, unused_columns=unused
    )


def _from_osm(shapely: Any, path: Path, kind: str) -> Footprints:
    """A building is a closed way, or a relation whose ways join into its rings."""
    with opened_osm(path, kind) as file:
        buildings = [
            (
                [item.id] if item.is_way() else [m.ref for m in item.members if m.type == "w"],
                dict(item.tags),
            )
            for item in file.objects(["WAY", "RELATION"], ["building"])
            if file.exists(item) and (item.is_way() or item.tags.get("type") == "multipolygon")
        ]
        wanted = {way for ways, _ in buildings for way in ways}
        nodes_of = {
            way.id: [node.ref for node in way.nodes]
            for way in file.objects(["WAY"])
            if way.id in wanted
        }
        places, _ = read_nodes(file, {n for nodes in nodes_of.values() for n in nodes})
    found = []
    for ways, tags in buildings:
        lines = [[places[n] for n in nodes_of.get(way, ()) if n in places] for way in ways]
        area = shapely.build_area(
            shapely.MultiLineString([each for each in lines if len(each) > 1])
        )
        if not area.is_empty:
            found.append((area, tags))
    return _footprints(
        found, DEGREES, {"buildings with no whole outline": len(buildings) - len(found)}
    )


def _from_sumo(shapely: Any, path: Path, untyped: bool) -> Footprints:
    with open_bytes(path, MAX_MAP_BYTES) as file:
        try:
            root = ElementTree.parse(file).getroot()
        except ElementTree.ParseError as error:
            raise damaged_xml(path, error.position[0], error) from None
    found, in_degrees, polygons = [], set[bool](), root.findall("poly")
    for polygon in polygons:
        tags = {each.get("key", ""): each.get("value", "") for each in polygon.iterfind("param")}
        kind, _, subkind = polygon.get("type", "").partition(".")
        if kind == "building" or "building" in tags or (untyped and kind in ("", "unknown")):
            try:
                corners = [
                    [float(n) for n in each.split(",")[:2]]
                    for each in polygon.get("shape", "").split()
                ]
                shape = shapely.Polygon(corners) if len(corners) > 2 else None
            except ValueError:
                raise ScenarioError(
                    f"{path}: the shape of the polygon '{polygon.get('id')}' is not like "
                    '"0,0 10,0 10,10"; mend it.'
                ) from None
            if shape:
                in_degrees.add(polygon.get("geo", "").lower() in ("1", "true"))
                found.append(
                    (shape, {"building": subkind, "height": polygon.get("height", "")} | tags)
                )
    if len(in_degrees) > 1:
        raise ScenarioError(f"{path} has polygons in degrees and in metres; write all in one way.")
    left_out = {"polygons that are not buildings": len(polygons) - len(found)}
    location = next((each.attrib for each in root.iterfind("location")), {})
    if True in in_degrees or len(projection := location.get("projParameter", "!")) < 2:
        return _footprints(found, DEGREES if True in in_degrees else METRES, left_out)
    try:
        x, y = map(float, location.get("netOffset", "0,0").split(",")[:2])
    except ValueError:
        raise ScenarioError(f"{path}: its netOffset is not two numbers; mend it.") from None
    return _footprints(found, projection, left_out, offset=(x, y))
