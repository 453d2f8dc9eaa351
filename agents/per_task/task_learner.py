"""What every per-task agent does once it can rate a task's options.

A task is credited with its own cost plus a charge for the congestion that it causes. That charge
stands in for the future, so the discount is 0 and no target networks are needed.
"""

import warnings
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

import vecsim

from ..learner import Learner, Progress, Rows
from ..priced import PricingAgent
from ..settings import Settings
from ..threads import one_thread
from .demand import Demand, demand_of
from .experience import Experience
from .features import FEATURES, TARGETS, Array, Options, options
from .networks import Normaliser

_ENOUGH_TO_JUDGE = 20  # options seen
_WATCHED = 20_000
_STRANGE_SHARE = 0.05
_ONE_SLOTS_LUCK = 0.3  # a slot's options share their queues, so a few slots prove little


class TaskSettings(Settings):
    episodes: int = Field(80, ge=1, description="How many to train for.")
    updates: int = Field(
        12_000, ge=1, description="Gradient steps in all, but at most one for every 20 tasks."
    )
    batch: int = Field(512, ge=1, le=65_536, description="Tasks in each gradient step.")
    buffer: int = Field(200_000, ge=1, le=10**7, description="Tasks in the replay buffer.")
    hidden: int = Field(64, ge=1, le=4096, description="Units in each of two hidden layers.")
    learning_rate: float = Field(2e-3, gt=0, description="At the start; it falls towards 0.")
    share_noise: float = Field(0.15, ge=0, description="The sd of exploring shares, at the start.")
    random_targets: float = Field(
        0.1, ge=0, le=1, description="How often a target is explored, at the start."
    )
    adapt_prices: bool = Field(
        False, description="Scale the prices to each scenario's load and servers; for `--vary`."
    )


