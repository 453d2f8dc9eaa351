"""BonnMotion's `.movements`: a line for each node, with the time, x and y of each waypoint."""

from pathlib import Path

import numpy as np

from vecsim.columns import Columns, concat
from vecsim.errors import ScenarioError
from vecsim.formats.data import Movements
from vecsim.formats.opening import open_text


def read_bonnmotion(path: Path) -> Movements:
    """A node stays at its last waypoint. A file that begins with `#3D` also has heights."""
    nodes, width = list[Columns](), 3
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            width += line.strip() == "#3D"
            if not (words := line.partition("#")[0].split()):
                continue
            try:
                points = np.array(words, float).reshape(-1, width)
                time, x, y, *_ = points.T
                if not np.isfinite(points).all() or (np.diff(time) < 0).any():
                    raise ValueError
            except ValueError:
                raise ScenarioError(
                    f"{path}, line {number}: give each waypoint as time x y, in order of time."
                ) from None
            end = np.append(time[1:], np.inf)
            lasts = end > time
            vx, vy = (np.diff(each, append=0) / np.where(lasts, end - time, 1) for each in (x, y))
            node, leaves = np.full(len(time), len(nodes)), np.zeros(len(time), bool)
            legs = Columns(vehicle=node, start=time, end=end, x=x, y=y, vx=vx, vy=vy, leaves=leaves)
            nodes.append(legs.take(lasts))
    if not nodes:
        raise ScenarioError(f"{path} has no waypoints; give a file that has some.")
    legs = concat(nodes)
    span = float(legs.start.min()), float(legs.start.max())
    heights = {"heights of waypoints": len(legs) * (width > 3)}
    return Movements(list(map(str, range(len(nodes)))), legs, span, len(legs), heights)
