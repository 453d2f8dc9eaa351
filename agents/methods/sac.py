"""Soft actor-critic (Haarnoja et al., 2018), with a Boltzmann choice among the options."""

import math
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from ..choices.choice import Critic, Options, Picks
from ..learner import Losses
from ..networks import correction
from .method import Method, MethodSettings, Networks


class SacSettings(MethodSettings):
    entropy: float = Field(
        -1.0, description="The entropy of each action that the temperature aims for."
    )


class Sac(Method):
    """Twin critics, a squashed Gaussian actor, and a temperature that it learns."""

    settings_type = SacSettings

    def __init__(self, critic: type[Critic], settings: Any) -> None:
        super().__init__(critic, settings)
        self.temperature = nn.ParameterDict({"log": torch.tensor(-6.0)})

    def networks(self) -> Networks:
        kind, hidden = self.kind, self.settings.hidden
        size = 2 * len(kind.actions)
        actor = correction(len(kind.features), hidden, size) if size else None
        return Networks([kind(self.settings), kind(self.settings)], actor)

    def explore(self, options: Options, rng: np.random.Generator, noise: float) -> Picks:
        """Its own policy, but for the rare option that is taken at random."""
        picks = super().explore(options, rng, noise)
        temperature, device = self.temperature["log"].exp().item(), self.normaliser.mean.device
        soft = picks.cost - temperature * rng.gumbel(size=len(picks.cost))
        strayed = picks.row != options.ranked(picks.cost, 1)[:, 0]
        row = np.where(strayed, picks.row, options.ranked(soft, 1)[:, 0])
        inputs = torch.as_tensor(options.inputs[row], device=device)
        picks.action[row] = self._draw(*self.split(inputs))[0].numpy(force=True)
        return Picks(picks.action, picks.cost, row)

    def next_options(self, features: Tensor, terms: Tensor) -> tuple[Tensor, Tensor]:
        action, log_density = self._draw(features, terms)
        for_entropy = self.temperature["log"].exp() * log_density
        return action, self.target.cost(features, terms, action) + for_entropy

    def least(self, costs: Tensor) -> Tensor:
        temperature = self.temperature["log"].exp()
        return -temperature * (-costs / temperature).logsumexp(-1)

    def actor_losses(self, features: Tensor, terms: Tensor) -> Losses:
        action, log_density = self._draw(features, terms)
        log_temperature, actor = self.temperature["log"], self.online.actor
        cost = self.online.cost(features, terms, action)
        wanted = self.settings.entropy * self.in_effect(terms).sum(-1)
        assert actor is not None
        return [
            (actor, (cost + log_temperature.exp().detach() * log_density).mean()),
            (self.temperature, log_temperature * (-log_density.detach() - wanted).mean()),
        ]

    def _draw(self, features: Tensor, terms: Tensor) -> tuple[Tensor, Tensor]:
        """An action from the actor's distribution, and its log-density."""
        if not self.online.actor:
            return terms[..., :0], torch.zeros_like(terms[..., 0])
        mean, spread = self.online.actor(features).chunk(2, -1)
        log_spread, noise = (spread - 1.5).clamp(-5, 1), torch.randn_like(mean)
        action, in_effect = (mean + log_spread.exp() * noise).tanh(), self.in_effect(terms)
        gaussian = -noise.square() / 2 - log_spread - math.log(2 * math.pi) / 2
        log_density = gaussian - (1 - action.square() + 1e-6).log()
        return action * in_effect, (log_density * in_effect).sum(-1)
