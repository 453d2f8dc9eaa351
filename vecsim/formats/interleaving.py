"""Finding the column of the vehicle, whatever its name, in a table that was taken for one track."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from vecsim.columns import Array, Columns
from vecsim.errors import ScenarioError
from vecsim.formats.headers import Table


def refuse_interleaved(samples: Columns, rows: Array, read_the_rest: Callable[[], Table]) -> None:
    """Ask, if the track keeps turning back, and another column divides it into ones that do not.

    `rows` gives each sample's row in the table. The other columns are read only when in doubt.
    """
    onward, back = _courses(samples, samples.vehicle)
    if back < max(2, 0.1 * onward):
        return
    scores = {}
    for cells in read_the_rest().values():
        with suppress(ScenarioError):  # a column of lists names nothing
            scores[cells] = np.subtract(*_courses(samples, cells.names()[0][rows]))
    # A tenth of the turns must be explained, or chance would do it.
    if scores and scores[best := max(scores, key=scores.__getitem__)] > onward + 0.1 * back:
        count = len(np.unique(best.names()[0][rows]))
        raise ScenarioError(
            f"{best.path}: read as one vehicle, it is in many places at once. Does the column "
            f"'{best.header}' tell {count:,} vehicles apart? Set {best.key}.columns.vehicle to "
            f"'{best.header}' if so, and to none if not."
        )


def _courses(samples: Columns, vehicle: Array) -> tuple[int, int]:
    """At how many samples the vehicles go onward, and at how many they turn back or leap."""
    order = np.lexsort((samples.time, vehicle))
    dx, dy, vehicle = np.diff(samples.x[order]), np.diff(samples.y[order]), vehicle[order]
    leaps = (np.diff(samples.time[order]) == 0) & ((dx != 0) | (dy != 0))
    ahead = np.where(leaps[1:], -1, dx[:-1] * dx[1:] + dy[:-1] * dy[1:])
    ahead = ahead[vehicle[:-2] == vehicle[2:]]
    return int((ahead > 0).sum()), int((ahead < 0).sum())
