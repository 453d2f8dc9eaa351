"""Which reader takes a file. Each is imported only when it is needed."""

from pathlib import Path

from vecsim.formats.data import Movements, Recording, RoadMap
from vecsim.formats.opening import format_of
from vecsim.scenario.vehicles import Replay


def read_map(path: Path) -> RoadMap:
    match format_of(
        path, ("<net>", "<graphml>", "<osm>", "pbf"), "a SUMO, OpenStreetMap or GraphML map"
    ):
        case "<net>":
            from vecsim.formats.sumo_net import read_sumo_net

            return read_sumo_net(path)
        case "<graphml>":
            from vecsim.formats.graphs import read_graphml

            return read_graphml(path)
        case kind:
            from vecsim.formats.osm import read_osm

            return read_osm(path, kind.strip("<>"))


def read_trace(spec: Replay) -> Recording | Movements:
    accepted = "<fcd-export>", "ns-2", "text", "parquet"
    match format_of(spec.path, accepted, "a SUMO FCD trace, an ns-2 movement file or a table"):
        case "<fcd-export>":
            from vecsim.formats.sumo_fcd import read_sumo_fcd

            return read_sumo_fcd(spec.path)
        case "ns-2":
            from vecsim.formats.ns2 import read_ns2

            return read_ns2(spec.path)
        case _:
            from vecsim.formats.position_tables import read_trace_table

            return read_trace_table(spec)
