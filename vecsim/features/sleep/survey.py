"""What `check` says of the sites' power."""

from typing import Any

from vecsim.wording import figure, plural, seconds
from vecsim.world.world import World

Facts = dict[str, Any]


def facts_of(world: World, links: Facts, warnings: list[str]) -> Facts | None:
    """In SI units, given those of the `links`. Probable mistakes are added to the `warnings`."""
    if not (powers := [spec.power for spec in world.equipment.server_specs if spec.power]):
        return None
    weight = world.scenario.cost.infrastructure_weight
    if not weight:
        warnings.append(
            "The sites' energy costs nothing, so sleeping can only raise the cost; "
            "give cost.infrastructure_weight."
        )
    return {
        "sites": len(powers),
        "idle_power": sum(each.idle for each in powers),
        "asleep_power": sum(each.asleep for each in powers),
        "wake": max(each.wake for each in powers),
        "weight": weight,
    }


def line_of(facts: Facts) -> str:
    """The same in words."""
    return (
        f"{figure(facts['idle_power'], 'W')} idle and {figure(facts['asleep_power'], 'W')} asleep, "
        f"over {plural(facts['sites'], 'site')}; waking takes {seconds(facts['wake'])}"
    )
