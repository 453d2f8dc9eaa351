"""Road graphs: OSMnx's GraphML, and networkx graphs from Python."""

import ast
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from vecsim.columns import Array
from vecsim.errors import ScenarioError
from vecsim.formats import streets
from vecsim.formats.data import DEGREES, UNSTATED, Edge, RoadMap
from vecsim.formats.opening import MAX_MAP_BYTES, open_bytes, parsing_xml
from vecsim.scenario.roads import plain_graph

_NOT_TAGS = {"geometry", "length", "speed_limit", "from", "to", "osmid", "reversed"}
_NUMBER = r"[-+]?\d*\.?\d+(?:[eE][-+]?\d+)?"


def read_graphml(path: Path) -> RoadMap:
    import networkx as nx

    with open_bytes(path, MAX_MAP_BYTES) as file, parsing_xml(path):
        try:
            graph = plain_graph(nx.read_graphml(file, force_multigraph=True))
        except (nx.NetworkXError, LookupError, ValueError, TypeError, AttributeError) as error:
            raise ScenarioError(
                f"{path} is not a road graph ({error}). Save it with osmnx.save_graphml."
            ) from None
    return read_graph(graph, str(path))


def read_graph(graph: Mapping[str, Any], source: str) -> RoadMap:
    """The streets open to cars, from what `plain_graph` gives. `source` names it in errors."""
    edges, left_out = list[Edge](), Counter[str]()
    for start, end, data in graph["edges"]:
        tags = {key: value for key, value in data.items() if key not in _NOT_TAGS}
        # OSMnx also keeps walls and rivers, but an edge that a user drew is meant as a road.
        street = streets.merged_street(({} if "osmid" in data else {"highway": "road"}) | tags)
        try:
            found = list(_edges(graph, start, end, data, street))
        except (ValueError, LookupError) as error:
            raise ScenarioError(
                f"{source}: the edge from {start} to {end}: {error}; mend it."
            ) from None
        edges += found
        left_out.update(sorted(street.left_out) if found else [streets.NOT_FOR_CARS])
    signals = set(graph.get("signals", ()))
    edges = [replace(each, ends_at_signal=True) if each.end in signals else each for each in edges]
    read = {"format": "graph", "nodes": len(graph["nodes"]), "ways": len(graph["edges"])}
    coordinates = _coordinates(graph["crs"], source)
    return RoadMap(edges, streets.free_turns(edges), coordinates, read, dict(left_out))


def _edges(
    graph: Mapping[str, Any], start: str, end: str, data: Mapping[str, str], street: streets.Street
) -> Iterator[Edge]:
    # OSMnx turns a one-way edge to point the way that it is driven, and marks it `reversed`.
    along = int(data.get("reversed") == "True")
    if graph["directed"]:
        two_way = data.get("oneway") == "False"  # then the other direction is an edge of its own
        is_open = [street.open[along] if two_way else any(street.open), False]
    else:
        is_open = list(street.open)
        if (data.get("from"), data.get("to")) == (end, start):
            start, end = end, start
    if not any(is_open):
        return
    shape = _shape(np.array([graph["nodes"][start], graph["nodes"][end]]), data.get("geometry", ""))
    length, own_limit = float(data.get("length", "nan")), float(data.get("speed_limit", "inf"))
    if not (np.isfinite(shape).all() and own_limit > 0) or length < 0 or length == math.inf:
        raise ValueError("it has no valid shape, length or speed")
    limits = street.speed_limits if own_limit == math.inf else (own_limit, own_limit)
    for drivable, side, a, b, points in (
        (is_open[0], along, start, end, shape),
        (is_open[1], 1 - along, end, start, shape[::-1]),
    ):
        if drivable:
            edge = street.edge(side, f"{a}-{b}", a, b, points)
            yield replace(edge, length=length, speed_limit=limits[side])


def _shape(ends: Array, linestring: str) -> Array:
    corners = [re.findall(_NUMBER, corner)[:2] for corner in linestring.split(",")]
    if len(corners) < 2:
        return ends
    if min(map(len, corners)) < 2:
        raise ValueError("its geometry is not like LINESTRING (0 0, 5 0)")
    shape = np.array(corners, float)
    # A two-way street may keep one geometry for both directions.
    return shape[::-1] if math.dist(shape[0], ends[0]) > math.dist(shape[-1], ends[0]) else shape


def _coordinates(crs: str, source: str) -> str:
    """Older OSMnx wrote `+init=epsg:4326`; and up to 0.9, PROJ's parameters as a dict."""
    if crs.startswith(("{'", "{u'")):
        try:
            items = ast.literal_eval(crs).items()
        except (SyntaxError, ValueError, TypeError, AttributeError, RecursionError, MemoryError):
            raise ScenarioError(
                f"{source}: cannot read its crs, {crs[:60]}; write a code such as EPSG:32632."
            ) from None
        crs = " ".join(f"+{k}" if v is True else f"+{k}={v}" for k, v in items if v is not False)
    code = re.match(r"(?:\W*init\W+)?(epsg:\d+)", crs.lower())
    crs = code[1] if code else crs
    return DEGREES if crs == "epsg:4326" or "longlat" in crs else crs or UNSTATED
