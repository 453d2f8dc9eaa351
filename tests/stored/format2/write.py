"""How the files in this folder were made, by the vecsim of commit b089682. Never write them again
with a later one: they stand for what users stored."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

from toll import Toll

import vecsim

SHORT = {"episodes": 2, "rounds": 1, "evaluation_episodes": 1, "batch": 8, "hidden": 4}
TRAININGS = {"ddpg": SHORT | {"trials": 0}, "priced": {"rounds": 1, "trials": 12}}


def restless(obs):
    return vecsim.Decision(vecsim.EDGE, 0.8, controls={"sleep": True, "uavs": {"vx": 5, "vy": 5}})


def interrupt(done):
    raise KeyboardInterrupt


vecsim.register("feature", "toll", Toll)
trace = vecsim.run("depot.yaml", restless, 1, out="depot").trace
verdicts = [each.verdict for each in trace.explain_all(range(len(trace.tasks)))]
Path("verdicts.json").write_text(json.dumps(verdicts, indent=2) + "\n")
vecsim.run("depot.yaml", "greedy", 1, out="greedy")

vecsim.sweep("study.yaml", out="study", jobs=1)
shutil.rmtree("study/figures")  # to keep this folder small

costs = {}
for agent, settings in TRAININGS.items():
    vecsim.train("depot.yaml", agent, f"{agent}.pt", settings=settings, curve_files=False)
    costs[agent] = vecsim.run("depot.yaml", f"{agent}.pt").summary["cost"]["mean"]
Path("costs.json").write_text(json.dumps(costs, indent=2) + "\n")

with suppress(KeyboardInterrupt):
    vecsim.train("depot.yaml", "priced", "cut.pt", curve_files=False, on_progress=interrupt)
