"""Train the checkpoints that ship with vecsim.

python tools/train_bundled.py [ddpg] [dqn] [general]
"""

import argparse
from pathlib import Path
from typing import Any

import vecsim

PRETRAINED = Path(__file__).parent.parent / "agents" / "pretrained"

STREETS = {
    "name": "streets",
    "road": {"kind": "grid", "blocks": [4, 4], "block_length": "300 m"},
    "vehicles.mobility.speed": {"uniform": ["20 km/h", "60 km/h"]},
    "rsus.placement": {"kind": "cover", "count": 8},
    "rsus.link.kind": "urban_los",
    "rsus.handoff.kind": "a3",
}
RANDOMISED = {
    "slot": ["50 ms", "100 ms"],
    "vehicles.mobility.count": "40..160",
    "vehicles.cpu": ["1.5 GHz", "2 GHz", {"uniform": ["0.8 GHz", "2.5 GHz"]}],
    "rsus.radius": "230 m..400 m",
    "rsus.link.bandwidth": "15 MHz..30 MHz",
    "rsus.server.cores": "2..6",
    "rsus.server.cpu": "3.5 GHz..8 GHz",
    "cellular.link": [{"rate": "60 Mbit/s"}, {"rate": "120 Mbit/s"}, "macro"],
    "cloud.latency": "20 ms..60 ms",
    "tasks.perception.arrivals.poisson": "0.5..2.5",
    "tasks.perception.deadline": "350 ms..600 ms",
    "tasks.planning.arrivals.poisson": [0, 1, 1],
    "tasks.map.arrivals.poisson": [0, 0.1, 0.2],
    "tasks.map.deadline": ["3 s", None],
}

RECIPES: dict[str, dict[str, Any]] = {
    "ddpg": {"scenario": "highway", "agent": "ddpg"},
    "dqn": {"scenario": "highway", "agent": "dqn"},
    "general": {
        "scenario": ["highway", vecsim.load_scenario("highway", STREETS)],
        "agent": "ddpg",
        "vary": RANDOMISED,
        "settings": {
            "episodes": 200,
            "episode_tasks": 4000,
            "evaluation_episodes": 8,
            "adapt_prices": True,
        },
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(RECIPES))
    for name in parser.parse_args().names:
        out = PRETRAINED / f"{name}.pt"
        record = vecsim.train(out=out, force=True, curve_files=False, **RECIPES[name])
        costs = ", ".join(f"{each['cost']:.4f}" for each in record["evaluations"])
        print(f"{out.name}: {record['cpu_seconds']} CPU-seconds; evaluations {costs}", flush=True)


if __name__ == "__main__":
    main()
