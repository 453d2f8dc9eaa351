"""Which scenario and seed each episode of a training takes, and the evaluation of a policy."""

import warnings
from statistics import geometric_mean

import numpy as np

import vecsim

from .settings import Settings

# Training takes seeds from here up, and its evaluations from the 2^20 below. So the two are
# apart, and any seed that a user types is unseen by both.
FIRST_TRAINING_SEED = 2**32
FIRST_EVALUATION_SEED = FIRST_TRAINING_SEED - 2**20


class Episodes:
    def __init__(
        self, curriculum: vecsim.Curriculum, settings: Settings, rng: np.random.Generator
    ) -> None:
        self.curriculum, self.most_tasks = curriculum, settings.episode_tasks
        # Learners with the same seed meet the same episodes, so their curves can be compared.
        self._first = FIRST_TRAINING_SEED + int(rng.integers(2**32))
        seeds = range(FIRST_EVALUATION_SEED, FIRST_TRAINING_SEED)[: settings.evaluation_episodes]
        self.for_evaluation = [(self._scenario(seed), seed) for seed in seeds]

    def for_training(self, number: int) -> tuple[vecsim.Scenario, int]:
        return self._scenario(self._first + number), self._first + number

    def judge(self, policy: vecsim.Policy) -> float:
        """The cost per task; a geometric mean, so that a costly scenario does not drown others."""
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            costs = [
                vecsim.run(scenario, policy, seed, trace=False).summary["cost"]["mean"]
                for scenario, seed in self.for_evaluation
            ]
        return geometric_mean(counted) if (counted := list(filter(None, costs))) else 0.0

    def _scenario(self, seed: int) -> vecsim.Scenario:
        rng = np.random.default_rng(seed)
        return vecsim.shortened(self.curriculum.draw(rng), self.most_tasks, where=rng.random())
