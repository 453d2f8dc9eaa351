"""The arguments that several commands share."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from vecsim.scenario.scenario import Scenario

ScenarioArgument = Annotated[
    str, typer.Argument(metavar="SCENARIO", help="A YAML file, or a bundled name such as highway.")
]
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
