"""The networks that all tasks share."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from .features import FEATURES, TERMS


def perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in pairwise((inputs, hidden, hidden)):
        layers += [nn.Linear(before, after), nn.SiLU()]
    return nn.Sequential(*layers, nn.Linear(hidden, outputs))


class Normaliser(nn.Module):
    """Scales features by their spread in training, and holds them within the range seen there."""

    mean: Tensor
    scale: Tensor
    low: Tensor
    high: Tensor

    def __init__(self) -> None:
        super().__init__()
        for name, value in ("mean", 0), ("scale", 1), ("low", torch.inf), ("high", -torch.inf):
            self.register_buffer(name, torch.full((len(FEATURES),), float(value)))

    def fit(self, features: Tensor) -> None:
        self.mean, self.scale = features.mean(0), features.std(0, correction=0).clamp(min=0.05)

    def widen(self, features: Tensor) -> None:
        self.low = torch.minimum(self.low, features.amin(0))
        self.high = torch.maximum(self.high, features.amax(0))

    def far_outside(self, features: Tensor) -> Tensor:
        return (features - features.clamp(self.low, self.high)).abs() > 3 * self.scale

    def forward(self, features: Tensor) -> Tensor:
        return (features.clamp(self.low, self.high) - self.mean) / self.scale


class Critic(nn.Module):
    """What a share at a target will cost, the congestion charge included.

    Most of that can be forecast by formula. The network learns the rest: how far the forecast
    is off, and the chance of a miss.
    """

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.body = perceptron(len(FEATURES) + 6, hidden, 2)

    def forward(self, inputs: Tensor, terms: Tensor, share: Tensor) -> Tensor:
        own, miss_logit = self.predict(inputs, terms, share)
        term = dict(zip(TERMS, terms.unbind(-1), strict=True))
        return own + term["miss_worth"] * miss_logit.sigmoid() + share * term["charge"]

    def loss(
        self, inputs: Tensor, terms: Tensor, share: Tensor, own: Tensor, missed: Tensor
    ) -> Tensor:
        predicted, miss_logit = self.predict(inputs, terms, share)
        cost_loss = functional.huber_loss(predicted, own, delta=0.5)
        return 10 * cost_loss + functional.binary_cross_entropy_with_logits(miss_logit, missed)

    def predict(self, inputs: Tensor, terms: Tensor, share: Tensor) -> tuple[Tensor, Tensor]:
        """The cost of latency and energy from the decision on, and the log-odds of a miss."""
        term = dict(zip(TERMS, terms.unbind(-1), strict=True))
        local_end = (term["local_wait"] + 1 - share) * (share < 1)
        remote_end = (term["remote_wait"] + share * term["remote_time"]) * (share > 0)
        end = torch.maximum(local_end, remote_end)
        ends = torch.stack([local_end, remote_end], -1)
        against_deadline = (ends * term["urgency"][..., None]).clamp(max=3)
        action = [
            2 * share[..., None] - 1,
            2 * ends.log1p() - 1,
            4 * (against_deadline - 1).tanh(),
            (4 * (local_end - remote_end)).tanh()[..., None],
        ]
        error, miss_logit = self.body(torch.cat([inputs, *action], -1)).unbind(-1)
        forecast = (
            term["delay_worth"] * end
            + term["local_worth"] * (1 - share)
            + term["offload_worth"] * share
        )
        return forecast + 0.1 * error * (1 + remote_end), 3 * miss_logit


class Actor(nn.Module):
    """The share to offload to a target."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.body = perceptron(len(FEATURES), hidden, 1)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.body(inputs).squeeze(-1).sigmoid()
