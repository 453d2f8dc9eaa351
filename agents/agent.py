"""What every per-task agent does once it can rate a task's options."""

import warnings
from abc import ABC, abstractmethod

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

import vecsim

from .features import FEATURES, TARGETS, Options, options
from .networks import Normaliser
from .settings import Settings

Batch = dict[str, Tensor]

_ENOUGH_TO_JUDGE = 20  # options seen
_WATCHED = 20_000
_STRANGE_SHARE = 0.05


class Agent(nn.Module, ABC):
    """Each task goes to the target whose best share is rated cheapest."""

    name: str
    needs_idle_slots = False

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.prices = vecsim.Priced(settings.link_price, settings.server_price)
        self.normaliser = Normaliser()
        self._watched, self._strange = 0, torch.zeros(len(FEATURES))

    @abstractmethod
    def best_shares(self, inputs: Tensor, terms: Tensor) -> tuple[Tensor, Tensor]:
        """For each (target, task): the share to offload, and what that will cost."""

    @abstractmethod
    def losses(self, batch: Batch) -> list[tuple[nn.Module, Tensor]]:
        """Each network with the loss that it should lower."""

    def reset(self, scenario: vecsim.Scenario, rng: np.random.Generator) -> None:
        self._watched, self._strange = 0, torch.zeros(len(FEATURES))

    def decide(self, obs: vecsim.Observation) -> vecsim.Decision:
        if not len(obs.tasks):
            return vecsim.Decision(vecsim.LOCAL)
        found = options(obs, self.prices)
        if self._watched < _WATCHED:
            self._watch(found)
        shares, choice = self.choose(found)
        return vecsim.Decision(TARGETS[choice], shares[choice, np.arange(len(choice))])

    @torch.inference_mode()
    def choose(self, found: Options) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        """The share for each (target, task), and each task's best target."""
        inputs = self.normaliser(torch.from_numpy(found.features))
        shares, costs = self.best_shares(inputs, torch.from_numpy(found.terms))
        return shares.numpy(), np.where(found.reachable, costs.numpy(), np.inf).argmin(0)

    def _watch(self, found: Options) -> None:
        """Say so, once, if the scenario is unlike those that the agent was trained on."""
        features = torch.from_numpy(found.features[found.reachable])
        self._watched += len(features)
        self._strange += self.normaliser.far_outside(features).sum(0)
        often = self._strange > _STRANGE_SHARE * max(self._watched, _ENOUGH_TO_JUDGE)
        if often.any():
            self._watched = _WATCHED
            names = ", ".join(name for name, far in zip(FEATURES, often, strict=True) if far)
            warnings.warn(
                f"the checkpoint meets features far outside its training ({names}), so it may "
                "decide badly; train one on this scenario with `vecsim train`",
                stacklevel=2,
            )
