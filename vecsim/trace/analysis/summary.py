"""A run's headline figures: for all tasks, for each class, and for each place that ran them."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vecsim.columns import Array, Columns
from vecsim.model.codes import CLOUD, DECLINED, LOCAL, ON_TIME, OUTCOMES, V2V
from vecsim.model.tolerance import INSTANT
from vecsim.scenario.scenario import Scenario
from vecsim.trace.analysis.percentiles import Percentiles

_FOR_LATENCIES = "created", "latency", "task_class", "target"
SUMMARY_COLUMNS = *_FOR_LATENCIES, "settled", "outcome", "energy", "cost", "share"
_LEVELS = 50, 95, 99
_BACKLOG_SAMPLES = 40

Charge = tuple[float, str, float]  # time (s), name, amount


@dataclass(frozen=True)
class RunFacts:
    scenario: Scenario
    seed: int
    policy: str
    duration: float


def add_up_charges(totals: dict[str, float], charges: Iterable[Charge], warmup: float) -> None:
    """Add to `totals`, by name, the charges from the time `warmup` (s) on."""
    for time, name, amount in charges:
        if time >= warmup - INSTANT:
            totals[name] = totals.get(name, 0.0) + float(amount)


def summarise(
    facts: RunFacts,
    chunks: Callable[[Sequence[str]], Iterable[Columns]],
    charges: Mapping[str, float],
    arrivals_until: float,
) -> dict[str, Any]:
    """`chunks` yields the named columns of all tasks, and is called twice. `charges` has the
    total of each name."""
    scenario, classes = facts.scenario, len(facts.scenario.tasks)

    # A cell is a class at a place. It counts in three groups: all (0), its class, and its place.
    def cells(tasks: Columns) -> Array:
        return (tasks.target - LOCAL) * classes + tasks.task_class

    def place_group(target: Any) -> Any:
        return 1 + classes + target - LOCAL

    def groups_of(cell: Array) -> Array:
        place, task_class = np.divmod(cell, classes)
        return np.array([0 * cell, 1 + task_class, place_group(place + LOCAL)])

    def latencies(tasks: Columns) -> tuple[Array, Array]:
        counted = (tasks.created >= scenario.warmup) & ~np.isnan(tasks.latency)
        return cells(tasks)[counted], tasks.latency[counted]

    totals, ranks = _Totals(place_group(0), groups_of), Percentiles(groups_of)
    backlog = _Backlog(arrivals_until)
    for tasks in chunks(SUMMARY_COLUMNS):
        backlog.add(tasks)
        ranks.add(*latencies(tasks))
        tasks = tasks.where(tasks.created >= scenario.warmup)
        totals.add(cells(tasks), tasks)
    percentiles = ranks.find(map(latencies, chunks(_FOR_LATENCIES)), len(totals.sums), _LEVELS)

    def figures(group: int) -> dict[str, Any]:
        return totals.figures(group, percentiles[group])

    targets = {"local": LOCAL, "v2v": V2V, "cloud": CLOUD}
    targets |= {f"server {index}": index for index in range(len(totals.sums) - place_group(0))}
    return {
        "scenario": scenario.name,
        "policy": facts.policy,
        "seed": facts.seed,
        "duration": facts.duration,
        "warmup": scenario.warmup,
        **totals.figures(0, percentiles[0], sum(charges.values())),
        "charges": dict(sorted(charges.items())),
        "backlog_growing": backlog.growing(),
        "classes": {name: figures(1 + index) for index, name in enumerate(scenario.class_names)},
        "servers": {
            name: figures(place_group(target))
            for name, target in targets.items()
            if totals.sums[place_group(target)].any()
        },
    }


class _Totals:
    """For each group: a count per outcome, then the sums of latency, energy, cost and share."""

    def __init__(self, groups: int, groups_of: Callable[[Array], Array]) -> None:
        self.sums, self._groups_of = np.zeros((groups, len(OUTCOMES) + 4)), groups_of

    def add(self, cell: Array, tasks: Columns) -> None:
        cells, kinds = cell.max(initial=0) + 1, len(OUTCOMES)
        counts = np.bincount(cell * kinds + tasks.outcome, minlength=cells * kinds)
        latency, share = (np.fmax(each, 0) for each in (tasks.latency, tasks.share))  # NaN to 0
        sums = [np.bincount(cell, x, cells) for x in (latency, tasks.energy, tasks.cost, share)]
        groups = self._groups_of(np.arange(cells))
        if (more := groups.max() + 1 - len(self.sums)) > 0:
            self.sums = np.concatenate([self.sums, np.zeros((more, kinds + 4))])
        np.add.at(self.sums, groups, np.column_stack([counts.reshape(cells, kinds), *sums]))

    def figures(self, group: int, percentiles: Array, charged: float = 0.0) -> dict[str, Any]:
        *sums, latency, energy, cost, share = self.sums[group].tolist()
        cost += charged
        counts = dict(zip(OUTCOMES, map(int, sums), strict=True))
        counted = sum(sums) - sums[DECLINED]
        finished = counts["on_time"] + counts["late"]
        return {
            "tasks": {"generated": sum(counts.values()), **counts},
            "on_time_rate": _mean(sums[ON_TIME], counted),
            "latency": {
                "mean": _mean(latency, finished),
                **{
                    f"p{level}": value if finished else None
                    for level, value in zip(_LEVELS, percentiles.tolist(), strict=True)
                },
            },
            "energy": {"total": energy, "mean": _mean(energy, counted)},
            "cost": {"total": cost, "mean": _mean(cost, counted)},
            "offloaded_share": _mean(share, counted),
        }


def _mean(total: float, count: float) -> float | None:
    return total / count if count else None


class _Backlog:
    """The number of open tasks at even moments while tasks arrived."""

    def __init__(self, end: float) -> None:
        self.step = max(end, 1e-9) / _BACKLOG_SAMPLES
        self.changes = np.zeros(_BACKLOG_SAMPLES + 1)

    def add(self, tasks: Columns) -> None:
        for times, sign in (tasks.created, 1), (tasks.settled, -1):
            sample = (times / self.step).clip(max=_BACKLOG_SAMPLES).astype(int)
            self.changes += sign * np.bincount(sample, minlength=len(self.changes))

    def growing(self) -> bool:
        """Whether it rose in each quarter after the first, and by more than chance would."""
        _, second, third, last = self.changes.cumsum()[:-1].reshape(4, -1).mean(axis=1)
        return bool(second < third < last and last > 1.5 * second + 3 * math.sqrt(second + 1))
