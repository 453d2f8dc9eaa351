"""Soft actor-critic for the hybrid action: a Gaussian share, and a Boltzmann choice of target."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from ..learner import Batch, Losses
from .ddpg import actor_rows, candidates
from .features import Array, Options
from .networks import Actor, Critic, as_share
from .task_learner import TaskLearner, TaskSettings


class SacSettings(TaskSettings):
    entropy: float = Field(-1.5, description="That the temperature holds shares to.")


class _Temperature(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.log = nn.Parameter(torch.tensor(-3.5))


class Sac(TaskLearner):
    name, settings_type = "sac", SacSettings

    def __init__(self, settings: SacSettings, shape: Mapping[str, Any]) -> None:
        super().__init__(settings, shape)
        self.actor, self.temperature = Actor(settings.hidden, outputs=2), _Temperature()
        self.critics = nn.ModuleList(Critic(settings.hidden) for _ in range(2))

    def rate(self, inputs: Tensor, terms: Tensor) -> tuple[Tensor, Tensor]:
        shares = candidates(as_share(self.actor(inputs, terms)[0]))
        return shares, self._worse_cost(inputs.expand(2, -1, -1, -1), terms, shares)

    @torch.inference_mode()
    def try_options(
        self, found: Options, rng: np.random.Generator, noise: float
    ) -> tuple[Array, Array]:
        inputs, terms = self.normaliser(self.tensor(found.features)), self.tensor(found.terms)
        drawn = candidates(self._draw(inputs, terms)[0])
        costs = self._worse_cost(inputs.expand(2, -1, -1, -1), terms, drawn)
        scores = (costs / -self.temperature.log.exp()).numpy(force=True)
        scores = np.where(found.reachable, scores + rng.gumbel(size=scores.shape), -np.inf)
        candidate, choice = np.divmod(scores.reshape(-1, scores.shape[-1]).argmax(0), len(inputs))
        return choice, drawn.numpy(force=True)[candidate, choice, np.arange(len(choice))]

    def losses(self, batch: Batch) -> Losses:
        inputs, terms = self.normaliser(batch["features"]), batch["terms"]
        each = [critic(inputs, terms, batch["share"]).loss(batch) for critic in self.critics]
        remote = actor_rows(batch)
        share, log_density = self._draw(inputs[remote], terms[remote])
        cost = self._worse_cost(inputs[remote], terms[remote], share)
        soft_cost = cost + self.temperature.log.exp().detach() * log_density
        too_random = (-log_density.detach() - self.settings.entropy).sum() / len(inputs)
        return [
            (self.critics, each[0] + each[1]),
            (self.actor, soft_cost.sum() / len(inputs)),
            (self.temperature, self.temperature.log * too_random),
        ]

    def _draw(self, inputs: Tensor, terms: Tensor) -> tuple[Tensor, Tensor]:
        """A share from the actor's distribution, and its log-density."""
        mean, spread = self.actor(inputs, terms)
        gaussian = torch.distributions.Normal(mean, (spread - 1).clamp(-5, 1).exp(), False)
        logit = gaussian.rsample()
        log_slope = functional.logsigmoid(logit) + functional.logsigmoid(-logit)
        return as_share(logit), gaussian.log_prob(logit) - log_slope  # type: ignore[no-untyped-call]

    def _worse_cost(self, inputs: Tensor, terms: Tensor, share: Tensor) -> Tensor:
        return torch.maximum(*(critic(inputs, terms, share).total for critic in self.critics))
