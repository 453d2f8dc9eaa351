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
from vecsim.scenario.scenario import Scenario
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
    scenario, out = load_scenario(scenario), Path(out)
    learner = check_training(scenario, agent, settings or {})
    if out.suffix.lower().lstrip(".") not in plugins(CHECKPOINTS):
        raise VecsimError(f"{out} would not be known as a checkpoint; end its name with .pt.")
    claim_file(out, force)
    return learner.train(
        scenario, out, checked_seed(seed), dict(settings or {}), on_progress or (lambda done: None)
    )


def check_training(scenario: Scenario, agent: str, settings: Mapping[str, Any]) -> Any:
    """The learner's module, once it is known to accept this scenario and these settings."""
    agents = plugins(AGENTS)
    if agent.lower() not in agents:
        raise VecsimError(f"unknown agent '{agent}'; {suggest(agent, agents)}")
    if not check(scenario)["tasks"]["expected"]:
        raise VecsimError(f"{scenario.name} makes no tasks to learn from; raise its arrival rates.")
    learner = agents[agent.lower()].load()
    learner.check(scenario, settings)
    return learner
