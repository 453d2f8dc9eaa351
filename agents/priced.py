"""Congestion prices, and their search by trials."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

import vecsim

from .episodes import Episodes
from .settings import Settings
from .training import Trainable

_SCALES = 1, 1 / 64, 1 / 8, 1 / 2, 3  # of all prices at once, tried first
_PAIRS = 6  # of trials in each step
_SPREAD = 0.5  # of a trial's prices, in their logarithms
_NOISE = 0.004  # a difference in cost of this share may be luck


class PricingAgent(Trainable):
    """Its `prices` start from `first_prices`. They are searched by an evolution strategy with
    mirrored trials (Salimans et al., 2017), each pair on one episode."""

    prices: Tensor

    def __init__(self, settings: Any, shape: Mapping[str, Any]) -> None:
        super().__init__(settings, shape)
        self.register_buffer("prices", torch.tensor(list(self.first_prices().values())))

    def first_prices(self) -> dict[str, float]:
        """By name."""
        return {name: each for name, each in vars(vecsim.Priced()).items() if "price" in name}

    def findings(self) -> dict[str, Any]:
        return {"prices": dict(zip(self.first_prices(), self.prices.tolist(), strict=True))}

    def search_scale(self, policy: vecsim.Policy, episodes: Episodes) -> None:
        """Multiply all prices by the factor that is clearly best for a policy that reads them."""
        first, costs = self.prices, []
        for scale in _SCALES:
            self.prices = first * scale
            cost = episodes.judge(policy)
            costs.append(cost if scale == 1 else cost + _NOISE * abs(cost))
        self.prices = first * _SCALES[int(np.argmin(costs))]

    def search(
        self, policy: vecsim.Policy, episodes: Episodes, trials: int, round: int, pace: float
    ) -> None:
        """Improve the prices for a policy that reads them. The first step has the size `pace`."""
        steps, rng = trials // (2 * _PAIRS), episodes.generator(round)
        for step in range(steps):
            centre, changes = self.prices, []
            directions = rng.normal(0, _SPREAD, (_PAIRS, len(centre)))
            for direction in directions:
                episode, costs = episodes.for_trial(rng), []
                for sign in 1, -1:
                    self.prices = centre * centre.new_tensor(np.exp(sign * direction))
                    costs.append(episodes.judge(policy, [episode]))
                changes.append((costs[0] - costs[1]) / (sum(map(abs, costs)) or 1))
            weights = np.array(changes) / np.hypot(np.sqrt(np.mean(np.square(changes))), _NOISE)
            move = -pace * (1 - step / (steps + 1)) * weights @ directions / _PAIRS
            self.prices = centre * centre.new_tensor(np.exp(move))


class PricedSettings(Settings):
    trials: int = Field(144, ge=0, description="The episodes in which prices are tried.")
    every_server: bool = Field(True, description="As for the policy `priced`.")
    allocate: bool = Field(True, description="As for the policy `priced`.")


class TunedPriced(PricingAgent):
    """The `priced` heuristic, at the prices that suit a scenario."""

    name, settings_type = "priced", PricedSettings

    def evaluate(self, episodes: Episodes, round: int) -> float:
        if round:
            self.search(
                self, episodes, self.settings.trials // self.settings.rounds, round, 2 / round
            )
        else:
            self.search_scale(self, episodes)
        return episodes.judge(self)

    def decide(self, obs: vecsim.Observation) -> vecsim.Decision:
        link, server, vehicle = self.prices.tolist()
        every_server, allocate = self.settings.every_server, self.settings.allocate
        return vecsim.Priced(link, server, vehicle, every_server, allocate).decide(obs)
