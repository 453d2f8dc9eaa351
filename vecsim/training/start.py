"""Training through whichever learner is registered under a name."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from vecsim.arguments import checked
from vecsim.engine.simulation import checked_seed
from vecsim.errors import VecsimError, suggest
from vecsim.plugins import AGENTS, CHECKPOINTS, load, plugins
from vecsim.policy.loading import split_name
from vecsim.policy.user_file import from_file
from vecsim.scenario.loading import ScenarioLike
from vecsim.training.curriculum import Curriculum
from vecsim.training.job import Points, TrainingJob
from vecsim.training.outputs import training_files
from vecsim.world.survey.description import describe


@checked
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
    """Train an agent, save its checkpoint, and return a dict that says how the training went.

    If a training was cut off, the same call resumes it.

    :param scenario: One scenario as for `run`, or a list of them.
    :param agent: A name such as `ddpg`; or a learner of your own, as its class or as
        `file.py:Name`.
    :param out: The checkpoint's file, which ends in `.pt`. It is written when the training has
        finished.
    :param seed: It decides the first weights, the exploration and the episodes.
    :param vary: By dotted scenario key, a range such as `"40..160"` or a list. Each episode draws
        from them.
    :param settings: The agent's hyper-parameters.
    :param device: The torch device, such as `cpu` or `cuda`.
    :param force: Whether an earlier checkpoint at `out` may be replaced.
    :param curve_files: Whether the learning curve is written beside the checkpoint.
    :param on_progress: A function that is given the share of the work that is done, from 0 to 1.
    :param on_evaluation: A function that is given the evaluations so far.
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
            return load(agents[name.lower()])
        file, attribute = split_name(name)
        if not file.endswith(".py"):
            raise VecsimError(
                f"unknown agent '{name}'; give file.py:Name, or {suggest(name, agents)}"
            )
        agent = from_file(Path(file), attribute)
    return (
        agent if hasattr(agent, "train_on") else load(plugins(CHECKPOINTS)["pt"]).agent_for(agent)
    )
