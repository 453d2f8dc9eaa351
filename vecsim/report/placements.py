"""The kinds of place in which a task's work was done."""

import numpy as np

from vecsim.columns import Array
from vecsim.model.codes import CLOUD, V2V
from vecsim.model.tolerance import SHARE_TOLERANCE
from vecsim.trace.analysis.batches import Batch

# With the colour of each.
PLACEMENTS = {
    "vehicle only": "#8c8c8c",
    "split with an RSU": "#8fc7e8",
    "all on an RSU": "#0072b2",
    "split with the cloud": "#f2c14e",
    "all in the cloud": "#d55e00",
    "split with a helper": "#8fd4b8",
    "all on a helper": "#009e73",
    "on an RSU and in the cloud": "#8e6bbf",
    "on a helper and a server": "#cc79a7",
    "never placed": "#333333",
}


def placements(batch: Batch) -> Array:
    """An index into PLACEMENTS for each task. An attempt that was repeated is left out, and so
    is a part that only carried data."""
    tasks, parts = batch.tasks, batch.parts
    row = batch.row_of(parts.task)
    stood = (parts.portion > 0) & (~parts.failed | (parts.ended >= tasks.settled[row]))
    edge, cloud, helper = (
        np.bincount(row, there & stood, len(tasks)) > 0
        for there in (parts.target >= 0, parts.target == CLOUD, parts.target == V2V)
    )
    whole = tasks.share > 1 - SHARE_TOLERANCE
    found = {
        "never placed": np.bincount(row, minlength=len(tasks)) == 0,
        "on a helper and a server": helper & (edge | cloud),
        "on an RSU and in the cloud": edge & cloud,
        "all on an RSU": edge & whole,
        "all in the cloud": cloud & whole,
        "all on a helper": helper & whole,
        "split with an RSU": edge,
        "split with the cloud": cloud,
        "split with a helper": helper,
    }
    return np.select([*found.values()], [[*PLACEMENTS].index(name) for name in found])
