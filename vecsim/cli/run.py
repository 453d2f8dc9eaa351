"""`vecsim run`"""

import gc
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from vecsim.cli import options
from vecsim.cli.reporting import note, print_json, progress_bar, reported
from vecsim.errors import BacklogError, DecisionError, PolicyError

RUNS = Path("runs")


def run(
    scenario: options.ScenarioArgument,
    policy: Annotated[
        str,
        typer.Option(
            "--policy",
            metavar="POLICY",
            help="local, edge, cloud, random, greedy, priced, a checkpoint, or file.py:Name.",
        ),
    ] = "greedy",
    policy_settings: options.PolicySettings = None,
    seed: options.Seed = 0,
    overrides: options.Overrides = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The run's folder; by default a new one in runs/."),
    ] = None,
    force: options.Force = False,
    as_json: options.AsJson = False,
) -> None:
    """Simulate a scenario under a policy, and keep the trace."""
    with reported():
        from vecsim.engine import runner
        from vecsim.policy.loading import find_policy
        from vecsim.trace.folder import new_folder
        from vecsim.world.world import World

        with redirect_stdout(sys.stderr if as_json else sys.stdout):
            loaded = options.scenario_from(scenario, overrides)
            duration = World(loaded, seed).duration  # refuses bad input before a folder is made
            found = find_policy(policy, options.settings_from(policy_settings, "--policy-set"))
            if found.kind == "bundled":
                note(f"note: there is no {policy} in this folder, so the bundled one is used")
            out = out or new_folder(RUNS, loaded.name, Path(found.name).name)
            gc.freeze()  # spares the collector from walking every imported module again and again
            try:
                with progress_bar("simulating", duration) as progress:
                    result = runner.run(
                        loaded, found, seed, out=out, force=force, on_progress=progress
                    )
            except (BacklogError, DecisionError, PolicyError, KeyboardInterrupt) as error:
                error.add_note(f"The run so far is kept in {out}")
                raise
        if as_json:
            print_json(result.summary | {"folder": str(out)})
        else:
            from vecsim.cli.tables import print_summary, say

            print_summary(result.summary)
            say(f"Trace: {out}")
