"""The arguments that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vecsim.cli.reporting import note
from vecsim.errors import VecsimError

if TYPE_CHECKING:
    from vecsim.scenario.scenario import Scenario
    from vecsim.trace.reader import Trace

ScenarioArgument = Annotated[
    str, typer.Argument(metavar="SCENARIO", help="A YAML file, or a bundled name such as highway.")
]
RunArgument = Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a scenario key: rsus.server.cores=8."),
]
PolicySettings = Annotated[
    list[str] | None,
    typer.Option("--policy-set", metavar="KEY=VALUE", help="Set a parameter of the policy."),
]
Seed = Annotated[int, typer.Option(min=0, metavar="N", help="The same seed gives the same result.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
Force = Annotated[bool, typer.Option("--force", help="Overwrite what is there.")]


def scenario_from(source: str, overrides: list[str] | None) -> "Scenario":
    from vecsim.scenario.loading import load_scenario
    from vecsim.scenario.overrides import parse_settings

    return load_scenario(source, parse_settings(overrides or ()))


def settings_from(pairs: list[str] | None, option: str) -> dict[str, Any]:
    from vecsim.scenario.overrides import parse_settings, typed

    return typed(parse_settings(pairs or (), option))


def trace_from(folder: Path) -> "Trace":
    from vecsim.trace.display import STATUS_NOTES
    from vecsim.trace.reader import load_trace

    trace = load_trace(folder)
    if trace.status in STATUS_NOTES:
        note(f"note: {STATUS_NOTES[trace.status]}")
    return trace


def time_from(text: str | None, option: str) -> float | None:
    from vecsim.scenario.units import TIME

    try:
        return None if text is None else TIME.parse(text)
    except ValueError as error:
        raise VecsimError(f"{option}: {error}") from None
