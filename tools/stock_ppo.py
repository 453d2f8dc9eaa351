"""Train Stable-Baselines3's PPO by the first example of docs/guides/environments.md.

python tools/stock_ppo.py [--seeds 0 1 2] [--work DIR]
"""

import argparse
import re
import time
from pathlib import Path
from typing import Any

import torch
from stable_baselines3 import PPO

import vecsim

PAGE = Path(__file__).parent.parent / "docs/guides/environments.md"
WORK, STEPS, SEEDS = Path("studies/leaderboard"), 1_000_000, (0, 1, 2)


class Trained:
    """The model of one seed as a policy. `seconds` is the CPU time of its training."""

    def __init__(self, seed: int, work: Path) -> None:
        example = _example()
        self._path, self._options = work.resolve() / f"ppo-{seed}.zip", example["options"]
        if not self._path.exists():
            torch.set_num_threads(1)
            started = time.process_time()
            model = example["train"](STEPS, seed)
            model.training_seconds = time.process_time() - started
            work.mkdir(parents=True, exist_ok=True)
            model.save(self._path)
        self.seconds: float = vars(PPO.load(self._path))["training_seconds"]

    def reset(self, scenario: vecsim.Scenario, rng: Any) -> None:
        torch.set_num_threads(1)
        model, env = PPO.load(self._path), vecsim.TaskEnv(scenario, **self._options)
        self._policy = env.as_policy(lambda state: model.predict(state, deterministic=True)[0])

    def decide(self, obs: vecsim.Observation) -> vecsim.Decision:
        return self._policy.decide(obs)


def _example() -> dict[str, Any]:
    """What the page's first example defines, so that the figure is that of the text."""
    names: dict[str, Any] = {}
    exec(re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.S)[0], names)
    return names


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    parser.add_argument("--work", type=Path, default=WORK)
    args = parser.parse_args()
    for seed in args.seeds:
        policy = Trained(seed, args.work)
        cost = vecsim.run("highway", policy, trace=False).summary["cost"]["mean"]
        print(f"seed {seed}: {policy.seconds:.0f} CPU-seconds, {cost:.4f} a task", flush=True)


if __name__ == "__main__":
    main()
