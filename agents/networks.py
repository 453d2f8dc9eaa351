"""Building blocks of the agents' networks."""

import torch
from torch import Tensor, nn

from .learner import perceptron

_SETTLED_AFTER = 50_000  # rows


def correction(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    """A network with two hidden layers whose outputs start at 0."""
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

    def __init__(self, size: int) -> None:
        super().__init__()
        for name in "count", "mean", "square", "low", "high":
            self.register_buffer(name, torch.zeros(size))
        self.register_buffer("scale", torch.ones(size))

    def take_in(self, features: Tensor) -> None:
        """Count these rows as seen in training."""
        self.low = torch.minimum(self.low, features.amin(0))
        self.high = torch.maximum(self.high, features.amax(0))
        if self.count[0] < _SETTLED_AFTER:
            self.count += len(features)
            weight = len(features) / self.count
            self.mean.lerp_(features.mean(0), weight)
            self.square.lerp_(features.square().mean(0), weight)
            self.scale = (self.square - self.mean.square()).clamp(min=0.04).sqrt()

    def outside(self, features: Tensor, spreads: float) -> Tensor:
        """Which values lie more than this many times their spread outside that range."""
        return (features - features.clamp(self.low, self.high)).abs() > spreads * self.scale

    def forward(self, features: Tensor) -> Tensor:
        return (features.clamp(self.low, self.high) - self.mean) / self.scale
