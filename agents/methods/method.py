"""What the three methods share: critics, target networks and the Bellman target.

They work with costs, which are minus the rewards, so the best option has the least value.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from copy import deepcopy
from typing import Any, ClassVar, Self

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from ..choices.choice import Array, Critic, Options, Picks
from ..learner import Batch, Losses
from ..networks import Normaliser
from ..settings import Settings


class MethodSettings(Settings):
    episodes: int = Field(100, ge=0, description="The episodes for which the networks are trained.")
    updates: int = Field(
        12_000, ge=1, description="Gradient steps in all, but at most one for every 4 decisions."
    )
    batch: int = Field(512, ge=1, le=65_536, description="Transitions in each gradient step.")
    buffer: int = Field(100_000, ge=1, le=10**7, description="Transitions in each replay buffer.")
    hidden: int = Field(64, ge=1, le=4096, description="Units in each of two hidden layers.")
    learning_rate: float = Field(
        2e-3, gt=0, description="The learning rate at the start. It then falls towards 0."
    )
    discount: float = Field(
        0.95, ge=0, lt=1, description="The discount on the value of the next decision."
    )
    soft_update: float = Field(0.04, gt=0, le=1, description="How fast target networks follow.")
    forecast: bool = Field(
        True, description="Whether the networks start from the forecast, or from nothing."
    )
    share_noise: float = Field(
        0.2,
        ge=0,
        description="The standard deviation of the exploring noise at the start, on actions in "
        "[-1, 1].",
    )
    random_targets: float = Field(
        0.05,
        ge=0,
        le=1,
        description="The share of decisions that explore a random option, at the start.",
    )
    trials: int = Field(
        360,
        ge=0,
        description="Episodes in which prices are tried; in a short training, 4 for each episode.",
    )

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> Self:
        """An agent that knows nothing builds up backlogs that teach it little. So without the
        forecast, episodes are by default shorter, and there are more of them."""
        if super().read(given).forecast:
            return super().read(given)
        return super().read({"episodes": 400, "episode_tasks": 2000, **given})


class Networks(nn.Module):
    """A method's critics and its actor, if it has one. Its target networks are a copy of these."""

    def __init__(self, critics: list[Critic], actor: nn.Module | None) -> None:
        super().__init__()
        self.critics, self.actor = nn.ModuleList(critics), actor

    def cost(self, features: Tensor, terms: Tensor, action: Tensor) -> Tensor:
        """The highest that any critic expects."""
        first, *rest = (critic(features, terms, action).total for critic in self.critics)
        return torch.maximum(first, *rest) if rest else first


class Method(nn.Module, ABC):
    """Called with rows of inputs, it gives each row's best action and what that will cost."""

    settings_type: ClassVar[type[MethodSettings]] = MethodSettings

    def __init__(self, critic: type[Critic], settings: Any) -> None:
        super().__init__()
        self.settings, self.kind = settings, critic
        self.normaliser = Normaliser(len(critic.features))
        self.online = self.networks()
        self.target = deepcopy(self.online).requires_grad_(False)

    @abstractmethod
    def networks(self) -> Networks:
        """New ones."""

    def propose(self, networks: Networks, features: Tensor, terms: Tensor) -> Tensor:
        """The actor's action for each option, without noise."""
        if not networks.actor:
            return terms[..., :0]
        return networks.actor(features)[..., : len(self.kind.actions)].tanh() * self.in_effect(
            terms
        )

    def best(self, networks: Networks, features: Tensor, terms: Tensor) -> tuple[Tensor, Tensor]:
        """For each option, the action that these networks would take, and its cost."""
        action = self.propose(networks, features, terms)
        return action, networks.cost(features, terms, action)

    def actor_losses(self, features: Tensor, terms: Tensor) -> Losses:
        """Of the networks other than the critics."""
        return []

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        features, terms = self.split(inputs)
        if not (self.online.actor and self.settings.forecast):
            return self.best(self.online, features, terms)
        # Far from its training an actor errs sooner than a critic, which may keep to the forecast.
        proposed = self.propose(self.online, features, terms)
        both = torch.stack([torch.zeros_like(proposed), proposed])
        features, terms = (each.expand(2, *each.shape) for each in (features, terms))
        cost, better = self.online.cost(features, terms, both).min(0)
        return proposed * better[..., None], cost

    def split(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The normalised features, and the terms."""
        size = len(self.kind.features)
        return self.normaliser(inputs[..., :size]), inputs[..., size:]

    def in_effect(self, terms: Tensor) -> Tensor:
        """For each option, 1 for each action that has an effect there."""
        critic: Any = self.online.critics[0]
        return critic.in_effect(terms)

    def pick(self, options: Options) -> Picks:
        """The cheapest option of each chooser, with its best action."""
        inputs = torch.as_tensor(options.inputs, device=self.normaliser.mean.device)
        return options.cheapest(*(each.numpy(force=True) for each in self(inputs)))

    def explore(self, options: Options, rng: np.random.Generator, noise: float) -> Picks:
        """Now and then any option, and a noisy action. `noise` falls from 1 during a training."""
        picks, settings = self.pick(options), self.settings
        often = settings.random_targets * (1 if self.kind.actions else 4)  # controls are rarer
        strays = rng.random(len(picks.row)) < often * noise
        row = np.where(strays, options.ranked(rng.random(len(picks.cost)), 1)[:, 0], picks.row)
        picks.action[row] = self.noisy(picks.action[row], rng, noise)
        return Picks(picks.action, picks.cost, row)

    def noisy(self, action: Array, rng: np.random.Generator, noise: float) -> Array:
        """Gaussian noise, for half of the choosers, so that the others stay typical company."""
        spread = self.settings.share_noise * (1 if self.settings.forecast else 2) * noise
        jitter = rng.normal(0, spread, action.shape) * (rng.random((len(action), 1)) < 0.5)
        return (action + jitter).clip(-1, 1)

    def losses(self, batch: Batch) -> Losses:
        """Each critic against the Bellman target, and then the actor."""
        features, terms = self.split(batch["inputs"])
        future = torch.zeros(len(features), device=features.device)
        if self.settings.discount:
            with torch.no_grad():
                future = self.settings.discount * self.next_value(batch["next"], batch["next_open"])
        critics = self.online.critics
        each = [critic(features, terms, batch["action"]).loss(batch, future) for critic in critics]
        half = len(features) // 2 + 1  # an actor needs fewer rows than a critic
        of_actor = self.actor_losses(features[:half], terms[:half]) if self.kind.actions else []
        return [(critics, torch.stack(each).sum()), *of_actor]

    def next_value(self, options: Tensor, is_open: Tensor) -> Tensor:
        """Of each next state: the cost of its best option, by the target networks."""
        features, terms = self.split(options)
        action, cost = self.next_options(features, terms)
        cost = cost.masked_fill(is_open == 0, torch.inf)
        best, critic = (torch.arange(len(cost)), cost.argmin(-1)), self.target.critics[0]
        baseline = critic.baseline(features[best], terms[best], action[best])  # type: ignore[operator]
        return self.least(cost) - baseline

    def next_options(self, features: Tensor, terms: Tensor) -> tuple[Tensor, Tensor]:
        """The action and the cost of each option of a next state."""
        return self.best(self.target, features, terms)

    def least(self, costs: Tensor) -> Tensor:
        """The value of a state whose options have these costs."""
        return costs.amin(-1)

    @torch.no_grad()
    def follow(self) -> None:
        """Move the target networks a little towards the others."""
        for target, online in zip(self.target.parameters(), self.online.parameters(), strict=True):
            target.lerp_(online, self.settings.soft_update)
