"""`vecsim run`"""

import gc
import sys
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vecsim.cli import options
from vecsim.cli.reporting import note, print_json, reported
from vecsim.errors import VecsimError
from vecsim.progress import progress_bar
from vecsim.registration import register_with_gymnasium

if TYPE_CHECKING:
    from vecsim.policy.loading import FoundPolicy
    from vecsim.scenario.scenario import Scenario

RUNS = Path("runs")


def run(
    scenario: Annotated[
        str,
        typer.Argument(
            metavar="SCENARIO", help="A YAML file, a bundled name, or a stored run to repeat."
        ),
    ],
    policy: Annotated[
        str | None,
        typer.Option(
            "--policy",
            metavar="POLICY",
            help="greedy (the default), priced, local, edge, cloud, random, v2v, heft, optimal, "
            "a checkpoint, or file.py:Name.",
        ),
    ] = None,
    policy_settings: options.PolicySettings = None,
    seed: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="The same seed (by default 0) gives the same run."),
    ] = None,
    overrides: options.Overrides = None,
    cell: Annotated[
        int | None, typer.Option(metavar="N", help="With a study's folder: the cell to repeat.")
    ] = None,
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
        from vecsim.trace.storage.folder import new_folder
        from vecsim.world.world import World

        with redirect_stdout(sys.stderr if as_json else sys.stdout):
            settings = options.settings_from(policy_settings, "--policy-set")
            loaded, found, seed = _recipe(scenario, cell, overrides, policy, settings, seed)
            duration = World(loaded, seed).duration  # refuses bad input before a folder is made
            if found.kind == "bundled":
                note(f"note: using the bundled {found.name}")
            gc.freeze()  # spares the collector from walking every imported module again and again
            with (
                nullcontext(out)
                if out
                else new_folder(RUNS, loaded.name, Path(found.name).name) as out,
                progress_bar("simulating", duration) as progress,
            ):
                result = runner.run(loaded, found, seed, out=out, force=force, on_progress=progress)
        if as_json:
            print_json(result.summary | {"folder": str(out)})
        else:
            from vecsim.cli.tables import print_summary, say

            print_summary(result.summary)
            say(f"Trace: {out}")


def _recipe(
    source: str,
    cell: int | None,
    overrides: list[str] | None,
    policy: str | None,
    settings: dict[str, Any],
    seed: int | None,
) -> tuple["Scenario", "FoundPolicy", int]:
    from vecsim.engine.runner import seed_global_generators
    from vecsim.policy.loading import BUILT_IN, find_policy
    from vecsim.scenario.loading import bundled_scenarios
    from vecsim.scenario.overrides import parse_settings

    # A run stored as `--out highway` must not change what `vecsim run highway` means.
    if cell is None and (not Path(source).is_dir() or source in bundled_scenarios()):
        seed_global_generators(seed or 0)
        scenario = options.scenario_from(source, overrides)
        policy = policy or "greedy"
        if policy.lower() not in BUILT_IN and not policy.endswith(".pt"):
            register_with_gymnasium()  # the user's code may ask for the environment
        return scenario, find_policy(policy, settings), seed or 0
    from vecsim.repeat import recipe_of

    manifest = _stored_manifest(Path(source), cell)
    seed = manifest["seed"] if seed is None else seed
    seed_global_generators(seed)
    register_with_gymnasium()  # its policy may be another package's checkpoint
    stored = recipe_of(manifest, Path(source), policy, settings, parse_settings(overrides or ()))
    return stored.scenario, stored.policy, seed


def _stored_manifest(folder: Path, cell: int | None) -> dict[str, Any]:
    from vecsim.study.result import load_study
    from vecsim.study.store import is_study
    from vecsim.trace.reader import load_manifest

    if cell is not None:
        return load_study(folder).run_manifest(cell)
    if is_study(folder):
        raise VecsimError(f"{folder} is a study; say which of its cells to repeat with --cell N.")
    return load_manifest(folder)
