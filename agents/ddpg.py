"""DDPG with one actor and one critic for all tasks.

A task is credited with its own cost plus a charge for the congestion that it causes. That charge
stands in for the future, so the discount is 0 and no target networks are needed.
"""

from functools import partial

import torch
from torch import Tensor, nn

from . import training
from .agent import Agent, Batch
from .networks import Actor, Critic
from .settings import Settings


class Ddpg(Agent):
    name = "ddpg"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.actor, self.critic = Actor(settings.hidden), Critic(settings.hidden)

    def best_shares(self, inputs: Tensor, terms: Tensor) -> tuple[Tensor, Tensor]:
        # Offloading all is a jump that no gradient leads to: it skips the vehicle's own queue.
        shares = torch.stack([self.actor(inputs), torch.ones(inputs.shape[:-1])])
        shares[:, -1] = 0
        costs, best = self.critic(inputs.expand(2, -1, -1, -1), terms, shares).min(0)
        return shares.gather(0, best[None])[0], costs

    def losses(self, batch: Batch) -> list[tuple[nn.Module, Tensor]]:
        inputs, terms = self.normaliser(batch["features"]), batch["terms"]
        critic_loss = self.critic.loss(inputs, terms, batch["share"], batch["own"], batch["missed"])
        remote = (batch["share"] > 0).nonzero()[::2, 0]  # the actor needs fewer rows
        proposed = self.actor(inputs[remote]).clamp(1e-4, 1 - 1e-4)
        actor_loss = self.critic(inputs[remote], terms[remote], proposed).sum() / len(inputs)
        return [(self.critic, critic_loss), (self.actor, actor_loss)]


AGENT = Ddpg
check = training.check
train = partial(training.train, Ddpg)
