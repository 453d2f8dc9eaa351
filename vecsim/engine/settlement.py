"""From the time stamps of parts to each task's outcome, energy, cost and critical path."""

from typing import Any

import numpy as np

from vecsim.columns import Array, Columns, pair_key, run_starts
from vecsim.engine.notes import NOTED, PLAIN
from vecsim.engine.part import Part
from vecsim.model.codes import DECLINED, LATE, LOCAL, NO_RSU, ON_TIME, RETRIED
from vecsim.model.cost import CostModel
from vecsim.model.tolerance import INSTANT

_COLUMNS = *Part.RECORDED, *NOTED
_WHOLE_NUMBERS = "task", "target", "core", "uplink", "downlink", "fate"
_WHOLE_ROWS = np.array([_COLUMNS.index(name) for name in _WHOLE_NUMBERS])
_BLANK = np.append(np.zeros(len(Part.RECORDED)), np.frombuffer(PLAIN.record()))
_CACHED_ROWS = 128  # turning more at once would outgrow the processor's cache
_ON_THE_PATH = (
    *("task", "began", "uploaded", "queued", "started", "computed", "returned", "ended"),
    *("pause", "upload_pause", "suspended", "failed"),
)

# Until they are settled, parts are the rows of one matrix, with a column for each recorded value.
# A policy may ask what has finished at every slot, and a matrix moves in one NumPy call.
TASK, ENDED = _COLUMNS.index("task"), _COLUMNS.index("ended")


def as_matrix(records: list[Any]) -> Array:
    """From parts' records, and other such matrices."""
    return np.frombuffer(b"".join(records)).reshape(-1, len(_COLUMNS))


def as_columns(matrix: Array, rows: Array) -> Columns:
    values = np.empty((len(_COLUMNS), len(rows)))
    for start in range(0, len(rows), _CACHED_ROWS):
        stop = start + _CACHED_ROWS
        values[:, start:stop] = matrix.take(rows[start:stop], 0).T
    columns = dict(zip(_COLUMNS, values, strict=False))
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
        "cpu": tasks.cpu,
        "work": tasks.cycles / tasks.cpu,
        "fate": fate,
        "ended": np.maximum(lost, tasks.created),
    }
    matrix = np.tile(_BLANK, (len(tasks), 1))
    for name, value in values.items():
        matrix[:, _COLUMNS.index(name)] = value
    return matrix


def settle(tasks: Columns, parts: Columns, first: Array, model: CostModel) -> Columns:
    """Add the results to `tasks`. `parts` are all of theirs, sorted by task and then by end, and
    `first` is the row where each task's begin."""
    remote = parts.target != LOCAL
    fate = np.maximum.reduceat(parts.fate, first)
    settled = np.maximum.reduceat(parts.ended, first)
    latency = settled - tasks.created
    airtime, computing, share, target = parts.upload_airtime, parts.work, parts.share, parts.target
    if some_lost := parts.fate.any():
        # A stamp that was never reached is NaN, which fmin replaces with the part's end.
        airtime = np.where(np.isnan(parts.uploaded), parts.airtime, airtime)
        ran_for = parts.ended - np.fmin(parts.started, parts.ended) - parts.suspended
        computing = np.where(np.isnan(parts.computed), ran_for, computing)
        retried = parts.fate == RETRIED
        share, target = share * ~retried, np.where(retried, LOCAL, target)
    spent = model.core_power(parts) * computing + model.transmit_power * parts.power * airtime
    charged_energy = energy = np.add.reduceat(spent, first)

    charged = latency
    if some_lost:
        # A lost task is charged as if its vehicle ran the rest, after the deadline and the loss.
        lost = fate != ON_TIME
        undone = share * np.maximum(1 - computing / np.maximum(parts.work, 1e-300), 0.0)
        rest = np.add.reduceat(undone, first) * tasks.cycles / tasks.cpu * lost
        deadline = np.where(lost & np.isfinite(tasks.deadline), tasks.deadline, 0.0)
        charged = np.maximum(deadline, latency) + rest
        charged_energy = energy + model.local_power(tasks.cpu) * rest
        latency = np.where(lost, np.nan, latency)
    outcome = np.where(latency > tasks.deadline + INSTANT, LATE, fate)
    cost = model.cost(charged, charged_energy, outcome != ON_TIME)
    return tasks.extended(
        settled=settled,
        latency=latency,
        outcome=outcome,
        energy=energy,
        cost=cost * (fate != DECLINED) if some_lost else cost,
        share=np.minimum(np.add.reduceat(share * remote, first), 1.0),
        target=np.maximum.reduceat(target, first),
    )


def on_critical_path(parts: Columns) -> Array:
    """A mask of each task's last part, of the one whose end let that begin, and so on back."""
    critical = np.roll(run_starts(parts.task), -1)
    front = (critical & ~np.isnan(parts.after)).nonzero()[0]
    if len(front):
        keys = pair_key(
            parts.task, np.where(np.isnan(parts.number), parts.target != LOCAL, parts.number)
        )
        order = keys.argsort()
        keys = keys[order]
        while len(front):
            front = order[keys.searchsorted(pair_key(parts.task[front], parts.after[front]))]
            critical[front] = True
            front = front[~np.isnan(parts.after[front])]
    return critical


def critical_path(tasks: Columns, parts: Columns) -> dict[str, Array]:
    """Where each latency went. An attempt that failed counts as outage, all of it."""
    part = parts.select(*_ON_THE_PATH).where(parts.critical)
    opens = run_starts(part.task)
    row = opens.cumsum() - 1
    began = np.fmax(part.began, tasks.decided[row])
    uploaded, returned = np.fmax(part.uploaded, began), np.fmax(part.returned, part.computed)
    steps = {
        "t_upload": uploaded - began - part.upload_pause,
        "t_backhaul": (part.queued - uploaded) + (returned - part.computed),
        "t_queue": part.started - part.queued + part.suspended,
        "t_compute": part.computed - part.started - part.suspended,
        "t_download": part.ended - returned - (part.pause - part.upload_pause),
        "t_outage": part.pause,
    }
    if (failed := part.failed > 0).any():
        steps = {name: np.where(failed, 0, step) for name, step in steps.items()}
        steps["t_outage"][failed] = (part.ended - began)[failed]
    steps["t_decision"] = began - np.where(opens, tasks.created[row], np.roll(part.ended, 1))
    if len(part) > len(tasks):
        steps = {name: np.add.reduceat(step, opens.nonzero()[0]) for name, step in steps.items()}
    if_finished = 0 * tasks.latency  # NaN for the others
    return {name: np.maximum(step, 0) + if_finished for name, step in steps.items()}
