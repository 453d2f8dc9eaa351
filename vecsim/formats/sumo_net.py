"""SUMO road networks (`.net.xml`)."""

from pathlib import Path
from typing import Any
from xml import sax

import numpy as np
from sumolib.geomhelper import polyLength
from sumolib.net import NetReader

from vecsim.errors import ScenarioError
from vecsim.formats.data import METRES, Edge, RoadMap
from vecsim.formats.opening import MAX_MAP_BYTES, open_bytes, parsing_xml

_CAR = "passenger"


class _Reader(NetReader):  # type: ignore[misc]
    """Reads `allow` as SUMO does, where sumolib differs: it may be `all` or empty, and it
    overrules `disallow`."""

    def startElement(self, name: str, attrs: Any) -> None:
        if "allow" in attrs:
            attrs = dict(attrs)
            if classes := attrs.pop("allow").split():
                attrs.pop("disallow", None)
                attrs["allow"] = _CAR if "all" in classes else " ".join(classes)
        super().startElement(name, attrs)


def read_sumo_net(path: Path) -> RoadMap:
    """The edges open to cars, and the turns that cars may take between them."""
    reader = _Reader(withFoes=False)
    with open_bytes(path, MAX_MAP_BYTES) as file, parsing_xml(path):
        try:
            sax.parse(file, reader)
            net = reader.getNet()
            roads = [edge for edge in net.getEdges() if edge.allows(_CAR)]
            edges = [_edge(road) for road in roads]
            projection, offset = _location(net)
        except (AssertionError, LookupError, ValueError, TypeError, AttributeError) as error:
            raise ScenarioError(
                f"{path} is a damaged SUMO map ({type(error).__name__}: {error}). "
                "Write it again with netconvert."
            ) from None
    index = {road: number for number, road in enumerate(roads)}
    links = {
        (index[road], index[following]): any(map(_admits_cars, connections))
        for road in roads
        for following, connections in road.getOutgoing().items()
        if following in index
    }
    turns = [turn for turn, is_open in links.items() if is_open]
    closed = {
        "edges closed to cars": len(net.getEdges()) - len(edges),
        "turns closed to cars": len(links) - len(turns),
    }
    return RoadMap(edges, turns, projection, {"format": "SUMO map"}, closed, offset)


def _admits_cars(connection: Any) -> bool:
    parts = connection, connection.getFromLane(), connection.getToLane()
    return all(part.allows(_CAR) for part in parts)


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
    # Its length is that of its lanes, which stop short of the junctions' centres.
    lanes = [polyLength(lane.getShape3D()) for lane in road.getLanes()]
    drawn = sum(lanes) / len(lanes) or road.getLength()
    return Edge(
        road.getID(),
        start.getID(),
        end.getID(),
        shape,
        road.getLength(),
        limit,
        drawn,
        len(lanes),
        ends_at_signal=road.getTLS() is not None,
    )
