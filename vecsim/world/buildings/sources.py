"""Where a scenario's buildings come from: a file, its map, or the ground between its streets."""

from collections import Counter
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from vecsim.columns import Array
from vecsim.errors import ScenarioError
from vecsim.formats.buildings import read_buildings
from vecsim.formats.data import METRES, Footprints, edition
from vecsim.formats.opening import SUMO_SHAPES, detected_format
from vecsim.formats.sumo_project import read_sumo_project
from vecsim.scenario.buildings import BuildingFile, MapBuildings, StreetBlocks
from vecsim.scenario.fields import MAP_SIZE
from vecsim.scenario.roads import RoadFile
from vecsim.scenario.scenario import Scenario
from vecsim.scenario.vehicles import Sumo
from vecsim.world.buildings.footprints import Buildings, geometry
from vecsim.world.roads.frame import Frame, settled
from vecsim.world.roads.road import LANE_WIDTH, Road

_PAVEMENT = 2.0  # m beside the outer lane
_ROOM = 0.5  # m; so that an RSU at the side of a street stands before the wall
_AROUND = 40.0  # m of built ground beyond the outermost streets
_COVERED = 0.9  # of an outline's area
_STOREY = 3.0  # m
_FAR = 1000.0  # m; buildings further from the map are of another place


def buildings_of(
    scenario: Scenario, road: Road | None, frame: Frame | None, corners: Array
) -> Buildings:
    """`corners` bound the roads, or else the driving."""
    spec = scenario.buildings or MapBuildings()
    if isinstance(spec, BuildingFile):
        found = _from_files(((spec, edition(spec.path)),), frame)
        if not len(found.shapes):
            raise ScenarioError(
                f"{spec.path} has no buildings; give a file that has some, or buildings: streets."
            )
        return _near_the_map(found, corners, "correct buildings.coordinates")
    if isinstance(spec, MapBuildings):
        files = [BuildingFile(path=each, height=spec.height) for each in _files_of_map(scenario)]
        editions = tuple((each, edition(each.path)) for each in files)
        if files and len((found := _from_files(editions, frame)).shapes):
            remedy = "name it as buildings.path with its coordinates, or set buildings to streets"
            return _near_the_map(found, corners, remedy)
        spec = StreetBlocks(height=spec.height)
    if not road:
        raise ScenarioError(
            "a link of the kind urban needs buildings or streets; add buildings: {path: FILE} or "
            "a road, or use urban_los or urban_nlos."
        )
    return _between_streets(road, spec)


def _near_the_map(found: Buildings, corners: Array, remedy: str) -> Buildings:
    low, high = geometry().total_bounds(found.shapes).reshape(2, 2)
    if np.maximum(low - corners[1], corners[0] - high).max() > _FAR:
        raise ScenarioError(
            f"{found.facts['path']}: no building is near the roads or the vehicles. Give buildings "
            f"of the same place, or {remedy}."
        )
    return found


def _files_of_map(scenario: Scenario) -> list[Path]:
    road, mobility = scenario.road, scenario.vehicles.mobility
    if isinstance(mobility, Sumo) and mobility.path:
        files = read_sumo_project(mobility.path).all_files()
        return [each for each in files if detected_format(each) in SUMO_SHAPES]
    is_osm = isinstance(road, RoadFile) and detected_format(road.path) in ("<osm>", "pbf")
    return [road.path] if is_osm and isinstance(road, RoadFile) else []


