"""Fastest routes on a road, as a table that whole fleets can follow in NumPy."""

from functools import lru_cache
from typing import TYPE_CHECKING, Annotated

import numpy as np

from vecsim.columns import Array, Column, Table, whole
from vecsim.world.roads.road import Road
from vecsim.world.shared import Shared

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_DESTINATIONS = 256  # the table holds destinations x edges
ARRIVED = -1


class Trips(Table):
    """Journeys that a vehicle may make."""

    origin: Annotated[Array, whole("The edge on which it begins.")]
    destination: Annotated[Array, whole("Where it ends, as a row of `Routes.next_edge`.")]
    duration: Annotated[Array, Column("s", "How long it takes at the usual speed.")]


class Routes(Shared):
    """`next_edge[destination, edge]` is ARRIVED on the destination's own edge. The routes are
    `closed` if every destination leads on to every other."""

    def __init__(
        self, road: Road, destinations: Array, next_edge: Array, trips: Trips, closed: bool
    ) -> None:
        self.destinations = destinations  # the edge of each
        self.road, self.next_edge, self.trips, self.closed = road, next_edge, trips, closed
        self.pieces = pieces = road.pieces
        # By edge. ARRIVED is -1, so as an index it finds the last row, and stays ARRIVED.
        self.first_piece = np.append(pieces.edge.searchsorted(range(len(road.edges))), ARRIVED)
        self._ends_edge = np.diff(pieces.edge, append=-1) != 0
        self._distance = pieces.length * pieces.stretch

    def following(self, piece: Array, destination: Array) -> Array:
        """The piece after each of these on the way to its destination, or ARRIVED."""
        after_turn = self.first_piece[self.next_edge[destination, self.pieces.edge[piece]]]
        return np.where(self._ends_edge[piece], after_turn, piece + 1)

    def time_on(self, piece: Array, speed: Array) -> Array:
        """The seconds that each piece takes a vehicle that wants to drive at `speed`."""
        return self._distance[piece] / np.minimum(speed, self.pieces.speed_limit[piece])

    def duration(self, trips: Trips, speed: Array) -> Array:
        """How long each trip takes a vehicle that wants to drive at `speed`."""
        total = np.zeros(len(trips))
        driving, piece = np.arange(len(trips)), self.first_piece[trips.origin]
        while len(driving):
            total[driving] += self.time_on(piece, speed[driving])
            piece = self.following(piece, trips.destination[driving])
            goes_on = piece != ARRIVED
            driving, piece = driving[goes_on], piece[goes_on]
        return total


@lru_cache(maxsize=8)
def plan_routes(road: Road, usual_speed: float) -> Routes:
    pieces = road.pieces
    edges = np.arange(len(road.edges))
    distance = pieces.length * pieces.stretch
    edge_time = np.bincount(pieces.edge, distance / pieces.speed_limit.clip(max=usual_speed))
    if not road.turns:  # each edge is a route, and no graph library need be loaded
        trips = Trips(origin=edges, destination=edges, duration=edge_time)
        return Routes(road, edges, np.broadcast_to(ARRIVED, (len(edges),) * 2), trips, False)

    from scipy.sparse import csr_array

    before, after = np.array(road.turns, np.int32).T
    backwards = csr_array((edge_time[after], (after, before)), shape=(len(edges), len(edges)))
    origins, destinations, closed = _ends_of_trips(road, backwards, edge_time)
    next_edge, time_left = _fastest_ways(backwards, destinations)
    destination, origin = (each.ravel() for each in np.indices((len(destinations), len(origins))))
    origin = origins[origin]
    if closed:  # a trip begins where another one ended
        origin = next_edge[destination, origin]
    duration = edge_time[origin] + time_left[destination, origin]
    trips = Trips(origin=origin, destination=destination, duration=duration)
    trips = trips.take((origin != ARRIVED) & np.isfinite(duration))
    return Routes(road, destinations, next_edge, trips, closed)


def _ends_of_trips(
    road: Road, backwards: "csr_array", edge_time: Array
) -> tuple[Array, Array, bool]:
    """Trips stay in the largest part where every edge leads to every other, so that nobody
    strands. On a map that is mostly one-way through (a motorway), they run from end to end."""
    from scipy.sparse.csgraph import connected_components

    parts, _ = connected_components(backwards, connection="strong")
    if parts == 1 and len(edge_time) > 1:  # as on every grid, which then needs no networkx
        everywhere = _spread(list(range(len(edge_time))))
        return everywhere, everywhere, True
    import networkx as nx

    graph = road.turn_graph
    core = sorted(max(nx.strongly_connected_components(graph), key=len))
    entries = [edge for edge, turns in graph.in_degree if not turns]
    exits = [edge for edge, turns in graph.out_degree if not turns]
    if len(core) > 1 and edge_time[core].sum() >= edge_time.sum() / 3:
        return _spread(core), _spread(core), True
    destinations = _spread(exits or core)
    reaching = nx.multi_source_dijkstra_path_length(graph.reverse(), set(destinations.tolist()))
    return (
        _spread([edge for edge in entries if edge in reaching] or [*reaching]),
        destinations,
        False,
    )


def _spread(edges: list[int]) -> Array:
    """At most MAX_DESTINATIONS of the edges, the same under every seed."""
    return np.sort(np.random.default_rng(0).permutation(edges)[:MAX_DESTINATIONS])


def _fastest_ways(backwards: "csr_array", destinations: Array) -> tuple[Array, Array]:
    """For each destination and edge: the next edge, and the time from this edge's end.
    `backwards[edge, earlier]` is the time on `edge`, where it may follow `earlier`."""
    from scipy.sparse.csgraph import dijkstra

    weights, rng = backwards.data, np.random.default_rng(0)
    next_edge = np.empty((len(destinations), backwards.shape[0]), np.int32)
    time_left = np.empty(next_edge.shape, np.float32)
    for row, destination in enumerate(destinations):
        # A grid has many equally fast routes; a little noise spreads traffic over them.
        backwards.data = weights * rng.uniform(1, 1 + 1e-6, len(weights))
        time_left[row], next_edge[row] = dijkstra(
            backwards, indices=destination, return_predecessors=True
        )
    return np.maximum(next_edge, ARRIVED, out=next_edge), time_left
