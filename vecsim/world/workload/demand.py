"""What a class of task asks for on average, whether the scenario or a table says it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vecsim.scenario.distributions import Quantity, expected, largest, smallest
from vecsim.scenario.scenario import Scenario
from vecsim.scenario.tasks import Arrivals, PerBit, TaskClass
from vecsim.world.workload.profile import arrival_profile
from vecsim.world.workload.task_list import TaskList


class Observed(NamedTuple):
    low: float
    high: float
    mean: float


@dataclass(frozen=True)
class Demand:
    rate: float  # of the whole fleet, per second
    peak_rate: float
    size: Observed
    cycles: Observed
    longest_deadline: float  # 0 if there is none


def demand_of(
    scenario: Scenario, index: int, listed: TaskList | None, makers: float, duration: float
) -> Demand:
    """`makers` is the mean number of vehicles on the map that make this class."""
    spec = scenario.tasks[index]
    rows = listed.rows.take(slice(listed.rows.time.searchsorted(duration))) if listed else None

    def observed(name: str, given: Quantity | None) -> Observed:
        if spec.subtasks and name != "deadline":
            low, high, mean = np.transpose(
                [np.sum([_stated(getattr(s, name)) for s in each], axis=0) for each in spec.graphs]
            )
            return Observed(float(low.min()), float(high.max()), float(mean.mean()))
        if given is not None:
            return _stated(given)
        values = rows[name][np.isfinite(rows[name])] if rows and name in rows else np.empty(0)
        return Observed(
            *(float(of(values)) if len(values) else 0.0 for of in (np.min, np.max, np.mean))
        )

    size = observed("size", spec.size)
    cycles = observed(
        "cycles", spec.cycles.cycles if isinstance(spec.cycles, PerBit) else spec.cycles
    )
    if is_per_bit(spec, listed):
        cycles = Observed(cycles.low * size.low, cycles.high * size.high, cycles.mean * size.mean)
    rate = (
        makers * steady_rate(spec.arrivals, scenario.slot, duration)
        if rows is None
        else len(rows) / duration
    )
    peak = rate
    if profile := arrival_profile(spec.arrivals, scenario):
        rate, peak = rate * profile.mean(0.0, duration), rate * profile.peak
    return Demand(rate, peak, size, cycles, observed("deadline", spec.deadline).high)


def steady_rate(arrivals: Arrivals, slot: float, duration: float) -> float:
    if arrivals.custom:
        return float(arrivals.custom.build("arrivals", np.random.default_rng(0)).mean_rate)
    return arrivals.mean_rate(slot, duration)


def _stated(quantity: Quantity) -> Observed:
    return Observed(smallest(quantity), largest(quantity), expected(quantity))


def is_per_bit(spec: TaskClass, listed: TaskList | None) -> bool:
    return isinstance(spec.cycles, PerBit) or bool(listed and listed.cycles_per_bit)
