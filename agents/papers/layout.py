"""Where each vehicle's numbers lie in a paper's state and action, so that a batch can be edited."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor

import vecsim


class Layout(ABC):
    """The first half of an action holds choices, and the second half holds shares."""

    options: int  # of each choice, which divide [0, 1] into equal ranges

    def __init__(self, view: vecsim.FleetView) -> None:
        self.vehicles, self.state_size = view.vehicles, view.state_size

    @abstractmethod
    def inputs(self, seat: Tensor) -> Tensor:
        """The places in the state of the inputs of the vehicles `seat`, along a new last axis."""

    @abstractmethod
    def reorder_action(self, action: Tensor, order: Tensor) -> Tensor:
        """The same decisions, after vehicle `order[row, i]` has moved to seat i."""

    def reorder_heads(self, in_use: Tensor, order: Tensor) -> Tensor:
        """Which heads of the action are in use, after that move."""
        return in_use

    def relevant(self, in_use: Tensor) -> Tensor:
        """For each row and input: 0 if it is of a vehicle that the action cannot affect, or 1."""
        return in_use.new_ones(len(in_use), self.state_size)

    def reorder_states(self, history: Tensor, order: Tensor) -> Tensor:
        """The same states, after vehicle `order[row, i]` has moved to seat i in every slot."""
        source = torch.arange(self.state_size, device=order.device).repeat(len(order), 1)
        source[:, self._all_inputs(order.device)] = self.inputs(order)
        return history.gather(-1, source[:, None].expand_as(history))

    def _all_inputs(self, device: torch.device) -> Tensor:
        return self.inputs(torch.arange(self.vehicles, device=device))


class TodmLayout(Layout):
    """Each vehicle has a request flag, a place, a size and cycles; and a target and a share."""

    options = 2

    def inputs(self, seat: Tensor) -> Tensor:
        count = self.vehicles
        x, size = self.state_size - 4 * count + 2 * seat, self.state_size - 2 * count + seat
        return torch.stack([1 + seat, x, x + 1, size, size + count], -1)

    def reorder_action(self, action: Tensor, order: Tensor) -> Tensor:
        return action.gather(1, torch.cat([order, order + self.vehicles], 1))

    def reorder_heads(self, in_use: Tensor, order: Tensor) -> Tensor:
        return in_use.gather(1, order)

    def relevant(self, in_use: Tensor) -> Tensor:
        relevant = super().relevant(in_use)
        relevant[:, self._all_inputs(in_use.device)] = in_use[..., None]
        return relevant


class NlddpgLayout(Layout):
    """Each vehicle has a place, a size and a blockage flag. The action's one choice is a seat."""

    def __init__(self, view: vecsim.FleetView) -> None:
        super().__init__(view)
        self.options = self.vehicles

    def inputs(self, seat: Tensor) -> Tensor:
        x, size = 1 + 2 * seat, 1 + 2 * self.vehicles + seat
        return torch.stack([x, x + 1, size, size + self.vehicles], -1)

    def reorder_action(self, action: Tensor, order: Tensor) -> Tensor:
        picked = (action[:, :1] * self.vehicles).long().clamp(max=self.vehicles - 1)
        seat = order.argsort(1).gather(1, picked)
        return torch.cat([(seat + 0.5) / self.vehicles, action[:, 1:]], 1)
