"""Every feature through every interface, in a small town and in one with nine times its area."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from breadth import LASTING, MODELS
from timing import Setup, Table, call, run_command

import vecsim

_SIDES = 1, 3
_FEATURES = (
    {name: each for name, each in (MODELS | LASTING).items() if not name.startswith("the same")}
    | {"four UAVs": {"uavs": [{"at": [x, y]} for x in (100, 400) for y in (100, 400)]}}
    | {"`link: urban`": {"rsus.link": "urban"}, "traffic from SUMO": {}}
)


def _town(side: int, name: str) -> vecsim.Scenario:
    keys = {
        "duration": 23,
        "road": {"kind": "grid", "blocks": [4 * side, 3 * side], "block_length": 170},
        "vehicles": {"mobility": {"count": 67 * side**2, "speed": "35 km/h"}, "cpu": "1.3 GHz"},
        "rsus": {"radius": 230, "link": "urban_los", "server": {"cores": 6, "cpu": "4.5 GHz"}},
        "backhaul": {"rate": "2 Gbit/s", "latency": "1 ms"},
        "cloud": {"latency": "35 ms"},
        "tasks": [
            {
                "arrivals": {"poisson": 1.3},
                "size": 7e5,
                "cycles": 4e8,
                "result": 1e4,
                "deadline": 0.7,
            }
        ],
    }
    traffic = {"vehicles.mobility": {"kind": "sumo", "rate": 0.7 * side}} if "SUMO" in name else {}
    return vecsim.load_scenario(keys, _FEATURES[name] | traffic)


def _five_ways(scenario: vecsim.Scenario) -> list[float]:
    """Microseconds for each task or subtask."""
    policy = vecsim.Priced()

    def by_slot(env: Any) -> None:
        env.reset(seed=0)
        while not env.simulation.done:
            env.step(policy.decide(env.observation))

    def by_task(env: vecsim.TaskEnv) -> None:
        env.reset(seed=0)
        action = np.zeros(env.action_space.shape or (), np.float32)
        action[env.places.index("edge")] = action[-1] = 0.5
        while not env.step(action)[3]:
            pass

    vecsim.run(scenario, "local", trace=False)  # loads the libraries, and runs SUMO
    Path("town.yaml").write_text(json.dumps(scenario.to_dict()))
    seconds, result = call(vecsim.run, scenario, policy)
    found = (
        run_command("town.yaml", "priced", {}).cpu,
        seconds,
        call(by_task, vecsim.TaskEnv(scenario))[0],
        call(by_slot, vecsim.OffloadEnv(scenario))[0],
        call(by_slot, vecsim.ParallelOffloadEnv(scenario))[0],
    )
    rows = result.summary["tasks"]["generated"] * (len(scenario.subtask_names) or 1)
    return [1e6 * each / rows for each in found]


def features(setup: Setup) -> Table:
    yield (
        "added to the town",
        "command line",
        "`vecsim.run`",
        "`Task-v0`",
        "`Offload-v0`",
        "PettingZoo",
    )
    for name in _FEATURES:
        small, large = (_five_ways(_town(side, name)) for side in _SIDES)
        title = name.partition(", under the policy")[0]
        yield title, *(f"{a:.0f} / {b:.0f}" for a, b in zip(small, large, strict=True))
