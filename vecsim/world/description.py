"""What a scenario amounts to, found without running it."""

from typing import Any

from vecsim.scenario.distributions import expected
from vecsim.scenario.loading import ScenarioLike, load_scenario
from vecsim.world.world import World


def check(scenario: ScenarioLike) -> dict[str, Any]:
    """Validate a scenario and the files that it names, and describe it in SI units."""
    scenario = load_scenario(scenario)
    world = World(scenario, seed=0)
    road, script, sites = world.layout.road, world.layout.script, world.layout.sites
    classes = list(zip(scenario.tasks, world.task_rates, strict=True))
    server, cloud = scenario.rsus.server, scenario.cloud
    return {
        "name": scenario.name,
        "duration": world.duration,
        "slot": scenario.slot,
        "road": {"edges": len(road.edges) if road else 0, "length": road.length if road else 0.0},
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


def _capacity(servers: int, cores: int | str, cpu: float) -> float | str:
    if isinstance(cores, str):
        return cores if servers else 0.0
    return servers * cores * cpu
