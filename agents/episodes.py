"""Which scenario and seed each episode of a training takes, and the evaluation of a policy."""

import math
import warnings
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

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
        self._small_cost = (abs(vecsim.CostModel(curriculum.scenarios[0]).price_unit) or 1.0) / 50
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
        """The cost per task, by default on the evaluation's episodes."""
        costs = defaultdict(list)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            for scenario, seed in episodes or self.for_evaluation:
                cost = vecsim.run(scenario, policy, seed, trace=False).summary["cost"]["mean"]
                if cost is not None:  # or else the episode had no task
                    costs[repr(self._drawn(seed)[0])].append(cost)
        return typical_cost([fmean(each) for each in costs.values()], self._small_cost)

    def _scenario(self, seed: int) -> vecsim.Scenario:
        scenario, where = self._drawn(seed)
        return vecsim.shortened(scenario, self.most_tasks, where=where)

    def _drawn(self, seed: int) -> tuple[vecsim.Scenario, float]:
        rng = np.random.default_rng(seed)
        return self.curriculum.draw(rng), rng.random()


def typical_cost(by_scenario: Sequence[float], small: float) -> float:
    """A mean in which a costly scenario does not drown the others. For costs far above `small` it
    is the geometric mean, but it also rises with each cost that is 0 or negative."""
    if len(by_scenario) < 2:
        return sum(by_scenario, 0.0)
    return small * math.sinh(fmean(math.asinh(cost / small) for cost in by_scenario))
