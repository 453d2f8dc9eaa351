"""Which features a scenario turns on. Each is found by its name, so the core imports none."""

from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import Any

from vecsim.engine.feature import Feature, install
from vecsim.errors import ScenarioError
from vecsim.scenario.scenario import Scenario

# By name: its class in vecsim.engine.features, and whether a scenario asks for it. Their hooks are
# called in this order, and then those of the user's own features; but `assign` and `veto` are
# called for the user's features first.
_BUILT_IN: dict[str, tuple[str, Callable[[Scenario], Any]]] = {
    "failures": ("failures.feature:Failures", lambda scenario: True),
    "graphs": ("graphs.feature:Graphs", lambda scenario: scenario.subtask_names),
    "v2v": ("v2v.feature:V2v", lambda scenario: scenario.v2v),
    "uavs": ("uavs.feature:Uavs", lambda scenario: scenario.uavs),
    "channel": (
        "channel.feature:LiveChannels",
        lambda scenario: any(each.is_live for each in scenario.links.values()),
    ),
    "subchannels": (
        "subchannels.feature:Subchannels",
        lambda scenario: any(each.channels > 1 for each in scenario.links.values()),
    ),
    "background": (
        "background.feature:Background",
        lambda scenario: scenario.background_loads,
    ),
    "sleep": ("sleep.feature:Sleep", lambda scenario: any(s.power for s in scenario.site_servers)),
    "services": ("services.feature:Services", lambda scenario: scenario.services),
    "battery": ("battery.feature:Batteries", lambda scenario: scenario.vehicles.battery),
}
_OF_BUNDLED_TABLES = "helpers", "inputs", "placements", "caches", "wires"  # in `obs.features`


def start_features(sim: Any) -> None:
    """Fill `sim.features`, and connect each to the core."""

    def start(name: str, build: Callable[[Any], Feature], own_index: int | None) -> None:
        sim.system.starting = name
        feature = build(sim)
        feature.name, sim.features[name] = name, feature
        install(feature, sim.system, own_index)

    for name, (path, wanted) in _BUILT_IN.items():
        if wanted(sim.scenario):
            start(name, resolve_name(f"vecsim.engine.features.{path}"), None)
    for index, own in enumerate(sim.scenario.features):
        if own.name in (*_BUILT_IN, *_OF_BUNDLED_TABLES, *sim.features):
            raise ScenarioError(f"features: the name '{own.name}' is taken; use another.")
        start(own.name, partial(own.build, "feature"), index)
