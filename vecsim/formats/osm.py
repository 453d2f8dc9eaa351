"""OpenStreetMap files (`.osm`, `.osm.pbf`)."""

import math
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vecsim.errors import ScenarioError
from vecsim.formats import streets
from vecsim.formats.data import DEGREES, Edge, RoadMap
from vecsim.formats.opening import MAX_MAP_BYTES, library, open_bytes

Places = dict[int, tuple[float, float]]


class _Way(NamedTuple):
    id: int
    nodes: list[int]
    tags: dict[str, str]


class _Restriction(NamedTuple):
    only: bool  # whether it names the one turn allowed, or one that is forbidden
    to_way: int


def read_osm(path: Path, kind: str) -> RoadMap:
    """`kind` is `osm` or `pbf`."""
    osmium = library("osmium", f"{path}, an OpenStreetMap file,")
    with tempfile.TemporaryDirectory(prefix="vecsim-") as scratch:
        # osmium goes by a file's name, and would unpack it with no limit.
        plain = Path(scratch, f"map.{kind}")
        with open_bytes(path, MAX_MAP_BYTES) as source, plain.open("wb") as target:
            shutil.copyfileobj(source, target)
        try:
            highways, restrictions = _ways_and_restrictions(osmium, plain)
            ways = [way for way in highways if streets.is_drivable(way.tags)]
            places = _places(osmium, plain, {node for way in ways for node in way.nodes})
        except (RuntimeError, ValueError, IndexError, osmium.InvalidLocationError) as error:
            raise ScenarioError(
                f"{path} is cut short or damaged ({error}). Download or export it again."
            ) from None
    uses = Counter(node for way in ways for node in way.nodes)
    owners, edges = [], []
    for way in ways:
        for edge in _edges(way, places, uses):
            owners.append(way.id)
            edges.append(edge)
    turns = [
        (before, after)
        for before, after in streets.free_turns(edges)
        if all(
            each.only == (each.to_way == owners[after])
            for each in restrictions.get((owners[before], int(edges[before].end)), ())
        )
    ]
    left_out = {
        streets.NOT_FOR_CARS: len(highways) - len(ways),
        "nodes of roads that the file lacks": len(uses) - len(places),
    }
    return RoadMap(
        edges, turns, DEGREES, {"format": "OpenStreetMap", "ways": len(highways)}, left_out
    )


def _ways_and_restrictions(
    osmium: Any, path: Path
) -> tuple[list[_Way], dict[tuple[int, int], list[_Restriction]]]:
    """Restrictions are keyed by the way that they start from, and the node that they pass."""
    ways, restrictions = {}, defaultdict(list)
    processor = osmium.FileProcessor(path, osmium.osm.WAY | osmium.osm.RELATION)
    for item in processor.with_filter(osmium.filter.KeyFilter("highway", "type")):
        tags = dict(item.tags)
        if item.is_way() and "highway" in tags and item.visible:
            ways[item.id] = _Way(item.id, [node.ref for node in item.nodes], tags)
        elif item.is_relation() and "motorcar" not in tags.get("except", ""):
            rule = tags.get("restriction:motorcar") or tags.get("restriction", "")
            members = {(each.role, each.type): each.ref for each in item.members}
            start, via, end = map(members.get, [("from", "w"), ("via", "n"), ("to", "w")])
            # A U-turn within one way is never offered, and banning it would ban going straight on.
            if rule.startswith(("no_", "only_")) and start and via and end and start != end:
                restrictions[start, via].append(_Restriction(rule.startswith("only_"), end))
    return list(ways.values()), restrictions


def _places(osmium: Any, path: Path, wanted: set[int]) -> Places:
    """In a pass of its own, since Overpass writes nodes after their ways."""
    nodes = osmium.FileProcessor(path, osmium.osm.NODE)
    return {
        node.id: (node.lon, node.lat)
        for node in nodes
        if node.id in wanted and node.location.valid()
    }


def _edges(way: _Way, places: Places, uses: Counter[int]) -> Iterator[Edge]:
    """A way is cut at its junctions, and wherever the file lacks a node."""
    for known, run in groupby(way.nodes, places.__contains__):
        if not known or len(nodes := [node for node, _ in groupby(run)]) < 2:
            continue
        cuts = [0, *(n for n in range(1, len(nodes) - 1) if uses[nodes[n]] > 1), len(nodes) - 1]
        for first, last in pairwise(cuts):
            stretch = nodes[first : last + 1]
            ways_round = ("forward", stretch), ("backward", stretch[::-1])
            for (name, order), allowed in zip(
                ways_round, streets.directions(way.tags), strict=True
            ):
                if allowed:
                    limit = way.tags.get(f"maxspeed:{name}") or way.tags.get("maxspeed", "")
                    yield Edge(
                        f"{way.id}#{first} {name}",
                        str(order[0]),
                        str(order[-1]),
                        np.array([places[node] for node in order]),
                        math.nan,
                        streets.speed_limit(limit),
                    )
