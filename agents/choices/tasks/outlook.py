"""From an agent's action to a share, a speed, a power and weights, and what they would take.

This is the forecast of `priced`, in a form that has gradients. A test holds the two together.
"""

import torch
from torch import Tensor

from .inputs import TERMS

ACTIONS = "share", "speed", "power", "weight", "server"
_LEAST_SHARE, _LEAST_SPEED, _LEAST_POWER, _LEAST_CORE = 0.02, 0.05, 1e-4, 0.1
_HAIR = 0.1  # of the share or the speed
_WHOLE = 0.97  # from this action up, all is offloaded
_TINY, _SAFE = 1e-6, 0.9999  # so that rounding never asks for more than a battery holds


class Outlook:
    """Each action is in [-1, 1]. With the `forecast` it is a step from what `priced` would do, and
    without it a place in the whole range. Times and costs are in the task's own units."""

    def __init__(self, terms: Tensor, action: Tensor, forecast: bool) -> None:
        self.term = t = dict(zip(TERMS, terms.unbind(-1), strict=True))
        share, speed, power, weight, server = action.unbind(-1)
        if forecast:  # small steps are fine, and the cubes let large ones reach far
            share = (t["share"].logit(1e-4) + 2 * (share + share**3)).sigmoid()
            power = t["power"] * (3 * power).exp()
        else:
            share = torch.where(share > _WHOLE, 1.0, (0.5 + 0.5 * share).clamp(min=_LEAST_SHARE))
            power = (2 * power - 2).exp()
        # A step or a rounding error must not make the local part late by a hair.
        spare_time = (t["time_left"] - t["rest_time"] - t["local_wait"]).clamp(min=_TINY) * _SAFE
        needed = 1 - spare_time
        share = torch.where((share < needed) & (share > needed - _HAIR), needed, share)
        self.share = torch.lerp(t["is_remote"], share, t["splits"])
        self.power = torch.where(t["snr"] > 0, power.clamp(_LEAST_POWER, 1.0), 1.0)
        self.weight, self.server_weight = (2 * weight).exp(), (2 * server).exp()
        reserves = t["reserves_core"]
        self.core = torch.where(reserves > 0, (1 + server).clamp(_LEAST_CORE, 1.0), 1.0)
        self._send(forecast)
        work = 1 - self.share
        if forecast:  # it keeps its pace beside the remote part, whatever share and power do
            end = t["lag"] * (-0.5 * speed - 1.5 * speed**3).exp() * self.remote_end
            beside = work / (end - t["local_wait"]).clamp(min=_TINY)
            speed = torch.where(t["splits"] > 0, beside, t["speed"] * (speed + speed**3).exp())
        else:
            speed = 0.6 + 0.4 * speed
        in_time = work / spare_time
        speed = torch.where((speed < in_time) & (speed > (1 - _HAIR) * in_time), in_time, speed)
        sending = self.power * self.on_air
        spare = t["battery"] - sending * t["sending_draw"]
        affordable = (spare.clamp(min=_TINY) / (work * t["local_draw"] + _TINY)).sqrt() * _SAFE
        self.speed = torch.minimum(speed, affordable).clamp(_LEAST_SPEED, 1.0)
        self.busy_until = t["local_wait"] + work / self.speed
        self.local_end = self.busy_until * (work > 0)
        local_energy = work * self.speed.square()
        self.battery = spare - local_energy * t["local_draw"]
        on_core = t["core_worth"] * torch.where(reserves > 1, self.core.square(), 1.0)
        self.energy_cost = (
            t["fixed_worth"]
            + local_energy * t["local_worth"]
            + sending * t["sending_worth"]
            + self.share * (on_core + t["remote_worth"])
        )

    def delay_after(self) -> Tensor:
        """What both parts wait for besides: the battery before, and the graph's rest after."""
        t, lack = self.term, -self.battery
        for_energy = (lack / (t["harvest_rate"] + _TINY)).clamp(max=100) + t["slot"]
        return t["rest_time"] + for_energy * (lack > _TINY)

    def _send(self, forecast: bool) -> None:
        t = self.term
        nats = torch.minimum((t["snr"] * self.power).log1p(), t["nats"])
        stretch = (t["nats"] + _TINY) / (nats + _TINY)
        airtime, other = self.share * t["airtime"] * stretch, t["other_airtime"]
        crowded = t["uploads"] * airtime
        # The odds of ending before another upload, at the weight of the rule and at this one.
        usual = (other + _TINY) / (airtime + _TINY)
        usual = usual.clamp(max=1e4) ** 3 if forecast else usual
        last, usually_last = 1 / (1 + usual * self.weight), 1 / (1 + usual)
        turns = t["takes_turns"]
        self.upload = airtime + torch.lerp(crowded, 2 * t["uploads"] * other * last, turns)
        self.on_air = torch.lerp(airtime, self.upload, t["own_band"])
        self.computing = self.share * (t["compute"] / self.core + t["transit"])
        self.remote_end = t["remote_wait"] + self.upload + self.computing
        gained = 2 * turns * t["delay_worth"] * (usually_last - last)
        on_link = crowded * (t["link_charge"] + gained) + airtime * t["link_toll"]
        self.charge = on_link + self.share * t["server_charge"]
