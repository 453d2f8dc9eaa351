"""SUMO's network for a road, which netconvert builds."""

import math
import shutil
from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from xml.etree import ElementTree

from vecsim.formats.opening import MAX_MAP_BYTES, open_bytes
from vecsim.world.roads.road import Road
from vecsim.world.sumo import cache, programs

# In km/h, for a road with no stated limit. The order is that of the right of way.
_USUAL_SPEEDS = {
    **{"living_street": 10, "service": 20, "residential": 40, "unclassified": 50, "road": 50},
    **{"tertiary": 50, "secondary": 50, "primary": 60, "trunk": 80, "motorway": 120},
}
_OPTIONS = {
    "offset.disable-normalization": True,  # so that positions stay in the road's frame
    "default.spreadtype": "roadCenter",
    "geometry.remove": True,
    "junctions.join": True,  # a crossing of dual carriageways is one junction, or it locks up
    "junctions.join-dist": 15,
    "tls.join": True,
    "tls.discard-simple": True,
    "tls.default-type": "actuated",
    "no-turnarounds.except-deadend": True,
    "no-warnings": True,
}
_GUESSED_SIGNALS = {"tls.guess": True, "tls.guess.threshold": 50}  # four streets of 50 km/h


def from_opendrive(path: Path) -> Path:
    """The SUMO network of an OpenDRIVE map, in the map's own metres."""
    if not (net := cache.entry(".net.xml.gz", "OpenDRIVE", path)).exists():
        with cache.workplace() as folder:
            with (
                open_bytes(path, MAX_MAP_BYTES) as source,
                (folder / "map.xodr").open("wb") as copy,
            ):
                shutil.copyfileobj(source, copy)
            options = {"opendrive-files": "map.xodr", "offset.disable-normalization": True}
            _convert(options, folder, net, str(path), "Export the map again.")
    return net


def network_of(road: Road) -> Path:
    """The file that the road was read from if that is SUMO's, or else one built from the road."""
    if road.sumo_net:
        return road.sumo_net
    plain = _plain_xml(road)
    options = _OPTIONS | (
        {} if any(each.ends_at_signal for each in road.edges) else _GUESSED_SIGNALS
    )
    if not (net := cache.entry(".net.xml.gz", plain, options)).exists():
        with cache.workplace() as folder:
            for kind, content in plain.items():
                (folder / f"{kind}.xml").write_bytes(content)
            files = {f"{kind}-files": f"{kind}.xml" for kind in plain}
            remedy = "Mend the map there, or use mobility of the kind flow."
            _convert({**files, **options}, folder, net, "vehicles.mobility: {kind: sumo}", remedy)
    return net


def _convert(
    options: dict[str, object], folder: Path, net: Path, subject: str, remedy: str
) -> None:
    programs.run("netconvert", {**options, "output-file": net.name}, folder, subject, remedy)
    (folder / net.name).replace(net)


@lru_cache(maxsize=4)
def _plain_xml(road: Road) -> dict[str, bytes]:
    """The road's junctions, its edges, and the turns that it forbids."""
    nodes, edges, turns = map(ElementTree.Element, ("nodes", "edges", "connections"))
    usable = {n: each for n, each in enumerate(road.edges) if each.start != each.end}
    signals = {each.end for each in usable.values() if each.ends_at_signal}
    ids: dict[str, str] = {}
    leaving = defaultdict(list)
    for number, edge in usable.items():
        for junction, (x, y) in (edge.start, edge.shape[0]), (edge.end, edge.shape[-1]):
            if junction not in ids:
                ids[junction] = str(len(ids))
                kind = {"type": "traffic_light"} if junction in signals else {}
                ElementTree.SubElement(
                    nodes, "node", kind, id=ids[junction], x=f"{x:.2f}", y=f"{y:.2f}"
                )
        road_class = edge.kind.removesuffix("_link")
        speed = edge.speed_limit if edge.speed_limit < math.inf else _USUAL_SPEEDS[road_class] / 3.6
        ElementTree.SubElement(
            edges,
            "edge",
            {"id": str(number), "from": ids[edge.start], "to": ids[edge.end]},
            numLanes=str(edge.lanes),
            speed=f"{speed:.2f}",
            priority=str(list(_USUAL_SPEEDS).index(road_class)),
            shape=" ".join(f"{x:.2f},{y:.2f}" for x, y in edge.shape.tolist()),
        )
        leaving[edge.start].append(number)
    allowed = set(road.turns)
    for number, edge in usable.items():
        for following in leaving[edge.end]:
            if (number, following) not in allowed:
                ElementTree.SubElement(turns, "delete", {"from": str(number), "to": str(following)})
    roots = {"node": nodes, "edge": edges, "connection": turns}
    return {kind: ElementTree.tostring(root) for kind, root in roots.items()}
