"""The part of the world that is the same under every seed: the map, the RSUs, and what files hold.

Each piece is built once per process, however many runs use it.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from vecsim.columns import Array
from vecsim.errors import ScenarioError
from vecsim.formats.data import TaskRequest, edition
from vecsim.model.tolerance import INSTANT
from vecsim.scenario.custom import Custom
from vecsim.scenario.fields import LONGEST_TIME
from vecsim.scenario.network import Cover, Placement, Points, SiteFile, Spacing
from vecsim.scenario.roads import Grid, Highway, RoadSpec
from vecsim.scenario.scenario import Scenario
from vecsim.scenario.vehicles import Drive, Flow, Mobility, Parked, Replay
from vecsim.world.coverage import placement
from vecsim.world.coverage.site_list import listed_sites, road_among
from vecsim.world.coverage.sites import Sites
from vecsim.world.mobility.replay import Replayed, replayed
from vecsim.world.mobility.script import Script, parked
from vecsim.world.roads.frame import Frame
from vecsim.world.roads.road import Road, grid, highway
from vecsim.world.shared import Shared
from vecsim.world.workload.task_list import TaskList, listed_tasks

if TYPE_CHECKING:
    from vecsim.formats.position_tables import SiteList
    from vecsim.formats.workload_table import TaskTable

DEFAULT_DURATION = 60.0  # s
_remembered = lru_cache(maxsize=32)


@dataclass(frozen=True, eq=False)
class Layout(Shared):
    road: Road | None
    trace: Replayed | None
    script: Script | None  # unless the traffic is generated
    ground: Sites  # the RSUs that stand still
    sites: Sites  # those, and then the UAVs at their starts
    task_lists: list[TaskList | None]  # by class
    frame: Frame | None
    corners: Array  # of the roads, or else of the driving
    base_station: tuple[float, float]
    duration: float


def lay_out(scenario: Scenario) -> Layout:
    mobility, rsus, road_spec = scenario.vehicles.mobility, scenario.rsus, scenario.road
    needs_road = isinstance(mobility, Drive | Flow) or isinstance(rsus.placement, Spacing)
    needs_road |= isinstance(mobility, Custom) and not isinstance(rsus.placement, Points | SiteFile)
    if road_spec is None and needs_road:
        road_spec = Highway()
    road = _road(road_spec, edition(getattr(road_spec, "path", None))) if road_spec else None
    is_generated = isinstance(road_spec, Highway | Grid) and isinstance(mobility, Drive | Flow)
    if road and is_generated and isinstance(listed := rsus.placement, SiteFile):
        road = _road_among(_site_table(listed, edition(listed.path)), listed, rsus.radius, road)
    trace = None
    if isinstance(mobility, Replay):
        whole = mobility.model_copy(update={"start": 0.0, "end": None})
        trace = _trace(whole, (edition(mobility.path), edition(mobility.activity)), road)
    script = _script(mobility, trace)
    frame = trace.frame if trace else road.frame if road else None
    where = rsus.placement or (Spacing() if isinstance(road_spec, Highway) else Cover())
    if isinstance(where, SiteFile):
        sites = _listed_sites(where, edition(where.path), rsus.radius, road, script, frame)
    else:
        sites = _sites(where, rsus.radius, road_spec, road, None if road else script)
    task_lists = [_task_list(scenario, index, trace) for index in range(len(scenario.tasks))]
    corners = _corners(road or script)
    x, y = (scenario.cellular and scenario.cellular.at) or corners.mean(0)
    duration = _duration(scenario, script, task_lists)
    mast, all_sites = (float(x), float(y)), _with_uavs(sites, scenario)
    return Layout(road, trace, script, sites, all_sites, task_lists, frame, corners, mast, duration)


def _with_uavs(ground: Sites, scenario: Scenario) -> Sites:
    if not (uavs := scenario.uavs):
        return ground
    points = np.vstack([ground.points, [uav.at for uav in uavs]])
    radius = np.append(ground.radius[:-1], [uav.radius or scenario.rsus.radius for uav in uavs])
    return Sites(points, radius, facts=ground.facts)


@_remembered
def _road(spec: RoadSpec, _edition: object) -> Road:
    if isinstance(spec, Highway):
        return highway(spec)
    if isinstance(spec, Grid):
        return grid(spec)
    from vecsim.world.roads.maps import mapped_road

    return mapped_road(spec)


@_remembered
def _trace(spec: Replay, _edition: object, road: Road | None) -> Replayed:
    return replayed(spec, road)


@lru_cache(maxsize=4)  # each window is a copy
def _script(spec: Mobility, trace: Replayed | None) -> Script | None:
    if isinstance(spec, Parked):
        return parked(spec.at)
    if not (trace and isinstance(spec, Replay)):
        return None
    if not (length := trace.script.length):
        raise ScenarioError(f"{spec.path} has only one time step; give a longer trace.")
    for key, time in ("start", spec.start + 2 * INSTANT), ("end", spec.end or 0):
        if time > length + INSTANT:
            raise ScenarioError(
                f"vehicles.mobility.{key}: the trace {spec.path} is over after {length:g} s; "
                "count from its first sample."
            )
    return trace.script.between(spec.start, spec.end or length)


@_remembered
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
        case Cover(count=count), _, _, Script() as driving:
            visited = driving.places()
            points = placement.covering(visited, np.ones(len(visited)), radius, count)
    return Sites(points, radius)


@_remembered
def _site_table(spec: SiteFile, _edition: object) -> "SiteList":
    from vecsim.formats.position_tables import read_sites  # loads pyarrow

    return read_sites(spec)


@_remembered
def _listed_sites(
    spec: SiteFile,
    site_edition: object,
    radius: float,
    road: Road | None,
    script: Script | None,
    frame: Frame | None,
) -> Sites:
    corners = np.concatenate([_corners(each) for each in (road, script) if each])
    made_up = not (road and road.facts) and not (script and script.names)
    return listed_sites(_site_table(spec, site_edition), spec, radius, corners, frame, made_up)


def _task_list(scenario: Scenario, index: int, trace: Replayed | None) -> TaskList | None:
    spec, key = scenario.tasks[index], f"tasks.{index}.arrivals"
    if not spec.arrivals.file:
        return None
    readers = tuple(
        each.name for each in scenario.tasks if each.arrivals.file == spec.arrivals.file
    )
    asked = TaskRequest(spec.arrivals, key, spec.name, spec.given, readers)
    table = _task_table(asked, edition(spec.arrivals.file))
    if spec.on_deadline == "drop" and spec.deadline is None and "deadline" not in table.rows:
        raise ScenarioError(
            f"{spec.arrivals.file} has no deadlines, and on_deadline: drop needs them; "
            "give the class a deadline."
        )
    return _listed_tasks(table, spec.arrivals, key, scenario.vehicles.mobility, trace)


@_remembered
def _task_table(asked: TaskRequest, _edition: object) -> "TaskTable":
    from vecsim.formats.workload_table import read_workload  # loads pyarrow

    return read_workload(asked)


_road_among = _remembered(road_among)
_listed_tasks = lru_cache(maxsize=4)(listed_tasks)


def _corners(mapped: Road | Script | None) -> Array:
    points: Any = mapped.points if isinstance(mapped, Road) else mapped.corners if mapped else []
    return np.array([np.min(points, 0), np.max(points, 0)]) if len(points) else np.zeros((2, 2))


def _duration(scenario: Scenario, script: Script | None, lists: list[TaskList | None]) -> float:
    length, path = (
        script.length if script else None,
        getattr(scenario.vehicles.mobility, "path", ""),
    )
    if length and scenario.duration and scenario.duration > length + INSTANT:
        raise ScenarioError(
            f"duration: {scenario.duration:g} s is longer than the trace {path} ({length:g} s); "
            "shorten it, or leave it out to use the whole trace."
        )
    last_arrivals = [
        each.rows.time[-1] + scenario.slot for each in lists if each and len(each.rows)
    ]
    duration = scenario.duration or length or float(max(last_arrivals, default=DEFAULT_DURATION))
    if duration > LONGEST_TIME:
        raise ScenarioError(
            f"{scenario.name}: its files span {duration / 86400:,.0f} days, and a run may last "
            f"{LONGEST_TIME / 86400:.0f}; choose a part with duration, and vehicles.mobility.start."
        )
    for index, each in enumerate(lists):
        if each and not (each.rows.time < duration).any():
            raise ScenarioError(
                f"{scenario.tasks[index].arrivals.file}: no task falls within the run's "
                f"{duration:g} s; lengthen duration, or set tasks.{index}.arrivals.units.time."
            )
    return duration
