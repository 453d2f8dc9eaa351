"""SUMO road networks (`.net.xml`)."""

from pathlib import Path
from typing import Any
from xml import sax

import numpy as np
from sumolib.net import NetReader

from vecsim.errors import ScenarioError
from vecsim.formats.data import Edge, RoadMap
from vecsim.formats.xml_files import open_xml

_CAR = "passenger"


def read_sumo_net(path: Path) -> RoadMap:
    """The edges open to cars, and the turns that cars may take between them."""
    reader = NetReader(withFoes=False)
    with open_xml(path, "net", "a SUMO .net.xml map") as file:
        try:
            sax.parse(file, reader)
            roads = [edge for edge in reader.getNet().getEdges() if edge.allows(_CAR)]
            edges = [_edge(road) for road in roads]
        except (LookupError, ValueError, TypeError, AttributeError) as error:
            raise ScenarioError(
                f"{path} is a damaged SUMO map ({type(error).__name__}: {error}). "
                "Write it again with netconvert."
            ) from None
    if not edges:
        raise ScenarioError(f"{path} has no road that is open to passenger cars; use another map.")
    index = {road: number for number, road in enumerate(roads)}
    turns = [
        (index[road], index[following])
        for road in roads
        for following, connections in road.getOutgoing().items()
        if any(c.getFromLane().allows(_CAR) and c.getToLane().allows(_CAR) for c in connections)
    ]
    return RoadMap(edges, turns)


def _edge(road: Any) -> Edge:
    start, end = road.getFromNode(), road.getToNode()
    # Through the junctions' centres, so that one edge ends where the next begins.
    shape = np.array([start.getCoord(), *road.getRawShape(), end.getCoord()], float)
    limit = max(lane.getSpeed() for lane in road.getLanes() if lane.allows(_CAR))
    if not (np.isfinite(shape).all() and limit > 0 and 0 <= road.getLength() < np.inf):
        raise ValueError(f"edge {road.getID()} has no valid shape, length or speed")
    return Edge(road.getID(), start.getID(), end.getID(), shape, road.getLength(), limit)
