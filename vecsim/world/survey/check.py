"""`check`: what was read from a scenario's files, what is covered, and how loaded each tier is."""

from typing import Any

import numpy as np

from vecsim.columns import Array, Columns
from vecsim.model.cost import CostModel
from vecsim.model.queues import UNORDERED, discipline
from vecsim.scenario.loading import ScenarioLike, load_scenario
from vecsim.scenario.scenario import Scenario
from vecsim.world.coverage.sites import Sites, index_of
from vecsim.world.layout import Layout
from vecsim.world.mobility.motion import Window, sample_legs
from vecsim.world.survey.description import facts_of
from vecsim.world.survey.link_facts import link_facts
from vecsim.world.survey.model_facts import background_load, model_facts
from vecsim.world.workload.graph_files import graph_facts
from vecsim.world.workload.task_list import made_of
from vecsim.world.world import World

_SAMPLES = 20_000
_VEHICLE_SECONDS = 100_000  # of generated traffic, which starts in its steady state


def check(scenario: ScenarioLike) -> dict[str, Any]:
    """Validate a scenario and the files that it names, and describe it in SI units."""
    world = World(load_scenario(scenario), seed=0)
    for machine in world.scenario.machines:
        if machine.queue not in UNORDERED:
            discipline(machine.queue)
    CostModel(world.scenario)  # these two refuse a name that nobody has registered
    facts, road, sites = facts_of(world), world.layout.road, world.layout.sites
    driving = sample_driving(world)
    rsu = _nearest(sites, driving)
    coverage = {"road": None, "driving": float((rsu >= 0).mean()) if len(rsu) else None}
    if road:
        along = road.sample(max(road.length / _SAMPLES, 1.0))
        coverage["road"] = float(np.average(_nearest(sites, along) >= 0, weights=along.length))
    frame = world.layout.frame
    links, load = link_facts(world, driving, rsu), _load(world, facts, driving, rsu)
    models, warnings = model_facts(world, links, load)
    return facts | {
        "inputs": inputs_of(world.scenario, world.layout),
        "frame": frame and {"crs": frame.crs, "offset": frame.offset},
        "coverage": coverage,
        "links": links,
        "load": load,
        "models": models,
        "warnings": warnings,
    }


def sample_driving(world: World) -> Columns:
    end = world.duration
    if not world.layout.script:
        end = min(end, _VEHICLE_SECONDS / max(world.mean_vehicles, 10))
    return sample_legs(world.mobility.legs(Window(0.0, end)), end, _SAMPLES)


def _nearest(sites: Sites, points: Columns) -> Array:
    """The nearest RSU in range of each point, or -1."""
    near = index_of(sites, look_ahead=False).near(points.x, points.y).T
    distance = np.hypot(points.x[:, None] - sites.x[near], points.y[:, None] - sites.y[near])
    distance[distance > sites.radius[near]] = np.inf
    best = np.arange(len(near)), distance.argmin(1)
    return np.where(np.isfinite(distance[best]), near[best], -1)


def _load(world: World, facts: dict[str, Any], driving: Columns, rsu: Array) -> dict[str, Any]:
    """For each tier: the demand over its capacity, if it took every task that can reach it.
    The MEC servers' demand includes their background load."""
    cycles, bits = (facts["demand"][f"{name}_per_second"] for name in ("cycles", "bits"))
    capacity, count, covered = facts["capacity"], world.layout.sites.count, rsu >= 0
    load = dict.fromkeys(
        ("local", "edge", "busiest_edge", "uplink", "busiest_uplink", "cloud", "cellular")
    )
    if not len(rsu):
        return load
    load["local"] = cycles / capacity["local"]
    if count:
        offered = np.bincount(rsu[covered], minlength=count) / len(rsu) * cycles
        speeds = world.servers.cores * world.servers.cpu
        offered += background_load(world) * np.where(np.isfinite(speeds), speeds, 0)
        airtime = bits / len(rsu) / world.measure(driving.take(covered), rsu[covered])[0]
        uplinks = np.bincount(rsu[covered], airtime, count)
        load |= {"edge": offered.sum() / speeds.sum(), "busiest_edge": (offered / speeds).max()}
        if len(uplinks := uplinks[[link.shared for link in world.link_specs]]):
            load |= {"uplink": uplinks.mean(), "busiest_uplink": uplinks.max()}
    if capacity["cloud"]:
        load["cloud"] = 0.0 if capacity["cloud"] == "unlimited" else cycles / capacity["cloud"]
    if world.cellular_channel and world.scenario.cellular and world.scenario.cellular.link.shared:
        load["cellular"] = np.mean(bits / world.cellular_channel.rates(driving, 0 * rsu))
    return {tier: None if each is None else float(each) for tier, each in load.items()}


def inputs_of(scenario: Scenario, layout: Layout) -> dict[str, Any]:
    """By the key that names a file: what was `read`, what was `left_out`, by reason, and a
    table's `unused_columns`."""
    found = {
        "road.path": layout.road and layout.road.facts,
        "vehicles.mobility.path": layout.trace and layout.trace.facts,
        "rsus.placement.path": layout.sites.facts,
    }
    for index, listed in enumerate(layout.task_lists):
        if listed:
            within = int((listed.rows.time < layout.duration).sum())
            lost = {"rows after the end": len(listed.rows) - within}
            if layout.script:
                lost["rows at a time when their vehicle is off the map"] = within - made_of(
                    listed, layout.script, layout.duration
                )
            found[f"tasks.{index}.arrivals.file"] = listed.facts | {
                "left_out": listed.facts["left_out"] | lost
            }
    found |= graph_facts(scenario)
    files = scenario.input_files
    return {
        key: {
            "path": str(files.get(key, "graph")),
            "read": facts["read"],
            "left_out": {reason: count for reason, count in facts["left_out"].items() if count},
            "unused_columns": list(facts.get("unused_columns", ())),
        }
        for key, facts in found.items()
        if facts
    }
