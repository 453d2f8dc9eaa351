"""The age of information: how old the newest result is that a vehicle has of each class."""

import numpy as np

from vecsim.columns import Array, Columns, pair_key, run_starts

NEEDED = "vehicle", "class", "created", "latency"


def ages(tasks: Columns, start: float, ends: Array) -> tuple[float | None, float | None]:
    """The mean age over time and sources, and the mean of its peaks (s).

    A source is one class at one vehicle. Its age is 0 when it makes its first task, so a source
    that never gets a result still counts. It is watched from `start` until its vehicle's time in
    `ends` (s), which no policy changes.
    """
    if not len(tasks):
        return None, None
    _, source = np.unique(pair_key(tasks.vehicle, tasks.task_class), return_inverse=True)
    first, last = np.full(source.max() + 1, np.inf), np.empty(source.max() + 1)
    np.minimum.at(first, source, tasks.created)
    last[source] = ends[tasks.vehicle]
    done = ~np.isnan(tasks.latency)
    updates = Columns(
        source=np.append(np.arange(len(first)), source[done]),
        made=np.append(first, tasks.created[done]),
        time=np.append(first, (tasks.created + tasks.latency)[done]),
    )
    updates = updates.take(np.lexsort((updates.made, updates.time, updates.source)))

    # A result that a newer one has overtaken changes nothing.
    _, newness = np.unique(pair_key(updates.source, updates.made), return_inverse=True)
    updates = updates.take(run_starts(np.maximum.accumulate(newness)))

    end = last[updates.source]
    replaced = np.where(np.roll(run_starts(updates.source), -1), np.inf, np.roll(updates.time, -1))
    since, until = np.maximum(updates.time, start), np.minimum(replaced, end)
    length = (until - since).clip(min=0)
    area = length @ ((since + until) / 2 - updates.made)
    peaks = (replaced - updates.made)[(replaced >= start) & (replaced <= end)]
    return (
        float(area / length.sum()) if length.any() else None,
        float(peaks.mean()) if len(peaks) else None,
    )
