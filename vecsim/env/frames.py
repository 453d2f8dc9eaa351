"""Pictures of a run as it goes."""

import matplotlib as mpl
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from vecsim.columns import Array
from vecsim.policy.observation import Observation
from vecsim.report.charts import PALETTE
from vecsim.report.figures import STYLE, legend_above
from vecsim.report.map_figure import draw_scene
from vecsim.report.scene import scene_of_scenario
from vecsim.scenario.scenario import Scenario

_KINDS = {"served": PALETTE[2], "no RSU": PALETTE[8], "has a task": PALETTE[1]}


class Frames:
    """The map is drawn once, and only the vehicles and the time for each frame."""

    def __init__(self, scenario: Scenario) -> None:
        with mpl.rc_context(STYLE):
            self.canvas = FigureCanvasAgg(Figure((6.4, 4.8), dpi=100, layout="constrained"))
            self.ax = ax = self.canvas.figure.add_subplot()
            draw_scene(scene_of_scenario(scenario), ax, show_tracks=False)
            self.dots = [
                ax.plot([], [], "o", color=each, ms=3.5, mew=0)[0] for each in _KINDS.values()
            ]
            legend_above(ax, self.dots, _KINDS)
            self.clock = ax.set_title(" ", loc="left")
            self.canvas.draw()  # type: ignore[no-untyped-call]
        self.background = self.canvas.copy_from_bbox(self.canvas.figure.bbox)  # type: ignore[no-untyped-call]

    def draw(self, obs: Observation) -> Array:
        vehicles = obs.vehicles
        groups = vehicles.take(vehicles.rsu >= 0), vehicles.take(vehicles.rsu < 0), obs.tasks
        self.canvas.restore_region(self.background)  # type: ignore[no-untyped-call]
        for dots, group in zip(self.dots, groups, strict=True):
            dots.set_data(group.x, group.y)
            self.ax.draw_artist(dots)
        self.clock.set_text(f"{obs.time:.2f} s")
        self.ax.draw_artist(self.clock)
        return np.array(self.canvas.buffer_rgba())[..., :3].copy()  # type: ignore[no-untyped-call]
