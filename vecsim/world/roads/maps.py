"""A real map as a road in metres."""

import json
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from vecsim.columns import Array
from vecsim.errors import ScenarioError
from vecsim.formats.data import METRES, Edge, RoadMap
from vecsim.formats.opening import detected_format
from vecsim.formats.readers import read_map
from vecsim.scenario.fields import MAP_SIZE
from vecsim.scenario.roads import RoadFile, RoadGraph
from vecsim.world.roads.frame import Frame, frame_around, is_in_metres, settled
from vecsim.world.roads.road import Road

_EDGES_JUDGED = 1000


def mapped_road(spec: RoadFile | RoadGraph) -> Road:
    source = spec.path if isinstance(spec, RoadFile) else "road.graph"
    if isinstance(spec, RoadFile):
        found = read_map(spec.model_copy(update={"path": (path := _readable(spec.path))}))
    else:
        found = _read_graph(spec.graph)
    if not found.edges:
        is_layer = found.read["format"] == "GIS layer"
        raise ScenarioError(
            f"{source} has no road that is open to passenger cars; use another map"
            + ", or set road.columns.highway to none to take all lines" * is_layer
            + "."
        )
    x, y = np.concatenate([edge.shape for edge in found.edges]).T
    frame: Frame | None = None
    if (
        is_sumos := found.read["format"] == "SUMO map"
    ):  # always in metres, whatever it was projected from
        frame = (
            None if found.coordinates == METRES else Frame(found.coordinates, found.offset, True)
        )
    elif (crs := settled(x, y, found.coordinates, spec.coordinates, source, "road")) != METRES:
        is_own = is_in_metres(crs, float(np.median(x)), float(np.median(y)))
        frame = Frame(crs, is_files_own=True) if is_own else frame_around(x, y, crs)
        x, y = (x, y) if frame.is_files_own else frame.place(x, y, crs)
    points = np.column_stack([x, y])
    if not (abs(points) <= MAP_SIZE).all():
        raise ScenarioError(f"{source} has points over {MAP_SIZE / 1e3:,.0f} km away; mend them.")
    shapes = np.split(points, np.cumsum([len(edge.shape) for edge in found.edges])[:-1])
    if found.read["format"] == "graph":
        _check_lengths(found.edges, shapes, source)
    edges = list(map(_with_shape, found.edges, shapes))
    unlimited = sum(edge.speed_limit == math.inf for edge in edges)
    facts: dict[str, Any] = {"read": found.read | {"edges": len(edges)}, "left_out": found.left_out}
    facts["assumed"] = found.assumed | {"edges with no speed limit": unlimited}
    facts |= {"path": source, "unused_columns": found.unused_columns}
    return Road(edges, found.turns, frame=frame, facts=facts, sumo_net=path if is_sumos else None)


def _readable(path: Path) -> Path:
    if detected_format(path) != "<OpenDRIVE>":
        return path
    from vecsim.world.sumo.network import from_opendrive

    return from_opendrive(path)


def _read_graph(text: str) -> RoadMap:
    from vecsim.formats.graphs import read_graph

    try:
        return read_graph(json.loads(text), "road.graph")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ScenarioError("road.graph takes a networkx graph, from Python; give one.") from None


def _check_lengths(edges: list[Edge], shapes: list[Array], source: object) -> None:
    """A few edges may be longer than they are drawn; if most are far off, a unit is wrong."""
    judged = zip(edges[:_EDGES_JUDGED], shapes, strict=False)
    lengths = [(edge.length, _length(shape)) for edge, shape in judged if edge.length > 0]
    ratios = [stated / drawn for stated, drawn in lengths if drawn]
    if len(ratios) > 2 and not 1 / 3 < (ratio := np.median(ratios)) < 3:
        raise ScenarioError(
            f"{source}: the edges' stated lengths are about {ratio:.3g} times their drawn lengths. "
            "Give both in metres, correct road.coordinates, or remove the edges' `length`."
        )


def _with_shape(edge: Edge, shape: Array) -> Edge:
    length = _length(shape) if math.isnan(edge.length) else edge.length
    return replace(edge, shape=shape, length=length)


def _length(shape: Array) -> float:
    return float(np.hypot(*np.diff(shape, axis=0).T).sum())
