"""What a scenario amounts to, found without running it."""

from typing import Any

import numpy as np

from vecsim.scenario.distributions import expected
from vecsim.scenario.loading import ScenarioLike, load_scenario
from vecsim.scenario.scenario import Scenario
from vecsim.world.world import World


def check(scenario: ScenarioLike) -> dict[str, Any]:
    """Validate a scenario and the files that it names, and describe it in SI units."""
    scenario = load_scenario(scenario)
    world = World(scenario, seed=0)
    road, script, sites = world.layout.road, world.layout.script, world.layout.sites
    classes = list(zip(scenario.tasks, world.task_rates, strict=True))
    server, cloud = scenario.rsus.server, scenario.cloud
    corners = road.points if road else script.points if script else np.empty(0)
    return {
        "name": scenario.name,
        "duration": world.duration,
        "slot": scenario.slot,
        "road": {"edges": len(road.edges) if road else 0, "length": road.length if road else 0.0},
        "extent": float(np.abs(corners).max(initial=1.0)),  # of any coordinate on the map
        "vehicles": {
            "kind": scenario.vehicles.mobility.kind,
            "count": script.count if script else round(world.mean_vehicles),
            "mean_on_map": world.mean_vehicles,
        },
        "rsus": {"count": sites.count, "radius": scenario.rsus.radius},
        "tasks": {
            "expected": sum(world.task_rates) * world.duration,
            "rates": {each.name: rate for each, rate in classes},
        },
        "demand": {
            "bits_per_second": sum(rate * expected(each.size) for each, rate in classes),
            "cycles_per_second": sum(rate * each.mean_cycles for each, rate in classes),
        },
        "capacity": {
            "local": world.mean_vehicles * expected(scenario.vehicles.cpu),
            "edge": _capacity(sites.count, server.cores, server.cpu),
            "cloud": _capacity(1, cloud.cores, cloud.cpu) if cloud else 0.0,
        },
    }


def expected_tasks(scenario: Scenario) -> float:
    world = World(scenario, seed=0)
    return sum(world.task_rates) * world.duration


def shortened(scenario: Scenario, tasks: float) -> Scenario:
    """The scenario, with arrivals that end once about this many tasks are past the warm-up."""
    world = World(scenario, seed=0)
    duration = scenario.warmup + max(tasks / max(sum(world.task_rates), 1e-30), scenario.slot)
    return (
        scenario.model_copy(update={"duration": duration})
        if duration < world.duration
        else scenario
    )


def _capacity(servers: int, cores: int | str, cpu: float) -> float | str:
    if isinstance(cores, str):
        return cores if servers else 0.0
    return servers * cores * cpu
