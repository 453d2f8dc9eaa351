"""`vecsim train`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from vecsim.cli import options
from vecsim.cli.reporting import print_json, progress_bar, reported
from vecsim.wording import printable


def train(
    scenario: options.ScenarioArgument,
    agent: Annotated[str, typer.Option(metavar="NAME", help="The learner.")] = "ddpg",
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE.pt", help="The checkpoint; by default SCENARIO-AGENT.pt."),
    ] = None,
    seed: options.Seed = 0,
    overrides: options.Overrides = None,
    agent_settings: Annotated[
        list[str] | None,
        typer.Option("--agent-set", metavar="KEY=VALUE", help="Set a hyper-parameter: tasks=1e5."),
    ] = None,
    force: options.Force = False,
    as_json: options.AsJson = False,
) -> None:
    """Train an agent on a scenario, and save it as a checkpoint."""
    with reported():
        from vecsim import training

        loaded = options.scenario_from(scenario, overrides)
        settings = options.settings_from(agent_settings, "--agent-set")
        out = out or Path(f"{Path(scenario).stem}-{agent}.pt")
        with progress_bar("training", 1.0) as progress:
            record = training.train(
                loaded, agent, out, seed, settings=settings, force=force, on_progress=progress
            )
        if as_json:
            print_json(record | {"checkpoint": str(out)})
        else:
            command = shlex.join(["vecsim", "run", scenario, "--policy", out.as_posix()])
            print(printable(f"Saved {out}. Run it with:\n\n  {command}"))
