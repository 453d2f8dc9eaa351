"""A learner finds any way to be paid for doing less, so there must be none."""

from dataclasses import replace

import numpy as np
from hypothesis import assume, example, given, settings

import vecsim
from tests.properties.test_all_models import mixtures
from tests.strategies import seeds
from vecsim import EDGE, HOLD, LOCAL, Decision


def holding(obs):
    return Decision(HOLD)


def holding_until_it_may_decline(obs):
    is_last = obs.time + obs.scenario.slot >= obs.scenario.duration
    return Decision(EDGE if is_last else HOLD, rank=obs.tasks.created)


def slowest(obs):
    return Decision(LOCAL, frequency=0)


def quietest(obs):
    return Decision(EDGE, power=0)


class Neglecting(vecsim.Priced):
    """Decides as `priced` does, but always gives these controls."""

    def __init__(self, controls):
        super().__init__()
        self.given = controls

    def decide(self, obs):
        return replace(super().decide(obs), controls=self.given)


def idle_policies(scenario):
    yield from (holding, holding_until_it_may_decline, slowest)
    if all(hasattr(link, "power") for link in scenario.links.values()):
        yield quietest
    if scenario.rsus.server.power:
        yield Neglecting({"sleep": True})
    if scenario.uavs:
        away = np.full(len(scenario.uavs), -10.2)  # the speed that takes the least power
        yield Neglecting({"uavs": {"vx": away, "vy": 0 * away}})


TEN_CARS = {
    "duration": 12,
    "road": {"kind": "grid", "blocks": [2, 2], "block_length": 150},
    "vehicles": {"mobility": {"kind": "drive", "count": 10}},
    "tasks": [{"arrivals": {"poisson": 1}, "size": 1e6, "cycles": 6e8, "deadline": 0.5}],
}
PRICE = {"per_cycle": 1e-8}


@given(mixtures(), seeds)
@example(
    TEN_CARS | {"rsus": {"placement": {"at": []}}, "uavs": [{"at": [100, 150], "radius": 200}]}, 0
)
@example(TEN_CARS | {"prices": {"local": PRICE, "edge": PRICE}, "admit": 5}, 0)
@settings(max_examples=2 * settings().max_examples // 3)
def test_no_idle_policy_costs_less_than_priced_with_fewer_tasks_on_time(scenario, seed):
    scenario = vecsim.load_scenario(scenario, {"cost": None, "drain": None, "budget": None})
    busy = vecsim.run(scenario, "priced", seed, trace=False).summary
    assume((busy["on_time_rate"] or 0) > 0.5 and not busy["backlog_growing"])
    for policy in idle_policies(scenario):
        idle = vecsim.run(scenario, policy, seed, trace=False).summary
        if idle["tasks"]["on_time"] < busy["tasks"]["on_time"]:
            assert idle["cost"]["total"] > busy["cost"]["total"], policy
