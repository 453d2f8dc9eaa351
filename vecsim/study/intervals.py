"""Means over seeds with 95% intervals, and paired differences."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean, stdev
from typing import Any

from scipy.special import stdtr, stdtrit

BySeed = Mapping[int, float]

_ROUNDING = 1e-12  # a difference this small, relative to the values, is not a difference


def interval(values: BySeed) -> dict[str, Any]:
    """Student's t interval. One seed has a mean but no interval."""
    sample = list(values.values())
    if len(sample) < 2:
        return {"mean": sample[0] if sample else None, "low": None, "high": None}
    mean = fmean(sample)
    half = float(stdtrit(len(sample) - 1, 0.975)) * stdev(sample) / math.sqrt(len(sample))
    return {"mean": mean, "low": mean - half, "high": mean + half}


def paired_difference(values: BySeed, baseline: BySeed) -> dict[str, Any]:
    """`values` less `baseline`, seed by seed, so that the luck of the traffic cancels out."""
    seeds = [seed for seed in values if seed in baseline]
    found = interval({seed: values[seed] - baseline[seed] for seed in seeds})
    base = fmean(baseline[seed] for seed in seeds) if seeds else 0.0
    significant = None
    if found["low"] is not None:
        significant = max(found["low"], -found["high"]) > _ROUNDING * abs(base)
    return found | {"relative": found["mean"] / base if base else None, "significant": significant}


def paired_p_value(values: BySeed, others: BySeed) -> float | None:
    """Of the two-sided paired t-test. None if they share fewer than two seeds."""
    seeds = [seed for seed in values if seed in others]
    if len(seeds) < 2:
        return None
    differences = [values[seed] - others[seed] for seed in seeds]
    mean, error = abs(fmean(differences)), stdev(differences) / math.sqrt(len(seeds))
    if mean <= _ROUNDING * abs(fmean(others[seed] for seed in seeds)):
        return 1.0
    return 2 * float(stdtr(len(seeds) - 1, -mean / error)) if error else 0.0


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment: the chance of any false finding stays below the level."""
    adjusted, highest = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = highest = min(max(highest, (len(p_values) - rank) * p_values[index]), 1)
    return adjusted
