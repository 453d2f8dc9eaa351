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


def as_columns(parts: list[Part]) -> Columns:
    width = len(Part.RECORDED)
    values = np.fromiter(chain.from_iterable(map(_read_part, parts)), float, width * len(parts))
    return _named(values.reshape(-1, width).T)


def never_started(tasks: Columns, fate: Array, lost: Array) -> Columns:
    """One part for each task that was lost before its decision."""
    blank = _named(np.zeros((len(Part.RECORDED), len(tasks))))
    never = np.full(len(tasks), np.nan)
    return blank.extended(
        **dict.fromkeys(("uploaded", "queued", "started", "computed", "returned"), never),
        **dict.fromkeys(("core", "uplink", "downlink"), np.full(len(tasks), NO_RSU)),
        task=tasks.task,
        target=np.full(len(tasks), LOCAL),
        share=np.ones(len(tasks)),
        work=tasks.cycles / tasks.cpu,
        fate=fate,
        ended=np.maximum(lost, tasks.created),
    )


def _named(values: Array) -> Columns:
    columns = dict(zip(Part.RECORDED, values, strict=True))
    return Columns(**columns | {name: columns[name].astype(int) for name in _WHOLE_NUMBERS})


def settle(tasks: Columns, parts: Columns, model: CostModel) -> Columns:
    """Add the results to `tasks`. `parts` are all of theirs, sorted by task and then by end."""
    opens = run_starts(parts.task)
    first, row = opens.nonzero()[0], opens.cumsum() - 1
    last = np.append(first[1:], len(parts))[: len(first)] - 1
    remote = parts.target != LOCAL
    ended = parts.ended

    # A stamp that was never reached is NaN, which fmin replaces with the part's end.
    upload_pause = np.where(np.isnan(parts.uploaded), parts.pause, parts.upload_pause)
    uploading = np.fmin(parts.uploaded, ended) - tasks.decided[row] - upload_pause
    uploading = np.where(remote, uploading.clip(min=0), 0)
    computing = np.where(
        np.isnan(parts.computed), ended - np.fmin(parts.started, ended), parts.work
    )
    undone_share = parts.share * (1 - computing / parts.work.clip(min=1e-300)).clip(min=0)
    spent = model.energy(computing * ~remote, uploading, computing * remote)

    fate = np.maximum.reduceat(parts.fate, first)
    finished = fate == ON_TIME
    settled = ended[last]
    latency = np.where(finished, settled - tasks.created, np.nan)
    outcome = np.where(latency > tasks.deadline + INSTANT, LATE, fate)

    # A lost task is charged as if its vehicle ran the rest, after the deadline and the loss.
    rest = np.add.reduceat(undone_share, first) * tasks.cycles / tasks.cpu * ~finished
    deadline = np.where(np.isfinite(tasks.deadline), tasks.deadline, 0)
    charged = np.where(finished, latency, np.maximum(deadline, settled - tasks.created) + rest)
    energy = np.add.reduceat(spent, first) + model.energy(rest, 0, 0)
    admitted = fate != DECLINED
    return tasks.extended(
        settled=settled,
        latency=latency,
        outcome=outcome,
        energy=energy * admitted,
        cost=model.cost(charged, energy, outcome != ON_TIME) * admitted,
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
