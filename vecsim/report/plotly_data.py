"""Charts as the traces and layout that plotly.js draws."""

from collections.abc import Iterable
from html import escape
from typing import Any

import numpy as np

from vecsim.columns import Array
from vecsim.report.charts import Bars, Chart, Estimates, Heatmap, Lines, colour

_HEAT = {0: "#ffffe5", 0.25: "#c7e9b4", 0.5: "#41b6c4", 0.75: "#225ea8", 1: "#081d58"}

_LOG_AXIS = {"type": "log", "dtick": "D2", "tickformat": "~g", "minorloglabels": "complete"}

Json = dict[str, Any]


def plotly_figure(chart: Chart) -> Json:
    layout: Json = {
        "height": 340,
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "font": {"family": "system-ui, sans-serif", "size": 12},
        "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
        "hoverlabel": {"namelength": -1},
        "xaxis": {"title": {"text": _text(chart.x_label)}, "automargin": True},
        "yaxis": {"title": {"text": _text(chart.y_label)}, "automargin": True},
    }
    match chart:
        case Lines():
            traces = _lines(chart, layout)
        case Bars():
            traces = _bars(chart, layout)
        case Estimates():
            traces = _estimates(chart, layout)
        case Heatmap():
            traces = _heatmap(chart, layout)
    return {"data": traces, "layout": layout}


def _text(text: str) -> str:
    """plotly reads a few HTML tags in labels."""
    return escape(text, quote=False)


def _texts(names: Iterable[str]) -> list[str]:
    return list(map(_text, names))


def _numbers(values: Array) -> list[Any]:
    if values.ndim > 1:
        return list(map(_numbers, values))
    return [float(f"{value:.5g}") if np.isfinite(value) else None for value in values.tolist()]


def _lines(chart: Lines, layout: Json) -> list[Json]:
    traces = []
    for index, line in enumerate(chart.lines):
        common = {"x": _numbers(line.x), "mode": "lines", "legendgroup": index}
        quiet = common | {"showlegend": False, "hoverinfo": "skip"}
        if line.band:
            fill = {"fill": "tonexty", "fillcolor": f"{colour(index)}30"}
            traces.append(quiet | {"y": _numbers(line.band[0]), "line": {"width": 0}})
            traces.append(quiet | {"y": _numbers(line.band[1]), "line": {"width": 0}} | fill)
        if line.mark is not None:
            rule = {"color": colour(index), "dash": "dash", "width": 1.5}
            traces.append(quiet | {"x": [line.mark] * 2, "y": [0, 100], "line": rule})
        curve = {"y": _numbers(line.y), "name": _text(line.name), "line": {"color": colour(index)}}
        traces.append(common | curve | {"mode": "lines+markers" if chart.points else "lines"})
    layout["showlegend"] = True
    for axis, is_log in ("xaxis", chart.log_x), ("yaxis", chart.log_y):
        if is_log:
            layout[axis] |= _LOG_AXIS
    if chart.x_names:
        ticks = list(range(len(chart.x_names)))
        layout["xaxis"] |= {"tickvals": ticks, "ticktext": _texts(chart.x_names)}
    return traces


def _bars(chart: Bars, layout: Json) -> list[Json]:
    _name_rows(len(chart.rows), layout)
    layout |= {"barmode": "stack", "showlegend": True}
    width = min(0.75, 0.2 * len(chart.rows))
    common = {"type": "bar", "orientation": "h", "y": _texts(chart.rows), "width": width}
    return [
        common
        | {"x": _numbers(values), "name": _text(name), "marker": {"color": chart.colour(name)}}
        for name, values in chart.stacks.items()
    ]


def _estimates(chart: Estimates, layout: Json) -> list[Json]:
    _name_rows(len(chart.rows), layout)
    if chart.log_x:
        layout["xaxis"] |= _LOG_AXIS
    below, above = _numbers(chart.margins)
    points = {"mode": "markers", "marker": {"color": colour(0), "size": 8}}
    whiskers = {"array": above, "arrayminus": below}
    return [points | {"x": _numbers(chart.means), "y": _texts(chart.rows), "error_x": whiskers}]


def _name_rows(count: int, layout: Json, row_height: int = 32) -> None:
    layout["height"] = max(layout["height"], 100 + row_height * count)
    layout["yaxis"] |= {"type": "category", "autorange": "reversed", "ticklabelstandoff": 6}


def _heatmap(chart: Heatmap, layout: Json) -> list[Json]:
    _name_rows(len(chart.rows), layout, row_height=14)
    return [
        {
            "type": "heatmap",
            "x": _numbers(chart.x),
            "y": _texts(chart.rows),
            "z": _numbers(chart.values),
            "zmin": 0,
            "zmax": chart.top,
            "colorscale": [[at ** (1 / chart.gamma), shade] for at, shade in _HEAT.items()],
            "colorbar": {"title": {"text": chart.value_label, "side": "right"}, "thickness": 12},
            "hovertemplate": f"%{{y}} at %{{x}} s: %{{z:.3g}} {chart.value_label}<extra></extra>",
        }
    ]
