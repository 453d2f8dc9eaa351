"""What `check` says of UAVs."""

import math
from typing import Any

from vecsim.model.flight import flight_power
from vecsim.wording import figure, seconds
from vecsim.world.world import World

Facts = dict[str, Any]


def facts_of(world: World, links: Facts, warnings: list[str]) -> Facts | None:
    """In SI units, given those of the `links`. Probable mistakes are added to the `warnings`."""
    if not (uavs := world.scenario.uavs):
        return None
    hover = [flight_power(each.power, 0.0) for each in uavs]
    lasts = [
        each.battery / watts if each.battery and watts else math.inf
        for each, watts in zip(uavs, hover, strict=True)
    ]
    if (least := min(lasts)) < world.duration:
        warnings.append(
            f"If it hovers, uavs.{lasts.index(least)} lands after {seconds(least)}, before the "
            "run ends; raise its battery unless you mean that."
        )
    return {
        "count": len(uavs),
        "speed": max(each.speed for each in uavs),
        "hover_power": sum(hover) / len(hover),
        "hover_time": least if least < math.inf else None,
    }


def line_of(facts: Facts) -> str:
    """The same in words."""
    lasts = facts["hover_time"]
    return (
        f"{facts['count']:,}, at up to {figure(facts['speed'], 'm/s')}; hovering takes "
        f"{figure(facts['hover_power'], 'W')}"
    ) + (f", for at least {seconds(lasts)}" if lasts else "")
