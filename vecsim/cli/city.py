"""The scenario that `vecsim init` writes on the user's own files."""

import os
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

import yaml

from vecsim.cli.check import print_inputs
from vecsim.cli.reporting import note
from vecsim.errors import VecsimError
from vecsim.formats.opening import SUMO_PROJECT, detected_format
from vecsim.scenario.document import parse_document
from vecsim.scenario.loading import load_scenario
from vecsim.scenario.overrides import parse_settings, with_override
from vecsim.scenario.scenario import Scenario
from vecsim.scenario.vehicles import Sumo
from vecsim.world.layout import lay_out
from vecsim.world.siting import road_of
from vecsim.world.sumo import programs
from vecsim.world.survey.input_facts import inputs_of
from vecsim.world.traffic import traffic_of

_FILE_SECTIONS = "road", "buildings", "vehicles.mobility", "rsus.placement"
_LONGEST_RUN = 600.0  # s of a trace, to begin with
_OF_SUMO = 300.0  # s; some cycles of its signals
_GRID = {"kind": "grid", "blocks": [8, 8], "block_length": "200 m"}
_DRIVING = {"kind": "drive", "count": 100, "speed": {"uniform": ["30 km/h", "60 km/h"]}}
_TRIPS = 3000  # an hour, on a town with this many kilometres of lane:
_LANES = 40.0


class CityFiles(NamedTuple):
    """What the user has given."""

    road: Path | None
    trace: Path | None
    sites: Path | None
    buildings: Path | None


def city_scenario(template: str, folder: Path, files: CityFiles, overrides: list[str]) -> str:
    """The scenario's text, once it is known to load. It prints what the files gave."""
    keys = _keys(folder, files)
    for key, value in parse_settings(overrides).items():
        if not key.startswith(tuple(f"{section}." for section in _FILE_SECTIONS)):
            raise VecsimError(
                f"--set {key}: init takes keys under {', '.join(_FILE_SECTIONS)}; "
                "edit the file for others."
            )
        keys, _ = with_override(keys, key, value)

    def loaded(duration: str) -> tuple[str, Scenario]:
        text = _filled(template, keys, duration)
        return text, load_scenario(parse_document(text, "the new scenario").data, start=folder)

    if files.road and keys["vehicles"]["mobility"] == _DRIVING:
        keys["vehicles"]["mobility"] = _traffic_on(loaded("")[1])
    kind = keys["vehicles"]["mobility"]["kind"]
    seconds = _LONGEST_RUN if kind == "trace" else _OF_SUMO if kind == "sumo" else 60
    limited = f"duration: {seconds:g} s   # how long tasks arrive"
    if "path" not in keys["vehicles"]["mobility"]:
        text, scenario = loaded(limited)
    else:
        text, scenario = loaded(
            "# With no duration, tasks arrive for as long as the traffic lasts."
        )
        if _length(scenario) > seconds:
            text, scenario = loaded(limited)
    print_inputs(inputs_of(scenario, lay_out(scenario)))
    return text


def _length(scenario: Scenario) -> float:
    """Of a trace or a SUMO project, in seconds. SUMO runs no longer than it takes to tell."""
    if isinstance(scenario.vehicles.mobility, Sumo):
        scenario = scenario.model_copy(update={"duration": _OF_SUMO})
    traffic = traffic_of(scenario, road_of(scenario), 0)
    return ((traffic.trace and traffic.trace.script.length) or 0.0) - traffic.start


def _keys(folder: Path, files: CityFiles) -> Any:
    def reading(kind: str, file: Path) -> dict[str, Any]:
        inside = file.resolve().is_relative_to(folder.resolve().parent)
        path = Path(os.path.relpath(file.resolve(), folder.resolve())) if inside else file.resolve()
        return {"kind": kind, "path": path.as_posix()}

    road, trace, sites, buildings = files
    if road and not trace and detected_format(road) in SUMO_PROJECT:
        road, trace = None, road
    kind = "sumo" if trace and detected_format(trace) in SUMO_PROJECT else "trace"
    cover = {"kind": "cover"} | (
        {"sight": True} if road or buildings or kind == "sumo" or not trace else {}
    )
    return {
        "road": reading("file", road) if road else None if trace else _GRID,
        "buildings": reading("file", buildings) if buildings else None,
        "vehicles": {"mobility": reading(kind, trace) if trace else _DRIVING},
        "rsus": {"placement": reading("file", sites) if sites else cover},
    }


def _traffic_on(scenario: Scenario) -> dict[str, Any]:
    """A busy hour. Trips are longer on a larger map, so its rate grows only with the root."""
    if not (programs.find("sumo") and (road := road_of(scenario))):
        note(
            "note: without SUMO, vehicles neither queue nor stop at signals. For that, install it "
            "(python -m pip install eclipse-sumo), and run init again with --force."
        )
        return _DRIVING
    kilometres = sum(each.lanes * each.length for each in road.edges) / 1e3
    return {
        "kind": "sumo",
        "rate": f"{float(f'{_TRIPS * (kilometres / _LANES) ** 0.5:.2g}'):.0f}/h",
    }


def _filled(template: str, keys: Any, duration: str) -> str:
    mobility = keys["vehicles"]["mobility"]
    has_road = bool(keys["road"]) or mobility["kind"] == "sumo"
    buildings = keys["buildings"] or ({"kind": "map"} if has_road else None)
    return Template(template).substitute(
        duration=duration,
        road=f"road: {_flow(keys['road'])}"
        if keys["road"]
        else "# This traffic needs no road section.",
        buildings=f"buildings: {_flow(buildings)}" if buildings else "# buildings: {path: FILE}",
        mobility=_flow(mobility),
        placement=_flow(keys["rsus"]["placement"]),
        link="urban" if buildings else "urban_los",
    )


def _flow(section: dict[str, Any]) -> str:
    return yaml.safe_dump(
        section, default_flow_style=True, sort_keys=False, allow_unicode=True, width=10**6
    ).strip()
