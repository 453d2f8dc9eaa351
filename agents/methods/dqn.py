"""DQN (Mnih et al., 2015), over every option and some levels of each action."""

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from ..choices.choice import Array
from .method import Method, MethodSettings, Networks


class DqnSettings(MethodSettings):
    levels: int = Field(5, ge=2, le=1000, description="The levels of each part of an action.")


class Dqn(Method):
    """All combinations of levels would be too many to try, so it settles one action at a time."""

    settings_type = DqnSettings

    def networks(self) -> Networks:
        return Networks([self.kind(self.settings)], None)

    def levels(self) -> Tensor:
        """Steps from the forecast lie closer together near 0."""
        even = torch.linspace(-1, 1, self.settings.levels)
        return 0.6 * even * even.abs() if self.settings.forecast else even

    def best(self, networks: Networks, features: Tensor, terms: Tensor) -> tuple[Tensor, Tensor]:
        in_effect, levels = self.in_effect(terms), self.levels().to(terms.device)
        action = torch.zeros_like(in_effect)
        if not self.kind.actions:
            return action, networks.cost(features, terms, action)
        features, terms = (each.expand(len(levels), *each.shape) for each in (features, terms))
        steps = levels.reshape(-1, *[1] * action.dim())
        for index, axis in enumerate(torch.eye(action.shape[-1], device=terms.device)):
            if index and not torch.compiler.is_exporting() and not in_effect[..., index].any():
                continue
            tried = action + steps * axis * in_effect
            cost, level = networks.cost(features, terms, tried).min(0)
            action = action + levels[level][..., None] * axis * in_effect
        return action, cost

    def noisy(self, action: Array, rng: np.random.Generator, noise: float) -> Array:
        """Epsilon-greedy for each action."""
        strays = rng.random(action.shape) < self.settings.share_noise * noise
        return np.where(strays, rng.choice(self.levels().numpy(), action.shape), action)
