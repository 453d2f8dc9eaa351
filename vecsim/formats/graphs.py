"""Road graphs: OSMnx's GraphML, and networkx graphs from Python."""

import math
import re
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np

from vecsim.columns import Array
from vecsim.errors import ScenarioError
from vecsim.formats import streets
from vecsim.formats.data import DEGREES, UNSTATED, Edge, RoadMap
from vecsim.formats.opening import MAX_MAP_BYTES, damaged_xml, open_bytes
from vecsim.scenario.roads import plain_graph

_TAGS = "highway", "access", "service"
_NUMBER = r"[-+]?\d*\.?\d+(?:[eE][-+]?\d+)?"


def read_graphml(path: Path) -> RoadMap:
    import networkx as nx

    with open_bytes(path, MAX_MAP_BYTES) as file:
        try:
            graph = plain_graph(nx.read_graphml(file, force_multigraph=True))
        except ParseError as error:
            raise damaged_xml(path, error.position[0], error) from None
        except (nx.NetworkXError, LookupError, ValueError, TypeError, AttributeError) as error:
            raise ScenarioError(
                f"{path} is not a road graph ({error}). Save it with osmnx.save_graphml."
            ) from None
    return read_graph(graph, str(path))


def read_graph(graph: Mapping[str, Any], source: str) -> RoadMap:
    """From what `plain_graph` gives."""
    edges, closed = list[Edge](), 0
    for start, end, data in graph["edges"]:
        if not _is_drivable(data):
            closed += 1
            continue
        try:
            edges += _edges(graph, start, end, data)
        except (ValueError, LookupError) as error:
            raise ScenarioError(
                f"{source}: the edge from {start} to {end}: {error}; mend it."
            ) from None
    read = {"format": "graph", "nodes": len(graph["nodes"]), "ways": len(graph["edges"])}
    turns = streets.free_turns(edges)
    return RoadMap(edges, turns, _coordinates(graph["crs"]), read, {streets.NOT_FOR_CARS: closed})


def _is_drivable(data: Mapping[str, str]) -> bool:
    """An edge that OSMnx merged from several ways has lists of tags, and needs every one open."""
    tags = {"highway": "road", **data}
    values = {key: re.findall(r"[\w;-]+", tags[key]) for key in _TAGS if key in tags}
    ways = (dict(zip(values, each, strict=True)) for each in product(*values.values()))
    return all(map(streets.is_drivable, ways))


def _edges(
    graph: Mapping[str, Any], start: str, end: str, data: Mapping[str, str]
) -> Iterator[Edge]:
    if not graph["directed"] and (data.get("from"), data.get("to")) == (end, start):
        start, end = end, start
    shape = _shape(np.array([graph["nodes"][start], graph["nodes"][end]]), data.get("geometry", ""))
    length, limit = float(data.get("length", "nan")), float(data.get("speed_limit", "inf"))
    if limit == math.inf:
        limit = streets.speed_limit(data.get("maxspeed") or data.get("speed_kph", ""))
    if not (np.isfinite(shape).all() and limit > 0) or length < 0 or length == math.inf:
        raise ValueError("it has no valid shape, length or speed")
    yield Edge(f"{start}-{end}", start, end, shape, length, limit)
    if not graph["directed"] and data.get("oneway", "").lower() not in ("true", "yes"):
        yield Edge(f"{end}-{start}", end, start, shape[::-1], length, limit)


def _shape(ends: Array, linestring: str) -> Array:
    corners = [re.findall(_NUMBER, corner)[:2] for corner in linestring.split(",")]
    if len(corners) < 2:
        return ends
    shape = np.array(corners, float).reshape(len(corners), 2)
    # A two-way street may keep one geometry for both directions.
    return shape[::-1] if math.dist(shape[0], ends[0]) > math.dist(shape[-1], ends[0]) else shape


def _coordinates(crs: str) -> str:
    """Older OSMnx wrote `+init=epsg:4326`, `{'init': 'epsg:4326'}` or `+proj=longlat`."""
    code = re.match(r"(?:\W*init\W+)?(epsg:\d+)", crs.lower())
    crs = code[1] if code else crs
    return DEGREES if crs == "epsg:4326" or "longlat" in crs else crs or UNSTATED
