"""Tables of positions: SUMO's FCD as CSV or Parquet, GPS logs, and lists of sites."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from vecsim.columns import Array, Columns
from vecsim.errors import ScenarioError
from vecsim.formats.cells import Cells
from vecsim.formats.data import DEGREES, NOT_VEHICLES, UNSTATED, Recording
from vecsim.formats.headers import Request
from vecsim.formats.table import read_table
from vecsim.formats.times import seconds
from vecsim.scenario import units
from vecsim.scenario.network import SiteFile
from vecsim.scenario.vehicles import Replay

_ANGLE = units.Dimension("an angle", "11.3 or 11.3°", {"°": 1, "deg": 1, "degrees": 1, "WGS84": 1})

# SUMO names a table's columns after its first element, which may be a person.
_PLACE = {
    "lon": "lon longitude lng long",
    "lat": "lat latitude",
    "x": "vehiclex x personx posx xpos positionx xcoord easting",
    "y": "vehicley y persony posy ypos positiony ycoord northing",
}
TIME = {
    "time": "timesteptime time timestamp datetime t timestep ts epoch unixtime",
    "date": "date day",
}
VEHICLE = "vehicleid vehicle vehid veh carid taxiid busid trackid trajectoryid tripid deviceid"
_TRACE = {
    **TIME,
    **_PLACE,
    "vehicle": f"{VEHICLE} nodeid userid personid id name",
    "speed": "vehiclespeed speed personspeed velocity",
    "type": "vehicletype persontype type",
    "lane": "vehiclelane lane",
    "edge": "vehicleedge personedge edge",
    "angle": "vehicleangle personangle angle",
}
_SITES = _PLACE | {"radius": "radius range coverage", "cores": "cores", "cpu": "cpu cpuspeed"}


@dataclass(frozen=True, eq=False)
class SiteList:
    sites: Columns  # x, y; and radius, cores and cpu, which are NaN where not given
    coordinates: str
    left_out: dict[str, int]


def request(key: str, names: Mapping[str, str], *needs: str) -> Request:
    return Request(
        key, {role: each.split() for role, each in names.items()}, [n.split() for n in needs]
    )


def read_trace_table(spec: Replay) -> Recording:
    cells = read_table(
        spec.path, spec, request("vehicles.mobility", _TRACE, "time x y", "time lon lat")
    )
    x, y, coordinates = _places(cells, spec)
    time = seconds(cells["time"], cells.get("date"), spec.date_order)
    vehicle, names = (
        cells["vehicle"].names() if "vehicle" in cells else (np.zeros(len(x), int), ["0"])
    )
    # Only its ratio to the distance driven is used, so the speed's unit does not matter.
    speed = cells["speed"].bare_numbers() if "speed" in cells else np.full(len(x), np.nan)
    whole = (vehicle >= 0) & ~np.isnan(x + y + time)
    from_sumo = "timestep" in cells["time"].header.lower() or cells.keys() >= {"angle", "lane"}
    cells["time"].warn(~whole & (not from_sumo), "with no vehicle, time or place")
    others = _not_vehicles(cells) & whole if from_sumo else np.zeros(len(x), bool)
    samples = Columns(vehicle=vehicle, time=time, x=x, y=y, speed=speed).take(whole & ~others)
    if not len(samples):
        raise ScenarioError(f"{spec.path} holds no vehicles; give a trace that has some.")
    used, samples.vehicle = np.unique(samples.vehicle, return_inverse=True)
    if len(used) == len(samples) > 2:
        raise ScenarioError(
            f"{spec.path}: each row has another '{cells['vehicle'].header}', so no vehicle moves; "
            "name the right column under vehicles.mobility.columns.vehicle, or write none there."
        )
    left_out = {
        NOT_VEHICLES: int(others.sum()),
        "rows with no vehicle, time or place": int((~whole).sum()),
    }
    steps = _steps(time[~np.isnan(time)]) if from_sumo else None
    return Recording([names[each] for each in used], samples, steps, coordinates, left_out)


def read_sites(spec: SiteFile) -> SiteList:
    cells = read_table(spec.path, spec, request("rsus.placement", _SITES, "x y", "lon lat"))
    x, y, coordinates = _places(cells, spec)
    sites = {"x": x, "y": y}
    for role, dimension, least, remedy in (
        ("radius", units.LENGTH, 2, "write it like 300 m"),
        ("cores", units.NUMBER, 1, "give a whole number from 1 to 10,000"),
        ("cpu", units.FREQUENCY, 1e5, "write it like 5 GHz, or set rsus.placement.units.cpu"),
    ):
        sites[role] = values = cells[role].numbers(dimension) if role in cells else x * np.nan
        if role in cells:
            cells[role].refuse(values < least, "is too small", remedy)
            if role == "cores":
                cells[role].refuse(
                    (values % 1 > 0) | (values > 10_000), "is no count of cores", remedy
                )
    placed = ~np.isnan(x + y)
    next(iter(cells.values())).warn(~placed, "with no place")
    return SiteList(
        Columns(**sites).take(placed), coordinates, {"rows with no place": int((~placed).sum())}
    )


def _places(cells: Mapping[str, Cells], spec: Replay | SiteFile) -> tuple[Array, Array, str]:
    """Longitude and latitude win over x and y, unless the scenario asks for those."""
    asks_for_xy = spec.columns.x or spec.coordinates not in (None, DEGREES)
    if cells.keys() >= {"lon", "lat"} and not (asks_for_xy and cells.keys() >= {"x", "y"}):
        return cells["lon"].numbers(_ANGLE), cells["lat"].numbers(_ANGLE), DEGREES
    return cells["x"].numbers(units.LENGTH), cells["y"].numbers(units.LENGTH), UNSTATED


def _not_vehicles(cells: Mapping[str, Cells]) -> Array:
    """SUMO gives a vehicle a lane, and a person or container an edge; meso vehicles have edges."""
    others = np.zeros(len(cells["time"].lines), bool)
    if "type" in cells:
        others |= cells["type"].matches("^DEFAULT_(PED|CONTAINER)TYPE$")
    if cells.keys() >= {"lane", "edge"} and (on_lane := cells["lane"].matches(".")).any():
        others |= ~on_lane & cells["edge"].matches(".")
    return others


def _steps(times: Array) -> Array:
    """A table may have no row for a step without vehicles; a long silence stands for such steps."""
    steps = np.unique(times)
    silent = np.diff(steps) > 1.5 * np.diff(steps).min(initial=np.inf)
    return np.union1d(steps, (steps[:-1] + steps[1:])[silent] / 2)
