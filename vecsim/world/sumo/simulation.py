"""One run of SUMO, and its samples in the cache."""

import json
import math
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from vecsim.columns import Columns
from vecsim.errors import ScenarioError
from vecsim.formats.data import METRES, Recording
from vecsim.formats.opening import MAX_ROWS
from vecsim.formats.sumo_fcd import read_sumo_fcd
from vecsim.progress import progress_bar
from vecsim.world.sumo import cache, programs

_BYTES_PER_SAMPLE = 100  # in the XML that SUMO writes, about
_OUTPUT = {
    "fcd-output": "fcd.xml",
    "fcd-output.attributes": "x,y,speed,lane,edge,type",
    "summary-output": "summary.xml",
    "step-log.period": 10,
    "no-warnings": True,
    "xml-validation.routes": "never",
}


@dataclass(frozen=True)
class Request:
    """SUMO is to run from `begin` to `end` (s), which is infinite for as long as it has vehicles.
    `prepare` writes the inputs into a folder, and returns the options. `entry` is in the cache."""

    entry: Path
    begin: float
    end: float
    prepare: Callable[[Path], dict[str, object]]
    subject: str
    remedy: str


@dataclass(frozen=True, eq=False)
class Simulated:
    """`steps` has the time (s) of each step, how many vehicles were `waiting` to enter, and how
    many had been `inserted` and `teleported` so far."""

    recording: Recording
    steps: Columns
    version: str


def ensure(request: Request) -> None:
    """Run SUMO, unless the cache has a result that is long enough and from the same SUMO."""
    try:
        with np.load(request.entry) as stored:
            about = json.loads(stored["about"].item())
        if about["end"] >= request.end and programs.version() in (None, about["version"]):
            return
    except (OSError, ValueError, LookupError, EOFError, zipfile.BadZipFile):
        pass  # it is missing or damaged
    with cache.workplace() as folder:
        end = {"end": request.end} if request.end < math.inf else {}
        options = {**request.prepare(folder), **end, **_OUTPUT}
        total = min(request.end - request.begin, 3600)
        with progress_bar("SUMO", request.end - request.begin if end else total) as advance:
            watch = _watcher(request, folder / "fcd.xml", advance)
            programs.run("sumo", options, folder, request.subject, request.remedy, watch)
        _store(request, folder)


def simulated(request: Request) -> Simulated:
    """The result up to the request's end, however long the one in the cache is."""
    ensure(request)
    with np.load(request.entry) as stored:
        about, columns = json.loads(stored["about"].item()), dict(stored)
    samples = Columns(**{name: columns[name] for name in ("vehicle", "time", "x", "y", "speed")})
    steps = Columns.of(
        dict(zip(("time", "waiting", "inserted", "teleported"), columns["steps"], strict=True))
    )
    samples, steps = (each.where(each.time < request.end - 1e-6) for each in (samples, steps))
    names = about["names"][: samples.vehicle.max(initial=-1) + 1]
    found = Recording(names, samples, steps.time, METRES, about["left_out"], types=about["types"])
    return Simulated(found, steps, about["version"])


def _watcher(request: Request, fcd: Path, advance: Any) -> Callable[[str], None]:
    def watch(line: str) -> None:
        if step := re.match(r"Step #([\d.]+)", line):
            if advance:
                advance(float(step[1]) - request.begin)
            if fcd.exists() and fcd.stat().st_size > MAX_ROWS * _BYTES_PER_SAMPLE:
                raise ScenarioError(
                    f"{request.subject}: after {float(step[1]) - request.begin:g} s SUMO has given "
                    f"about {MAX_ROWS:,} positions, which is the limit; give a shorter duration."
                )

    return watch


def _store(request: Request, folder: Path) -> None:
    recording = read_sumo_fcd(folder / "fcd.xml", may_be_empty=True)
    steps = [
        [float(step.get(name, 0)) for name in ("time", "waiting", "inserted", "teleports")]
        for step in ElementTree.parse(folder / "summary.xml").iterfind("step")
    ]
    about = {
        "end": request.end,
        "version": programs.version(),
        "names": recording.names,
        "types": recording.types,
        "left_out": recording.left_out,
    }
    arrays: Any = {**recording.samples, "steps": np.reshape(steps, (-1, 4)).T}
    np.savez_compressed(folder / "result.npz", about=json.dumps(about), **arrays)
    (folder / "result.npz").replace(request.entry)
