"""Metrics that are worked out from a whole trace: the built-in ones, and those of users."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from vecsim.errors import VecsimError
from vecsim.plugins import model_named
from vecsim.trace.analysis import age
from vecsim.trace.analysis import spans as steps
from vecsim.trace.analysis.slots import core_shares

Trace = Any  # the class imports this module, for its method `metric`


def _ages(trace: Trace) -> tuple[float | None, float | None]:
    legs = trace.columns("world/legs", ["vehicle", "end"])
    tasks = trace.columns("tasks", age.NEEDED)
    ends = np.zeros(np.append(legs.vehicle, tasks.vehicle).max(initial=0) + 1)
    np.maximum.at(ends, legs.vehicle, legs.end.clip(max=_end_of_arrivals(trace)))
    return age.ages(tasks, trace.scenario.warmup, ends)


def _utilisation(trace: Trace) -> float | None:
    """The mean of the summary's `core_utilisation`, with each site counting for its capacity."""
    if trace.manifest["version"] == 1:
        return _utilisation_in_format_1(trace)
    sites = trace.columns("world/sites")
    shares = [site["core_utilisation"] or 0.0 for site in trace.summary["sites"]]
    capacity = sites.cores * sites.cpu
    return (
        float(capacity @ shares / capacity.sum())
        if shares and 0 < capacity.sum() < math.inf
        else None
    )


def _utilisation_in_format_1(trace: Trace) -> float | None:
    """Its summary has no sites. It has no background load either, so the tasks tell all."""
    sites, start, end = trace.columns("world/sites"), trace.scenario.warmup, _end_of_arrivals(trace)
    capacity, cycles = float(sites.cores @ sites.cpu) * (end - start), 0.0
    if not 0 < capacity < math.inf:
        return None
    for batch in trace.batches():
        spans = steps.spans(batch)
        spans = spans.take((spans.step == steps.COMPUTE) & (spans.node >= 0))
        seconds = spans.end.clip(start, end) - spans.start.clip(start, end)
        cycles += float(seconds @ (sites.cpu[spans.node] * core_shares(batch.parts, spans)))
    return cycles / capacity


def _end_of_arrivals(trace: Trace) -> float:
    stopped = trace.manifest["stopped_at"]
    return min(trace.summary["duration"], trace.last_settled if stopped is None else stopped)


OF_A_TRACE: dict[str, Callable[[Trace], float | None]] = {
    "age_mean": lambda trace: _ages(trace)[0],
    "age_peak": lambda trace: _ages(trace)[1],
    "utilisation": _utilisation,
}


def evaluate(name: str, trace: Trace) -> float | None:
    """The value of a built-in or registered metric; None if this run has none."""
    value: Any = (OF_A_TRACE.get(name) or model_named("metric", name, tuple(OF_A_TRACE)))(trace)
    if value is not None and (not isinstance(value, Real) or math.isinf(value)):
        raise VecsimError(
            f"the metric '{name}' returned {value!r:.80}; return one finite number, or None."
        )
    return None if value is None or math.isnan(value) else float(value)
