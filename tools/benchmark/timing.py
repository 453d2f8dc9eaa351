"""CPU time, of a whole process or of one call."""

import gc
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent
LOAD = HERE / "load.yaml"

Table = Iterator[Sequence[str]]  # its header, and then its rows


class Setup(NamedTuple):
    repeats: int
    scenarios: list[Path]  # besides the bundled ones


class Usage(NamedTuple):
    cpu: float  # s, with that of its workers
    memory: float  # MB at the peak


# A child's peak memory starts from its parent's, so a small process stands between them.
_WATCHER = """
import os, subprocess, sys
child = subprocess.Popen([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(bool(status))
"""


def python(*arguments: object, interpreted: bool = False) -> Usage:
    line = [sys.executable, "-c", _WATCHER, *map(str, arguments)]
    environment = os.environ | ({"VECSIM_INTERPRETED": "1"} if interpreted else {})
    done = subprocess.run(line, capture_output=True, text=True, env=environment)
    if done.returncode:
        sys.exit(f"{' '.join(line[3:])} failed:{os.linesep}{done.stderr}")
    cpu, peak = map(float, done.stdout.split())
    return Usage(cpu, peak / 1e6 * (1 if sys.platform == "darwin" else 1024))


def command(*arguments: object, interpreted: bool = False) -> Usage:
    return python("-m", "vecsim", *arguments, interpreted=interpreted)


def run_command(
    scenario: object, policy: str, settings: dict[str, Any], interpreted: bool = False
) -> Usage:
    overrides = [f"--set={key}={value}" for key, value in settings.items()]
    shutil.rmtree("run", ignore_errors=True)  # so that replacing an earlier run is not timed
    line = "run", scenario, "--policy", policy, "--out", "run", *overrides
    return command(*line, interpreted=interpreted)


def call(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    """The CPU seconds that it takes, and what it returns."""
    gc.collect()  # or it would pay for what the one before left
    start = time.process_time()
    result = work(*arguments, **options)
    return time.process_time() - start, result


def in_turn(repeats: int, *measures: Callable[[], float]) -> list[tuple[float, float]]:
    """For each, the median, and the median ratio to the first in the same round. They take turns
    because a machine's own speed drifts."""
    rounds = [[measure() for measure in measures] for _ in range(repeats)]
    return [
        (median(each[index] for each in rounds), median(each[index] / each[0] for each in rounds))
        for index in range(len(measures))
    ]
