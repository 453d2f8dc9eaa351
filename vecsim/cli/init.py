"""`vecsim init`"""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from vecsim.cli import options
from vecsim.cli.reporting import reported
from vecsim.ownership import claim_output, writing
from vecsim.replacing import all_or_nothing
from vecsim.wording import printable

_TEMPLATES = Path(__file__).with_name("templates")


def _file(meaning: str) -> Any:
    return typer.Option(metavar="FILE", help=meaning, exists=True, dir_okay=False)


def init(
    name: Annotated[Path, typer.Argument(metavar="NAME", help="The folder to create.")],
    road: Annotated[
        Path | None, _file("A map: OpenStreetMap, SUMO, OpenDRIVE, GraphML or GIS.")
    ] = None,
    trace: Annotated[
        Path | None, _file("A SUMO project, SUMO FCD, ns-2 movements or GPS tracks.")
    ] = None,
    sites: Annotated[Path | None, _file("A table or a GIS layer of RSU sites.")] = None,
    buildings: Annotated[Path | None, _file("Buildings, if the map has none.")] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="How to read one of those files, as an error suggests.",
        ),
    ] = None,
    force: options.Force = False,
) -> None:
    """Write a commented scenario, on your own files if you give any, and a policy to edit."""
    with reported():
        scenario, policy = name / f"{name.resolve().name}.yaml", name / "policy.py"
        text = _template("scenario.yaml")
        if road or trace or sites or buildings or overrides:
            from vecsim.cli.city import CityFiles, city_scenario

            given = CityFiles(road, trace, sites, buildings)
            text = city_scenario(_template("city.yaml"), name, given, overrides or [])
        files = {scenario: text, policy: _template("policy.py")}
        for path in files:
            claim_output(path, force)
        with all_or_nothing():
            for path, content in files.items():
                with writing(path) as scratch:
                    scratch.write_text(content, encoding="utf-8")
        commands = (
            ["vecsim", "check", scenario.as_posix(), "--plot"],
            ["vecsim", "run", scenario.as_posix(), "--policy", f"{policy.as_posix()}:MyPolicy"],
        )
        lines = "\n".join(f"  {shlex.join(command)}" for command in commands)
        print(
            printable(f"Wrote {scenario} and {policy}. Look at them and run them with:\n\n{lines}")
        )


def _template(name: str) -> str:
    return (_TEMPLATES / name).read_text(encoding="utf-8")
