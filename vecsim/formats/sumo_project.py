"""A SUMO project: its configuration (`.sumocfg`), and the files that it names."""

import os
import re
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from types import MappingProxyType
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.parsers import expat

from vecsim.errors import ScenarioError
from vecsim.formats.data import edition
from vecsim.formats.opening import SUMO_PROJECT, detected_format, format_of, open_bytes, parsing_xml

# SUMO's options that name files to read, and their other names.
INPUTS = {
    "net-file": ("n", "net"),
    "route-files": ("r", "routes"),
    "additional-files": ("a", "additional"),
    "weight-files": ("w", "weights"),
    "load-state": (),
}
_SYNONYMS = {"b": "begin", "e": "end"} | {
    other: name for name, others in INPUTS.items() for other in others
}
# The attribute in which an element names a file to read. Every other `file` is one to write.
READS = {
    "include": "href",
    "rerouter": "file",
    "variableSpeedSign": "file",
    "calibrator": "file",
    "edgeData": "edgesFile",
    "laneData": "edgesFile",
}
_VARIABLE = re.compile(r"\$\{(.+?)\}")
_MOST_FILES = 10_000

# On a study's worker: where each file lies that the project names by another machine's path.
moved_files: ContextVar[Mapping[str, str]] = ContextVar("moved_files", default=MappingProxyType({}))


@dataclass(frozen=True, eq=False)
class SumoProject:
    """`files` has the files of each of the INPUTS, and `options` the values of all others."""

    path: Path
    options: dict[str, str]
    files: dict[str, list[Path]]

    @property
    def net(self) -> Path:
        """The file of its roads."""
        return self.files["net-file"][0]

    def all_files(self) -> list[Path]:
        """Those of `files`, and those that they name in turn."""
        found = list(dict.fromkeys(path for each in self.files.values() for path in each))
        for path in found:
            named = _scanned(path, edition(path)).files
            found += [
                each
                for each in dict.fromkeys(file_named(n, path) for n in named)
                if each not in found
            ]
            if len(found) > _MOST_FILES:
                raise ScenarioError(f"{self.path} names over {_MOST_FILES:,} files; join some.")
        return found

    def contents(self) -> list["Contents"]:
        """Of each of `all_files`."""
        return [_scanned(path, edition(path)) for path in self.all_files()]


@dataclass
class Contents:
    """Of one of a project's files: the `files` that it names, the vehicle `classes` by type, the
    time of a saved `state`, and the `departures` of its vehicles and flows, all as written."""

    files: list[str] = field(default_factory=list)
    classes: dict[str, str] = field(default_factory=dict)
    state: str | None = None
    departures: set[str] = field(default_factory=set)


def read_sumo_project(path: Path) -> SumoProject:
    """Its options may stand in sections or not, as SUMO allows."""
    format_of(path, SUMO_PROJECT, "a SUMO project", "Give the .sumocfg that you give to sumo -c.")
    with open_bytes(path) as file, parsing_xml(path):
        elements = list(ElementTree.parse(file).getroot().iter())[1:]
    values = {each.tag: each.get("value", each.get("v", each.text or "")) for each in elements}
    options = {  # SUMO fills in the environment's variables
        _SYNONYMS.get(tag, tag): _VARIABLE.sub(lambda m: os.environ.get(m[1], m[0]), value.strip())
        for tag, value in values.items()
        if value.strip()
    }
    files = {
        name: [file_named(each, path) for each in options.pop(name).split(",") if each.strip()]
        for name in INPUTS
        if name in options
    }
    if len(files.get("net-file", ())) != 1:
        raise ScenarioError(f"{path} must name one net-file; give the .sumocfg of a simulation.")
    return SumoProject(path, options, files)


def file_named(name: str, within: Path) -> Path:
    """The file that the file `within` names. SUMO writes a space in a name as %20."""
    for written in name.strip(), unquote(name.strip()):
        path = within.parent / Path(moved_files.get().get(written, written)).expanduser()
        if path.is_file():
            return path.resolve()
    if unset := _VARIABLE.search(name):
        raise ScenarioError(f"{within} names {name.strip()}; set the variable {unset[1]} first.")
    raise ScenarioError(
        f"{within} names the file {name.strip()}, and there is no such file; put it there, or "
        "correct the name. A relative name starts from this file's folder."
    )


def is_xml(path: Path) -> bool:
    """Whether a project's file is XML, and not a list of edges."""
    return detected_format(path).startswith("<")


@lru_cache(maxsize=256)
def _scanned(path: Path, _edition: object) -> Contents:
    found = Contents()
    if not is_xml(path):
        return found

    def element(tag: str, attributes: dict[str, str]) -> None:
        if tag in READS and (name := attributes.get(READS[tag])):
            found.files.append(name)
        elif tag == "vType":
            found.classes[attributes.get("id", "")] = attributes.get("vClass", "passenger")
        elif tag == "snapshot":
            found.state = attributes.get("time")
        elif tag in ("vehicle", "trip", "flow"):
            found.departures.add(attributes.get("depart", attributes.get("begin", "")))

    parser = expat.ParserCreate()
    parser.StartElementHandler = element
    with open_bytes(path) as file, parsing_xml(path):
        parser.ParseFile(file)
    return found
