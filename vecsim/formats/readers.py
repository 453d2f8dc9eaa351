"""Which reader takes a file. Each is imported only when it is needed."""

from pathlib import Path

from vecsim.errors import ScenarioError
from vecsim.formats.data import Movements, Recording, RoadMap
from vecsim.formats.opening import GIS, TABLES, TO_GIS, format_of, open_bytes, refuse_layer
from vecsim.formats.sumo_samples import smoothed, without_unknown_positions
from vecsim.formats.workflow import Workflow
from vecsim.scenario.roads import RoadFile
from vecsim.scenario.vehicles import Replay

MAX_WORKFLOW_BYTES = 200 * 10**6


def read_map(spec: RoadFile) -> RoadMap:
    """The roads that a map's file holds."""
    path = spec.path
    kind = format_of(path, ("<net>", "<graphml>", "<osm>", "pbf", *GIS), "a map of roads", TO_GIS)
    if kind in GIS:
        from vecsim.formats.gis.roads import read_gis_roads

        return read_gis_roads(spec, kind)
    refuse_layer(spec.layer, path, "road", spec.columns)
    match kind:
        case "<net>":
            from vecsim.formats.sumo_net import read_sumo_net

            return read_sumo_net(path)
        case "<graphml>":
            from vecsim.formats.graphs import read_graphml

            return read_graphml(path)
        case _:
            from vecsim.formats.osm import read_osm

            return read_osm(path, kind.strip("<>"))


def read_workflow(path: Path) -> Workflow:
    """The task graph that a file holds."""
    kind = format_of(path, ("<adag>", "json", "text"), "a task graph in DAX, WfFormat or DOT")
    if kind == "text" and ".json" in path.suffixes:
        kind = "json"  # damaged, and its reader says how
    with open_bytes(path, MAX_WORKFLOW_BYTES) as file:
        content = file.read()
    match kind:
        case "<adag>":
            from vecsim.formats.dax import read_dax

            return read_dax(path, content)
        case "json":
            from vecsim.formats.wfformat import read_wfformat

            return read_wfformat(path, content)
        case _:
            from vecsim.formats.dot import read_dot

            return read_dot(path, content)


def read_trace(spec: Replay) -> Recording | Movements:
    """The samples or the legs that a trace's file holds."""
    found = _read_trace(spec)
    if isinstance(found, Movements):
        return found
    found = without_unknown_positions(found)
    if not found.names:
        raise ScenarioError(f"{spec.path} gives no position of a vehicle; use another trace.")
    return smoothed(found)


def _read_trace(spec: Replay) -> Recording | Movements:
    accepted = "<fcd-export>", "ns-2", *TABLES, *GIS
    remedy = "Save it as CSV, with columns for the vehicle, the time and the place."
    kind = format_of(spec.path, accepted, "a trace of vehicles", remedy)
    if spec.activity and kind != "ns-2":
        raise ScenarioError(
            f"vehicles.mobility.activity goes with ns-2 movements, which {spec.path} does not "
            "hold; remove it."
        )
    if kind == "text" and ".movements" in spec.path.name.lower():  # or else it could be a table
        kind = "BonnMotion"
    stated = any(value for _, value in (*spec.columns, *spec.units)) or spec.date_order
    if (stated or spec.layer) and kind not in (*TABLES, *GIS):
        raise ScenarioError(
            f"vehicles.mobility: columns, units, date_order and layer go with a table, which "
            f"{spec.path} is not; remove them."
        )
    match kind:
        case "<fcd-export>":
            from vecsim.formats.sumo_fcd import read_sumo_fcd

            return read_sumo_fcd(spec.path)
        case "ns-2":
            from vecsim.formats.ns2 import read_ns2

            return read_ns2(spec.path, spec.activity)
        case "BonnMotion":
            from vecsim.formats.bonnmotion import read_bonnmotion

            return read_bonnmotion(spec.path)
        case _:
            from vecsim.formats.position_tables import read_trace_table

            return read_trace_table(spec)
