"""Exploring a scenario, and pairing each choice with what it later cost."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

import vecsim

from .agent import Agent
from .features import TARGETS, Options, options

# Training episodes take seeds from here up, so any seed that a user types is unseen.
FIRST_TRAINING_SEED = 2**32

_ON_TIME, _LEFT = vecsim.OUTCOMES.index("on_time"), vecsim.OUTCOMES.index("left")
_MOST_EMPTY_EPISODES = 1000

Rows = dict[str, NDArray[Any]]


class Explorer:
    def __init__(self, agent: Agent, scenario: vecsim.Scenario, rng: np.random.Generator) -> None:
        self.agent, self.scenario, self.rng = agent, scenario, rng
        self.noise = 1.0  # scales both kinds of exploration
        self.guided = True  # follow `priced` while the agent knows nothing
        self._model = vecsim.CostModel(scenario)

    def experience(self) -> Iterator[Rows]:
        """The settled tasks of each slot, episode after episode."""
        first_seed = FIRST_TRAINING_SEED + int(self.rng.integers(2**32))
        empty = 0
        for seed in count(first_seed):
            empty += 1
            for rows in self._episode(seed):
                empty = 0
                yield rows
            if empty == _MOST_EMPTY_EPISODES:
                raise vecsim.VecsimError(
                    f"{self.scenario.name}: no task lives to be decided and settled, so there is "
                    "nothing to learn from; check its arrivals and deadlines."
                )

    def _episode(self, seed: int) -> Iterator[Rows]:
        sim = vecsim.Simulation(self.scenario, seed, trace=False, idle_slots=False)
        waiting: dict[int, tuple[Any, ...]] = {}
        while True:
            if rows := self._credit(sim.observe().finished, waiting):
                yield rows
            if sim.done:
                return
            sim.step(self._act(sim.observe(), waiting))

    def _act(self, obs: vecsim.Observation, waiting: dict[int, tuple[Any, ...]]) -> vecsim.Decision:
        found, tasks = options(obs, self.agent.prices), obs.tasks
        choice, share = self._explore(found, *self._intend(obs, found))
        picked = choice, np.arange(len(tasks))
        kept = found.features[picked], found.terms[picked], share, found.cost_unit
        rows = zip(*kept, obs.time - tasks.created, strict=True)
        waiting.update(zip(tasks.task.tolist(), rows, strict=True))
        return vecsim.Decision(TARGETS[choice], share)

    def _intend(self, obs: vecsim.Observation, found: Options) -> tuple[Any, Any]:
        if not self.guided:
            return self.agent.choose(found)
        decision = self.agent.prices.decide(obs)
        shares = np.tile(np.where(decision.share, decision.share, 0.3), (len(TARGETS), 1))
        return shares, (TARGETS[:, None] == decision.target).argmax(0)

    def _explore(self, found: Options, shares: Any, choice: Any) -> tuple[Any, Any]:
        rng, settings, tasks = self.rng, self.agent.settings, len(choice)
        any_target = (rng.random(shares.shape) * found.reachable).argmax(0)
        strays = rng.random(tasks) < settings.random_targets * self.noise
        choice = np.where(strays, any_target, choice)
        jitter = rng.normal(0, settings.share_noise * self.noise, tasks) * (rng.random(tasks) < 0.5)
        share = shares[choice, np.arange(tasks)] + jitter
        share = np.where(rng.random(tasks) < 0.03, rng.uniform(0, 1.2, tasks), share)
        return choice, share.clip(0.01, 1) * (TARGETS[choice] != vecsim.LOCAL)

    def _credit(self, finished: vecsim.Columns, waiting: dict[int, tuple[Any, ...]]) -> Rows:
        choices = [waiting.pop(task, None) for task in finished.task.tolist()]
        # No feature foretells that a vehicle will leave the map, so that is noise to a learner.
        usable = np.array([each is not None for each in choices], bool) & (
            finished.outcome != _LEFT
        )
        if not usable.any():
            return {}
        kept = (each for each, use in zip(choices, usable, strict=True) if each and use)
        features, terms, share, unit, waited = map(np.array, zip(*kept, strict=True))
        missed = finished.outcome[usable] != _ON_TIME
        own = (finished.cost[usable] - self._model.cost(waited, 0.0, missed)) / unit
        return {
            "features": features,
            "terms": terms,
            "share": share,
            "own": own,
            "missed": missed,
            "cost": finished.cost[usable],
        }
