"""The network body that the papers' actors, critics and Q-networks share."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from ..learner import perceptron


class Body(nn.Module):
    """Reads a history of states (batch, slots, state) through LSTM layers, or else just its last
    state; then joins any action to that, and applies dense layers."""

    def __init__(
        self, state: int, lstm: Sequence[int], action: int, hidden: Sequence[int], outputs: int
    ) -> None:
        super().__init__()
        sizes = [state, *lstm]
        self.memory = nn.ModuleList(nn.LSTM(a, b, batch_first=True) for a, b in pairwise(sizes))
        self.dense = perceptron([sizes[-1] + action, *hidden, outputs], nn.ReLU)

    def recall(self, history: Tensor) -> Tensor:
        for layer in self.memory:
            history, _ = layer(history)
        return history[:, -1]

    def judge(self, recalled: Tensor, action: Tensor) -> Tensor:
        # Centred, or the critic would use the action as a bias and so drive the actor towards 0.
        return self.dense(torch.cat([recalled, 2 * action - 1], -1))[:, 0]

    def forward(self, history: Tensor) -> Tensor:
        return self.dense(self.recall(history))
