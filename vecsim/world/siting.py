"""A scenario's road, and the sites on it. Both are the same under every seed."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from vecsim.columns import Array
from vecsim.formats.data import edition
from vecsim.scenario.custom import Custom
from vecsim.scenario.placement import Cover, Placement, Points, SiteFile, Spacing
from vecsim.scenario.roads import Grid, Highway, RoadFile, RoadSpec
from vecsim.scenario.scenario import Scenario
from vecsim.scenario.vehicles import Drive, Flow, Sumo, Vehicles
from vecsim.world.buildings.footprints import Buildings
from vecsim.world.coverage import placement
from vecsim.world.coverage.radios import with_own_radii
from vecsim.world.coverage.site_list import listed_sites, road_among
from vecsim.world.coverage.sites import Sites
from vecsim.world.mobility.script import Script
from vecsim.world.mobility.sources import make_mobility, sample_driving
from vecsim.world.roads.frame import Frame
from vecsim.world.roads.road import Road, grid, highway
from vecsim.world.traffic import Traffic, traffic_of

if TYPE_CHECKING:
    from vecsim.formats.position_tables import SiteList

_SAMPLED = 600.0  # s of driving that show where the traffic is
_USUAL_COUNT = 1000
_USUAL_RATE = 5.0  # vehicles a second

_remembered = lru_cache(maxsize=32)


def road_of(scenario: Scenario) -> Road | None:
    """The one that it states, that of its SUMO project, or a highway if it needs one."""
    if not (spec := _road_spec(scenario)):
        return None
    road, listed = _road(spec, edition(getattr(spec, "path", None))), scenario.rsus.placement
    is_generated = isinstance(spec, Highway | Grid) and isinstance(
        scenario.vehicles.mobility, Drive | Flow | Sumo
    )
    if is_generated and isinstance(listed, SiteFile):
        return _road_among(
            _site_table(listed, edition(listed.path)), listed, scenario.rsus.radius, road
        )
    return road


def sites_of(scenario: Scenario, road: Road | None, traffic: Traffic, frame: Frame | None) -> Sites:
    """The RSUs on the ground."""
    rsus, road_spec, script = scenario.rsus, _road_spec(scenario), traffic.typical
    where = rsus.placement or (Spacing() if isinstance(road_spec, Highway) else Cover())
    by_sumo = isinstance(scenario.vehicles.mobility, Sumo)
    if isinstance(where, SiteFile):
        sites = _listed_sites(
            where, edition(where.path), rsus.radius, road, None if by_sumo else script, frame
        )
    elif isinstance(where, Cover) and (where.by == "demand" or where.sight):
        if road and where.by == "road":
            places = _road_places(road, rsus.radius)
        else:
            script = _opening_of_project(scenario, road) if by_sumo else script
            places = _driven_places(
                None if script else _usual_fleet(scenario.vehicles), road, script
            )
        sites = (
            _by_demand(where.count, rsus.radius, places)
            if where.by == "demand"
            else _sites(where, rsus.radius, road_spec, road, None if road else script)
        )
        if where.sight:
            from vecsim.world.buildings.sources import buildings_of

            buildings = buildings_of(scenario, road, frame, corners_of(road or script))
            sites = _at_lookouts(
                sites, places, road, rsus.radius, buildings, where.count is not None
            )
    else:
        sites = _sites(where, rsus.radius, road_spec, road, None if road else script)
    return with_own_radii(sites, rsus) if rsus.radios else sites


def corners_of(mapped: Road | Script | None) -> Array:
    """The lower left and the upper right of the roads or the driving."""
    points: Any = mapped.points if isinstance(mapped, Road) else mapped.corners if mapped else []
    return np.array([np.min(points, 0), np.max(points, 0)]) if len(points) else np.zeros((2, 2))


def _road_spec(scenario: Scenario) -> RoadSpec | None:
    mobility, where = scenario.vehicles.mobility, scenario.rsus.placement
    if isinstance(mobility, Sumo) and mobility.path:
        from vecsim.formats.sumo_project import read_sumo_project

        return RoadFile(path=read_sumo_project(mobility.path).net)
    needs_road = isinstance(mobility, Drive | Flow | Sumo) or isinstance(where, Spacing)
    needs_road |= isinstance(mobility, Custom) and not isinstance(where, Points | SiteFile)
    return scenario.road or (Highway() if needs_road else None)


@_remembered
def _road(spec: RoadSpec, _edition: object) -> Road:
    if isinstance(spec, Highway):
        return highway(spec)
    if isinstance(spec, Grid):
        return grid(spec)
    from vecsim.world.roads.maps import mapped_road

    return mapped_road(spec)


@dataclass(frozen=True, eq=False)
class _Places:
    """Rows of (x, y) that count equally. As an object, they can be a key of what is remembered."""

    points: Array


@_remembered
def _road_places(road: Road, radius: float) -> _Places:
    """A road counts once for each of its lanes."""
    along = placement.along(road, radius)
    lanes = np.array([each.lanes for each in road.edges])[along.edge]
    return _Places(np.column_stack([along.x, along.y]).repeat(lanes, axis=0))


def _opening_of_project(scenario: Scenario, road: Road | None) -> Script | None:
    """The first minutes of a SUMO project, whatever the run's duration; None if there is none."""
    if not getattr(scenario.vehicles.mobility, "path", None):
        return None
    return traffic_of(scenario.model_copy(update={"duration": _SAMPLED}), road, 0).typical


def _usual_fleet(vehicles: Vehicles) -> Vehicles:
    """Generated traffic in one usual amount, so that a sweep over the amount keeps its sites."""
    match mobility := vehicles.mobility:
        case Drive():
            mobility = mobility.model_copy(update={"count": _USUAL_COUNT})
        case Flow():
            mobility = mobility.model_copy(update={"rate": _USUAL_RATE})
        case Sumo():  # whose queues grow with its rate
            mobility = Flow(rate=_USUAL_RATE)
    return vehicles.model_copy(update={"mobility": mobility})


@_remembered
def _driven_places(vehicles: Vehicles | None, road: Road | None, script: Script | None) -> _Places:
    """Those of the `script`, or else of the `vehicles` under seed 0."""
    if not vehicles:
        return _Places(script.places() if script else np.empty((0, 2)))
    driving = sample_driving(*make_mobility(vehicles, road, None, 1.0, 0), _SAMPLED)
    return _Places(np.column_stack([driving.x, driving.y]))


@_remembered
def _by_demand(count: int | None, radius: float, places: _Places) -> Sites:
    return Sites(placement.sharing_demand(places.points, radius, count), radius)


@_remembered
def _at_lookouts(
    sites: Sites,
    places: _Places,
    road: Road | None,
    radius: float,
    buildings: Buildings,
    may_lose: bool,
) -> Sites:
    from vecsim.world.coverage.lookouts import to_lookouts

    junctions = (
        np.unique([each.shape[0] for each in road.edges], axis=0) if road else np.empty((0, 2))
    )
    return Sites(
        to_lookouts(sites.points, places.points, junctions, radius, buildings, may_lose), radius
    )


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
    corners = np.concatenate([corners_of(each) for each in (road, script) if each])
    made_up = not (road and road.facts) and not (script and script.names)
    return listed_sites(_site_table(spec, site_edition), spec, radius, corners, frame, made_up)


_road_among = _remembered(road_among)
