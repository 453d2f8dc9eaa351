"""A scene drawn with matplotlib."""

from collections.abc import Callable
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.patches import Circle

from vecsim.columns import run_starts
from vecsim.report.charts import PALETTE
from vecsim.report.figures import legend_above, on_axes
from vecsim.report.scene import Scene, polylines, scene_of_layout
from vecsim.scenario.loading import ScenarioLike, load_scenario
from vecsim.world.survey.check import sample_driving
from vecsim.world.world import World

_BLUE, _RED, _GREEN, _PURPLE = *PALETTE[:3], PALETTE[7]
_MOST_LABELS = 40


def plot_scenario(scenario: ScenarioLike, ax: Axes | None = None) -> Axes:
    """Draw a scenario's roads, coverage and trajectories, and return the matplotlib axes."""
    return on_axes(scenario_painter(scenario), ax)


def scenario_painter(scenario: ScenarioLike) -> Callable[[Axes], None]:
    world = World(load_scenario(scenario), seed=0)
    driving = sample_driving(world)
    tracks = np.unique(np.column_stack([driving.x, driving.y]), axis=0)
    scene = scene_of_layout(world.layout, tracks)
    return partial(draw_scene, scene, show_tracks=True)


def draw_scene(scene: Scene, ax: Axes, show_tracks: bool | None = None) -> None:
    """By default, tracks are shown only if there are no roads. A UAV is where its path ends."""
    sites, flights, legend = scene.sites, scene.flights, {}
    sites = sites.extended(x=sites.x.copy(), y=sites.y.copy())
    last = flights.take(np.roll(run_starts(flights.uav), -1))
    sites.x[last.uav], sites.y[last.uav] = last.x, last.y
    discs = [Circle((x, y), radius) for x, y, radius in sites.rows("x", "y", "radius")]
    ax.add_collection(PatchCollection(discs, fc=f"{_BLUE}12", ec=f"{_BLUE}66", lw=0.5))
    if len(scene.roads):
        [legend["road"]] = ax.plot(*scene.roads.T, color="#777777", lw=0.6)
    if len(scene.tracks) and (not len(scene.roads) if show_tracks is None else show_tracks):
        size = float(np.clip(40 / np.sqrt(len(scene.tracks)), 0.5, 3))
        ax.plot(*scene.tracks.T, "o", color=_GREEN, ms=size, mew=0, alpha=0.6, rasterized=True)
        [legend["vehicles"]] = ax.plot([], [], "o", color=_GREEN, ms=3)
    if len(failures := scene.failures):
        most = failures.count.max()
        area = 2 + 40 * failures.count / most
        dots = ax.scatter(failures.x, failures.y, area, _RED, alpha=0.65, lw=0, zorder=3)
        legend[f"misses (up to {most:,})"] = dots  # type: ignore[assignment]
    size = 4.5 if len(sites) <= _MOST_LABELS else 2.5
    flies = np.isin(np.arange(len(sites)), flights.uav)
    if len(fixed := sites.take(~flies)):
        [legend["RSU"]] = ax.plot(fixed.x, fixed.y, "^", color=_BLUE, ms=size, zorder=4)
    if len(uavs := sites.take(flies)):
        [legend["UAV"]] = ax.plot(uavs.x, uavs.y, "D", color=_PURPLE, ms=size, zorder=4)
    if len(flights) > len(uavs):
        paths = polylines(flights.uav, flights.x, flights.y)
        [legend["its path"]] = ax.plot(*paths.T, color=_PURPLE, lw=1, zorder=4)
    if len(sites) <= _MOST_LABELS:
        for rsu, point in enumerate(sites.rows("x", "y")):
            ax.annotate(str(rsu), point, (2, 4), textcoords="offset points", size=6.5, color=_BLUE)
    (left, bottom), (right, top) = scene.bounds
    ax.set(xlim=(left, right), ylim=(bottom, top), xlabel="x (m)", ylabel="y (m)", aspect="equal")
    legend_above(ax, list(legend.values()), legend)
