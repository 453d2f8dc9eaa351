"""Time `vecsim run` against the yardstick: whole-process CPU time, in alternating pairs.

python tools/benchmark.py [--seconds 100 1000] [--pairs 5] [--policy edge]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Usage:
    cpu: float  # s
    memory: float  # MB at the peak


def measure(*arguments: str | Path) -> Usage:
    """Run Python with these arguments, in a scratch folder."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * bytes_per_unit / 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, nargs="+", default=[100, 1000], help="simulated")
    parser.add_argument("--pairs", type=int, default=5)
    parser.add_argument("--policy", default="edge")
    parser.add_argument("--scenario", type=Path, default=HERE / "benchmark.yaml")
    parser.add_argument("--yardstick", type=Path, default=HERE / "yardstick.py")
    args = parser.parse_args()

    print("    tasks  vecsim s  yardstick s  ratio (range)     peak MB")
    for seconds in args.seconds:
        command = ["run", args.scenario.resolve(), "--policy", args.policy]
        pairs = [
            (
                measure("-m", "vecsim", *command, "--set", f"duration={seconds}"),
                measure(args.yardstick.resolve(), str(seconds)),
            )
            for _ in range(args.pairs)
        ]
        ratios = [ours.cpu / theirs.cpu for ours, theirs in pairs]
        ours_cpu, their_cpu = (
            median(each.cpu for each in side) for side in zip(*pairs, strict=True)
        )
        print(
            f"{seconds * 1000:9,} {ours_cpu:9.2f} {their_cpu:12.2f}  {median(ratios):.2f} "
            f"({min(ratios):.2f}-{max(ratios):.2f}) {max(ours.memory for ours, _ in pairs):8.0f}"
        )


if __name__ == "__main__":
    main()
