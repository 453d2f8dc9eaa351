"""`vecsim init`"""

import os
import shlex
from pathlib import Path
from string import Template
from typing import Annotated, Any

import typer

from vecsim.cli import options
from vecsim.cli.check import print_inputs
from vecsim.cli.reporting import reported
from vecsim.errors import VecsimError
from vecsim.ownership import claim_output, writing
from vecsim.wording import printable

_TEMPLATES = Path(__file__).with_name("templates")
_FILE_SECTIONS = "road", "vehicles.mobility", "rsus.placement"
_LONGEST_RUN = 600.0  # s of a trace, to begin with


def _file(meaning: str) -> Any:
    return typer.Option(metavar="FILE", help=meaning, exists=True, dir_okay=False)


def init(
    name: Annotated[Path, typer.Argument(metavar="NAME", help="The folder to create.")],
    road: Annotated[Path | None, _file("A SUMO, OpenStreetMap or GraphML map.")] = None,
    trace: Annotated[Path | None, _file("SUMO FCD, ns-2 movements or a GPS table.")] = None,
    sites: Annotated[Path | None, _file("A table of RSU sites.")] = None,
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
        if road or trace or sites or overrides:
            text = _on_files(name, road, trace, sites, overrides or [])
        files = {scenario: text, policy: _template("policy.py")}
        for path in files:
            claim_output(path, force)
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


def _on_files(
    folder: Path, road: Path | None, trace: Path | None, sites: Path | None, overrides: list[str]
) -> str:
    """The scenario's text, once it is known to load. It says what the files gave."""
    from vecsim.scenario.document import parse_document
    from vecsim.scenario.loading import load_scenario
    from vecsim.scenario.overrides import parse_settings, with_override
    from vecsim.world.layout import lay_out
    from vecsim.world.survey.check import inputs_of

    def reading(kind: str, file: Path) -> dict[str, Any]:
        inside = file.resolve().is_relative_to(folder.resolve().parent)
        path = Path(os.path.relpath(file.resolve(), folder.resolve())) if inside else file.resolve()
        return {"kind": kind, "path": path.as_posix()}

    streets = None if trace else {"kind": "grid", "blocks": [8, 8], "block_length": "200 m"}
    driving = {"kind": "drive", "count": 100, "speed": {"uniform": ["30 km/h", "60 km/h"]}}
    keys: Any = {
        "road": reading("file", road) if road else streets,
        "vehicles": {"mobility": reading("trace", trace) if trace else driving},
        "rsus": {"placement": reading("file", sites) if sites else {"kind": "cover"}},
    }
    for key, value in parse_settings(overrides).items():
        if not key.startswith(tuple(f"{section}." for section in _FILE_SECTIONS)):
            raise VecsimError(
                f"--set {key}: init takes keys under {', '.join(_FILE_SECTIONS)}; "
                "edit the file for others."
            )
        keys, _ = with_override(keys, key, value)

    def written(duration: str) -> str:
        return Template(_template("city.yaml")).substitute(
            duration=duration,
            road=f"road: {_flow(keys['road'])}" if keys["road"] else "# A trace needs no road.",
            mobility=_flow(keys["vehicles"]["mobility"]),
            placement=_flow(keys["rsus"]["placement"]),
        )

    data = parse_document(written("duration: 1 us"), "the new scenario").data
    scenario = load_scenario(data, start=folder)
    layout = lay_out(scenario)
    print_inputs(inputs_of(scenario, layout))
    script = layout.script
    if script and script.length and script.length <= _LONGEST_RUN:
        return written("# With no duration, tasks arrive for as long as the trace lasts.")
    return written(f"duration: {_LONGEST_RUN if trace else 60:g} s   # how long tasks arrive")


def _flow(section: dict[str, Any]) -> str:
    import yaml

    return yaml.safe_dump(
        section, default_flow_style=True, sort_keys=False, allow_unicode=True, width=10**6
    ).strip()
