"""DDPG (Lillicrap et al., 2016), with the options of P-DQN (Xiong et al., 2018)."""

from typing import Any

from torch import Tensor

from ..learner import Losses
from ..networks import correction
from .method import Method, Networks

_RESTRAINT = 2e-3  # keeps an action near 0 where nothing is gained by it
_FLAT = 2.2  # beyond this, tanh passes on too little gradient for an action to come back


class Ddpg(Method):
    """The actor proposes an action for each option, and the critic chooses among the options."""

    def networks(self) -> Networks:
        kind, hidden = self.kind, self.settings.hidden
        actor = correction(len(kind.features), hidden, len(kind.actions)) if kind.actions else None
        return Networks([kind(self.settings)], actor)

    def actor_losses(self, features: Tensor, terms: Tensor) -> Losses:
        actor: Any = self.online.actor
        outputs = actor(features)
        cost = self.online.cost(features, terms, outputs.tanh() * self.in_effect(terms))
        saturation = (outputs.abs() - _FLAT).clamp(min=0).square()
        return [(actor, cost.mean() + (_RESTRAINT * outputs.square() + saturation).sum(-1).mean())]
