"""The `road` section."""

import json
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from vecsim.scenario.fields import InputFile, Length, Section, Whole, XYPair, setting
from vecsim.scenario.tables import TAGS_HELP, Coordinates, Layer, RoadColumns

_EDGE_KEYS = (  # and their subkeys, such as `maxspeed:forward`
    *("geometry", "length", "speed_limit", "maxspeed", "speed_kph"),
    *("highway", "access", "service", "oneway", "from", "to", "osmid", "reversed"),
    *("area", "junction", "motorcar", "motor_vehicle", "vehicle", "zone", "source", "lanes"),
)
_Blocks = Annotated[int, Whole(1, 200)]


class Highway(Section):
    """A straight two-way road along x from 0, with no speed limit."""

    kind: Literal["highway"] = "highway"
    length: Length = setting("2 km", description="The length of the road.")
    lanes: Annotated[int, Whole(1, 20)] = setting(
        3, description="The number of lanes in each direction. A lane is 3.2 m wide."
    )


class Grid(Section):
    """Two-way streets in squares, with a corner at the origin and no speed limit."""

    kind: Literal["grid"] = "grid"
    blocks: Annotated[tuple[_Blocks, _Blocks], XYPair] = setting(
        [4, 4], description="How many blocks along x and along y."
    )
    block_length: Length = setting("250 m", description="The side of one block.")


class RoadFile(Section):
    """A real map."""

    kind: Literal["file"] = "file"
    path: InputFile = setting(
        description="The file: OpenStreetMap, SUMO `.net.xml`, OpenDRIVE, GraphML, or a GIS file "
        "of lines."
    )
    layer: Layer = None
    columns: RoadColumns = setting({}, description=TAGS_HELP)
    coordinates: Coordinates = None


def plain_graph(graph: Any) -> dict[str, Any]:
    """What a road needs of a networkx graph, as plain data."""
    nodes = {}
    for node, data in graph.nodes(data=True):
        try:
            x, y = data["pos"][:2] if "pos" in data else (data["x"], data["y"])
            nodes[str(node)] = float(x), float(y)
        except (LookupError, TypeError, ValueError):
            raise ValueError(f"the node {node} needs the numbers x and y, or pos") from None
    defaults = graph.graph.get("edge_default", {})  # GraphML's <default> values
    edges = [(str(a), str(b), _road_keys(defaults | data)) for a, b, data in graph.edges(data=True)]
    crs = str(graph.graph.get("crs") or "")
    plain = {"directed": graph.is_directed(), "crs": crs, "nodes": nodes, "edges": edges}
    kinds = graph.nodes(data="highway")
    signals = [str(node) for node, kind in kinds if "traffic_signals" in str(kind)]
    return plain | ({"signals": signals} if signals else {})


def _road_keys(data: dict[Any, Any]) -> dict[str, str]:
    """Tables of edges fill the gaps in a column with NaN or with empty text."""
    kept = {key: str(data[key]) for key in data if str(key).partition(":")[0] in _EDGE_KEYS}
    return {key: text for key, text in kept.items() if text not in ("", "None", "nan")}


def _as_text(graph: Any) -> Any:
    return json.dumps(plain_graph(graph)) if hasattr(graph, "adj") else graph


class RoadGraph(Section):
    """A networkx graph, from Python. `road=graph` is short for it."""

    kind: Literal["graph"] = "graph"
    graph: Annotated[str, BeforeValidator(_as_text)] = setting(
        repr=False,
        description="The graph. It is kept in the scenario as JSON, so that a run can be repeated.",
    )
    coordinates: Coordinates = None


def graph_as_section(road: Any) -> Any:
    return {"kind": "graph", "graph": road} if hasattr(road, "adj") else road


RoadSpec = Highway | Grid | RoadFile | RoadGraph
