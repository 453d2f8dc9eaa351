"""Charts described once, as data. `figures` draws them for papers, and `plotly_data` for pages."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from vecsim.columns import Array

# Okabe and Ito's colours stay distinct to colour-blind readers; grey and purple extend them.
PALETTE = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"),
    *("#56b4e9", "#333333", "#8e6bbf", "#8c8c8c", "#8a6d00"),
)


@dataclass(frozen=True, kw_only=True)
class _Chart:
    title: str
    x_label: str
    y_label: str = ""
    subtitle: str = ""  # tells it from others of the same title
    note: str = ""  # how to read it, and what it leaves out
    if_empty: str = "No tasks."


@dataclass(frozen=True)
class Line:
    name: str
    x: Array
    y: Array
    band: tuple[Array, Array] | None = None
    mark: float | None = None  # an x to mark with a dashed rule


@dataclass(frozen=True, kw_only=True)
class Lines(_Chart):
    lines: Sequence[Line]
    log_x: bool = False
    log_y: bool = False
    points: bool = False
    x_names: Sequence[str] = ()  # for x = 0, 1, ..., where the values are not numbers

    @property
    def empty(self) -> bool:
        return not self.lines


@dataclass(frozen=True, kw_only=True)
class Bars(_Chart):
    """Horizontal bars, a stack for each row."""

    rows: Sequence[str]
    stacks: dict[str, Array]
    colours: dict[str, str] = field(default_factory=dict)

    @property
    def empty(self) -> bool:
        return not (self.rows and self.stacks)

    def colour(self, name: str) -> str:
        return self.colours.get(name) or colour(list(self.stacks).index(name))


@dataclass(frozen=True, kw_only=True)
class Estimates(_Chart):
    """A point with whiskers for each row."""

    rows: Sequence[str]
    means: Array
    margins: Array  # below and above each mean
    log_x: bool = False

    @property
    def empty(self) -> bool:
        return bool(np.isnan(self.means).all())


@dataclass(frozen=True, kw_only=True)
class Heatmap(_Chart):
    rows: Sequence[str]
    x: Array
    values: Array
    value_label: str
    top: float
    gamma: float = 1.0  # below 1, small values still show beside large ones

    @property
    def empty(self) -> bool:
        return not self.rows


Chart = Lines | Bars | Estimates | Heatmap


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]
