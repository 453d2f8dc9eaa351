"""Train the checkpoints that ship with vecsim, and compare them with the heuristics.

python tools/train_bundled.py [--evaluate-only]
"""

import argparse
from pathlib import Path
from statistics import fmean

import vecsim

PRETRAINED = Path(__file__).parent.parent / "agents" / "pretrained"
SEEDS = range(10)  # training takes its seeds from 2^32 up


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--evaluate-only", action="store_true")
    checkpoint = PRETRAINED / "ddpg.pt"
    if not parser.parse_args().evaluate_only:
        record = vecsim.train("highway", "ddpg", checkpoint, seed=0, force=True)
        print(f"trained in {record['cpu_seconds']} CPU-seconds")

    greedy = None
    for policy in "greedy", "priced", checkpoint:
        runs = [vecsim.run("highway", policy, seed, trace=False).summary for seed in SEEDS]
        cost = fmean(run["cost"]["mean"] for run in runs)
        on_time = fmean(run["on_time_rate"] for run in runs)
        greedy = greedy or cost
        name = Path(policy).name
        print(f"{name:8} cost {cost:.4f} ({cost / greedy - 1:+.1%}), on time {on_time:.1%}")


if __name__ == "__main__":
    main()
