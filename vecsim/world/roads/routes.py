"""Fastest routes on a road, as a table that whole fleets can follow in NumPy."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from vecsim.columns import Array, Columns
from vecsim.world.roads.road import Road
from vecsim.world.shared import Shared

MAX_DESTINATIONS = 256  # the table holds destinations x edges
ARRIVED = -1


@dataclass(frozen=True, eq=False)
class Routes(Shared):
    road: Road
    next_edge: Array  # [destination, edge], or ARRIVED on the destination's own edge
    trips: Columns  # origin (an edge), destination (a row of next_edge), duration
    closed: bool  # whether every destination leads on to every other
    first_piece: Array  # of each edge, and one past the last

    def following(self, piece: Array, destination: Array) -> Array:
        """The piece after each of these on the way to its destination, or ARRIVED."""
        edge = self.road.pieces.edge[piece]
        turn = self.next_edge[destination, edge]
        after_turn = np.where(turn == ARRIVED, ARRIVED, self.first_piece[turn])
        return np.where(piece + 1 < self.first_piece[edge + 1], piece + 1, after_turn)

    def time_on(self, piece: Array, speed: Array) -> Array:
        pieces = self.road.pieces
        distance = pieces.length[piece] * pieces.stretch[piece]
        return distance / np.minimum(speed, pieces.speed_limit[piece])

    def duration(self, trips: Columns, speed: Array) -> Array:
        """How long each trip takes a vehicle that wants to drive at `speed`."""
        total = np.zeros(len(trips))
        driving, piece = np.arange(len(trips)), self.first_piece[trips.origin]
        while len(driving):
            total[driving] += self.time_on(piece, speed[driving])
            piece = self.following(piece, trips.destination[driving])
            driving, piece = driving[piece != ARRIVED], piece[piece != ARRIVED]
        return total


@lru_cache(maxsize=8)
def plan_routes(road: Road, usual_speed: float) -> Routes:
    pieces = road.pieces
    edges = np.arange(len(road.edges))
    first_piece = np.searchsorted(pieces.edge, np.arange(len(edges) + 1))
    distance = pieces.length * pieces.stretch
    edge_time = np.bincount(pieces.edge, distance / pieces.speed_limit.clip(max=usual_speed))
    if not road.turns:  # each edge is a route, and no graph library need be loaded
        trips = Columns(origin=edges, destination=np.zeros_like(edges), duration=edge_time)
        return Routes(road, np.full((1, len(edges)), ARRIVED), trips, False, first_piece)

    origins, destinations, closed = _ends_of_trips(road, edge_time)
    next_edge, time_left = _fastest_ways(road, edge_time, destinations)
    destination, origin = (each.ravel() for each in np.indices((len(destinations), len(origins))))
    origin = origins[origin]
    if closed:  # a trip begins where another one ended
        origin = next_edge[destination, origin]
    duration = edge_time[origin] + time_left[destination, origin]
    trips = Columns(origin=origin, destination=destination, duration=duration)
    trips = trips.take((origin != ARRIVED) & np.isfinite(duration))
    return Routes(road, next_edge, trips, closed, first_piece)


def _ends_of_trips(road: Road, edge_time: Array) -> tuple[Array, Array, bool]:
    """Trips stay in the largest part where every edge leads to every other, so that nobody
    strands. On a map that is mostly one-way through (a motorway), they run from end to end."""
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


def _fastest_ways(road: Road, edge_time: Array, destinations: Array) -> tuple[Array, Array]:
    """For each destination and edge: the next edge, and the time from this edge's end."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    before, after = np.array(road.turns, np.int32).T
    backwards = csr_array((edge_time[after], (after, before)), shape=(len(edge_time),) * 2)
    weights, rng = backwards.data, np.random.default_rng(0)
    next_edge = np.empty((len(destinations), len(edge_time)), np.int32)
    time_left = np.empty(next_edge.shape, np.float32)
    for row, destination in enumerate(destinations):
        # A grid has many equally fast routes; a little noise spreads traffic over them.
        backwards.data = weights * rng.uniform(1, 1 + 1e-6, len(weights))
        time_left[row], next_edge[row] = dijkstra(
            backwards, indices=destination, return_predecessors=True
        )
    return next_edge.clip(min=ARRIVED), time_left
