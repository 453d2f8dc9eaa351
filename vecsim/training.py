"""Training through whichever learner is registered under a name."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from vecsim.engine.simulation import checked_seed
from vecsim.errors import VecsimError, suggest
from vecsim.files import claim_file
from vecsim.plugins import AGENTS, CHECKPOINTS, plugins
from vecsim.scenario.loading import ScenarioLike, load_scenario
from vecsim.world.description import check


def train(
    scenario: ScenarioLike,
    agent: str,
    out: str | os.PathLike[str],
    seed: int = 0,
    *,
    settings: Mapping[str, Any] | None = None,
    force: bool = False,
    on_progress: Callable[[float], None] | None = None,
) -> dict[str, Any]:
    """Train an agent, save it to `out`, and return how it was trained.

    `settings` are the agent's hyper-parameters. `on_progress` is given the share that is done.
    """
    scenario, out, agents = load_scenario(scenario), Path(out), plugins(AGENTS)
    if agent.lower() not in agents:
        raise VecsimError(f"unknown agent '{agent}'; {suggest(agent, agents)}")
    if out.suffix.lower().lstrip(".") not in plugins(CHECKPOINTS):
        raise VecsimError(f"{out} would not be known as a checkpoint; end its name with .pt.")
    if not check(scenario)["tasks"]["expected"]:
        raise VecsimError(f"{scenario.name} makes no tasks to learn from; raise its arrival rates.")
    claim_file(out, force)
    learner = agents[agent.lower()].load()
    return learner.train(
        scenario, out, checked_seed(seed), dict(settings or {}), on_progress or (lambda done: None)
    )
