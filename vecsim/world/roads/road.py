"""The road network, and the two kinds that vecsim generates."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from vecsim.columns import Array, Column, Columns, Table, spans, whole
from vecsim.formats.data import Edge
from vecsim.scenario.roads import Grid, Highway
from vecsim.world.roads.frame import Frame
from vecsim.world.shared import Shared

if TYPE_CHECKING:
    import networkx as nx

LANE_WIDTH = 3.2  # m
_LENGTH_SLACK = 10.0  # m; or a tenth. A stated length this near to the drawn one agrees with it.


class Pieces(Table):
    """Straight pieces of road."""

    edge: Annotated[Array, whole("The edge that it is part of.")]
    x: Annotated[Array, Column("m", "Where it starts, to the east.")]
    y: Annotated[Array, Column("m", "Where it starts, to the north.")]
    ux: Annotated[Array, Column("", "The eastward part of its unit direction.")]
    uy: Annotated[Array, Column("", "The northward part of its unit direction.")]
    length: Annotated[Array, Column("m", "Its length as drawn.")]
    speed_limit: Annotated[Array, Column("m/s", "Infinite if there is none.")]
    stretch: Annotated[Array, Column("", "The distance driven for each metre drawn.")]


@dataclass(frozen=True, eq=False)
class Road(Shared):
    edges: list[Edge]
    turns: list[tuple[int, int]]  # which edge may follow which, by index
    lane_offsets: tuple[float, ...] = (0.0,)  # to the right of an edge's shape
    frame: Frame | None = None  # if the map says where on Earth it is
    facts: dict[str, Any] | None = None  # of a real map: what was read, and what left out
    sumo_net: Path | None = None  # the file that it was read from, if that is a network of SUMO's

    @property
    def length(self) -> float:
        return math.fsum(edge.length for edge in self.edges)

    @cached_property
    def graph(self) -> "nx.MultiDiGraph":
        """Junctions (with `x`, `y`) and the edges between them, keyed by index."""
        import networkx as nx

        graph = nx.MultiDiGraph()
        for index, edge in enumerate(self.edges):
            for junction, (x, y) in (edge.start, edge.shape[0]), (edge.end, edge.shape[-1]):
                graph.add_node(junction, x=float(x), y=float(y))
            graph.add_edge(
                edge.start, edge.end, index, length=edge.length, speed_limit=edge.speed_limit
            )
        return graph

    @cached_property
    def turn_graph(self) -> "nx.DiGraph":
        """The graph that routes follow: its nodes are edges, and its arcs the allowed turns."""
        import networkx as nx

        graph = nx.DiGraph()
        graph.add_nodes_from(range(len(self.edges)))
        graph.add_edges_from(self.turns)
        return graph

    @cached_property
    def pieces(self) -> Pieces:
        """The straight pieces of all edges, in order.

        `stretch` is 1, unless the map states a length that the edge's shape does not have.
        """
        counts = [len(edge.shape) - 1 for edge in self.edges]
        edge = np.repeat(np.arange(len(counts)), counts)
        start = np.concatenate([each.shape[:-1] for each in self.edges])
        step = np.concatenate([each.shape[1:] for each in self.edges]) - start
        length = np.hypot(*step.T)
        # Repeated points make empty pieces. An edge of no length keeps one, 1 mm long.
        empty_edge = np.bincount(edge, length) == 0
        keep = length > 0
        keep[(np.cumsum(counts) - 1)[empty_edge]] = True
        length[length == 0] = 1e-3
        return Pieces(
            edge=edge,
            x=start[:, 0],
            y=start[:, 1],
            ux=step[:, 0] / length,
            uy=step[:, 1] / length,
            length=length,
            speed_limit=np.array([each.speed_limit for each in self.edges])[edge],
            stretch=self._stretch(np.bincount(edge, length * keep))[edge],
        ).take(keep)

    def _stretch(self, whole_shape: Array) -> Array:
        stated, drawn = np.array([(each.length, each.drawn_length) for each in self.edges]).T
        drawn = np.where(np.isnan(drawn), whole_shape, drawn)
        differs = (stated > 0) & (abs(stated - drawn) > np.maximum(_LENGTH_SLACK, drawn / 10))
        return np.where(differs, stated / whole_shape, 1.0)

    @cached_property
    def points(self) -> Array:
        """Every corner of every edge, as rows of (x, y)."""
        return np.concatenate([edge.shape for edge in self.edges])

    def sample(self, step: float) -> Columns:
        """Points about `step` apart along all edges, each with the length that it stands for."""
        pieces = self.pieces
        counts = np.ceil(pieces.length / step).astype(int)
        samples = pieces.take(np.arange(len(counts)).repeat(counts))
        samples.length = (pieces.length / counts).repeat(counts)
        along = (spans(np.zeros_like(counts), counts) + 0.5) * samples.length
        return samples.extended(x=samples.x + samples.ux * along, y=samples.y + samples.uy * along)


def shapes_of(road: Road | None) -> Columns:
    """Every corner, with its edge."""
    if road is None:
        return Columns(edge=np.empty(0, int), x=np.empty(0), y=np.empty(0))
    edge = np.repeat(np.arange(len(road.edges)), [len(each.shape) for each in road.edges])
    return Columns(edge=edge, x=road.points[:, 0], y=road.points[:, 1])


def highway(spec: Highway) -> Road:
    shape = np.array([[0.0, 0.0], [spec.length, 0.0]])
    edges = [
        Edge("eastbound", "west", "east", shape, spec.length, lanes=spec.lanes, kind="motorway"),
        Edge(
            "westbound", "east", "west", shape[::-1], spec.length, lanes=spec.lanes, kind="motorway"
        ),
    ]
    return Road(edges, [], tuple((lane + 0.5) * LANE_WIDTH for lane in range(spec.lanes)))


def grid(spec: Grid) -> Road:
    columns, rows = spec.blocks
    junctions = {at: str(at) for at in product(range(columns + 1), range(rows + 1))}
    neighbours = {
        (x, y): [at for at in ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)) if at in junctions]
        for x, y in junctions
    }
    streets = [(start, end) for start in junctions for end in neighbours[start]]
    edges = []
    for (a, b), shape in zip(streets, np.array(streets) * spec.block_length, strict=True):
        start, end = junctions[a], junctions[b]
        edges.append(Edge(f"{start}-{end}", start, end, shape, spec.block_length))
    index = {street: number for number, street in enumerate(streets)}
    turns = [
        (index[before, junction], index[junction, after])
        for junction, around in neighbours.items()
        for before, after in product(around, repeat=2)
        if before != after or len(around) == 2  # U-turns only at the map's corners
    ]
    return Road(edges, turns)
