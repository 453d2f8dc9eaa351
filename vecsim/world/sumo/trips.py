"""The trips of generated traffic, as SUMO reads them."""

from functools import lru_cache
from pathlib import Path
from xml.sax.saxutils import quoteattr

import networkx as nx
import numpy as np

from vecsim.columns import Array
from vecsim.errors import ScenarioError
from vecsim.scenario.vehicles import MAX_VEHICLES
from vecsim.world.mobility.vehicle_types import VehicleTypes
from vecsim.world.randomness import Stream
from vecsim.world.roads.road import Road
from vecsim.world.roads.routes import plan_routes

_IN_TOWN = 50 / 3.6  # m/s
_FASTEST = 200 / 3.6  # m/s; SUMO's passenger car, which only the limits hold back
_GATE = 5.0  # times as many trips begin or end on an edge that leads into the map or out of it
_LONGEST_STREET = 200.0  # m; a longer edge attracts no more trips than this


@lru_cache(maxsize=8)
def time_to_fill(road: Road) -> float:
    """The seconds until as many vehicles arrive as set out. Signals make trips much longer."""
    return float(max(120, round(4 * plan_routes(road, _IN_TOWN).trips.duration.mean(), -1)))


def write_trips(
    path: Path, net: Road, rate: float, until: float, types: VehicleTypes, seed: int
) -> None:
    """A Poisson process of this `rate` (1/s) up to the time `until` (s). A longer one begins with
    the same trips. SUMO finds their routes."""
    if (expected := rate * until) > MAX_VEHICLES:
        raise ScenarioError(
            f"vehicles.mobility: this makes {expected:.3g} trips, and the limit is "
            f"{MAX_VEHICLES:,}; lower the rate, or shorten the duration."
        )
    vehicle = np.arange(int(expected + 7 * expected**0.5 + 8))
    departure = np.cumsum(-np.log(Stream(seed, "entry").uniform(vehicle)) / rate)
    origin, destination = _ends_of_trips(net, Stream(seed, "route"), vehicle)
    speeds = [f"{each:.1f}" for each in types.speed(vehicle, _FASTEST).clip(min=0.1).tolist()]
    with path.open("w", encoding="utf-8") as file:
        file.write("<routes>\n")
        file.writelines(f'<vType id="{each}" maxSpeed="{each}"/>\n' for each in sorted(set(speeds)))
        for each in np.flatnonzero(departure < until).tolist():
            start, end = (quoteattr(net.edges[ends[each]].name) for ends in (origin, destination))
            file.write(
                f'<trip id="{each}" type="{speeds[each]}" depart="{departure[each]:.2f}" '
                f'from={start} to={end} departLane="best" departSpeed="max"/>\n'
            )
        file.write("</routes>\n")


def _ends_of_trips(net: Road, stream: Stream, vehicle: Array) -> tuple[Array, Array]:
    """Each vehicle's first and last edge. Wide, fast roads are the more likely."""

    def drawn(weights: Array, draw: int) -> Array:
        chances = np.cumsum(weights + 1e-9)
        return chances.searchsorted(stream.uniform(vehicle, draw) * chances[-1])

    routes, graph = plan_routes(net, _IN_TOWN), net.turn_graph
    pull = np.array(
        [each.lanes * each.speed_limit * min(each.length, _LONGEST_STREET) for each in net.edges]
    )
    if not routes.closed:
        origin, destination = routes.trips.origin, routes.destinations[routes.trips.destination]
        trip = drawn(pull[origin] * pull[destination], 0)
        return origin[trip], destination[trip]
    # Any edge that leads into the town's core can reach any that the core leads to.
    ends, core = [], int(routes.destinations[0])
    for draw, (reach, turns) in enumerate(
        [(nx.ancestors, graph.in_degree), (nx.descendants, graph.out_degree)]
    ):
        edges = np.array(sorted({core, *reach(graph, core)}))
        gates = np.array([1 if turns[each] else _GATE for each in edges.tolist()])
        ends.append(edges[drawn(pull[edges] * gates, draw)])
    return ends[0], ends[1]
