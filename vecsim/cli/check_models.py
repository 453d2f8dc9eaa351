"""The lines of `vecsim check` for a scenario's optional models."""

from collections.abc import Callable
from typing import Any

from vecsim.wording import figure, percent, plural, prefixed, seconds

Facts = dict[str, Any]


def model_lines(models: Facts) -> dict[str, str]:
    """By label, a line for each of the `models` that `vecsim.check` found."""
    return {_LINES[name][0]: _LINES[name][1](facts) for name, facts in models.items()}


def _battery(facts: Facts) -> str:
    return (
        f"{figure(facts['initial'], 'J')} of {figure(facts['capacity'], 'J')} at first, gaining "
        f"{figure(facts['harvest'], 'W')}; computing all its tasks would take a vehicle "
        f"{figure(facts['local_power'], 'W')}"
    )


def _services(facts: Facts) -> str:
    said = []
    if facts["shared"]:
        room = "unlimited storage"
        if facts["storage"] is not None:
            room = f"{prefixed(facts['storage'], 'bit')} at a server ({facts['eviction']})"
        said.append(
            f"{facts['shared']:,} shared, {prefixed(facts['size'], 'bit')} in all, for {room}"
        )
    if facts["per_vehicle"]:
        said.append(f"{facts['per_vehicle']:,} for each vehicle")
    slowest = seconds(facts["longest_transfer"])
    return "; ".join([*said, f"the slowest takes about {slowest} to cross a hop and start"])


def _uavs(facts: Facts) -> str:
    lasts = facts["hover_time"]
    return (
        f"{facts['count']:,}, at up to {figure(facts['speed'], 'm/s')}; hovering takes "
        f"{figure(facts['hover_power'], 'W')}"
    ) + (f", for at least {seconds(lasts)}" if lasts else "")


def _sleep(facts: Facts) -> str:
    return (
        f"{figure(facts['idle_power'], 'W')} idle and {figure(facts['asleep_power'], 'W')} asleep, "
        f"over {plural(facts['sites'], 'site')}; waking takes {seconds(facts['wake'])}"
    )


def _background(facts: Facts) -> str:
    servers = plural(facts["servers"], "server")
    return f"background jobs keep {percent(facts['load'])} of {servers} busy"


def _prices(facts: Facts) -> str:
    tiers = ", ".join(f"{tier} {figure(price)}" for tier, price in facts.items())
    return f"for the cycles and input of a mean task: {tiers}"


_LINES: dict[str, tuple[str, Callable[[Facts], str]]] = {
    "battery": ("battery", _battery),
    "services": ("services", _services),
    "uavs": ("UAVs", _uavs),
    "sleep": ("power", _sleep),
    "background": ("load", _background),
    "prices": ("prices", _prices),
}
