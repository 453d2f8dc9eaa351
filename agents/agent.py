"""What training and checkpoints need of any agent."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

import vecsim

from .episodes import Episodes
from .settings import Settings


class Agent(nn.Module, ABC):
    """A policy that can be trained. `shape` is plain data: all that building its networks and
    reading its inputs takes, besides the settings."""

    name: ClassVar[str]
    settings_type: ClassVar[type[Settings]]
    needs_idle_slots = False

    def __init__(self, settings: Any, shape: Mapping[str, Any]) -> None:
        super().__init__()
        self.settings, self.shape = settings, dict(shape)
        self.device = torch.device("cpu")

    @classmethod
    def check(cls, scenarios: Sequence[vecsim.Scenario], given: Mapping[str, Any]) -> None:
        """Refuse settings, or scenarios, that it cannot be trained with."""
        cls.settings_type.read(given)

    @classmethod
    def shape_for(cls, scenario: vecsim.Scenario) -> dict[str, Any]:
        return {}

    @classmethod
    def shape_of(cls, curriculum: vecsim.Curriculum) -> dict[str, Any]:
        """By default, that for the first scenario."""
        return cls.shape_for(curriculum.scenarios[0])

    @abstractmethod
    def decide(self, obs: vecsim.Observation) -> vecsim.Decision: ...

    def evaluate(self, episodes: Episodes, round: int) -> float:
        """Its cost, after tuning whatever it finds by trial and not by gradient."""
        return episodes.judge(self)

    def findings(self) -> dict[str, Any]:
        """What it has learned that a person can read."""
        return {}

    def tensor(self, values: NDArray[Any]) -> Tensor:
        return torch.as_tensor(values, device=self.device)
