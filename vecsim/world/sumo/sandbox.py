"""A copy of a SUMO project that writes nothing, and waits for nobody."""

import re
import shutil
from pathlib import Path
from typing import TextIO
from xml.etree import ElementTree
from xml.parsers import expat
from xml.sax.saxutils import quoteattr

from vecsim.errors import ScenarioError
from vecsim.formats.opening import open_bytes
from vecsim.formats.sumo_project import READS, SumoProject, file_named, is_xml
from vecsim.world.sumo import programs

_NOWHERE = "NUL"  # SUMO's name for an output that is thrown away
_WRITES = "file", "output", "dest"  # attributes
_NAMES_A_FILE = re.compile(r"(^|[.-])(file|output)$")  # as an option, or as a parameter's key
# Sections of SUMO's options that say nothing about the traffic, or that vecsim sets itself.
_NOT_TRAFFIC = "configuration", "output", "report", "traci_server", "fcd_device", "gui_only"
_OF_LOGGING = re.compile(r"has\.fcd\.device|device\.fcd\.")  # a parameter's key
_OWN = "seed", "random"


def copy_project(project: SumoProject, folder: Path) -> dict[str, object]:
    """Write its files into `folder`, and return SUMO's options for running them there."""
    names = {
        path: f"{n}-{re.sub(r'[^A-Za-z0-9.-]', '_', path.name.removesuffix('.gz'))}"
        for n, path in enumerate(project.all_files())
    }
    for path, name in names.items():
        if is_xml(path):
            with (folder / name).open("w", encoding="utf-8") as copy:
                _without_outputs(path, copy, names)
        else:
            with open_bytes(path) as source, (folder / name).open("wb") as target:
                shutil.copyfileobj(source, target)
    files = {
        option: ",".join(names[each] for each in paths) for option, paths in project.files.items()
    }
    return {**(_traffic_options(project, folder) if project.options else {}), **files}


def _traffic_options(project: SumoProject, folder: Path) -> dict[str, str]:
    """SUMO's template says what each option is. Those that name any other file are left out."""
    remedy = "Install SUMO again."
    programs.run("sumo", {"save-template": "template.xml"}, folder, str(project.path), remedy)
    kept, known = {}, set[str]()
    for section in ElementTree.parse(folder / "template.xml").getroot():
        for option in section:
            names = {
                option.tag,
                *option.get("synonymes", "").split(),
                *option.get("deprecated", "").split(),
            }
            known |= names
            is_file = option.get("type") == "FILE" or _NAMES_A_FILE.search(option.tag)
            for name in names & project.options.keys():
                if option.tag == "device.fcd-replay.files":
                    raise ScenarioError(
                        f"{project.path}: vecsim cannot follow {name}; "
                        "give SUMO's FCD output as a trace."
                    )
                if not (is_file or section.tag in _NOT_TRAFFIC or option.tag in _OWN):
                    kept[option.tag] = project.options[name]
    if unknown := sorted(project.options.keys() - known):
        raise ScenarioError(
            f"{project.path}: SUMO {programs.version()} has no option '{unknown[0]}'; remove it."
        )
    return kept


def _without_outputs(path: Path, copy: TextIO, names: dict[Path, str]) -> None:
    """Each element stays on its line, so that SUMO's messages fit the user's file."""
    parser, line = expat.ParserCreate(), 1

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal line
        for name, value in attributes.items():
            if name == READS.get(tag) and value:
                attributes[name] = names[file_named(value, path)]
            elif name in _WRITES or (
                name == "value" and _NAMES_A_FILE.search(attributes.get("key", ""))
            ):
                attributes[name] = value and _NOWHERE
        if _OF_LOGGING.match(attributes.get("key", "")):  # vecsim needs every vehicle's positions
            attributes["key"] = "unused"
        written = "".join([f" {name}={quoteattr(value)}" for name, value in attributes.items()])
        copy.write("\n" * (parser.CurrentLineNumber - line) + f"<{tag}{written}>")
        line = parser.CurrentLineNumber

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda tag: copy.write(f"</{tag}>")
    with open_bytes(path) as file:
        parser.ParseFile(file)
