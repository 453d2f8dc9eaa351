"""Run every policy on every bundled scenario, and rewrite the leaderboard's tables.

python tools/leaderboard.py [--only NAME...] [--bologna SCENARIO.yaml] [--jobs N] [--work DIR]
"""

import argparse
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from stock_ppo import SEEDS, Trained
from tuned_baselines import GRIDS, tuned

import vecsim

ROOT = Path(__file__).parent.parent
PAGE, PRETRAINED = ROOT / "docs/background/leaderboard.md", ROOT / "agents" / "pretrained"

TUNED = {"train": "priced", "name": "priced, tuned"}
RULES = ["priced", "greedy", "local", "edge", "cloud", "random"]
CHECKPOINTS = ["ddpg.pt", "general.pt"]


def trained(agent: str, how: str = "trained here", **settings: Any) -> dict[str, Any]:
    return {"train": agent, "name": f"{agent}, {how}", "settings": settings}


HALF: dict[str, Any] = {
    "episodes": 50,
    "updates": 6000,
    "trials": 0,
}  # of the default training, for small scenarios
UNTRAINED = trained("ddpg", "untrained", episodes=0, trials=0, rounds=1)
LASTING = [trained("ddpg", **HALF), trained("ddpg", "discount=0", discount=0, **HALF), UNTRAINED]
HIGHWAY = [
    "dqn.pt",
    trained("sac", episodes=50, updates=6000),
    UNTRAINED,
    trained("ddpg", "prices only", episodes=0, rounds=1),
    trained("ddpg", "from scratch", forecast=False),
    *(
        trained(each, "from scratch", forecast=False, **HALF | {"episodes": 200})
        for each in ("dqn", "sac")
    ),
]
# The first is the baseline. On highway, the bundled checkpoints are the ddpg and dqn trained there.
BOARDS: dict[str, dict[str, Any]] = {
    "highway": {"policies": [TUNED, *HIGHWAY], "seeds": 10},
    "city": {"policies": [TUNED], "seeds": 5},
    "todm": {"policies": ["optimal", TUNED], "seeds": 20},
    "nlddpg": {"policies": ["optimal", TUNED], "seeds": 20, "metrics": ["total_cost"]},
    "graphs": {"policies": [TUNED, "heft"], "seeds": 5},
    "v2v": {"policies": [TUNED, "v2v share=0.5"], "seeds": 5},
    "outages": {"policies": [TUNED], "seeds": 5},
    **{name: {"policies": LASTING, "seeds": 10} for name in GRIDS},
}
# No part of the training of general.pt.
HELD_OUT = {
    "highway, half the load": ("highway", {"vehicles.mobility.count": 58}),
    "highway, 1.2 times the load": ("highway", {"vehicles.mobility.count": 138}),
    "highway, 8 cores of 2.5 GHz": ("highway", {"rsus.server": {"cores": 8, "cpu": "2.5 GHz"}}),
    "highway, capacity=4": ("highway", {"rsus.server.capacity": 4}),
    "highway, miss_penalty=20": ("highway", {"cost.miss_penalty": 20}),
}


def estimate(found: Mapping[str, float], spec: str, over: float = 1.0) -> str:
    half = (found["high"] - found["low"]) / 2
    return f"{found['mean'] / over:{spec}} ± {half / over:{spec.lstrip('+')}}"


def gap(entry: Mapping[str, Any], baseline: Mapping[str, Any], metric: str) -> str:
    if not entry["difference"]:
        return ""
    return estimate(entry["difference"][metric], "+,.2%", baseline[metric]["mean"])


def training_time(entry: Mapping[str, Any], known: Mapping[str, float]) -> str:
    seconds = known.get(entry["name"], entry["training_seconds"])
    if entry["name"].endswith(".pt"):
        seconds = torch.load(PRETRAINED / entry["name"], weights_only=True)["training"][
            "cpu_seconds"
        ]
    return "" if seconds is None else f"{seconds:.0f}"


def board(name: str, work: Path, jobs: int | None) -> Iterator[str]:
    study = {"name": name, "scenario": name, **BOARDS[name]}
    baselines = tuned(name, work / f"{name}-tuning", jobs) if name in GRIDS else []
    stock = {f"PPO, training {n + 1}": Trained(n, work) for n in SEEDS if name == "highway"}
    objects = [{"policy": each, "name": label, "files": []} for label, each in stock.items()]
    rules = [each for each in RULES if each != "cloud" or vecsim.load_scenario(name).cloud]
    study["policies"] = [*baselines, *study["policies"], *objects, *CHECKPOINTS, *rules]
    result = vecsim.sweep(study, out=work / name, jobs=jobs)
    (metric, described), first = next(iter(result.metrics.items())), result.policies[0]
    against = "the best baseline" if baselines else first["name"]
    yield f"| policy | {described.title} | against {against} | on time | training, CPU-s |"
    yield "|---|--:|--:|--:|--:|"
    for entry in sorted(result.policies, key=lambda entry: entry[metric]["mean"]):
        cells = (
            entry["name"] + " \\*" * entry["backlog_growing"],
            estimate(entry[metric], ".4f" if first[metric]["mean"] < 1 else ",.3f"),
            gap(entry, first, metric),
            f"{entry['on_time_rate']['mean']:.1%}",
            training_time(entry, {label: each.seconds for label, each in stock.items()}),
        )
        yield f"| {' | '.join(cells)} |"


def held_out(bologna: Path, out: Path, jobs: int | None) -> Iterator[str]:
    yield "| scenario | priced, tuned | `priced` against it | `general.pt` against it | `general.pt` against `priced` |"  # noqa: E501
    yield "|---|--:|--:|--:|--:|"
    # Its load changes along the trace, so its prices are judged in several windows of it.
    windows = {"settings": {"episode_tasks": 4000, "evaluation_episodes": 4}}
    studies = {
        name: {"scenario": scenario, "set": changes, "policies": [TUNED], "seeds": 5}
        for name, (scenario, changes) in HELD_OUT.items()
    } | {"Bologna": {"scenario": str(bologna), "policies": [TUNED | windows], "seeds": 3}}
    ratios = []
    for index, (name, study) in enumerate(studies.items()):
        study["policies"] += ["priced", "general.pt"]  # type: ignore[operator]
        best, priced, general = vecsim.sweep(study, out=out / str(index), jobs=jobs).policies
        ratios.append(general["cost"]["mean"] / priced["cost"]["mean"] - 1)
        gaps = " | ".join(gap(entry, best, "cost") for entry in (priced, general))
        yield f"| {name} | {estimate(best['cost'], '.4f')} | {gaps} | {ratios[-1]:+.2%} |"
    yield f"| mean | | | | {fmean(ratios):+.2%} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*BOARDS, "held-out"])
    parser.add_argument("--bologna", type=Path, help="Without it, the held-out table stays as is.")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--work", type=Path, default=Path("studies/leaderboard"))
    args = parser.parse_args()
    for name in args.only or [*BOARDS, "held-out"]:
        if name in BOARDS:
            table = "\n".join(board(name, args.work, args.jobs))
        elif args.bologna:
            table = "\n".join(held_out(args.bologna, args.work / name, args.jobs))
        else:
            continue
        print(name, table, sep="\n", flush=True)
        before, mark, after = PAGE.read_text("utf-8").partition(f"<!-- {name} -->\n")
        PAGE.write_text(f"{before}{mark}{table}\n{_without_table(after)}", "utf-8")


def _without_table(text: str) -> str:
    return re.sub(r"\A(\|.*\n)*", "", text)


if __name__ == "__main__":
    main()
