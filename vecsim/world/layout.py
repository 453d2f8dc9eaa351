"""The part of the world that is the same under every seed: the map, a trace, the RSUs.

Each piece is built once per process, however many runs use it.
"""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from vecsim.columns import Array
from vecsim.errors import ScenarioError
from vecsim.model.tolerance import INSTANT
from vecsim.scenario.network import Cover, Placement, Points, Spacing
from vecsim.scenario.roads import Grid, Highway, RoadFile, RoadSpec
from vecsim.scenario.scenario import Scenario
from vecsim.scenario.vehicles import Drive, Flow, Mobility, Parked, Replay
from vecsim.world import placement, replay
from vecsim.world.replay import Script
from vecsim.world.road import Road, grid, highway
from vecsim.world.sites import Sites

DEFAULT_DURATION = 60.0  # s
_FAR = 10_000.0  # m; inputs further apart than this are not of the same place


@dataclass(frozen=True, eq=False)
class Layout:
    road: Road | None
    script: Script | None  # unless the traffic is generated
    sites: Sites
    base_station: tuple[float, float]
    duration: float


def lay_out(scenario: Scenario) -> Layout:
    mobility, rsus, road_spec = scenario.vehicles.mobility, scenario.rsus, scenario.road
    needs_road = isinstance(mobility, Drive | Flow) or isinstance(rsus.placement, Spacing)
    if road_spec is None and needs_road:
        road_spec = Highway()
    road = _road(road_spec, _edition(road_spec)) if road_spec else None
    script = _script(mobility, _edition(mobility))
    where = rsus.placement or (Spacing() if isinstance(road_spec, Highway) else Cover())
    sites = _sites(where, rsus.radius, road_spec, road, script)
    if isinstance(mobility, Replay) and script and road:
        _check_overlap(mobility.path, script, road)
    base_station = (scenario.cellular and scenario.cellular.at) or _centre(road, script)
    return Layout(road, script, sites, base_station, _duration(scenario, script))


def _edition(spec: object) -> tuple[int, int] | None:
    """What tells an edited file from the one in the cache."""
    if not isinstance(spec, RoadFile | Replay):
        return None
    try:
        status = spec.path.stat()
    except OSError as error:
        raise ScenarioError(f"cannot read {spec.path}: {error.strerror}. Check the path.") from None
    return status.st_mtime_ns, status.st_size


@lru_cache(maxsize=8)
def _road(spec: RoadSpec, _edition: object) -> Road:
    if isinstance(spec, Highway):
        return highway(spec)
    if isinstance(spec, Grid):
        return grid(spec)
    from vecsim.formats.sumo_net import read_sumo_net

    road_map = read_sumo_net(spec.path)
    return Road(road_map.edges, road_map.turns)


@lru_cache(maxsize=8)
def _script(spec: Mobility, _edition: object) -> Script | None:
    if isinstance(spec, Parked):
        return replay.parked(spec.at)
    if isinstance(spec, Replay):
        from vecsim.formats.sumo_fcd import read_sumo_fcd

        return replay.replayed(read_sumo_fcd(spec.path), spec.path)
    return None


@lru_cache(maxsize=8)
def _sites(
    where: Placement,
    radius: float,
    road_spec: RoadSpec | None,
    road: Road | None,
    script: Script | None,
) -> Sites:
    points: Array
    match where, road_spec, road, script:
        case Points(at=at), _, _, _:
            points = np.array(at, float).reshape(-1, 2)
        case Spacing(every=every), Highway(length=length), _, _:
            points = placement.along_highway(length, every)
        case Spacing(every=every), _, Road() as streets, _:
            points = placement.along_streets(streets, every)
        case Cover(count=count), _, Road() as streets, _:
            points = placement.covering_road(streets, radius, count)
        case Cover(count=count), _, _, Script(points=visited):
            points = placement.covering(visited, np.ones(len(visited)), radius, count)
    return Sites(points, radius)


def _check_overlap(path: Path, script: Script, road: Road) -> None:
    driven, mapped = script.points, road.points
    apart = np.maximum(driven.min(0) - mapped.max(0), mapped.min(0) - driven.max(0)).max()
    if apart > _FAR:
        raise ScenarioError(
            f"{path}: the vehicles never come within {apart / 1000:.0f} km of the road. "
            "Under road, give the map that the trace was recorded on."
        )


def _centre(road: Road | None, script: Script | None) -> tuple[float, float]:
    mapped = road or script
    if mapped is None or not len(points := mapped.points):
        return 0.0, 0.0
    x, y = (points.min(0) + points.max(0)) / 2
    return float(x), float(y)


def _duration(scenario: Scenario, script: Script | None) -> float:
    length = script.length if script else None
    if length is None:
        return scenario.duration or DEFAULT_DURATION
    path = scenario.input_files["vehicles.mobility.path"]
    if length == 0:
        raise ScenarioError(f"{path} has only one time step; give a longer trace.")
    if scenario.duration and scenario.duration > length + INSTANT:
        raise ScenarioError(
            f"duration: {scenario.duration:g} s is longer than the trace {path} ({length:g} s); "
            "shorten it, or leave it out to use the whole trace."
        )
    return scenario.duration or length
