"""Quick proofs that the agents learn, and that they need their discount to."""

import pytest
from pytest import approx

import vecsim
from tests.helpers import parked, simple, tasks_of
from tools import exact_battery

BRIEF = {"rounds": 1, "evaluation_episodes": 1, "trials": 0, "batch": 128, "keep": "last"}


def trained(scenario, agent="ddpg", **settings):
    settings = BRIEF | {"learning_rate": 0.005, "hidden": 32} | settings
    vecsim.train(scenario, agent, "mine.pt", settings=settings, curve_files=False, force=True)
    return vecsim.load_policy("mine.pt")


def crowded_downlink():
    """Sixteen results meet on the downlink, which the forecast cannot see: it expects 2.25 s for
    the whole task and a best share of 0.64, where it takes 6 s and the best share is 0.4."""
    job = {"arrivals": {"per_slot": 1}, "size": 0, "cycles": 4e9, "result": 2.5e6}
    changes = {"rsus__server__cores": "unlimited", "cost": {"energy_weight": 0}}
    return simple(duration=100, slot=5, parked=parked(16), tasks=[job], **changes)


@pytest.mark.parametrize(
    ("agent", "forecast"), [("ddpg", True), ("dqn", True), ("sac", True), ("ddpg", False)]
)
def test_each_agent_learns_what_the_forecast_misses(agent, forecast):
    finer = {"levels": 9} if agent == "dqn" else {}
    policy = trained(
        crowded_downlink(), agent, episodes=12, updates=300, discount=0, forecast=forecast, **finer
    )
    tasks = tasks_of(vecsim.load_scenario(crowded_downlink(), {"duration": 5}), policy)
    assert tasks.latency.max() < 3.2  # the best is 2.4 s, and following the forecast takes 3.84 s


def test_value_iteration_agrees_with_the_engine_and_ddpg_comes_close_only_with_a_discount():
    optimum, scenario = exact_battery.Optimum(), exact_battery.scenario(duration=40, vehicles=40)
    least = exact_battery.cost_of(optimum, 200)
    assert least == approx(optimum.cost, rel=0.02)
    far, near = (
        exact_battery.cost_of(trained(scenario, episodes=10, updates=steps, discount=discount), 100)
        for discount, steps in ((0.9, 800), (0, 100))
    )
    assert far < 1.1 * least and near > 1.3 * least


def test_it_learns_to_cache_what_tasks_need():
    """A task takes 4 s on board, and far less once the server holds its service."""
    service = {"name": "app", "size": 1e6, "count": 2, "on_miss": "local"}
    job = {"arrivals": {"poisson": 0.1}, "size": 1e5, "cycles": 4e9, "service": "app"}
    server = {"cores": 8, "cpu": 2e10}
    scenario = simple(
        duration=30,
        slot=0.5,
        parked=parked(10),
        services=[service],
        tasks=[job],
        rsus__server=server,
    )
    policy = trained(scenario, episodes=8, updates=200, discount=0.8)
    assert (tasks_of(scenario, policy).latency < 1).mean() > 0.8
    assert (tasks_of(scenario, "priced").latency < 1).mean() == 0


def test_it_learns_to_fly_to_the_vehicles_and_to_let_an_unused_server_sleep():
    job = {"arrivals": {"poisson": 0.2}, "size": 1e5, "cycles": 4e9}
    changes = {
        "parked": [[600, 0]] * 10,
        "sites": [[0, 3000]],
        "uavs": [{"at": [400, 0], "radius": 100, "server": {"cores": 8, "cpu": 2e10}}],
        "rsus__server__power": {"idle": 100, "wake": 5},
        "cost": {"flight_weight": 0.001, "infrastructure_weight": 0.01},
    }
    scenario = simple(duration=30, slot=1, tasks=[job], **changes)
    summary = vecsim.run(
        scenario, trained(scenario, episodes=25, updates=400, discount=0.8)
    ).summary
    assert summary["latency"]["p50"] < 1.5
    assert summary["features"]["sleep"]["asleep"] > 0.4  # one of two servers, nearly always
