"""SUMO floating car data (`--fcd-output`) as XML."""

import math
from array import array
from pathlib import Path
from xml.parsers import expat

import numpy as np

from vecsim.columns import Columns
from vecsim.errors import ScenarioError
from vecsim.formats.data import NOT_VEHICLES, Recording
from vecsim.formats.opening import MAX_ROWS, open_bytes, parsing_xml, too_many_rows

_IN_JUNCTIONS = "mesoscopic positions inside junctions"


def read_sumo_fcd(path: Path, may_be_empty: bool = False) -> Recording:
    """The vehicles' samples. Persons and containers are not vehicles, and are passed over."""
    numbers: dict[str, int] = {}
    types: dict[str, str] = {}
    times: list[float] = []
    values = array("d")  # five per sample; a list of floats would take four times the memory
    last_places: dict[int, tuple[float, float]] = {}
    left_out = {NOT_VEHICLES: 0, _IN_JUNCTIONS: 0}
    parser = expat.ParserCreate()

    def element(name: str, attributes: dict[str, str]) -> None:
        if name == "vehicle":
            if (vehicle := numbers.get(attributes["id"])) is None:
                vehicle = numbers[attributes["id"]] = len(numbers)
                if "type" in attributes:
                    types[attributes["id"]] = attributes["type"]
            x, y = float(attributes["x"]), float(attributes["y"])
            if not math.isfinite(x + y):
                raise ValueError(f"the position is ({x}, {y})")
            if edge := attributes.get("edge"):
                # Inside a junction, the mesoscopic model puts a vehicle back on the edge before.
                if edge.startswith(":") and "lane" not in attributes and vehicle in last_places:
                    x, y = last_places[vehicle]
                    left_out[_IN_JUNCTIONS] += 1
                last_places[vehicle] = x, y
            values.extend((vehicle, times[-1], x, y, float(attributes.get("speed", "nan"))))
        elif name == "timestep":
            times.append(sumo_seconds(attributes["time"]))
            if len(values) > 5 * MAX_ROWS:
                raise too_many_rows(path)
        elif name in ("person", "container"):
            left_out[NOT_VEHICLES] += 1

    parser.StartElementHandler = element
    with open_bytes(path) as file, parsing_xml(path):
        try:
            parser.ParseFile(file)
        except (KeyError, IndexError, ValueError) as error:
            problem = f"the attribute {error} is missing" if type(error) is KeyError else error
            if not times and type(error) is IndexError:
                problem = "a vehicle stands outside any timestep"
            raise ScenarioError(
                f"{path}, line {parser.CurrentLineNumber}: {problem}. "
                "Each timestep needs a time, and each vehicle an id, x and y."
            ) from None
    if not (numbers or may_be_empty):
        raise ScenarioError(f"{path} holds no vehicles; give a trace that has some.")
    vehicle, time, x, y, speed = np.frombuffer(values).reshape(-1, 5).T
    samples = Columns(vehicle=vehicle.astype(int), time=time, x=x, y=y, speed=speed)
    return Recording(list(numbers), samples, np.unique(times), left_out=left_out, types=types)


def sumo_seconds(text: str) -> float:
    """Plain seconds, or `[days:]hours:minutes:seconds` as `--human-readable-time` writes."""
    fields = text.split(":")[::-1]
    seconds = sum(float(f) * unit for f, unit in zip(fields, (1, 60, 3600, 86400), strict=False))
    if len(fields) not in (1, 3, 4) or not math.isfinite(seconds):
        raise ValueError(f"'{text}' is not a time")
    return seconds
