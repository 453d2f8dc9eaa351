"""What a class of task asks for on average, whether the scenario or a table says it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vecsim.scenario.distributions import Quantity, expected, largest, smallest
from vecsim.scenario.tasks import PerBit, TaskClass
from vecsim.world.task_list import TaskList


class Observed(NamedTuple):
    low: float
    high: float
    mean: float


@dataclass(frozen=True)
class Demand:
    rate: float  # of the whole fleet, per second
    size: Observed
    cycles: Observed
    longest_deadline: float  # 0 if there is none


def demand_of(
    spec: TaskClass, listed: TaskList | None, vehicles: float, slot: float, duration: float
) -> Demand:
    rows = listed.rows.take(slice(listed.rows.time.searchsorted(duration))) if listed else None

    def observed(name: str, given: Quantity | None) -> Observed:
        if given is not None:
            return Observed(smallest(given), largest(given), expected(given))
        values = rows[name][np.isfinite(rows[name])] if rows and name in rows else np.empty(0)
        return (
            Observed(float(np.min(values)), float(np.max(values)), float(np.mean(values)))
            if len(values)
            else Observed(0, 0, 0)
        )

    size = observed("size", spec.size)
    cycles = observed(
        "cycles", spec.cycles.cycles if isinstance(spec.cycles, PerBit) else spec.cycles
    )
    if is_per_bit(spec, listed):
        cycles = Observed(cycles.low * size.low, cycles.high * size.high, cycles.mean * size.mean)
    rate = (
        vehicles * spec.arrivals.mean_rate(slot, duration) if rows is None else len(rows) / duration
    )
    return Demand(rate, size, cycles, observed("deadline", spec.deadline).high)


def is_per_bit(spec: TaskClass, listed: TaskList | None) -> bool:
    return isinstance(spec.cycles, PerBit) or bool(listed and listed.cycles_per_bit)
