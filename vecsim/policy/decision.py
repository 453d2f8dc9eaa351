"""A policy's answer for one slot."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vecsim.columns import Array
from vecsim.errors import DecisionError
from vecsim.model.codes import HOLD
from vecsim.model.tolerance import SHARE_TOLERANCE
from vecsim.scenario.links import CustomLink
from vecsim.scenario.scenario import Scenario

# The least allowed and the most. From 0 up, a smaller value counts as the least.
_ALLOCATION = {
    "helper": (-1, math.inf),
    "weight": (1e-6, 1e6),
    "power": (1e-12, math.inf),
    "frequency": (1, math.inf),
}


@dataclass(frozen=True)
class Decision:
    """For each task in `obs.tasks`, where it goes and how much of it. Scalars broadcast.

    `target` is EDGE (the serving RSU's server), CLOUD, LOCAL, a server's index, V2V (a nearby
    vehicle), or HOLD (ask again at the next boundary). `share` is the part to offload, from 0 to
    1; the vehicle runs the rest. Where a scenario admits only some tasks, those of the highest
    `rank` are admitted.

    `helper` names the vehicle for V2V, from `obs.helpers`; by default, or at -1, the nearest.
    `weight` is the upload's claim on a shared link, against 1 for the others. `power` (W) and
    `frequency` (Hz) lower the upload's radiated power and the speed of the vehicle's CPU. For these
    three, 0 means the least allowed: 1e-6, 1e-12 W and 1 Hz.
    """

    target: ArrayLike
    share: ArrayLike = 1.0
    rank: ArrayLike = 0.0
    helper: ArrayLike | None = None
    weight: ArrayLike | None = None
    power: ArrayLike | None = None
    frequency: ArrayLike | None = None


class Answer(NamedTuple):
    """A decision that has been checked, with a value for each task."""

    targets: list[int]
    shares: list[float]
    ranks: list[float]
    allocation: dict[str, list[float]]  # those of the further fields that were given


def unpack(decision: object, tasks: Array, servers: int, scenario: Scenario) -> Answer:
    """The answer for these task ids, or a `DecisionError`."""
    if not isinstance(decision, Decision):
        raise DecisionError(
            f"it returned {type(decision).__name__}; return vecsim.Decision(target, share)"
        )
    targets = _per_task(decision.target, "target", tasks)
    shares = _per_task(decision.share, "share", tasks)
    for target in set(targets):
        if not (HOLD <= target < servers and target == int(target)):
            indices = f", or a server's index from 0 to {servers - 1}" if servers else ""
            raise _refusal(
                tasks, targets, target, "target", f"EDGE, CLOUD, LOCAL, V2V or HOLD{indices}"
            )
    for share in set(shares):
        if not -SHARE_TOLERANCE <= share <= 1 + SHARE_TOLERANCE:
            raise _refusal(tasks, shares, share, "share", "a number from 0 to 1")
    ranks = _per_task(decision.rank, "rank", tasks)
    for rank in set(ranks):
        if math.isnan(rank):
            raise _refusal(tasks, ranks, rank, "rank", "a number")
    if targets and type(targets[0]) is not int:
        targets = list(map(int, targets))
    allocation = {}
    for name, (low, high) in _ALLOCATION.items():
        if (given := getattr(decision, name)) is not None:
            values, lowest = _per_task(given, name, tasks), min(low, 0)
            for value in set(values):
                if not lowest <= value <= high:
                    raise _refusal(
                        tasks, values, value, name, f"a number from {lowest} to {high:g}"
                    )
            allocation[name] = [max(value, low) for value in values]
    if "power" in allocation:
        _check_power_has_effect(scenario)
    return Answer(targets, shares, ranks, allocation)


def _check_power_has_effect(scenario: Scenario) -> None:
    for link in scenario.links.values():
        if isinstance(link, CustomLink) and not link.bandwidth:
            raise DecisionError(
                f"it sets power, but the channel '{link.name}' gives rates, which power cannot "
                "change; leave out power, or let the channel give snrs"
            )


def _per_task(given: Any, name: str, tasks: Array) -> list[Any]:
    if type(given) in (int, float):
        return [given] * len(tasks)
    try:
        values = np.asarray(given)
    except (ValueError, TypeError, RuntimeError) as error:
        raise DecisionError(f"its {name} is not an array of numbers ({error})") from None
    if values.dtype.kind not in "iufb":
        hint = "vecsim.EDGE, CLOUD, LOCAL or a server's index" if name == "target" else "numbers"
        raise DecisionError(f"its {name} is {given!r:.60}; use {hint}")
    if values.ndim == 0:
        return [values.item()] * len(tasks)
    if values.shape != tasks.shape:
        first = f" (from task {tasks[0]} on)" if len(tasks) else ""
        raise DecisionError(
            f"its {name} has the shape {values.shape}, but there are {len(tasks)} tasks{first}; "
            "give one value per task, or one scalar for all"
        )
    return values.tolist()


def _refusal(tasks: Array, values: list[Any], bad: Any, name: str, allowed: str) -> DecisionError:
    return DecisionError(f"task {tasks[values.index(bad)]} has the {name} {bad}; give {allowed}")
