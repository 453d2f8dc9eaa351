"""A real map as a road in metres."""

import json
import math
from dataclasses import replace

import numpy as np

from vecsim.columns import Array
from vecsim.errors import ScenarioError
from vecsim.formats.data import METRES, Edge, RoadMap
from vecsim.formats.readers import read_map
from vecsim.scenario.fields import MAP_SIZE
from vecsim.scenario.roads import RoadFile, RoadGraph
from vecsim.world.frame import Frame, frame_around, is_in_metres, settled
from vecsim.world.road import Road


def mapped_road(spec: RoadFile | RoadGraph) -> Road:
    source = spec.path if isinstance(spec, RoadFile) else "road.graph"
    found = read_map(spec.path) if isinstance(spec, RoadFile) else _read_graph(spec.graph)
    if not found.edges:
        raise ScenarioError(
            f"{source} has no road that is open to passenger cars; use another map."
        )
    x, y = np.concatenate([edge.shape for edge in found.edges]).T
    frame: Frame | None = None
    if found.read["format"] == "SUMO map":  # always in metres, whatever it was projected from
        frame = (
            None if found.coordinates == METRES else Frame(found.coordinates, found.offset, True)
        )
    elif (crs := settled(x, y, found.coordinates, spec.coordinates, source, "road")) != METRES:
        frame = Frame(crs, is_files_own=True) if is_in_metres(crs) else frame_around(x, y, crs)
        x, y = (x, y) if frame.is_files_own else frame.place(x, y, crs)
    points = np.column_stack([x, y])
    if not (abs(points) <= MAP_SIZE).all():
        raise ScenarioError(f"{source} has points over {MAP_SIZE / 1e3:,.0f} km away; mend them.")
    shapes = np.split(points, np.cumsum([len(edge.shape) for edge in found.edges])[:-1])
    edges = list(map(_with_shape, found.edges, shapes))
    facts = {"read": found.read | {"edges": len(edges)}, "left_out": found.left_out}
    return Road(edges, found.turns, frame=frame, facts=facts)


def _read_graph(text: str) -> RoadMap:
    from vecsim.formats.graphs import read_graph

    try:
        return read_graph(json.loads(text), "road.graph")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ScenarioError("road.graph takes a networkx graph, from Python; give one.") from None


def _with_shape(edge: Edge, shape: Array) -> Edge:
    measured = math.isnan(edge.length)
    length = float(np.hypot(*np.diff(shape, axis=0).T).sum()) if measured else edge.length
    return replace(edge, shape=shape, length=length)
