"""What a learner is handed when it is asked to train."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vecsim.training.curriculum import Curriculum

Points = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class TrainingJob:
    """What an agent's `train_on` is handed when it is asked to train.

    :param curriculum: The scenarios to train on.
    :param out: The file for the checkpoint. vecsim copies it at each `on_curve`, and at the end.
    :param snapshot: The file for what resuming needs. It exists only if a training was cut off.
    :param seed: The seed of the training.
    :param settings: The agent's hyper-parameters.
    :param device: The torch device.
    :param force: Whether another training's snapshot may be replaced.
    :param on_progress: It takes the share of the work that is done.
    :param on_curve: It takes every episode so far (episode, cost, total_cost), and every evaluation
        (episode, cost).
    """

    curriculum: Curriculum
    out: Path
    snapshot: Path
    seed: int
    settings: Mapping[str, Any]
    device: str
    force: bool
    on_progress: Callable[[float], None]
    on_curve: Callable[[Points, Points], None]
