"""The sites of a table, placed on the scenario's map."""

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from vecsim.columns import Array, Columns
from vecsim.errors import ScenarioError
from vecsim.formats.data import DEGREES, METRES
from vecsim.scenario.placement import MAX_RSUS, SiteFile
from vecsim.world.coverage.sites import Sites
from vecsim.world.roads.frame import Frame, frame_around, settled, swapped
from vecsim.world.roads.road import Road

if TYPE_CHECKING:
    from vecsim.formats.position_tables import SiteList

_KEY = "rsus.placement"
_OWN = "name", "type", "band", "height", "cores", "cpu"
_MARGIN = 500.0  # m beyond its radius from the map, a site is left out


def listed_sites(
    listed: "SiteList",
    spec: SiteFile,
    radius: float,
    corners: Array,
    frame: Frame | None,
    made_up: bool,
) -> Sites:
    """`corners` bound the roads and the driving. A `made_up` map has no place on Earth, so
    geographic sites are centred on it."""
    sites, coordinates = _completed(listed, spec, radius)
    read = {"sites": len(sites), "coordinates": coordinates}

    if types := Counter(filter(None, sites.type.tolist())).most_common(8):
        read["types"] = ", ".join(f"{name} ({count:,})" for name, count in types)

    def near_the_map(x: Array, y: Array) -> Array:
        return _are_near(np.column_stack([x, y]), sites.radius, corners)

    x, y = sites.x, sites.y
    if coordinates != METRES:
        if not frame and not made_up:
            raise ScenarioError(
                f"{spec.path} is in {coordinates}, and neither the road nor the trace says where "
                "on Earth it is. Give the sites in the map's metres, or a map with a projection."
            )
        if not frame:
            centre = (corners.min(0) + corners.max(0)) / 2
            frame = frame_around(x, y, coordinates, centre)
            if not near_the_map(*(placed := frame.place(x, y, coordinates))).any():
                middle = np.hypot(*(np.transpose(placed) - centre).T).argsort()[:1]
                frame = frame_around(x[middle], y[middle], coordinates, centre)
            read["placed"] = "around the map's centre"
        x, y = frame.place(x, y, coordinates)
    elif frame and not frame.is_files_own and not spec.coordinates:
        raise ScenarioError(
            f"{spec.path} is in metres, and the map in degrees, so they have no common origin. "
            f"Give longitudes and latitudes, or set {_KEY}.coordinates: to a code such as "
            "EPSG:32632, or to metres for those of `vecsim check --plot`."
        )
    if not (near := near_the_map(x, y)).any():
        if (
            frame
            and coordinates == DEGREES
            and near_the_map(*frame.place(sites.y, sites.x, DEGREES)).any()
        ):
            raise swapped(spec.path, _KEY, "the other way round, they lie on the map")
        raise ScenarioError(
            f"{spec.path}: no site is near the roads or the vehicles. Give sites of the same "
            f"place, or correct {_KEY}.coordinates."
        )
    if near.sum() > MAX_RSUS:
        raise ScenarioError(
            f"{spec.path} has over {MAX_RSUS:,} sites on the map, which is the limit; keep fewer."
        )
    merged = {
        "rows that repeat a site, merged by rsus.placement.merge": len(listed.sites) - len(sites)
    }
    facts = {
        "frame": frame,
        "read": read,
        "unused_columns": listed.unused_columns,
        "assumed": listed.assumed,
        "headers": listed.headers,
        "left_out": listed.left_out | merged | {"sites far from the map": int((~near).sum())},
    }
    kept = sites.take(near)
    return Sites(np.column_stack([x, y])[near], kept.radius, kept.select(*_OWN), facts)


def road_among(listed: "SiteList", spec: SiteFile, radius: float, road: Road) -> Road:
    """A generated road. If the sites are in metres and none is near it, it is moved, so that its
    centre is at the site nearest to their middle."""
    sites, coordinates = _completed(listed, spec, radius)
    points = np.column_stack([sites.x, sites.y])
    if coordinates != METRES or _are_near(points, sites.radius, road.points).any():
        return road
    middle = points[np.hypot(*(points - np.median(points, 0)).T).argmin()]
    shift = middle - (road.points.min(0) + road.points.max(0)) / 2
    return replace(road, edges=[replace(edge, shape=edge.shape + shift) for edge in road.edges])


def _completed(listed: "SiteList", spec: SiteFile, radius: float) -> tuple[Columns, str]:
    """The sites, each with a radius, and what their coordinates are."""
    sites = listed.sites.extended(radius=np.nan_to_num(listed.sites.radius, nan=radius))
    if not len(sites):
        raise ScenarioError(f"{spec.path} has no row with a place; add some.")
    if spec.merge:
        rows = sites.rows(*(column for column in sites if column != "name"))
        sites = sites.take(np.sort(np.unique(list(map(repr, rows)), return_index=True)[1]))
    return sites, settled(sites.x, sites.y, listed.coordinates, spec.coordinates, spec.path, _KEY)


def _are_near(points: Array, radius: Array, corners: Array) -> Array:
    outside = np.maximum(corners.min(0) - points, points - corners.max(0)).clip(min=0)
    return np.hypot(*outside.T) <= radius + _MARGIN
