"""An observation as one flat array, and a decision from one."""

from abc import ABC, abstractmethod

import numpy as np

from vecsim.columns import Array
from vecsim.policy.decision import Decision
from vecsim.policy.observation import Observation

SHARES = np.linspace(0, 1, 21)  # the levels of a discrete action


class ActionForm(ABC):
    """An action is a vector of `action_size` numbers in [0, 1]; or, if discrete, a choice for each
    of some heads."""

    action_size: int

    @abstractmethod
    def head_sizes(self) -> list[int]:
        """How many choices each head has."""

    def shared_sizes(self) -> list[int]:
        """The same for an action that gives one answer for all tasks."""
        return self.head_sizes()

    def spread(self, shared: Array) -> Array:
        """The choice of each head, from those of such an action."""
        return shared

    @abstractmethod
    def as_action(self, choices: Array) -> Array:
        """The action vector that a choice for each head stands for."""


class View(ActionForm):
    """Of a whole slot. By default each of its `heads` has the same number of `options`."""

    state_size: int
    state_range: tuple[float, float]
    heads: int
    options: int

    @abstractmethod
    def state(self, obs: Observation) -> Array: ...

    @abstractmethod
    def decision(self, obs: Observation, action: Array) -> Decision: ...

    def head_sizes(self) -> list[int]:
        return [self.options] * self.heads

    def shared_sizes(self) -> list[int]:
        return [self.options]

    def spread(self, shared: Array) -> Array:
        return shared.repeat(self.heads)


def level_positions(choices: Array, levels: Array) -> Array:
    """Each choice as a number in [0, 1], from 0 for the first to 1 for the last."""
    return choices / np.maximum(levels - 1, 1)
