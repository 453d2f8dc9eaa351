"""What other transfers on shared wires add to the forecast."""

from typing import Any

from vecsim.model.codes import CLOUD, V2V
from vecsim.policy.forecast import Forecast
from vecsim.world.coverage.wire_routes import BASE_STATION, WireRoutes


def add_contention(routes: WireRoutes, obs: Any, forecast: Forecast) -> None:
    """Each other transfer on a wire takes as much of its time as the task's own data does."""
    wires = obs.features["wires"]
    busy = {(start, end): count for start, end, count in wires.rows("start", "end", "transfers")}
    if not busy:
        return
    for task in forecast.tasks:
        for candidate in task.remote:
            if not candidate.reachable or candidate.target == V2V:
                continue
            server = CLOUD if candidate.target == CLOUD else candidate.server.number
            node = forecast.rules.routing.link(task.rsu, server)
            if node != server or server == CLOUD:
                for a, b, wire in routes.wires(node if node >= 0 else BASE_STATION, server):
                    bits = task.size * busy.get((a, b), 0) + task.result * busy.get((b, a), 0)
                    candidate.transit += bits / wire.rate