class TaskLearner(PricingAgent, Learner):
    """Each task goes to the target whose best share is rated cheapest."""

    settings_type: ClassVar[type[Settings]] = TaskSettings

    def __init__(self, settings: TaskSettings, shape: Mapping[str, Any]) -> None:
        super().__init__(settings, shape)
        if shape["features"] != list(FEATURES):
            raise ValueError("it has other features than this agent")
        self.normaliser = Normaliser()
        self._scenario: vecsim.Scenario | None = None
        self._slots, self._watched, self._strange = 0, 0, np.zeros(len(FEATURES))

    @classmethod
    def check(cls, scenarios: Sequence[vecsim.Scenario], given: Mapping[str, Any]) -> None:
        super().check(scenarios, given)
        if graphs := [each.name for each in scenarios if any(c.subtasks for c in each.tasks)]:
            raise vecsim.VecsimError(
                f"{graphs[0]} has task graphs, and {cls.name} learns from whole tasks' costs; "
                "train on a scenario without them, or tune the agent priced."
            )

    @classmethod
    def shape_for(cls, scenario: vecsim.Scenario) -> dict[str, Any]:
        return {"features": list(FEATURES), "demand": list(demand_of(scenario))}

    def first_prices(self) -> dict[str, float]:
        adapting = {"load_exponent": 2.0} if self.settings.adapt_prices else {}
        return super().first_prices() | {"vehicle_price": 0.05} | adapting

    @abstractmethod
    def rate(self, inputs: Tensor, terms: Tensor) -> tuple[Tensor, Tensor]:
        """For each (candidate, target, task): a share to offload, and what it will cost."""

    def reset(self, scenario: vecsim.Scenario, rng: np.random.Generator) -> None:
        self._slots, self._watched, self._strange = 0, 0, np.zeros(len(FEATURES))

    def decide(self, obs: vecsim.Observation) -> vecsim.Decision:
        if not len(obs.tasks):
            return vecsim.Decision(vecsim.LOCAL)
        found = self._options(obs)
        with one_thread():
            if self._watched < _WATCHED:
                self._watch(found)
            shares, costs = self.best_shares(found)
        choice = costs.argmin(0)
        return vecsim.Decision(TARGETS[choice], shares[choice, np.arange(len(choice))], found.rank)

    @torch.inference_mode()
    def best_shares(self, found: Options) -> tuple[Array, Array]:
        """For each (target, task): the share to offload, and what that will cost."""
        inputs = self.normaliser(self.tensor(found.features))
        shares, costs = self.rate(inputs, self.tensor(found.terms))
        least, best = costs.min(0)
        share = shares.gather(0, best[None])[0].numpy(force=True)
        return share, np.where(found.reachable, least.numpy(force=True), np.inf)

    def try_options(
        self, found: Options, rng: np.random.Generator, noise: float
    ) -> tuple[Array, Array]:
        """For each task: an exploring choice among `TARGETS`, and a share."""
        shares, costs = self.best_shares(found)
        settings, tasks = self.settings, costs.shape[1]
        any_target = (rng.random(shares.shape) * found.reachable).argmax(0)
        strays = rng.random(tasks) < settings.random_targets * noise
        choice = np.where(strays, any_target, costs.argmin(0))
        jitter = rng.normal(0, settings.share_noise * noise, tasks) * (rng.random(tasks) < 0.5)
        share = shares[choice, np.arange(tasks)] + jitter
        share = np.where(rng.random(tasks) < 0.03 * noise, rng.uniform(0, 1.2, tasks), share)
        return choice, share.clip(0.01, 1)

    def explore(
        self, sim: vecsim.Simulation, rng: np.random.Generator, progress: Progress
    ) -> Iterator[Rows]:
        experience = Experience(sim.scenario)
        while True:
            obs = sim.observe()
            if rows := experience.credit(obs.finished, last=sim.done):
                self.normaliser.take_in(self.tensor(rows["features"]))
                yield rows
            if sim.done:
                return
            found = self._options(obs)
            choice, share = self.try_options(found, rng, noise=1 - 0.8 * progress.done)
            share = share * (TARGETS[choice] != vecsim.LOCAL)
            experience.remember(obs, found, choice, share)
            sim.step(vecsim.Decision(TARGETS[choice], share, found.rank))

    def updates_due(self, progress: Progress) -> int:
        return min(round(progress.done * self.settings.updates), progress.rows // 20)

    def optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), self.settings.learning_rate, fused=True)

    def after_update(self, optimiser: torch.optim.Optimizer, progress: Progress) -> None:
        optimiser.param_groups[0]["lr"] = self.settings.learning_rate * max(1 - progress.done, 0.02)

    def _options(self, obs: vecsim.Observation) -> Options:
        if self._scenario is not obs.scenario:  # even hashing one takes as long as a few tasks
            self._scenario, self._demand = obs.scenario, demand_of(obs.scenario)
        link, server, vehicle, *exponent = self.prices.tolist()
        if exponent:
            factors = self._demand.price_factors(Demand(*self.shape["demand"]), *exponent)
            link, server = link * factors[0], server * factors[1]
        return options(obs, self._demand, link, server, vehicle)

    def _watch(self, found: Options) -> None:
        """Say so, once, if the scenario is unlike those that the agent was trained on."""
        features = self.tensor(found.features[found.reachable])
        self._slots += 1
        self._watched += len(features)
        self._strange += self.normaliser.far_outside(features).sum(0).numpy(force=True)
        allowed = _STRANGE_SHARE + _ONE_SLOTS_LUCK / self._slots**0.5
        often = self._strange > allowed * max(self._watched, _ENOUGH_TO_JUDGE)
        if often.any():
            self._watched = _WATCHED
            names = ", ".join(name for name, far in zip(FEATURES, often, strict=True) if far)
            warnings.warn(
                f"the checkpoint meets features far outside its training ({names}), so it may "
                "decide badly; train one on this scenario with `vecsim train`",
                stacklevel=2,
            )
