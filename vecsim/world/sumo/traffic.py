"""The traffic of `mobility: {kind: sumo}`, for one seed."""

import math
import warnings
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from vecsim.errors import ScenarioError
from vecsim.formats.sumo_fcd import sumo_seconds
from vecsim.formats.sumo_net import read_sumo_net
from vecsim.formats.sumo_project import SumoProject, read_sumo_project
from vecsim.formats.sumo_samples import smoothed, without_unknown_positions
from vecsim.scenario.scenario import DEFAULT_DURATION, Scenario
from vecsim.scenario.vehicles import Sumo, Vehicles
from vecsim.world.mobility.replay import Replayed, script_of
from vecsim.world.mobility.vehicle_classes import kinds_of, of_classes
from vecsim.world.mobility.vehicle_types import VehicleTypes
from vecsim.world.randomness import traffic_seed
from vecsim.world.roads.road import Road
from vecsim.world.sumo import cache
from vecsim.world.sumo.network import network_of
from vecsim.world.sumo.sandbox import copy_project
from vecsim.world.sumo.simulation import Request, Simulated, simulated
from vecsim.world.sumo.trips import time_to_fill, write_trips

_KEY = "vehicles.mobility"
_AFTERWARDS = 30.0  # s of the drain in which vehicles drive on
_GENERATED = {
    "device.rerouting.probability": 1,
    "device.rerouting.period": 60,
    "time-to-teleport": 120,
}
_JAMMED = 0.1  # of the vehicles, if they cannot enter or must be teleported

_recent: dict[object, Replayed] = {}


def sumo_traffic(scenario: Scenario, road: Road, seed: int) -> tuple[Replayed, float]:
    """All that SUMO drove, and the seconds of it before the run's time 0."""
    request, start = _request(scenario, road, seed)
    is_generated = not _spec(scenario).path
    kept = _spec(scenario).classes, tuple(scenario.vehicles.type_names)
    key = request.entry, request.begin, request.end, start, is_generated, road, kept
    if key not in _recent:
        if len(_recent) >= 8:
            del _recent[next(iter(_recent))]
        _recent[key] = _replayed(simulated(request), request, road, start, scenario.vehicles)
    if is_generated:
        _warn_of_jams(_recent[key].facts["read"])
    return _recent[key], start


def needs(scenario: Scenario, road: Road, seed: int) -> tuple[Request, list[Path]]:
    """What SUMO must do for this seed, and the files that a run will then read."""
    request, _ = _request(scenario, road, seed)
    return request, [request.entry, network_of(road)]


def _spec(scenario: Scenario) -> Sumo:
    spec = scenario.vehicles.mobility
    assert isinstance(spec, Sumo)
    return spec


def _request(scenario: Scenario, road: Road, seed: int) -> tuple[Request, float]:
    spec, seed_of_sumo = _spec(scenario), traffic_seed(seed)
    if spec.path:
        start = spec.start or 0.0
        wanted = start + (scenario.duration or math.inf) + _AFTERWARDS
        return _of_project(spec.path, wanted, seed_of_sumo), start
    rate, net, vehicles = spec.rate or 0.0, network_of(road), scenario.vehicles
    start = time_to_fill(road) if spec.start is None else spec.start
    end = float(math.ceil(start + (scenario.duration or DEFAULT_DURATION) + _AFTERWARDS))

    def write(folder: Path) -> dict[str, object]:
        types = VehicleTypes(vehicles, seed)
        write_trips(folder / "trips.xml", _roads_of(net), rate, end, types, seed_of_sumo)
        files = copy_project(SumoProject(net, {}, {"net-file": [net]}), folder)
        return {**files, "route-files": "trips.xml", **_GENERATED, "seed": seed_of_sumo}

    has_speeds = any(each.speed is not None for each in vehicles.types)
    speeds = [
        each.model_dump(mode="json", include={"share", "speed"}) for each in vehicles.types
    ] * has_speeds
    entry = cache.entry(
        ".npz", net if road.sumo_net else net.name, rate, speeds, _GENERATED, seed_of_sumo
    )
    remedy = "Mend the map there, or use mobility of the kind flow."
    return Request(entry, 0.0, end, write, f"{_KEY}: {{kind: sumo}}", remedy), start


