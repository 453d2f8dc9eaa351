"""A study's figures as tables: for reading, for papers, and for other programs."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from vecsim.study.metrics import Metric
from vecsim.wording import figure, printable

if TYPE_CHECKING:
    import pyarrow as pa

Entry = Mapping[str, Any]

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "*": "{*}",  # after a line break these two would be read as its arguments
    "[": "{[}",
}


@dataclass(frozen=True)
class Grid:
    header: list[str]
    rows: list[list[str]]
    labels: int  # how many columns are text


def grids(
    entries: Sequence[Entry], axes: Sequence[str], metrics: Mapping[str, Metric]
) -> list[Grid]:
    def place(entry: Entry) -> list[str]:
        return [*entry["point"].values(), entry["name"] + " *" * entry["backlog_growing"]]

    means = Grid(
        [*axes, "policy", *(metric.title for metric in metrics.values())],
        [
            [*place(e), *(plus_minus(e[name], m.scale) for name, m in metrics.items())]
            for e in entries
        ],
        len(axes) + 1,
    )
    name, metric = next(iter(metrics.items()))
    differences = Grid(
        [
            *axes,
            "policy",
            f"{metric.title} less that of {entries[0]['name']}",
            "relative",
            "verdict",
        ],
        [
            [*place(e), *_difference(e["difference"][name], metric)]
            for e in entries
            if e["difference"]
        ],
        len(axes) + 1,
    )
    return [grid for grid in (means, differences) if grid.rows]


def _difference(found: Entry, metric: Metric) -> list[str]:
    relative = "-" if found["relative"] is None else f"{found['relative']:+,.2%}"
    if found["significant"]:
        verdict = "lower" if found["mean"] < 0 else "higher"
    elif found["significant"] is None:
        verdict = "no value" if found["mean"] is None else "too few seeds to tell"
    else:
        verdict = "not significant"
    return [plus_minus(found, metric.scale, sign="+"), relative, verdict]


def plus_minus(found: Entry, scale: float = 1, sign: str = "") -> str:
    """The mean to as many places as its interval warrants. An interval that is not even is given
    by its ends."""
    if found["mean"] is None:
        return "-"
    if found["mean"] == math.inf:
        return "never"
    mean = found["mean"] * scale
    alone = sign * (mean > 0) + figure(mean, digits=4)
    if found["low"] is None:
        return alone
    low, high = found["low"] * scale, found["high"] * scale
    if (half := (high - low) / 2) <= 1e-12 * abs(mean):
        return f"{alone} on every seed"
    places = max(0, 1 - math.floor(math.log10(max(half, abs(mean) / 1000))))
    shown = f"{mean:{sign * (mean != 0)},.{places}f}"
    if not math.isclose(mean - low, half, rel_tol=1e-3):
        return f"{shown} ({low:.{places}f} to {high:.{places}f})"
    return f"{shown} ± {max(half, 10**-places):,.{places}f}"


def markdown_text(cell: str) -> str:
    return re.sub(r"[\\`*|<>\[\]$]|\b_|_\b", r"\\\g<0>", printable(cell, in_line=True))


def markdown(grid: Grid) -> str:
    rows = [list(map(markdown_text, row)) for row in (grid.header, *grid.rows)]
    widths = [max(4, *map(len, column)) for column in zip(*rows, strict=True)]
    rule = ["-" * (w - 1) + ("-" if n < grid.labels else ":") for n, w in enumerate(widths)]
    rows.insert(1, rule)
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def latex(grid: Grid) -> str:
    def line(row: list[str]) -> str:
        cells = ("".join(_LATEX.get(c, c) for c in printable(cell, in_line=True)) for cell in row)
        return " & ".join(cells) + r" \\"

    columns = "l" * grid.labels + "r" * (len(grid.header) - grid.labels)
    head = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line(grid.header), r"\midrule"]
    return "\n".join([*head, *map(line, grid.rows), r"\bottomrule", r"\end{tabular}"])


def tidy(rows: Sequence[Entry], metrics: Collection[str]) -> "pa.Table":
    """A column is numbers if it is one of the `metrics` or if all its values are; else text."""
    import pyarrow as pa

    widest = max(rows, key=len, default={})
    columns = {}
    for name in dict.fromkeys(name for row in (widest, *rows) for name in row if name != "notes"):
        values = [row.get(name) for row in rows]
        kinds = {type(value) for value in values} - {type(None)}
        if name in metrics or (kinds and (kinds <= {int, float} or kinds == {bool})):
            columns[name] = pa.array(values, pa.float64() if name in metrics else None)
        else:
            columns[name] = pa.array([None if v is None else str(v) for v in values], pa.string())
    return pa.table(columns)


def interval_rows(entries: Sequence[Entry], metrics: Collection[str]) -> list[dict[str, Any]]:
    """One tidy row for each point, policy and metric."""
    return [
        {**entry["point"], "policy": entry["name"], "metric": name, "seeds": entry["seeds"]}
        | entry[name]
        | {f"difference_{key}": v for key, v in (entry["difference"] or {}).get(name, {}).items()}
        for entry in entries
        for name in metrics
    ]
