"""What others add to vecsim: learners and checkpoint formats, and models of their own."""

from collections.abc import Callable
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from vecsim.errors import ScenarioError, VecsimError, suggest

# Each names a learner with `check(scenarios, settings)` and `train_on(job)`.
AGENTS = "vecsim.agents"

# By file suffix. Each names a module with `load_policy(path)` and `bundled()`.
CHECKPOINTS = "vecsim.checkpoints"

ROLES = "channel", "mobility", "arrivals", "queue", "cost", "feature"

registered: dict[tuple[str, str], Callable[..., Any]] = {}


@cache
def plugins(group: str) -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=group)}


def register(role: str, name: str, model: Callable[..., Any]) -> None:
    """Give a model of your own a name that scenarios can use.

    `role` is channel, mobility, arrivals, queue, cost or feature. An installed package can do the
    same with an entry point in the group `vecsim.ROLE`.
    """
    if role not in ROLES:
        raise VecsimError(f"unknown role '{role}'; {suggest(role, ROLES)}")
    registered[role, name.lower()] = model


def model_named(role: str, name: str, built_in: tuple[str, ...] = ()) -> Callable[..., Any]:
    if model := registered.get((role, name.lower())):
        return model
    if entry := plugins(f"vecsim.{role}").get(name):
        return entry.load()
    known = [
        *built_in,
        *(each for of, each in registered if of == role),
        *plugins(f"vecsim.{role}"),
    ]
    remedy = f"{suggest(name, known)} Or else" if known else "first"
    raise ScenarioError(
        f"there is no {role} model '{name}'; {remedy} call vecsim.register('{role}', '{name}', "
        "...), in your script or your policy's file."
    )
