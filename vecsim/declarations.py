"""What features declare, so that summaries, studies, reports and `check` need not name them."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

_BUNDLED = "uavs", "sleep", "services", "battery"  # in the order that their hooks are called


@dataclass(frozen=True, kw_only=True)
class FeatureChart:
    """A chart of the table that a feature has recorded: `Levels`, `Counts` or `States`.

    :param title: Its heading.
    :param label: What its values are, with their unit.
    :param note: A sentence below it.
    :param if_empty: What to say in its place if there is nothing to draw.
    """

    title: str
    label: str
    note: str = ""
    if_empty: str = "Nothing was recorded."


@dataclass(frozen=True, kw_only=True)
class Levels(FeatureChart):
    """Columns over time. In a long run, a point stands for several rows.

    :param lines: By each line's name, its column. A point is the mean of its rows.
    :param lowest: The same for lines whose points are the least of their rows.
    """

    lines: Mapping[str, str]
    lowest: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Counts(FeatureChart):
    """How many rows so far have had each of some words.

    :param column: The column that has the words.
    :param lines: By each line's name, its word.
    """

    column: str
    lines: Mapping[str, str]


@dataclass(frozen=True, kw_only=True)
class States(FeatureChart):
    """The share of the time that each server spent in a state. The table needs a column `server`,
    and a row for each change.

    :param column: The column that has the states.
    :param state: The one to show.
    """

    column: str
    state: str


_CHARTS = {each.__name__: each for each in (Levels, Counts, States)}


def stored_chart(chart: FeatureChart) -> dict[str, Any]:
    """As plain data, for a run's manifest."""
    return {"kind": type(chart).__name__, **asdict(chart)}


def chart_from(stored: Mapping[str, Any]) -> FeatureChart:
    """The inverse of `stored_chart`."""
    return _CHARTS[stored["kind"]](**{key: stored[key] for key in stored if key != "kind"})


class Figure(NamedTuple):
    """One of a feature's figures. `better` is "lower" or "higher", if either always is."""

    unit: str
    better: str = ""
    short_name: str = ""  # as a study's metric


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """A bundled model, whose folder also has `feature.py`, `survey.py` and `baselines.py`."""

    title: str  # of its line in a summary
    label: str  # of its line in `check`
    feature: str  # its class in `feature.py`
    is_on: Callable[[Any], Any]  # given a scenario
    figures: Mapping[str, Figure]
    charts: Mapping[str, FeatureChart] = field(default_factory=dict)
    energy_of: str = ""  # what its figure `energy` is spent on, if tasks do not spend it
    has_control: bool = True
    starts_before: str = ""  # a part of the engine that must find it in place


@cache
def bundled() -> dict[str, Declaration]:
    """By their names."""
    return {name: import_module(f"vecsim.features.{name}").DECLARATION for name in _BUNDLED}


def part_of(model: str, module: str) -> Any:
    """One of a bundled model's modules, which is imported only now."""
    return import_module(f"vecsim.features.{model}.{module}")


@cache
def bundled_figures() -> dict[str, Figure]:
    """By their names as metrics, `NAME.FIGURE`."""
    return {
        f"{model}.{name}": figure
        for model, declared in bundled().items()
        for name, figure in declared.figures.items()
    }


def figure_named(metric: str) -> Figure:
    """That of `NAME.FIGURE`. One that no bundled model declares has no unit."""
    return bundled_figures().get(metric, Figure(""))
