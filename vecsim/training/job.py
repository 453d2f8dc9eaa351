"""What a learner is handed when it is asked to train."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vecsim.training.curriculum import Curriculum

Points = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class TrainingJob:
    curriculum: Curriculum
    out: Path  # for the checkpoint; vecsim copies it at each `on_curve`, and at the end
    snapshot: Path  # for what resuming needs; it exists only if a training was cut off
    seed: int
    settings: Mapping[str, Any]
    device: str
    force: bool  # whether another training's snapshot may be replaced
    on_progress: Callable[[float], None]  # takes the share that is done
    # Takes every episode so far (episode, cost, total_cost), and every evaluation (episode, cost).
    on_curve: Callable[[Points, Points], None]