def _of_project(path: Path, wanted: float, seed: int) -> Request:
    project = read_sumo_project(path)
    # With no begin, SUMO starts at the time of the state that it loads.
    saved = next((each.state for each in project.contents() if each.state), "-1")
    try:
        begin = sumo_seconds(project.options.get("begin", saved))
        end = sumo_seconds(project.options.get("end", "-1"))
    except ValueError as error:
        raise ScenarioError(f"{path}: {error}; mend its begin or end.") from None
    begin = max(begin, 0.0)
    end = min(end if end >= 0 else math.inf, begin + wanted)
    counts = {option: len(files) for option, files in project.files.items()}
    entry = cache.entry(".npz", sorted(project.options.items()), counts, *project.all_files(), seed)
    remedy = f"Mend the project until this works: sumo -c {path}"
    return Request(
        entry,
        begin,
        end,
        lambda folder: copy_project(project, folder) | {"seed": seed},
        str(path),
        remedy,
    )


@lru_cache(maxsize=4)
def _roads_of(net: Path) -> Road:
    found = read_sumo_net(net)
    if not found.edges:
        raise ScenarioError("road: SUMO found no road to drive on in this map; use a larger one.")
    return Road(found.edges, found.turns)


def _replayed(
    result: Simulated, request: Request, road: Road, start: float, vehicles: Vehicles
) -> Replayed:
    recording, steps = smoothed(without_unknown_positions(result.recording)), result.steps
    spec: Any = vehicles.mobility
    is_generated, kinds = not spec.path, None
    project = None if is_generated else read_sumo_project(spec.path)
    if not len(steps) or not (is_generated or recording.names):
        raise ScenarioError(
            f"{request.subject}: SUMO drove no vehicle from {request.begin:g} s to "
            f"{request.end:g} s of its clock; {_way_to_traffic(project, request.begin)}."
        )
    if project:
        classes = {name: kind for each in project.contents() for name, kind in each.classes.items()}
        recording = of_classes(recording, spec, classes, vehicles.type_names)
        kinds = kinds_of(recording, classes)
    if is_generated:  # a vehicle's number is that of its trip, from which its type was drawn
        trip = np.array(recording.names, int)
        samples = recording.samples.extended(vehicle=trip[recording.samples.vehicle])
        recording = replace(
            recording, samples=samples, names=list(map(str, range(trip.max(initial=0) + 1)))
        )
    step = steps.time[-1] - steps.time[-2] if len(steps) > 1 else 1.0
    script = script_of(recording, (request.begin, float(steps.time[-1])), float(step))
    speed = recording.samples.speed[recording.samples.time >= request.begin + start]
    read = {
        "version of SUMO": result.version,
        "vehicles": int(steps.inserted[-1]) if is_generated else len(recording.names),
        "seconds before the run": start,
        "mean speed in km/h": round(3.6 * float(speed.mean()), 1) if len(speed) else 0,
        "percent of the time standing": round(100 * float((speed < 0.1).mean()))
        if len(speed)
        else 0,
        "teleported": int(steps.teleported[-1]),
        "still waiting to enter": int(steps.waiting[-1]),
    }
    return Replayed(
        script,
        road.frame,
        request.begin,
        {"path": "SUMO", "read": read, "left_out": recording.left_out},
        kinds,
    )


def _way_to_traffic(project: SumoProject | None, begin: float) -> str:
    departures = []
    for written in (
        (time for each in project.contents() for time in each.departures) if project else ()
    ):
        with suppress(ValueError):  # a word such as `triggered`
            departures.append(sumo_seconds(written))
    if (first := min((each for each in departures if each > begin), default=None)) is None:
        return "check the routes"
    return (
        f"the first departs at {first:.10g} s, so set {_KEY}.start to {first - begin:.10g} s, or "
        "give the project such a begin"
    )


def _warn_of_jams(read: dict[str, int]) -> None:
    teleported, waiting = read["teleported"], read["still waiting to enter"]
    if teleported + waiting > _JAMMED * read["vehicles"] + 5:
        warnings.warn(
            f"the roads cannot carry {_KEY}.rate: of {read['vehicles'] + waiting:,} vehicles, "
            f"{waiting:,} could not enter, and SUMO teleported {teleported:,} out of jams",
            stacklevel=2,
        )
