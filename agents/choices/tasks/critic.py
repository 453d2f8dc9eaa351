"""The critic of a task's options: its own cost, its chance of a miss, and its vehicle's future."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ...learner import Batch
from ...networks import correction
from ..choice import Critic
from .inputs import FEATURES, LASTING, TERMS
from .outlook import ACTIONS, Outlook

_IN_EFFECT = [TERMS.index(name) for name in ("splits", "is_remote", "snr", "takes_turns")]
_BY_CORE = [TERMS.index(name) for name in ("weighs_core", "reserves_core")]
_FOR_WEIGHT = 0.01  # a weight away from the rule's also holds up work that is yet to come


class TaskEstimate(NamedTuple):
    """`own` and `miss_logit` are the task's, in its own unit. `future` and `total` are in the
    scenario's unit."""

    own: Tensor
    miss_logit: Tensor
    future: Tensor
    total: Tensor

    def loss(self, batch: Batch, future: Tensor) -> Tensor:
        """Each part of the Bellman target has an output of its own, which is less noisy."""
        own = functional.huber_loss(self.own, batch["own"], delta=1.0)
        miss = functional.binary_cross_entropy_with_logits(self.miss_logit, batch["missed"])
        errors = functional.huber_loss(self.future, future, reduction="none", delta=10.0)
        return 20 * own + miss + (errors * batch["goes_on"]).mean()


class TaskCritic(Critic):
    """With `forecast`, its network learns how far the forecast is off, and how uncertain. Without,
    it learns the cost from nothing. Two more networks value what the vehicle is left with."""

    features, terms, actions = FEATURES, TERMS, ACTIONS

    def __init__(self, settings: Any) -> None:
        super().__init__(settings)
        self.forecast, self.discount = settings.forecast, settings.discount
        self.present = correction(len(FEATURES) + len(ACTIONS), settings.hidden, 6)
        self.by_battery = correction(len(LASTING) + 2, settings.hidden, 1)
        self.by_cpu = correction(len(LASTING) + 1, settings.hidden // 4 + 1, 1)

    def in_effect(self, terms: Tensor) -> Tensor:
        splits, remote, snr, turns = (terms[..., _IN_EFFECT] > 0).float().unbind(-1)
        by_core = (terms[..., _BY_CORE].sum(-1) > 0).float()
        return torch.stack([splits, (splits + 1 - remote).clamp(max=1), snr, turns, by_core], -1)

    def forward(self, features: Tensor, terms: Tensor, action: Tensor) -> TaskEstimate:
        outlook = Outlook(terms, action, self.forecast)
        t = outlook.term
        outputs = self.present(torch.cat([features, 2 * action], -1))
        if self.forecast:
            own, miss_logit = _corrected(outlook, outputs)
        else:
            own, miss_logit = outputs[..., 0].exp() / 2, 3 * outputs[..., 1]
        charge = outlook.charge + t["straying"] + _FOR_WEIGHT * action[..., 3:].square().sum(-1)
        present = own + t["miss_worth"] * miss_logit.sigmoid() + charge - t["rested_cost"]
        future = self._future(features, outlook) if self.discount else torch.zeros_like(own)
        return TaskEstimate(own, miss_logit, future, present * t["scale"] + future)

    def baseline(self, features: Tensor, terms: Tensor, action: Tensor) -> Tensor | float:
        """The forecast's error, which comes from other vehicles. A congested place would otherwise
        make the vehicle's own CPU seem dear, since both go together."""
        if not self.forecast:
            return 0.0
        outlook = Outlook(terms, action, forecast=True)
        t, outputs = outlook.term, self.present(torch.cat([features, 2 * action], -1))
        own, miss_logit = _corrected(outlook, outputs)
        plain, plain_logit = _corrected(outlook, torch.zeros_like(outputs))
        misses = miss_logit.sigmoid() - plain_logit.sigmoid()
        return (own - plain + t["miss_worth"] * misses) * t["scale"]

    def _future(self, features: Tensor, outlook: Outlook) -> Tensor:
        """The value of what is left in the battery, and the cost of the work left on the CPU.

        With the forecast, that cost stays within a factor of the price that `priced` puts on it.
        Its effect is small beside the noise, and a free estimate goes far wrong in new scenarios.
        """
        t, lasting = outlook.term, features[..., : len(LASTING)]
        busy = (outlook.busy_until - t["slot"]).clamp(min=0)
        battery = outlook.battery.clamp(min=0) * (t["battery"] < 1e3)
        left = torch.stack([(battery + 0.05).log() / 2, battery.log1p() - 1], -1)
        value = self.by_battery(torch.cat([lasting, left], -1))[..., 0]
        seconds = (2 * busy * t["length"]).log1p()
        factor = self.by_cpu(torch.cat([lasting, seconds[..., None]], -1))[..., 0]
        if not self.forecast:
            return value + 0.1 * factor * seconds
        priced = busy.clamp(max=10) * t["vehicle_charge"] * t["scale"]
        return value + priced * factor.tanh().exp()


def _corrected(outlook: Outlook, outputs: Tensor) -> tuple[Tensor, Tensor]:
    """The remote part's end is a logistic variable, whose mean and spread are learned. The local
    part's end is known, and the task ends with the later one."""
    t, remote = outlook.term, outlook.term["is_remote"]
    of_wait, of_upload, added, spread, rest, miss = outputs.unbind(-1)
    error = of_wait * t["remote_wait"] + of_upload * outlook.upload + 0.2 * added
    mean = outlook.remote_end + 0.5 * error * remote
    width = 0.02 * (outlook.remote_end + 0.05) * (2 * spread).clamp(-3.0, 4.0).exp()
    later = mean + width * functional.softplus((outlook.local_end - mean) / width)
    after = outlook.delay_after()
    end = torch.lerp(outlook.local_end, later, remote) + after
    own = t["delay_worth"] * end + outlook.energy_cost + 0.1 * rest
    local_over = (outlook.local_end + after) / t["time_left"].clamp(min=0.01) - 1
    remote_over = (mean + after) / t["time_left"].clamp(min=0.01) - 1
    logit = torch.maximum(8 * (3 * remote_over).tanh() + 3 * miss, 8 * (30 * local_over - 1).tanh())
    return own, logit
