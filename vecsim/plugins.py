"""Learners and checkpoint formats, which register as entry points."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

# Each names a learner with `check(scenarios, settings)` and `train_on(job)`.
AGENTS = "vecsim.agents"

# By file suffix. Each names a module with `load_policy(path)` and `bundled()`.
CHECKPOINTS = "vecsim.checkpoints"


@cache
def plugins(group: str) -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=group)}
