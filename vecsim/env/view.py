"""An observation as one flat array, and a decision from one."""

from abc import ABC, abstractmethod

import numpy as np

from vecsim.columns import Array
from vecsim.policy.decision import Decision
from vecsim.policy.observation import Observation

SHARES = np.linspace(0, 1, 21)  # the levels of a discrete action


class View(ABC):
    """An action is a vector in [0, 1]; or, if discrete, one of `options` for each of `heads`."""

    state_size: int
    state_range: tuple[float, float]
    action_size: int
    heads: int
    options: int

    @abstractmethod
    def state(self, obs: Observation) -> Array: ...

    @abstractmethod
    def decision(self, obs: Observation, action: Array) -> Decision: ...

    @abstractmethod
    def as_action(self, choices: Array) -> Array:
        """The action vector that a choice for each head stands for."""
