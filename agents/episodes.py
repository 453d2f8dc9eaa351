"""Which scenario and seed each episode of a training takes, and the evaluation of a policy."""

import warnings
from collections.abc import Sequence
from statistics import geometric_mean

import numpy as np

import vecsim

from .settings import Settings

# Training takes seeds from here up, and its evaluations from the 2^20 below. So the two are
# apart, and any seed that a user types is unseen by both.
FIRST_TRAINING_SEED = 2**32
FIRST_EVALUATION_SEED = FIRST_TRAINING_SEED - 2**20

Episode = tuple[vecsim.Scenario, int]  # with its seed


class Episodes:
    def __init__(
        self, curriculum: vecsim.Curriculum, settings: Settings, rng: np.random.Generator
    ) -> None:
        self.curriculum, self.most_tasks = curriculum, settings.episode_tasks
        # Learners with the same seed meet the same episodes, so their curves can be compared.
        self._first = FIRST_TRAINING_SEED + int(rng.integers(2**32))
        seeds = range(FIRST_EVALUATION_SEED, FIRST_TRAINING_SEED)[: settings.evaluation_episodes]
        self.for_evaluation = [(self._scenario(seed), seed) for seed in seeds]

    def for_training(self, number: int) -> Episode:
        return self._scenario(self._first + number), self._first + number

    def generator(self, round: int) -> np.random.Generator:
        """For the trials of one round, the same whether or not the training was resumed."""
        return np.random.default_rng([self._first, round])

    def for_trial(self, rng: np.random.Generator) -> Episode:
        """A new episode of the training's kind."""
        return self.for_training(int(rng.integers(2**32)))

    def judge(self, policy: vecsim.Policy, episodes: Sequence[Episode] = ()) -> float:
        """The cost per task, by default on the evaluation's episodes. It is a geometric mean, so
        that a costly scenario does not drown others."""
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            costs = [
                vecsim.run(scenario, policy, seed, trace=False).summary["cost"]["mean"]
                for scenario, seed in episodes or self.for_evaluation
            ]
        return geometric_mean(counted) if (counted := list(filter(None, costs))) else 0.0

    def _scenario(self, seed: int) -> vecsim.Scenario:
        rng = np.random.default_rng(seed)
        return vecsim.shortened(self.curriculum.draw(rng), self.most_tasks, where=rng.random())
