"""SUMO road networks (`.net.xml`)."""

from pathlib import Path
from typing import Any
from xml import sax

import numpy as np
from sumolib.net import NetReader

from vecsim.errors import ScenarioError
from vecsim.formats.data import METRES, Edge, RoadMap
from vecsim.formats.opening import MAX_MAP_BYTES, damaged_xml, open_bytes

_CAR = "passenger"


def read_sumo_net(path: Path) -> RoadMap:
    """The edges open to cars, and the turns that cars may take between them."""
    reader = NetReader(withFoes=False)
    with open_bytes(path, MAX_MAP_BYTES) as file:
        try:
            sax.parse(file, reader)
            net = reader.getNet()
            roads = [edge for edge in net.getEdges() if edge.allows(_CAR)]
            edges = [_edge(road) for road in roads]
            projection, offset = _location(net)
        except sax.SAXParseException as error:
            raise damaged_xml(path, error.getLineNumber(), error.getMessage()) from None
        except (AssertionError, LookupError, ValueError, TypeError, AttributeError) as error:
            raise ScenarioError(
                f"{path} is a damaged SUMO map ({type(error).__name__}: {error}). "
                "Write it again with netconvert."
            ) from None
    index = {road: number for number, road in enumerate(roads)}
    turns = [
        (index[road], index[following])
        for road in roads
        for following, connections in road.getOutgoing().items()
        if following in index
        and any(c.getFromLane().allows(_CAR) and c.getToLane().allows(_CAR) for c in connections)
    ]
    closed = {"edges closed to cars": len(net.getEdges()) - len(edges)}
    return RoadMap(edges, turns, projection, {"format": "SUMO map"}, closed, offset)


def _location(net: Any) -> tuple[str, tuple[float, float]]:
    """A PROJ string, unless the map has none: `!`, or SUMO's own `-` and `.`."""
    projection = net._location.get("projParameter", "!")
    if len(projection) < 2:
        return METRES, (0.0, 0.0)
    x, y = net.getLocationOffset()[:2]
    return projection, (x, y)


def _edge(road: Any) -> Edge:
    start, end = road.getFromNode(), road.getToNode()
    # Through the junctions' centres, so that one edge ends where the next begins.
    shape = np.array([start.getCoord(), *road.getRawShape(), end.getCoord()], float)
    limit = max(lane.getSpeed() for lane in road.getLanes() if lane.allows(_CAR))
    if not (np.isfinite(shape).all() and limit > 0 and 0 <= road.getLength() < np.inf):
        raise ValueError(f"edge {road.getID()} has no valid shape, length or speed")
    return Edge(road.getID(), start.getID(), end.getID(), shape, road.getLength(), limit)
