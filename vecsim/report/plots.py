"""A run's figures by name."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from matplotlib.axes import Axes

from vecsim.errors import VecsimError, suggest
from vecsim.report.digest import digest_of
from vecsim.report.figures import FORMATS, draw, on_axes, save_figures
from vecsim.report.map_figure import draw_scene
from vecsim.report.run_charts import RUN_CHARTS
from vecsim.report.scene import scene_of
from vecsim.trace.reader import Trace
from vecsim.trace.run_like import RunLike, as_trace
from vecsim.trace.storage import schema

PLOTS = (*RUN_CHARTS, "map")


def plot(run: RunLike, name: str = "latency", ax: Axes | None = None) -> Axes:
    """Draw one figure of a run, and return its matplotlib axes.

    The names are latency, breakdown, causes, placement, servers, queues, uplinks, downlinks, map.
    """
    return on_axes(_painter(as_trace(run), name), ax)


def save_plots(
    run: RunLike,
    out: str | os.PathLike[str] | None = None,
    names: Sequence[str] = PLOTS,
    formats: Sequence[str] = FORMATS,
    force: bool = False,
) -> list[Path]:
    """Write a run's figures to the folder `out`, by default `figures` in the run's."""
    trace = as_trace(run)
    painters = {name: _painter(trace, name) for name in names}
    return save_figures(painters, out or trace.folder / schema.FIGURES, formats, force)


def _painter(trace: Trace, name: str) -> Callable[[Axes], None]:
    if name not in PLOTS:
        raise VecsimError(f"unknown figure '{name}'; {suggest(name, PLOTS)}")
    if name == "map":
        return lambda ax: draw_scene(scene_of(trace), ax)
    return lambda ax: draw(RUN_CHARTS[name](digest_of(trace)), ax)
