"""Congestion prices, and their tuning by trials on the same episodes."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from pydantic import Field
from torch import Tensor

import vecsim

from .agent import Judge
from .settings import Settings
from .training import Trainable

_SCALES = 1 / 64, 1 / 8, 1 / 2, 1, 3  # of all prices at once, tried first
_WORTH_A_STEP = 0.9999  # of the cost; a smaller gain ends the search along a price


class PricingAgent(Trainable):
    """Its `prices` start from `first_prices`, and are searched in each round."""

    prices: Tensor

    def __init__(self, settings: Any, shape: Mapping[str, Any]) -> None:
        super().__init__(settings, shape)
        first = torch.tensor(list(self.first_prices().values()))
        self.register_buffer("prices", first)

    def first_prices(self) -> dict[str, float]:
        return {name: each for name, each in vars(vecsim.Priced()).items() if "price" in name}

    def findings(self) -> dict[str, Any]:
        return {"prices": dict(zip(self.first_prices(), self.prices.tolist(), strict=True))}

    def evaluate(self, judge: Judge, round: int) -> float:
        def cost_at(prices: Tensor) -> float:
            self.prices = prices
            return judge(self)

        if round:
            least, self.prices = _step(cost_at, self.prices, 1 + 1.5 / round)
        else:
            is_price = [name.endswith("_price") for name in self.first_prices()]
            tried = [self.prices * scale ** self.prices.new_tensor(is_price) for scale in _SCALES]
            least, self.prices = min(((cost_at(each), each) for each in tried), key=lambda t: t[0])
        return least


def _step(cost_at: Callable[[Tensor], float], best: Tensor, factor: float) -> tuple[float, Tensor]:
    """Move each price up or down by a factor, for as long as that lowers the cost."""
    least = cost_at(best)
    for axis in torch.eye(len(best), device=best.device):
        for change in factor**axis, factor**-axis:
            before = least
            while (cost := cost_at(best * change)) < least * _WORTH_A_STEP:
                least, best = cost, best * change
            if least < before:
                break
    return least, best


class PricedSettings(Settings):
    every_server: bool = Field(True, description="As for the policy `priced`.")
    allocate: bool = Field(True, description="As for the policy `priced`.")


class TunedPriced(PricingAgent):
    """The `priced` heuristic, at the prices that suit a scenario."""

    name, settings_type = "priced", PricedSettings

    def decide(self, obs: vecsim.Observation) -> vecsim.Decision:
        link, server, vehicle = self.prices.tolist()
        every_server, allocate = self.settings.every_server, self.settings.allocate
        return vecsim.Priced(link, server, vehicle, every_server, allocate).decide(obs)
