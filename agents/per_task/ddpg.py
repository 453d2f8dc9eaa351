"""DDPG with one actor and one critic for all tasks."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from ..learner import Batch, Losses
from .networks import Actor, Critic, as_share
from .task_learner import TaskLearner, TaskSettings


class Ddpg(TaskLearner):
    name = "ddpg"

    def __init__(self, settings: TaskSettings, shape: Mapping[str, Any]) -> None:
        super().__init__(settings, shape)
        self.actor, self.critic = Actor(settings.hidden), Critic(settings.hidden)

    def rate(self, inputs: Tensor, terms: Tensor) -> tuple[Tensor, Tensor]:
        shares = candidates(as_share(self.actor(inputs, terms)[0]))
        return shares, self.critic(inputs.expand(2, -1, -1, -1), terms, shares).total

    def losses(self, batch: Batch) -> Losses:
        inputs, terms = self.normaliser(batch["features"]), batch["terms"]
        critic_loss = self.critic(inputs, terms, batch["share"]).loss(batch)
        remote = actor_rows(batch)
        proposed = as_share(self.actor(inputs[remote], terms[remote])[0])
        actor_loss = self.critic(inputs[remote], terms[remote], proposed).total.sum() / len(inputs)
        return [(self.critic, critic_loss), (self.actor, actor_loss)]


def candidates(proposed: Tensor) -> Tensor:
    """Offloading all is a jump that no gradient leads to: it skips the vehicle's own queue."""
    shares = torch.stack([proposed, torch.ones_like(proposed)])
    shares[:, -1] = 0  # the last target is the vehicle
    return shares


def actor_rows(batch: Batch) -> Tensor:
    """Half of those that were offloaded: an actor needs fewer than a critic."""
    return (batch["share"] > 0).nonzero()[::2, 0]
