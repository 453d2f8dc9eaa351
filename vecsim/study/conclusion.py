"""What a study found, in words."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

from vecsim.study.intervals import BySeed, holm, paired_p_value
from vecsim.study.metrics import Metric
from vecsim.wording import figure, percent

_LEVEL = 0.05

Samples = Mapping[str, Mapping[str, BySeed]]  # a metric's values by point, policy and seed


@dataclass(frozen=True)
class _Lead:
    """The first two policies at one point, with their means and the corrected p-value."""

    best: str
    runner_up: str
    first: float
    second: float
    p: float | None

    @property
    def significant(self) -> bool:
        return self.p is not None and self.p < _LEVEL


def conclude(samples: Samples, metric: Metric) -> list[str]:
    """The finding, then one sentence for each point if there are several, then the method.

    The best policy is picked after the results are known, so every pair counts as a comparison.
    """
    sign = 1 if metric.better == "lower" else -1
    tests, means = {}, {}
    for point, policies in samples.items():
        found = {name: fmean(values.values()) for name, values in policies.items() if values}
        if len(found) > 1:
            means[point] = dict(sorted(found.items(), key=lambda each: sign * each[1]))
            for pair in combinations(means[point], 2):
                if (p := paired_p_value(*map(policies.__getitem__, pair))) is not None:
                    tests[point, *pair] = p
    corrected = dict(zip(tests, holm(list(tests.values())), strict=True))
    leads = {}
    for point, ranked in means.items():
        (best, first), (runner_up, second), *_ = ranked.items()
        leads[point] = _Lead(
            best, runner_up, first, second, corrected.get((point, best, runner_up))
        )
    lines = [
        (f"At {point}: " if point else "") + _in_words(each, metric)
        for point, each in leads.items()
    ]
    if len(leads) > 1:
        lines.insert(0, _overall(list(leads.values()), metric))
    if tests:
        correction = f", with Holm's correction for all {len(tests):,} comparisons"
        lines.append(f"The test is a paired t-test at the 5% level{correction * (len(tests) > 1)}.")
    return lines


def _in_words(lead: _Lead, metric: Metric) -> str:
    def shown(value: float) -> str:
        return f"{100 * value:.2f}%" if metric.unit == "%" else figure(value, metric.unit, digits=4)

    gap = abs(lead.first - lead.second)
    if gap <= 1e-12 * abs(lead.first):
        return f"{lead.best} and {lead.runner_up} tie, with {metric.label} {shown(lead.first)}."
    margin = percent(gap / abs(lead.second)) if lead.second else shown(gap)
    if metric.unit == "%":
        margin = f"{figure(100 * gap, digits=2)} points"
    said = (
        f"{lead.best} {_rank(metric)}, with {metric.label} {shown(lead.first)}. That is {margin} "
        f"{'below' if lead.first < lead.second else 'above'} the runner-up, {lead.runner_up} "
        f"({shown(lead.second)})"
    )
    if lead.p is None:
        return f"{said}; there are too few seeds to tell whether this is chance."
    p = "p < 0.001" if lead.p < 0.001 else f"p = {lead.p:.2g}"
    if lead.significant:
        return f"{said}, and the difference is significant ({p})."
    return f"{said}, but the difference is not significant ({p})."


def _overall(leads: list[_Lead], metric: Metric) -> str:
    wins = Counter(lead.best for lead in leads if lead.significant)
    said = [
        f"{name} {_rank(metric)} by a significant margin at {count:,}"
        for name, count in wins.most_common()
    ]
    if undecided := len(leads) - wins.total():
        said.append(f"no policy is significantly ahead at {undecided:,}")
    said[0] += f" of the {len(leads):,} points"
    return f"By {metric.label}, {'; '.join(said)}."


def _rank(metric: Metric) -> str:
    return "is best" if metric.better else "is highest"
