"""The backhaul between RSUs: one hop between any two, or a graph."""

from functools import lru_cache
from typing import Annotated, Any

import numpy as np

from vecsim.columns import Array, Column, Table, whole
from vecsim.errors import ScenarioError
from vecsim.model.backhaul import Path, cloud_path, cloud_wire, hop
from vecsim.model.codes import CLOUD
from vecsim.scenario.network import Backhaul
from vecsim.scenario.scenario import Scenario
from vecsim.world.coverage.sites import Sites
from vecsim.world.shared import Shared

_USUAL_BITS = 1e6  # routes are the quickest for this much data


class BackhaulLinks(Table):
    """The links of a backhaul graph, with a row for each direction."""

    start: Annotated[Array, whole("The RSU that sends.")]
    end: Annotated[Array, whole("The RSU that receives.")]
    latency: Annotated[Array, Column("s", "The delay, whatever the size of the data.")]
    rate: Annotated[Array, Column("bit/s", "Infinite if the size of the data adds no delay.")]


class BackhaulPaths(Shared):
    """The delay between any two places. `links` is empty unless the backhaul is a graph."""

    def __init__(self, scenario: Scenario, sites: Sites) -> None:
        self.hop, self.to_cloud = hop(scenario), cloud_path(scenario)
        self._to_cloud_by_wire = self.hop.then(cloud_wire(scenario))
        spec = scenario.backhaul
        self._graph = (
            _Graph(spec, self.hop, sites) if spec.links or spec.neighbours is not None else None
        )
        self.links = self._graph.links if self._graph else _as_links({})

    def path(self, link: int, server: int) -> Path:
        """Between an RSU or the cellular network, and a MEC server or the cloud."""
        if server == CLOUD:
            return self.to_cloud
        return self._graph.path(link, server) if self._graph and link >= 0 else self.hop

    def between(self, server: int, other: int) -> Path:
        """From one server to another; either may be the cloud."""
        if server == other:
            return Path()
        if CLOUD in (server, other):
            return self._to_cloud_by_wire
        return self.path(server, other)

    def wires(self, start: int, end: int) -> list[tuple[int, int, Path]]:
        """From one node to another over the graph: each wire with its two ends. It is empty for
        nodes that the graph does not join."""
        if not (self._graph and start in self._graph.graph and end in self._graph.graph):
            return []
        return self._graph.wires(start, end)


class _Graph:
    def __init__(self, spec: Backhaul, usual: Path, sites: Sites) -> None:
        import networkx as nx

        wires = dict.fromkeys(_near_pairs(sites, spec.neighbours), usual)
        for link in spec.links:
            if max(link.between) >= sites.count or len(set(link.between)) < 2:
                raise ScenarioError(
                    f"backhaul.links: {list(link.between)} is no pair of the {sites.count} RSUs; "
                    "give two different indices, counted from 0."
                )
            latency = usual.latency if link.latency is None else link.latency
            wires[min(link.between), max(link.between)] = Path(latency, link.rate or usual.rate)
        self.links = _as_links(wires)
        self.graph = nx.empty_graph(sites.count)
        for (a, b), wire in wires.items():
            # Among free wires, the fewest hops.
            self.graph.add_edge(a, b, wire=wire, weight=wire.delay(_USUAL_BITS) + 1e-12)
        if sites.count and (apart := set(self.graph) - nx.node_connected_component(self.graph, 0)):
            raise ScenarioError(
                f"backhaul.links: no wires lead from RSU 0 to RSU {min(apart)}; "
                "add one, or neighbours: 0."
            )
        self._paths: dict[tuple[int, int], Path] = {}

    def path(self, start: int, end: int) -> Path:
        """Each wire forwards the data once it has all of it."""
        if (key := (min(start, end), max(start, end))) not in self._paths:
            wires = [wire for _, _, wire in self.wires(*key)]
            per_bit = sum(1 / wire.rate for wire in wires)
            self._paths[key] = Path(
                sum(wire.latency for wire in wires), 1 / per_bit if per_bit else np.inf
            )
        return self._paths[key]

    def wires(self, start: int, end: int) -> list[tuple[int, int, Path]]:
        """The route is the same in both directions."""
        import networkx as nx

        route = nx.shortest_path(self.graph, min(start, end), max(start, end), weight="weight")
        pairs = nx.utils.pairwise(route if start < end else route[::-1])
        return [(a, b, self.graph.edges[a, b]["wire"]) for a, b in pairs]


@lru_cache(maxsize=8)
def _near_pairs(sites: Sites, neighbours: int | None) -> list[tuple[int, int]]:
    """Each RSU with its nearest, and a minimum spanning tree."""
    if neighbours is None or sites.count < 2:
        return []
    from scipy.spatial import KDTree

    _, nearest = KDTree(sites.points).query(
        sites.points, range(1, min(neighbours + 1, sites.count) + 1)
    )
    pairs = [(a, b) for a, row in enumerate(nearest.tolist()) for b in row if a != b]
    return sorted({(min(pair), max(pair)) for pair in (*pairs, *_spanning_tree(sites.points))})


def _spanning_tree(points: Array) -> list[tuple[int, int]]:
    """By Prim's method, which needs no table of all distances."""
    distance, source = np.full(len(points), np.inf), np.zeros(len(points), int)
    outside, newest, pairs = np.ones(len(points), bool), 0, []
    for _ in range(len(points) - 1):
        outside[newest], distance[newest] = False, np.inf
        to_newest = np.hypot(*(points - points[newest]).T)
        nearer = outside & (to_newest < distance)
        distance[nearer], source[nearer] = to_newest[nearer], newest
        newest = int(distance.argmin())
        pairs.append((int(source[newest]), newest))
    return pairs


def _as_links(wires: dict[tuple[int, int], Path]) -> BackhaulLinks:
    rows: list[Any] = [
        (*ends, wire.latency, wire.rate)
        for (a, b), wire in wires.items()
        for ends in ((a, b), (b, a))
    ]
    start, end, latency, rate = np.array(sorted(rows), float).reshape(-1, 4).T
    return BackhaulLinks(
        start=start.astype(int), end=end.astype(int), latency=latency, rate=rate
    ).read_only()
