"""What `check` says of batteries."""

import math
from typing import Any

from vecsim.model.cost import CostModel
from vecsim.scenario.distributions import expected, largest
from vecsim.wording import figure
from vecsim.world.series import mean_of
from vecsim.world.survey.description import mean_cpu
from vecsim.world.world import World

Facts = dict[str, Any]


def facts_of(world: World, links: Facts, warnings: list[str]) -> Facts | None:
    """In SI units, given those of the `links`. Probable mistakes are added to the `warnings`."""
    scenario, model = world.scenario, CostModel(world.scenario)
    rates = [link["median_rate"] for link in links.values() if link["median_rate"]]
    if not (battery := scenario.vehicles.battery):
        return None
    capacity, most = expected(battery.capacity), largest(battery.capacity)
    # These are the joules of a cycle on a typical vehicle, and of a bit on the fastest link.
    cpu, rate = mean_cpu(scenario.vehicles), max(rates, default=0.0)
    per_cycle = model.local_power(cpu) / cpu
    per_bit = model.transmit_power / rate if rate else math.inf
    for spec, demand in zip(scenario.tasks, world.demands, strict=True):
        if spec.subtasks:  # each of these starts on its own
            continue
        local = demand.cycles.mean * per_cycle
        sent = demand.size.mean * per_bit if demand.size.mean else 0.0 if rate else math.inf
        if local > most:
            what = f"A task of '{spec.name}' takes about {figure(local, 'J')} on its vehicle"
            fate = "Unless a policy offloads it, slows it or splits it with bits, it never runs"
            if most < sent < math.inf:
                what += f" or {figure(sent, 'J')} to upload"
                fate = "Unless a policy lowers its power or splits it with bits, it never runs"
            warnings.append(f"{what}, and a full battery holds {figure(most, 'J')}. {fate}.")
    work = sum(each.rate * each.cycles.mean for each in world.demands)
    return {
        "capacity": capacity,
        "initial": min(
            expected(battery.capacity if battery.initial is None else battery.initial), capacity
        ),
        "harvest": mean_of(battery.harvest, scenario, world.duration),
        "local_power": work * per_cycle / world.mean_vehicles if world.mean_vehicles else 0.0,
    }


def line_of(facts: Facts) -> str:
    """The same in words."""
    return (
        f"{figure(facts['initial'], 'J')} of {figure(facts['capacity'], 'J')} at first, gaining "
        f"{figure(facts['harvest'], 'W')}; computing all its tasks would take a vehicle "
        f"{figure(facts['local_power'], 'W')}"
    )
