"""What a scenario's optional models amount to, and the settings that are probably mistakes."""

import math
from typing import Any

import numpy as np

from vecsim.columns import Array
from vecsim.model.codes import CLOUD, EDGE, LOCAL, V2V
from vecsim.model.cost import CostModel
from vecsim.model.flight import flight_power
from vecsim.scenario.distributions import expected, largest, smallest
from vecsim.wording import figure, percent, prefixed, seconds
from vecsim.world.series import mean_of
from vecsim.world.survey.description import mean_cpu
from vecsim.world.world import World

Facts = dict[str, Any]


def model_facts(world: World, links: Facts, load: Facts) -> tuple[Facts, list[str]]:
    """The facts of each model that is on, in SI units, and the warnings. `links` and `load` are
    those of `check`."""
    survey = _Survey(world, links, load)
    facts = {
        "battery": survey.battery(),
        "services": survey.services(),
        "uavs": survey.uavs(),
        "sleep": survey.sleep(),
        "background": survey.background(),
        "prices": survey.prices(),
    }
    return {name: each for name, each in facts.items() if each}, survey.warnings


def background_load(world: World) -> Array:
    """For each site, the share of its server that background jobs keep busy."""
    loads = [spec.background for spec in world.equipment.server_specs]
    return np.array(
        [
            mean_of(each.load, world.scenario, world.duration) if each and each.is_at(site) else 0.0
            for site, each in enumerate(loads)
        ]
    )


class _Survey:
    def __init__(self, world: World, links: Facts, load: Facts) -> None:
        self._world, self._scenario, self._load = world, world.scenario, load
        self._rates = [link["median_rate"] for link in links.values() if link["median_rate"]]
        self._model = CostModel(world.scenario)
        self.warnings: list[str] = []

    def battery(self) -> Facts | None:
        scenario, world = self._scenario, self._world
        if not (battery := scenario.vehicles.battery):
            return None
        capacity, most = expected(battery.capacity), largest(battery.capacity)
        # These are the joules of a cycle on a typical vehicle, and of a bit on the fastest link.
        cpu, rate = mean_cpu(scenario.vehicles), max(self._rates, default=0.0)
        per_cycle = self._model.local_power(cpu) / cpu
        per_bit = self._model.transmit_power / rate if rate else math.inf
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
                self.warnings.append(
                    f"{what}, and a full battery holds {figure(most, 'J')}. {fate}."
                )
        work = sum(each.rate * each.cycles.mean for each in world.demands)
        return {
            "capacity": capacity,
            "initial": min(
                expected(battery.capacity if battery.initial is None else battery.initial), capacity
            ),
            "harvest": mean_of(battery.harvest, scenario, world.duration),
            "local_power": work * per_cycle / world.mean_vehicles if world.mean_vehicles else 0.0,
        }

    def services(self) -> Facts | None:
        scenario, hop = self._scenario, self._world.backhaul.hop
        if not scenario.services:
            return None
        rooms = [spec.storage for spec in self._world.equipment.server_specs]
        room = max((math.inf if each is None else each for each in rooms), default=math.inf)
        shared = [each for each in scenario.services if not each.per_vehicle]
        for each in shared:
            if largest(each.size) > room:
                which = "The service" if smallest(each.size) > room else "Some draws of the service"
                self.warnings.append(
                    f"{which} '{each.name}' will not fit the {prefixed(room, 'bit')} of any "
                    "server, so those tasks cannot run at the edge; raise rsus.server.storage."
                )
        for each in scenario.services:
            if not any(each.name in names for names in self._world.layout.services):
                self.warnings.append(
                    f"No task needs the service '{each.name}'; name it under a class's service."
                )
        return {
            "shared": sum(len(each.names) for each in shared),
            "per_vehicle": sum(len(each.names) for each in scenario.services if each.per_vehicle),
            "size": sum(len(each.names) * expected(each.size) for each in shared),
            "storage": room if room < math.inf else None,
            "eviction": scenario.rsus.server.eviction,
            "longest_transfer": max(
                hop.delay(expected(each.size)) + each.startup for each in scenario.services
            ),
        }

    def uavs(self) -> Facts | None:
        if not (uavs := self._scenario.uavs):
            return None
        hover = [flight_power(each.power, 0.0) for each in uavs]
        lasts = [
            each.battery / watts if each.battery and watts else math.inf
            for each, watts in zip(uavs, hover, strict=True)
        ]
        if (least := min(lasts)) < self._world.duration:
            self.warnings.append(
                f"If it hovers, uavs.{lasts.index(least)} lands after {seconds(least)}, before the "
                "run ends; raise its battery unless you mean that."
            )
        return {
            "count": len(uavs),
            "speed": max(each.speed for each in uavs),
            "hover_power": sum(hover) / len(hover),
            "hover_time": least if least < math.inf else None,
        }

    def sleep(self) -> Facts | None:
        if not (
            powers := [spec.power for spec in self._world.equipment.server_specs if spec.power]
        ):
            return None
        weight = self._scenario.cost.infrastructure_weight
        if not weight:
            self.warnings.append(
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

    def background(self) -> Facts | None:
        loads = background_load(self._world)
        if not loads.any():
            return None
        if (edge := self._load["edge"] or 0.0) >= 1:
            self.warnings.append(
                f"With their background load, the MEC servers would be at {percent(edge)} of "
                "their capacity if they took every task."
            )
        return {"servers": int(np.count_nonzero(loads)), "load": float(loads[loads > 0].mean())}

    def prices(self) -> Facts | None:
        scenario, demands = self._scenario, self._world.demands
        if not scenario.prices:
            return None
        if not scenario.cost.price_weight:
            self.warnings.append("cost.price_weight is 0, so prices change no cost or decision.")
        tiers = {
            "local": (LOCAL, True),
            "edge": (EDGE, self._world.layout.sites.count),
            "cloud": (CLOUD, scenario.cloud),
            "v2v": (V2V, scenario.v2v),
        }
        rate = sum(each.rate for each in demands) or 1.0
        cycles = sum(each.rate * each.cycles.mean for each in demands) / rate
        bits = sum(each.rate * each.size.mean for each in demands) / rate
        return {
            tier: float(self._model.price(target, cycles, bits * (target != LOCAL)))
            for tier, (target, exists) in tiers.items()
            if exists
        }
