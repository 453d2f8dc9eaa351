"""From the time stamps of parts to each task's outcome, energy, cost and critical path."""

from itertools import chain
from operator import attrgetter

import numpy as np

from vecsim.columns import Array, Columns, run_starts
from vecsim.engine.part import Part
from vecsim.model.codes import DECLINED, LATE, LOCAL, NO_RSU, ON_TIME
from vecsim.model.cost import CostModel
from vecsim.model.tolerance import INSTANT

_read_part = attrgetter(*Part.RECORDED)
_WHOLE_NUMBERS = "task", "target", "core", "uplink", "downlink", "fate"
_WHOLE_ROWS = np.array([Part.RECORDED.index(name) for name in _WHOLE_NUMBERS])

# Until they are settled, parts are the rows of one matrix, with a column for each recorded value.
# A policy may ask what has finished at every slot, and a matrix moves in one NumPy call.
TASK, ENDED = Part.RECORDED.index("task"), Part.RECORDED.index("ended")


def as_matrix(parts: list[Part]) -> Array:
    width = len(Part.RECORDED)
    values = np.fromiter(chain.from_iterable(map(_read_part, parts)), float, width * len(parts))
    return values.reshape(-1, width)


def as_columns(matrix: Array) -> Columns:
    values = np.ascontiguousarray(matrix.T)
    columns = dict(zip(Part.RECORDED, values, strict=False))
    columns.update(zip(_WHOLE_NUMBERS, values.take(_WHOLE_ROWS, 0).astype(int), strict=False))
    return Columns(**columns)


def never_started(tasks: Columns, fate: Array | int, lost: Array | float) -> Array:
    """One part for each task that was lost before its decision."""
    values = {
        **dict.fromkeys(("uploaded", "queued", "started", "computed", "returned"), np.nan),
        **dict.fromkeys(("core", "uplink", "downlink"), NO_RSU),
        "task": tasks.task,
        "target": LOCAL,
        "share": 1,
        "work": tasks.cycles / tasks.cpu,
        "fate": fate,
        "ended": np.maximum(lost, tasks.created),
    }
    matrix = np.zeros((len(tasks), len(Part.RECORDED)))
    for name, value in values.items():
        matrix[:, Part.RECORDED.index(name)] = value
    return matrix


def settle(tasks: Columns, parts: Columns, first: Array, model: CostModel) -> Columns:
    """Add the results to `tasks`. `parts` are all of theirs, sorted by task and then by end, and
    `first` is the row where each task's begin."""
    remote = parts.target != LOCAL
    fate = np.maximum.reduceat(parts.fate, first)
    settled = np.maximum.reduceat(parts.ended, first)
    latency = settled - tasks.created
    decided = tasks.decided[tasks.task.searchsorted(parts.task)]
    uploaded, upload_pause, computing = parts.uploaded, parts.upload_pause, parts.work
    if some_lost := fate.any():
        # A stamp that was never reached is NaN, which fmin replaces with the part's end.
        upload_pause = np.where(np.isnan(uploaded), parts.pause, upload_pause)
        uploaded = np.fmin(uploaded, parts.ended)
        ran_for = parts.ended - np.fmin(parts.started, parts.ended)
        computing = np.where(np.isnan(parts.computed), ran_for, computing)
    uploading = np.fmax(uploaded - decided - upload_pause, 0.0) * remote
    remotely = computing * remote
    energy = np.add.reduceat(model.energy(computing - remotely, uploading, remotely), first)

    charged = latency
    if some_lost:
        # A lost task is charged as if its vehicle ran the rest, after the deadline and the loss.
        lost = fate != ON_TIME
        undone = parts.share * np.maximum(1 - computing / np.maximum(parts.work, 1e-300), 0.0)
        rest = np.add.reduceat(undone, first) * tasks.cycles / tasks.cpu * lost
        deadline = np.where(lost & np.isfinite(tasks.deadline), tasks.deadline, 0.0)
        charged = np.maximum(deadline, latency) + rest
        energy = (energy + model.energy(rest, 0, 0)) * (fate != DECLINED)
        latency = np.where(lost, np.nan, latency)
    outcome = np.where(latency > tasks.deadline + INSTANT, LATE, fate)
    cost = model.cost(charged, energy, outcome != ON_TIME)
    return tasks.extended(
        settled=settled,
        latency=latency,
        outcome=outcome,
        energy=energy,
        cost=cost * (fate != DECLINED) if some_lost else cost,
        share=np.add.reduceat(parts.share * remote, first),
        target=np.maximum.reduceat(parts.target, first),
    )


def critical_path(tasks: Columns, parts: Columns) -> dict[str, Array]:
    """Where each latency went, along the part that ended last. Arguments as for `settle`."""
    part = parts.take(np.roll(run_starts(parts.task), -1))
    local = part.target == LOCAL
    uploaded = np.where(local, tasks.decided, part.uploaded)
    returned = np.where(local, part.computed, part.returned)
    steps = {
        "t_decision": tasks.decided - tasks.created,
        "t_upload": uploaded - tasks.decided - part.upload_pause,
        "t_backhaul": (part.queued - uploaded) + (returned - part.computed),
        "t_queue": part.started - part.queued,
        "t_compute": part.computed - part.started,
        "t_download": part.ended - returned - (part.pause - part.upload_pause),
        "t_outage": part.pause,
    }
    if_finished = 0 * tasks.latency  # NaN for the others
    return {name: step.clip(min=0) + if_finished for name, step in steps.items()}
