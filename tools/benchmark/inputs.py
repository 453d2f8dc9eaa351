"""Made-up files for the readers. Each writer returns the settings that use its file."""

import json
from collections.abc import Iterable, Iterator
from itertools import product
from math import isqrt
from pathlib import Path

_VEHICLES, _SECONDS = 200, 500


def _write(name: str, lines: Iterable[str]) -> Path:
    with (path := Path(name).resolve()).open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path


def _samples(second: int) -> Iterator[tuple[int, float]]:
    """Each vehicle, and how far along the benchmark's highway it is."""
    return ((vehicle, 20 * vehicle + 1.1 * second) for vehicle in range(_VEHICLES))


def _trace(name: str, lines: Iterable[str], more: str = "") -> list[str]:
    return [f"vehicles.mobility={{kind: trace, path: '{_write(name, lines)}'{more}}}"]


def fcd(scale: int) -> list[str]:
    def step(second: int) -> str:
        rows = (
            f'<vehicle id="v{id}" x="{x:.2f}" y="2" speed="1.1"/>' for id, x in _samples(second)
        )
        return "\n".join([f'<timestep time="{second}">', *rows, "</timestep>"])

    return _trace("fcd.xml", ["<fcd-export>", *map(step, range(scale * _SECONDS)), "</fcd-export>"])


def table(scale: int) -> list[str]:
    rows = (f"{t},v{id},{x:.2f},2" for t in range(scale * _SECONDS) for id, x in _samples(t))
    return _trace("trace.csv", ["time,vehicle,x,y", *rows], ", coordinates: metres")


def ns2(scale: int) -> list[str]:
    starts = (f"$node_({id}) set X_ {x}\n$node_({id}) set Y_ 2" for id, x in _samples(0))
    moves = (
        f'$ns_ at {t} "$node_({id}) setdest {x:.2f} 2 1.1"'
        for t in range(scale * _SECONDS)
        for id, x in _samples(t + 1)
    )
    return _trace("moves.tcl", [*starts, *moves])


def tasks(scale: int) -> list[str]:
    count = scale * _VEHICLES * _SECONDS
    rows = (f"{100 * row / count},{10 + row % 20},0.4" for row in range(count))
    path = _write("tasks.csv", ["time,size (kB),cycles (Gcycles)", *rows])
    return [f"tasks=[{{arrivals: {{file: '{path}'}}}}]"]


def osm(scale: int) -> list[str]:
    side = range(isqrt(2500 * scale))
    ids = [[1 + row * len(side) + column for column in side] for row in side]
    nodes = (
        f'<node id="{ids[row][column]}" lat="{50 + row / 1000}" lon="{7 + column / 700}"/>'
        for row, column in product(side, side)
    )
    ways = (
        f'<way id="{id}">'
        + "".join(f'<nd ref="{node}"/>' for node in street)
        + '<tag k="highway" v="residential"/></way>'
        for id, street in enumerate([*ids, *zip(*ids, strict=True)], 1)
    )
    path = _write("town.osm", ['<osm version="0.6">', *nodes, *ways, "</osm>"])
    return [f"road={{kind: file, path: '{path}'}}", "rsus.placement={kind: cover, count: 20}"]


def buildings(blocks: int) -> dict[str, str]:
    """26 houses in each of blocks x blocks squares of 200 m, as a scenario's section."""
    corners = [(12 + 30 * (n % 6), 12 + 36 * (n // 6)) for n in range(30) if n not in range(13, 17)]

    def house(x: float, y: float) -> str:
        ring = [[x, y], [x + 26, y], [x + 26, y + 32], [x, y + 32], [x, y]]
        shape = {"type": "Polygon", "coordinates": [ring]}
        return json.dumps({"type": "Feature", "properties": {"height": 18}, "geometry": shape})

    places = product(range(blocks), range(blocks), corners)
    houses = ",\n".join(house(200 * a + x, 200 * b + y) for a, b, (x, y) in places)
    path = _write(
        f"{blocks}.geojson", ['{"type": "FeatureCollection", "features": [', houses, "]}"]
    )
    return {"path": str(path), "coordinates": "metres"}


WRITERS = {
    "SUMO FCD, 100,000 samples": fcd,
    "a CSV trace, the same": table,
    "ns-2 movements, the same": ns2,
    "a table of 100,000 tasks": tasks,
    "OpenStreetMap, 10,000 edges": osm,
}
