"""The networks that all tasks share."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..learner import Batch, perceptron
from .features import FEATURES, TERMS

LEAST_SHARE = 1e-3
_SETTLED_AFTER = 100_000  # tasks


def correction(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    """A network that starts at 0, so that an untrained agent follows the forecast."""
    network = perceptron([inputs, hidden, hidden, outputs], nn.SiLU)
    for weights in network[-1].parameters():
        nn.init.zeros_(weights)
    return network


class Normaliser(nn.Module):
    """Scales features by their spread in training, and holds them within the range seen there."""

    count: Tensor
    mean: Tensor
    square: Tensor
    scale: Tensor
    low: Tensor
    high: Tensor

    def __init__(self) -> None:
        super().__init__()
        for name in "count", "mean", "square", "low", "high":
            self.register_buffer(name, torch.zeros(len(FEATURES)))
        self.register_buffer("scale", torch.ones(len(FEATURES)))

    def take_in(self, features: Tensor) -> None:
        self.low = torch.minimum(self.low, features.amin(0))
        self.high = torch.maximum(self.high, features.amax(0))
        if self.count[0] < _SETTLED_AFTER:
            self.count += len(features)
            weight = len(features) / self.count
            self.mean.lerp_(features.mean(0), weight)
            self.square.lerp_(features.square().mean(0), weight)
            self.scale = (self.square - self.mean.square()).clamp(min=0.01).sqrt()

    def far_outside(self, features: Tensor) -> Tensor:
        return (features - features.clamp(self.low, self.high)).abs() > 3 * self.scale

    def forward(self, features: Tensor) -> Tensor:
        return (features.clamp(self.low, self.high) - self.mean) / self.scale


class Prediction(NamedTuple):
    own: Tensor  # the cost of latency and energy from the decision on
    miss_logit: Tensor
    total: Tensor  # with the miss penalty and the congestion charge

    def loss(self, batch: Batch) -> Tensor:
        cost_loss = functional.huber_loss(self.own, batch["own"], delta=0.5)
        miss_loss = functional.binary_cross_entropy_with_logits(self.miss_logit, batch["missed"])
        return 10 * cost_loss + miss_loss


class Forecast:
    """What a share at a target will cost, by formula. Networks learn how far that is off."""

    def __init__(self, terms: Tensor, share: Tensor) -> None:
        self.term = term = dict(zip(TERMS, terms.unbind(-1), strict=True))
        self.share = share
        self.local_end = (term["local_wait"] + 1 - share) * (share < 1)
        self.remote_end = (term["remote_wait"] + share * term["remote_time"]) * (share > 0)

    def corrected(self, outputs: Tensor) -> Prediction:
        term, share, end = self.term, self.share, torch.maximum(self.local_end, self.remote_end)
        error, miss_error = outputs.unbind(-1)
        own = (
            term["delay_worth"] * end
            + torch.lerp(term["local_worth"], term["offload_worth"], share)
            + 0.1 * error * (1 + self.remote_end)
        )
        miss_logit = 8 * (2 * (end * term["urgency"] - 1)).tanh() + 3 * miss_error
        total = own + term["miss_worth"] * miss_logit.sigmoid() + share * term["charge"]
        return Prediction(own, miss_logit, total)


class Critic(nn.Module):
    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.body = correction(len(FEATURES) + 6, hidden, 2)

    def forward(self, inputs: Tensor, terms: Tensor, share: Tensor) -> Prediction:
        forecast = Forecast(terms, share)
        ends = torch.stack([forecast.local_end, forecast.remote_end], -1)
        action = [
            2 * share[..., None] - 1,
            2 * ends.log1p() - 1,
            4 * (ends * forecast.term["urgency"][..., None] - 1).tanh(),
            (4 * (forecast.local_end - forecast.remote_end)).tanh()[..., None],
        ]
        return forecast.corrected(self.body(torch.cat([inputs, *action], -1)))


class Actor(nn.Module):
    """The log-odds of the share to offload, as a step from where both parts would end together;
    and any further outputs."""

    def __init__(self, hidden: int, outputs: int = 1) -> None:
        super().__init__()
        self.body = correction(len(FEATURES), hidden, outputs)

    def forward(self, inputs: Tensor, terms: Tensor) -> tuple[Tensor, ...]:
        local_wait, remote_wait, remote_time = terms[..., :3].unbind(-1)
        balance = (local_wait + 1 - remote_wait) / (1 + remote_time)
        step, *rest = self.body(inputs).unbind(-1)
        return balance.logit(0.03) + step, *rest


def as_share(logit: Tensor) -> Tensor:
    """Short of both ends, where a part vanishes and the cost jumps."""
    return logit.sigmoid().clamp(LEAST_SHARE, 1 - LEAST_SHARE)
