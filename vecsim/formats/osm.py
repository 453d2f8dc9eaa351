"""OpenStreetMap files (`.osm`, `.osm.pbf`)."""

import math
import mmap
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from dataclasses import replace
from functools import reduce
from itertools import groupby, pairwise
from operator import or_
from pathlib import Path
from typing import Any, NamedTuple
from xml.parsers import expat

import numpy as np

from vecsim.columns import Array
from vecsim.errors import ScenarioError
from vecsim.formats import streets
from vecsim.formats.data import DEGREES, Edge, RoadMap
from vecsim.formats.opening import library, scratch_copy
from vecsim.formats.osm_turns import Restriction, allowed_turns

_STOP_LINE = 35 / 111_200  # degrees of latitude; so many metres before a junction at most

Places = dict[int, tuple[float, float]]
Deleted = set[tuple[str, int]]  # each object's type (`n`, `w` or `r`) and id


class _Way(NamedTuple):
    id: int
    nodes: list[int]
    street: streets.Street


class OsmFile:
    """An unpacked OpenStreetMap file, which can be read several times."""

    def __init__(self, osmium: Any, path: Path) -> None:
        self._osmium = osmium
        self._path = path
        self.deleted: Deleted = _deleted_in_editor(path) if path.suffix == ".osm" else set()

    def objects(self, types: Sequence[str], keys: Sequence[str] = ()) -> Iterator[Any]:
        """Those of these `types`, such as `WAY`, that have one of the `keys`, if any are given."""
        osmium = self._osmium
        wanted = reduce(or_, (getattr(osmium.osm, name) for name in types))
        filters = [osmium.filter.KeyFilter(*keys)] if keys else []
        # On Windows osmium opens only ASCII paths, and a temporary folder has the user's name.
        with chdir(self._path.parent):
            reader = osmium.io.Reader(self._path.name, wanted)
        with reader:
            yield from osmium.OsmFileIterator(reader, *filters)

    def exists(self, item: Any) -> bool:
        """Whether an object has not been deleted."""
        return item.visible and (item.type_str(), item.id) not in self.deleted


@contextmanager
def opened_osm(path: Path, kind: str) -> Iterator[OsmFile]:
    """`kind` is `osm` or `pbf`."""
    osmium = library("osmium", f"{path}, an OpenStreetMap file,")
    damage = RuntimeError, ValueError, LookupError, expat.ExpatError, osmium.InvalidLocationError
    with scratch_copy(path, f"map.{kind}") as plain:
        try:
            yield OsmFile(osmium, plain)
        except damage as error:
            raise ScenarioError(
                f"{path} is cut short or damaged ({error}). Download or export it again."
            ) from None


def read_osm(path: Path, kind: str) -> RoadMap:
    """The streets open to cars, and the turns between them. `kind` is `osm` or `pbf`."""
    with opened_osm(path, kind) as file:
        highways, restrictions = _ways_and_restrictions(file)
        ways = [way for way in highways if any(way.street.open)]
        uses = Counter(node for way in ways for node in way.nodes)
        places, tagged = read_nodes(file, set(uses))
    barriers = {node for node, tags in tagged.items() if streets.stops_cars(tags)}
    signals = {
        node: tags for node, tags in tagged.items() if tags.get("highway") == "traffic_signals"
    }
    junctions = barriers | {node for node, count in uses.items() if count > 1}
    way_of, edges = [], []
    for way in ways:
        for edge in _edges(way, places, junctions, signals):
            way_of.append(way.id)
            edges.append(edge)
    turns, unused_restrictions = allowed_turns(edges, way_of, restrictions, barriers)
    left_out = {
        streets.NOT_FOR_CARS: len(highways) - len(ways),
        "objects marked as deleted": len(file.deleted),
        "nodes of roads that the file lacks": len(uses) - len(places),
        **Counter(reason for way in ways for reason in sorted(way.street.left_out)),
        **unused_restrictions,
    }
    return RoadMap(
        edges, turns, DEGREES, {"format": "OpenStreetMap", "ways": len(highways)}, left_out
    )


def _deleted_in_editor(path: Path) -> Deleted:
    """JOSM keeps what its user deleted, marked `action="delete"`, which osmium does not read."""
    deleted: Deleted = set()

    def element(name: str, attributes: dict[str, str]) -> None:
        if attributes.get("action") == "delete":
            deleted.add((name[0], int(attributes["id"])))

    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        # Most files lack the word, and are spared a second parse. XML may also be UTF-16.
        if any(content.find("delete".encode(code)) >= 0 for code in ("utf-8", "utf-16-le")):
            parser = expat.ParserCreate()
            parser.StartElementHandler = element
            parser.ParseFile(file)
    return deleted


def _ways_and_restrictions(file: OsmFile) -> tuple[list[_Way], list[Restriction]]:
    ways, restrictions = {}, {}
    for item in file.objects(["WAY", "RELATION"], ["highway", "type"]):
        if not file.exists(item):
            continue
        tags = dict(item.tags)
        if item.is_way() and "highway" in tags:
            ways[item.id] = _Way(item.id, [node.ref for node in item.nodes], streets.street(tags))
        elif item.is_relation() and tags.get("type", "").startswith("restriction"):
            members = [(each.role, each.type, each.ref) for each in item.members]
            restrictions[item.id] = Restriction(tags, members)
    return list(ways.values()), list(restrictions.values())


def read_nodes(file: OsmFile, wanted: set[int]) -> tuple[Places, dict[int, streets.Tags]]:
    """Their places, and the tags of those that have any. Overpass writes nodes after their ways."""
    wanted = wanted - {number for type_, number in file.deleted if type_ == "n"}
    places, tagged = {}, dict[int, streets.Tags]()
    for node in file.objects(["NODE"]):
        if node.id in wanted and node.visible and node.location.valid():
            places[node.id] = node.lon, node.lat
            if len(node.tags):
                tagged[node.id] = dict(node.tags)
    return places, tagged


def _edges(
    way: _Way, places: Places, junctions: set[int], signals: dict[int, streets.Tags]
) -> Iterator[Edge]:
    """A way is cut at its junctions, and wherever the file lacks a node."""
    for known, run in groupby(way.nodes, places.__contains__):
        if not known or len(nodes := [node for node, _ in groupby(run)]) < 2:
            continue
        cuts = [0, *(n for n in range(1, len(nodes) - 1) if nodes[n] in junctions), len(nodes) - 1]
        for first, last in pairwise(cuts):
            stretch = nodes[first : last + 1]
            for side, (name, order) in enumerate(
                [("forward", stretch), ("backward", stretch[::-1])]
            ):
                if way.street.open[side]:
                    shape = np.array([places[node] for node in order])
                    ends = str(order[0]), str(order[-1])
                    edge = way.street.edge(side, f"{way.id}#{first} {name}", *ends, shape)
                    stops = any(
                        _stops(signals[node], name, places[node], shape[-1])
                        for node in order[1:]
                        if node in signals
                    )
                    yield replace(edge, ends_at_signal=True) if stops else edge


def _stops(signal: streets.Tags, direction: str, place: tuple[float, float], end: Array) -> bool:
    """Mappers put a signal on its junction, or on the stop line shortly before it."""
    east = (end[0] - place[0]) * math.cos(math.radians(place[1]))
    faces = signal.get("traffic_signals:direction", "both") in (direction, "both")
    return faces and math.hypot(east, end[1] - place[1]) < _STOP_LINE