@lru_cache(maxsize=8)
def _from_files(files: tuple[tuple[BuildingFile, object], ...], frame: Frame | None) -> Buildings:
    """Each file comes with its edition."""
    shapely, shapes, levels, left_out = geometry(), [], [], Counter[str]()
    path = None
    for spec, _ in files:
        found = _with_parts_for_outlines(read_buildings(spec))
        placed = _placed(found, spec.path, spec.coordinates, frame)
        parts, whole = shapely.get_parts(placed, return_index=True)
        shapes.append(parts)
        levels.append(np.array([found.height[whole], found.base[whole]]))
        left_out.update(found.left_out)
        path = path or (spec.path if len(parts) else None)
    height, base = np.concatenate(levels, axis=1)
    unknown = np.isnan(height)
    facts = {
        "path": path,
        "read": {"buildings": len(height), "with a known height": int((~unknown).sum())},
        "left_out": left_out,
        "assumed": {"buildings as high as buildings.height": int(unknown.sum())},
        "unused_columns": found.unused_columns,
    }
    height[unknown] = np.maximum(spec.height, base[unknown] + _STOREY * (base[unknown] > 0))
    return Buildings(np.concatenate(shapes), height, facts, base)


def _with_parts_for_outlines(found: Footprints) -> Footprints:
    """Parts stand for an outline that they cover on the ground, and by default have its height."""
    shapely, shapes, is_part = geometry(), found.shapes, found.is_part
    parts, height = np.flatnonzero(is_part), found.height.copy()
    inner, outer = shapely.STRtree(shapes).query(shapely.point_on_surface(shapes[parts]), "within")
    part, outline = parts[inner[~is_part[outer]]], outer[~is_part[outer]]
    height[part] = np.where(np.isnan(height[part]), height[outline], height[part])
    on_ground = shapely.area(shapes[part]) * (found.base[part] == 0)
    kept = np.bincount(outline, on_ground, len(shapes)) <= _COVERED * shapely.area(shapes)
    left_out = found.left_out | {"outlines whose parts stand for them": int((~kept).sum())}
    return replace(
        found, shapes=shapes[kept], height=height[kept], base=found.base[kept], left_out=left_out
    )


def _placed(found: Footprints, path: Path, given: str | None, frame: Frame | None) -> Array:
    if not len(found.shapes):
        return found.shapes
    x, y = geometry().get_coordinates(found.shapes).T
    coordinates = settled(x, y, found.coordinates, given, path, "buildings")
    if coordinates == METRES:
        if frame and not frame.is_files_own and not given:
            raise ScenarioError(
                f"{path} is in metres, and the map in degrees, so they have no common origin. Set "
                "buildings.coordinates to a code such as EPSG:32632, or to metres for those of "
                "`vecsim check --plot`."
            )
    elif frame:
        x, y = frame.place(x - found.offset[0], y - found.offset[1], coordinates)
    else:
        raise ScenarioError(
            f"{path} is in {coordinates[:60]}, and the map does not say where on Earth it is. If "
            "both have the same metres, set buildings.coordinates to metres; or give a real map."
        )
    if not (abs(points := np.column_stack([x, y])) <= MAP_SIZE).all():
        raise ScenarioError(f"{path} has points over {MAP_SIZE / 1e3:,.0f} km away; mend them.")
    return geometry().set_coordinates(found.shapes.copy(), points)


@lru_cache(maxsize=8)
def _between_streets(road: Road, spec: StreetBlocks) -> Buildings:
    """As in the urban grid of TR 37.885, a line of sight then holds along a street."""
    shapely, widths = geometry(), dict[bytes, float]()
    for edge in road.edges:  # both directions of a street are one line
        line = min(edge.shape.tobytes(), edge.shape[::-1].tobytes())
        widths[line] = max(widths.get(line, spec.width / 2), edge.lanes * LANE_WIDTH + _PAVEMENT)
    lines = [shapely.LineString(np.frombuffer(each).reshape(-1, 2)) for each in widths]
    half = np.array([*widths.values()]) + _ROOM
    streets = shapely.union_all(
        shapely.buffer(lines, half, cap_style="square", join_style="mitre", mitre_limit=2)
    )
    ground = shapely.buffer(shapely.envelope(streets), _AROUND, join_style="mitre")
    blocks = shapely.get_parts(shapely.simplify(shapely.difference(ground, streets), 0.1))
    facts = {
        "path": "the streets",
        "read": {"blocks that count as buildings": len(blocks)},
        "left_out": {},
    }
    return Buildings(blocks, np.full(len(blocks), spec.height), facts)
