"""How the files in this folder were made, by the vecsim of commit ec7f577. Never write them again
with a later one: they stand for what users stored."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

import vecsim

SHORT = {"episodes": 4, "rounds": 1, "evaluation_episodes": 1, "batch": 8, "hidden": 4}
TRAININGS = {
    "ddpg": ("lot.yaml", SHORT | {"adapt_prices": True}),
    "priced": ("lot.yaml", {"rounds": 1}),
    "todm-ddpg": ("todm", SHORT | {"learning_starts": 10}),
}


def interrupt(done):
    raise KeyboardInterrupt


vecsim.export(vecsim.run("town.yaml", "random", 1, out="town"), "town-events.csv", "csv", "events")
vecsim.run("lot.yaml", "priced", out="lot")

vecsim.sweep("study.yaml", out="study", jobs=1)
shutil.rmtree("study/figures")  # to keep this folder small

costs = {}
for agent, (scenario, settings) in TRAININGS.items():
    vecsim.train(scenario, agent, f"{agent}.pt", settings=settings, curve_files=False)
    costs[agent] = vecsim.run(scenario, f"{agent}.pt").summary["cost"]["mean"]
Path("costs.json").write_text(json.dumps(costs, indent=2) + "\n")

with suppress(KeyboardInterrupt):
    vecsim.train("lot.yaml", "priced", "cut.pt", curve_files=False, on_progress=interrupt)
