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
    format_of,
    library,
    open_bytes,
    parsing_xml,
    refuse_layer,
)
from vecsim.formats.osm import opened_osm, read_nodes
from vecsim.scenario.buildings import BuildingFile
from vecsim.scenario.units import FOOT

_STOREY = 3.0  # m
_PART = "building:part"
_OTHERS = "polygons that are not buildings"
_NO_WALLS = "roofs, and buildings under the ground"
_LEVELS = "building:levels", "building_levels", "building_l", "levels", "floors", "num_floors"

Tags = Mapping[str, str]


def read_buildings(spec: BuildingFile) -> Footprints:
    """The buildings that a file holds."""
    path = spec.path
    kind = format_of(path, ("<osm>", "pbf", *SUMO_SHAPES, *GIS), "a file of buildings", TO_GIS)
    if kind in GIS:
        return _from_gis(spec, kind)
    refuse_layer(spec.layer, path, "buildings", spec.columns)
    shapely = library("shapely", "a link among buildings")
    if kind in SUMO_SHAPES:
        return _from_sumo(shapely, path)
    return _from_osm(shapely, path, kind.strip("<>"))


def _footprints(
    polygons: Sequence[tuple[Any, Tags]], coordinates: str, left_out: dict[str, int], **more: Any
) -> Footprints:
    """If some polygons have the tag `building`, the others are parks and the like."""
    found = [each for each in polygons if each[1].keys() & {"building", _PART}] or polygons
    walled = [(shape, tags) for shape, tags in found if _has_walls(tags)]
    shapes = np.array([shape for shape, _ in walled], object)
    height = np.array([_metres(tags, "height", *_LEVELS) for _, tags in walled])
    base = np.nan_to_num([_metres(tags, "min_height", "building:min_level") for _, tags in walled])
    is_part = np.array(["building" not in tags and _PART in tags for _, tags in walled], bool)
    left_out[_OTHERS] = left_out.get(_OTHERS, 0) + len(polygons) - len(found)
    left_out[_NO_WALLS] = len(found) - len(walled)
    return Footprints(shapes, height, base, is_part, coordinates, left_out, **more)


def _has_walls(tags: Tags) -> bool:
    below = tags.get("location") == "underground" or (
        tags.get("layer", "").startswith("-") and not _metres(tags, "height", *_LEVELS) > 0
    )
    kind = tags.get("building", tags.get(_PART, "")).lower()
    is_raised = kind == "bridge" and _metres(tags, "min_height", "building:min_level") > 0
    return (is_raised or kind not in ("roof", "carport", "bridge", "no")) and not below


def _metres(tags: Tags, length: str, *storeys: str) -> float:
    """By the first of these tags that has a number, or NaN. A length may be in feet."""
    for key, metres in (length, 1.0), *((each, _STOREY) for each in storeys):
        found = re.match(r"\s*(\d+(?:[.,]\d+)?)\s*(ft|feet|')?", tags.get(key, ""))
        if found and (number := float(found[1].replace(",", "."))):
            return number * (FOOT if found[2] else metres)
    return math.nan


def _from_gis(spec: BuildingFile, kind: str) -> Footprints:
    from vecsim.formats.gis.layers import POLYGONS, read_features

    features = read_features(spec.path, kind, POLYGONS, spec.layer, "buildings")
    named = features.named(spec.columns, spec.path, "buildings")
    named |= dict.fromkeys(_LEVELS, named["levels"]) if "levels" in named else {}
    attributes = set(map(str.lower, features.attributes.column_names))
    by_type = "type" in attributes and "building" not in {*attributes, *named}  # as Geofabrik's
    rows = features.tags(named)
    if by_type:
        rows = [row | {"building": row.get("type", "yes")} for row in rows]
    known = "building", "height", "min_height", "location", "layer", *_LEVELS, *["type"] * by_type
    polygons, unused = list(zip(features.shapes, rows, strict=True)), features.unused(known, named)
    return _footprints(polygons, features.coordinates, features.left_out, unused_columns=unused)


def _from_osm(shapely: Any, path: Path, kind: str) -> Footprints:
    """A building is a closed way, or a relation whose ways join into its rings."""
    with opened_osm(path, kind) as file:
        buildings = []
        for item in file.objects(["WAY", "RELATION"], ["building", _PART]):
            if file.exists(item) and (item.is_way() or item.tags.get("type") == "multipolygon"):
                ways = (
                    [item.id] if item.is_way() else [m.ref for m in item.members if m.type == "w"]
                )
                buildings.append((ways, dict(item.tags)))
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


def _from_sumo(shapely: Any, path: Path) -> Footprints:
    """If no polygon has a type, all are buildings."""
    with open_bytes(path, MAX_MAP_BYTES) as file, parsing_xml(path):
        root = ElementTree.parse(file).getroot()
    found, in_degrees, polygons = [], set[bool](), list(root.iter("poly"))
    untyped = all(each.get("type", "") in ("", "unknown") for each in polygons)
    for polygon in polygons:
        tags = {each.get("key", ""): each.get("value", "") for each in polygon.iterfind("param")}
        kind, _, subkind = polygon.get("type", "").partition(".")
        if kind == "building" or "building" in tags or untyped:
            try:
                written = polygon.get("shape", "").split()
                corners = [[float(n) for n in each.split(",")[:2]] for each in written]
                shape = shapely.Polygon(corners) if len(corners) > 2 else None
            except ValueError:
                raise ScenarioError(
                    f"{path}: the shape of the polygon '{polygon.get('id')}' is not like "
                    '"0,0 10,0 10,10"; mend it.'
                ) from None
            if shape:
                in_degrees.add(polygon.get("geo", "").lower() in ("1", "true"))
                own = {"building": subkind, "height": polygon.get("height", "")}
                found.append((shape, own | tags))
    if len(in_degrees) > 1:
        raise ScenarioError(f"{path} has polygons in degrees and in metres; write all in one way.")
    left_out = {_OTHERS: len(polygons) - len(found)}
    location = next((each.attrib for each in root.iterfind("location")), {})
    if True in in_degrees or len(projection := location.get("projParameter", "!")) < 2:
        return _footprints(found, DEGREES if True in in_degrees else METRES, left_out)
    try:
        x, y = map(float, location.get("netOffset", "0,0").split(",")[:2])
    except ValueError:
        raise ScenarioError(f"{path}: its netOffset is not two numbers; mend it.") from None
    return _footprints(found, projection, left_out, offset=(x, y))
