"""The figures that a study keeps of each run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from vecsim.model.codes import OUTCOMES

Summary = Mapping[str, Any]


@dataclass(frozen=True)
class Metric:
    label: str
    unit: str
    read: Callable[[Summary], float | None]

    @property
    def scale(self) -> float:
        return 100 if self.unit == "%" else 1

    @property
    def title(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label


METRICS = {
    "cost": Metric("cost per task", "", lambda run: run["cost"]["mean"]),
    "total_cost": Metric("cost per run", "", lambda run: run["cost"]["total"]),
    "on_time_rate": Metric("on time", "%", lambda run: run["on_time_rate"]),
    "latency_mean": Metric("mean latency", "s", lambda run: run["latency"]["mean"]),
    "latency_p50": Metric("p50 latency", "s", lambda run: run["latency"]["p50"]),
    "latency_p95": Metric("p95 latency", "s", lambda run: run["latency"]["p95"]),
    "latency_p99": Metric("p99 latency", "s", lambda run: run["latency"]["p99"]),
    "energy": Metric("energy per task", "J", lambda run: run["energy"]["mean"]),
    "offloaded_share": Metric("share offloaded", "%", lambda run: run["offloaded_share"]),
    "total_energy": Metric("energy per run", "J", lambda run: run["energy"]["total"]),
}
USUAL_METRICS = ["cost", "on_time_rate", "latency_p50", "latency_p95", "latency_p99", "energy"]
COUNTS = "generated", *OUTCOMES


def measure(runs: Sequence[Summary]) -> dict[str, Any]:
    """One cell's figures: means over its episodes, and counts of tasks in all of them."""
    figures: dict[str, Any] = {}
    for name, metric in METRICS.items():
        values = [value for run in runs if (value := metric.read(run)) is not None]
        figures[name] = fmean(values) if values else None
    figures |= {count: sum(run["tasks"][count] for run in runs) for count in COUNTS}
    return figures | {"backlog_growing": any(run["backlog_growing"] for run in runs)}
