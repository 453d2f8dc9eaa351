"""DQN with one network for all tasks, over each target and each of some levels of share."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from ..learner import Batch, Losses
from .features import FEATURES, Array, Options
from .networks import Forecast, correction
from .task_learner import TaskLearner, TaskSettings


class DqnSettings(TaskSettings):
    levels: int = Field(20, ge=1, le=1000, description="Shares above 0 to choose from.")


class Dqn(TaskLearner):
    name, settings_type = "dqn", DqnSettings

    def __init__(self, settings: DqnSettings, shape: Mapping[str, Any]) -> None:
        super().__init__(settings, shape)
        self.network = correction(len(FEATURES), settings.hidden, 2 * (settings.levels + 2))

    def rate(self, inputs: Tensor, terms: Tensor) -> tuple[Tensor, Tensor]:
        heads = self._heads(inputs).movedim(-2, 0)
        outputs, levels = heads[1:].clone(), self.settings.levels
        shares = torch.arange(1, levels + 1, device=self.device) / levels
        shares = shares[:, None, None].repeat(1, *inputs.shape[:2])
        shares[:, -1], outputs[:, -1] = 0, heads[0, -1]  # the last target is the vehicle
        return shares, Forecast(terms, shares).corrected(outputs).total

    def try_options(
        self, found: Options, rng: np.random.Generator, noise: float
    ) -> tuple[Array, Array]:
        choice, share = super().try_options(found, rng, noise)
        return choice, (share * self.settings.levels).round().clip(1) / self.settings.levels

    def losses(self, batch: Batch) -> Losses:
        heads = self._heads(self.normaliser(batch["features"]))
        level = (batch["share"] * self.settings.levels).round().long()
        outputs = heads.take_along_dim(level[:, None, None], 1)[:, 0]
        loss = Forecast(batch["terms"], batch["share"]).corrected(outputs).loss(batch)
        return [(self.network, loss)]

    def _heads(self, inputs: Tensor) -> Tensor:
        """A correction for each level from 0 up. As in a duelling network they share a base, so a
        level that is rarely tried still learns from the others."""
        outputs = self.network(inputs).unflatten(-1, (-1, 2))
        return outputs[..., :1, :] + 0.3 * outputs[..., 1:, :]
