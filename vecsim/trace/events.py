"""The event table, derived from the time stamps of parts."""

import numpy as np
import pyarrow as pa

from vecsim.columns import Array, Columns, concat
from vecsim.model.codes import (
    CELLULAR,
    CLOUD,
    DECLINED,
    INCIDENTS,
    LOCAL,
    NO_RSU,
    OUTCOMES,
    RESUMED,
)
from vecsim.model.tolerance import SHARE_TOLERANCE
from vecsim.trace import schema
from vecsim.trace.arrow import labels, numbers
from vecsim.trace.batches import Batch

STEPS = (
    *("created", "decided", "redirected", "upload_start", "upload_end", "queued"),
    *("compute_start", "compute_end", "download_start", "download_end"),
)
EVENTS = (*STEPS, *INCIDENTS, *OUTCOMES)

_NOWHERE, _VEHICLE, _CELLULAR, _CLOUD, _FIRST_NUMBERED = range(-1, 4)


def link_name(node: int) -> str:
    return "cellular" if node == CELLULAR else f"rsu {node}"


def place_name(target: int) -> str:
    return {LOCAL: "vehicle", CLOUD: "cloud"}.get(target, f"server {target}")


def redirected(tasks: Columns) -> Array:
    """Whether each task's chosen target was impossible."""
    wanted = (tasks.chosen_target != LOCAL) & (tasks.chosen_share > SHARE_TOLERANCE)
    wanted &= tasks.outcome != DECLINED
    return wanted & (
        (tasks.target == LOCAL) | ((tasks.target == CLOUD) != (tasks.chosen_target == CLOUD))
    )


def derive_events(batch: Batch) -> Columns:
    """Every step of these tasks, in no particular order."""
    tasks, parts = batch.tasks, batch.parts
    owner = tasks.select("size", "result", "decided").take(batch.row_of(parts.task))
    incidents = batch.incidents.extended(downlink=batch.incident_parts()[1])
    remote = parts.remote
    uploads = remote & (owner.size > 0)
    downloads = remote & (owner.result > 0)
    place = _place_code(batch.places())
    end_of_download = np.where(parts.cancelled, np.nan, parts.ended)

    # Times within an instant count as equal, so a stamp may be a hair before the one it follows.
    steps = [
        ("upload_start", owner.decided, uploads, _link_code(parts.uplink)),
        ("upload_end", parts.uploaded, uploads, _last_link(parts, incidents, "uplink")),
        ("queued", parts.queued, True, place),
        ("compute_start", parts.started, True, place),
        ("compute_end", parts.computed, True, place),
        ("download_start", parts.returned, downloads, _link_code(parts.downlink)),
        ("download_end", end_of_download, downloads, _last_link(parts, incidents, "downlink")),
    ]
    found, latest = [], owner.decided
    for name, time, applies, node in steps:
        latest = np.fmax(latest, time)
        core = parts.core if node is place else -1
        rows = _rows(latest, parts.task, remote, EVENTS.index(name), node, core)
        found.append(rows.take(applies & ~np.isnan(time)))
    settled = tasks.settled.copy()
    np.maximum.at(settled, batch.row_of(parts.task), latest)

    def whole_task(time: Array, event: int | Array, node: int | Array) -> Columns:
        return _rows(time, tasks.task, -1, event, node, -1)

    during = np.where(
        incidents.downlink, EVENTS.index("download_start"), EVENTS.index("upload_start")
    )
    event = len(STEPS) + incidents.event
    found += [
        whole_task(tasks.created, EVENTS.index("created"), _VEHICLE),
        whole_task(tasks.decided, EVENTS.index("decided"), _link_code(tasks.rsu)).take(
            ~np.isnan(tasks.decided)
        ),
        whole_task(tasks.decided, EVENTS.index("redirected"), _place_code(tasks.target)).take(
            redirected(tasks)
        ),
        _rows(incidents.time, incidents.task, 1, event, _link_code(incidents.node), -1).extended(
            stage=during
        ),
        whole_task(settled, len(STEPS) + len(INCIDENTS) + tasks.outcome, _VEHICLE),
    ]
    return concat(found)


def _rows(time: Array, task: Array, *codes: int | Array) -> Columns:
    part, event, node, core = (np.broadcast_to(each, len(time)).astype(np.int32) for each in codes)
    return Columns(time=time, task=task, part=part, event=event, node=node, core=core, stage=event)


def _last_link(parts: Columns, incidents: Columns, direction: str) -> Array:
    """Where each transfer ended: where it last resumed, or else where it began."""
    moves = (incidents.event == RESUMED) & (incidents.downlink == (direction == "downlink"))
    moves = incidents.take(moves)
    if not len(moves):
        return _link_code(parts[direction])
    last = np.searchsorted(moves.task, parts.task, "right") - 1
    return _link_code(np.where(moves.task[last] == parts.task, moves.node[last], parts[direction]))


# Numbered nodes alternate: rsu 0, server 0, rsu 1, server 1, ...
def _link_code(node: Array) -> Array:
    return np.select(
        [node == NO_RSU, node == CELLULAR], [_NOWHERE, _CELLULAR], _FIRST_NUMBERED + 2 * node
    )


def _place_code(target: Array) -> Array:
    numbered = _FIRST_NUMBERED + 2 * target + 1
    return np.select([target == LOCAL, target == CLOUD], [_VEHICLE, _CLOUD], numbered)


def event_table(events: Columns) -> pa.Table:
    """In order of time and, within an instant, of cause. Text is kept as dictionaries."""
    events = events.take(np.lexsort((events.stage, events.task, events.time)))
    nodes = [place_name(LOCAL), link_name(CELLULAR), place_name(CLOUD)]
    for index in range(events.node.max(initial=0) // 2):
        nodes += [link_name(index), place_name(index)]
    arrays = [
        numbers(events.time),
        numbers(events.task),
        labels(events.part, schema.PART_NAMES, events.part >= 0),
        labels(events.event, EVENTS),
        labels(events.node, nodes, events.node >= 0),
        numbers(events.core.astype(int), events.core >= 0),
    ]
    return pa.Table.from_arrays(arrays, list(schema.EVENTS))
