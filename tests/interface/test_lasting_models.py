"""What `check` and the figures say of batteries, services, UAVs, sleep and prices."""

import pytest
import yaml
from pytest import approx

import vecsim
from tests.helpers import cli, simple

UAV = {"at": [0, 50], "speed": 10}
SERVICE = {"services": [{"name": "map", "size": 1e8, "startup": 0.5}], "job__service": "map"}

# The task has 4 Gcycles and 10 Mbit: 4 s on board, or 1 s on the air.
CHECKS = [
    (
        {"vehicles__battery": {"capacity": 9, "harvest": 1}, "power__local": 2},
        "9 J of 9 J at first, gaining 1 W; computing all its tasks would take a vehicle 8 W",
        None,
    ),
    (
        {"vehicles__battery": {"capacity": 5}, "power__local": 2, "power__transmit": 6},
        "5 J of 5 J",
        "takes about 8 J on its vehicle or 6 J to upload, and a full battery holds 5 J",
    ),
    (
        SERVICE | {"rsus__server__storage": 1e8, "backhaul": {"rate": 1e8}},
        "100 Mbit at a server (lru); the slowest takes about 1.5 s",
        None,
    ),
    (SERVICE | {"rsus__server__storage": 9e7}, "1 shared", "'map' will not fit the 90 Mbit"),
    ({"services": SERVICE["services"]}, "unlimited storage", "No task needs the service 'map'"),
    ({"uavs": [UAV]}, "1, at up to 10 m/s; hovering takes 168 W", None),  # 79.86 W + 88.63 W
    ({"uavs": [UAV | {"battery": 84.245}]}, "at least 500 ms", "uavs.0 lands after 500 ms"),
    (
        {"rsus__server__power": {"idle": 50, "asleep": 5, "wake": 2}},
        "50 W idle and 5 W asleep, over 1 site; waking takes 2 s",
        "give cost.infrastructure_weight",
    ),
    (  # the task alone asks for all of two cores at 2 GHz
        {"rsus__server__background": {"load": 0.25}},
        "background jobs keep 25.0% of 1 server busy",
        "would be at 125.0%",
    ),
    ({"prices": {"edge": {"per_cycle": 1e-9, "per_bit": 1e-7}}}, "local 0, edge 5", None),
    ({"rsus__link__channels": 4}, "the uplink has 4 subchannels", None),
]


@pytest.mark.parametrize(("changes", "line", "warning"), CHECKS)
def test_check_describes_each_model_and_warns(changes, line, warning, tmp_path):
    scenario = simple(**changes)
    (tmp_path / "s.yaml").write_text(yaml.safe_dump(scenario.to_dict()))
    said = cli("check", tmp_path / "s.yaml").stdout
    assert line in said and (warning in said if warning else "Warning" not in said)
    assert len(vecsim.check(scenario)["warnings"]) == bool(warning)


def lines_of(ax):
    names = [text.get_text() for text in ax.get_legend().get_texts()]
    return dict(zip(names, ax.lines, strict=True))


def test_the_battery_figure_follows_the_levels():
    battery = {"capacity": 6, "initial": 5, "harvest": 1}
    scenario = simple(vehicles__battery=battery, power__local=1, duration=4)
    mean = lines_of(vecsim.plot(vecsim.run(scenario, "local"), "battery"))["mean"]
    assert mean.get_ydata()[:4] == approx([5, 2, 3, 4])  # the task takes 4 J at 0 s


def test_the_cache_figure_counts_fetches():
    scenario = simple(**SERVICE, job__size=0, job__arrivals={"at": [2, 8]}, duration=10)
    fetches = lines_of(vecsim.plot(vecsim.run(scenario, "edge"), "cache"))["fetches"]
    assert fetches.get_ydata().tolist() == (fetches.get_xdata() >= 2).tolist()


def test_the_sleep_figure_shows_when_each_server_slept():
    scenario = simple(sites=[[0, 0], [500, 0]], rsus__server__power={"idle": 1}, duration=10)
    run = vecsim.run(
        scenario,
        lambda obs: vecsim.Decision(vecsim.LOCAL, controls={"sleep": [False, 2 <= obs.time < 7]}),
    )
    awake, sleeper = vecsim.plot(run, "sleep").images[0].get_array()
    assert not awake.any() and sleeper.tolist() == approx([0] * 40 + [100] * 100 + [0] * 60)


def test_the_map_shows_a_uavs_path():
    def east_then_north(obs):
        velocity = {"vx": [10 * (obs.time < 3)], "vy": [5 * (3 <= obs.time < 5)]}
        return vecsim.Decision(vecsim.LOCAL, controls={"uavs": velocity})

    ax = vecsim.plot(vecsim.run(simple(uavs=[UAV], duration=6), east_then_north), "map")
    assert {*map(tuple, ax.lines[-1].get_xydata().round(6))} == {(0, 50), (30, 50), (30, 60)}


def test_a_run_has_only_the_figures_of_its_models():
    with pytest.raises(vecsim.VecsimError, match="lacks the model that 'cache' shows"):
        vecsim.plot(vecsim.run(simple()), "cache")
