"""Checking the metrics that a study lists, before its first run."""

from collections.abc import Iterable, Sequence

from vecsim.engine.simulation import Simulation
from vecsim.errors import VecsimError, suggest
from vecsim.plugins import names_of, registered
from vecsim.scenario.scenario import Scenario
from vecsim.study.metrics import (
    FROM_THE_TRACE,
    METRICS,
    OTHER_COLUMNS,
    SHORT_NAMES,
    feature_figures,
)

_BUILT_IN = *METRICS, *FROM_THE_TRACE, *SHORT_NAMES


def traced_metrics(
    names: Sequence[str], scenarios: Iterable[Scenario], axes: Iterable[str]
) -> tuple[str, ...]:
    """Refuse a metric that no run would give, and return those that need a run's trace."""
    own, taken = names_of("metric"), {*_BUILT_IN, *OTHER_COLUMNS, *axes}
    figures = [SHORT_NAMES.get(name, name) for name in names if "." in SHORT_NAMES.get(name, name)]
    _check_figures(figures, scenarios)
    for name in names:
        is_own = name in own or ("metric", name.lower()) in registered
        if is_own and name in taken:
            raise VecsimError(
                f"metrics: a study already has a column '{name}'; register your metric under "
                "another name."
            )
        if not (is_own or name in _BUILT_IN or name in figures):
            raise VecsimError(
                f"metrics: unknown metric '{name}'; {suggest(name, [*_BUILT_IN, *own])} For one of "
                f"your own, call vecsim.register('metric', '{name}', ...) in your script or your "
                "policy's file."
            )
    return tuple(sorted(set(names) - {*METRICS, *SHORT_NAMES, *figures}))


def _check_figures(wanted: Sequence[str], scenarios: Iterable[Scenario]) -> None:
    """A run that is stopped at its first boundary shows which figures its features have."""
    known: set[str] = set()
    for scenario in scenarios:
        if known.issuperset(wanted):
            return
        known.update(feature_figures(Simulation(scenario, trace=False).stop().summary))
    if missing := [name for name in wanted if name not in known]:
        remedy = (
            suggest(missing[0], sorted(known))
            if known
            else f"give the scenario the feature '{missing[0].partition('.')[0]}'."
        )
        raise VecsimError(f"metrics: no run of this study has the figure '{missing[0]}'; {remedy}")
