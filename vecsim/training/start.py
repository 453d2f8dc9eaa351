"""Training through whichever learner is registered under a name."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from vecsim.engine.simulation import checked_seed
from vecsim.errors import VecsimError, suggest
from vecsim.plugins import AGENTS, CHECKPOINTS, plugins
from vecsim.policy.loading import split_name
from vecsim.policy.user_file import from_file
from vecsim.scenario.loading import ScenarioLike
from vecsim.training.curriculum import Curriculum
from vecsim.training.job import Points, TrainingJob
from vecsim.training.outputs import training_files
from vecsim.world.survey.description import describe


def train(
    scenario: ScenarioLike | Sequence[ScenarioLike],
    agent: str | type,
    out: str | os.PathLike[str],
    seed: int = 0,
    *,
    vary: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    device: str = "cpu",
    force: bool = False,
    curve_files: bool = True,
    on_progress: Callable[[float], None] | None = None,
    on_evaluation: Callable[[Points], None] | None = None,
) -> dict[str, Any]:
    """Train an agent on one scenario or a list of them, save it to `out`, and say how it went.

    `agent` is a name such as `ddpg`, or a learner of your own: its class, or `file.py:Name`.
    `vary` gives dotted scenario keys a range (`"40..160"`) or a list, to draw from for each
    episode. `settings` are the agent's hyper-parameters. `on_progress` is given the share that is
    done, and `on_evaluation` the evaluations so far. The same call resumes one that was cut off.
    `out` is written only when the training has finished; `force` allows replacing it then.
    """
    curriculum, out, settings = Curriculum(scenario, vary), Path(out), dict(settings or {})
    learner = check_training(curriculum, agent, settings)
    if out.suffix.lower().lstrip(".") not in plugins(CHECKPOINTS):
        raise VecsimError(f"{out} would not be known as a checkpoint; end its name with .pt.")
    seed, progress = checked_seed(seed), on_progress or (lambda done: None)
    with training_files(out, force, curve_files) as files:

        def on_curve(episodes: Points, evaluations: Points) -> None:
            files.keep_progress(episodes, evaluations)
            if on_evaluation:
                on_evaluation(evaluations)

        job = TrainingJob(
            curriculum,
            files.draft,
            files.snapshot,
            seed,
            settings,
            device,
            force,
            progress,
            on_curve,
        )
        record: dict[str, Any] = learner.train_on(job)
        files.finish(record.get("curve", []), record.get("evaluations", []))
    return record


def check_training(curriculum: Curriculum, agent: Any, settings: Mapping[str, Any]) -> Any:
    """The learner, once it is known to accept these scenarios and settings."""
    learner = _learner(agent)
    scenarios = list(curriculum.extremes())
    if not sum(describe(each)["tasks"]["expected"] for each in scenarios):
        name = scenarios[0].name
        raise VecsimError(f"{name} makes no tasks to learn from; raise its arrival rates.")
    learner.check(scenarios, settings)
    return learner


def _learner(agent: Any) -> Any:
    if isinstance(agent, str | os.PathLike):
        name, agents = os.fspath(agent), plugins(AGENTS)
        if name.lower() in agents:
            return agents[name.lower()].load()
        file, attribute = split_name(name)
        if not file.endswith(".py"):
            raise VecsimError(
                f"unknown agent '{name}'; give file.py:Name, or {suggest(name, agents)}"
            )
        agent = from_file(Path(file), attribute)
    return (
        agent if hasattr(agent, "train_on") else plugins(CHECKPOINTS)["pt"].load().agent_for(agent)
    )
