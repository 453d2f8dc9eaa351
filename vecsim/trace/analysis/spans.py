"""What each part was doing when, and where. Timelines, loads and causes all come from this."""

from typing import Annotated

import numpy as np

from vecsim.columns import Array, Column, Table, concat, pair_key, run_starts, whole
from vecsim.model.codes import HANDOFF, HELD, LOCAL, NO_RSU, PAUSED, PREEMPTED, STALLED
from vecsim.model.tolerance import INSTANT
from vecsim.trace.analysis.batches import Batch

STEPS = (
    *("upload", "backhaul", "queue", "compute", "download", "handoff", "no_coverage", "turn"),
    *("wake", "move", "image", "battery", "harvest", "feature"),
)
UPLOAD, BACKHAUL, QUEUE, COMPUTE, DOWNLOAD, IN_HANDOFF, NO_COVERAGE, TURN = range(8)
WAKE, MOVE, IMAGE, BATTERY, HARVEST, FEATURE = range(8, len(STEPS))


class Periods(Table):
    """Stretches of time."""

    start: Annotated[Array, Column("s", "When it began.")]
    end: Annotated[Array, Column("s", "When it ended.")]


class Spans(Periods):
    """Stretches in which a part did one thing in one place."""

    part: Annotated[Array, whole("A row of the batch's `parts`.")]
    step: Annotated[Array, whole("An index into STEPS.")]
    node: Annotated[Array, whole("The link for a transfer or a pause; else where the part ran.")]


class _Openings(Table):
    """The starts of spans that last until the next of their part and stage."""

    part: Annotated[Array, whole("As in `Spans`.")]
    step: Annotated[Array, whole("As in `Spans`.")]
    node: Annotated[Array, whole("As in `Spans`.")]
    start: Annotated[Array, Column("s", "As in `Spans`.")]
    stage: Annotated[Array, whole("The step that it is in or that it interrupts.")]


def spans(batch: Batch) -> Spans:
    """All spans of these tasks' parts, in no particular order."""
    parts = batch.parts
    found, waits = [_interrupted(batch), held_spans(batch)], waits_of(batch)
    sent_back = np.where(parts.remote, parts.computed + _held_after_computing(batch), np.nan)
    for step, start, end in (
        (TURN, parts.began, parts.began + parts.turn),
        (BACKHAUL, parts.uploaded, waits[WAKE].start),
        *((step, wait.start, wait.end) for step, wait in waits.items()),
        (QUEUE, parts.queued, parts.started),
        (BACKHAUL, sent_back, parts.returned),
    ):
        end = np.fmin(end, parts.ended)  # a cancelled part never reached its next stamp
        part = (end - start > INSTANT).nonzero()[0]
        steps = np.full(len(part), step)
        node = np.full(len(part), LOCAL) if step == BATTERY else parts.target[part]
        found.append(Spans(part=part, step=steps, start=start[part], node=node, end=end[part]))
    return concat(found)


def waits_of(batch: Batch) -> dict[int, Periods]:
    """By step, each part's wait for its battery, and its waits at its server before it queued.

    Only their lengths are stored. A server wakes first, and a service moves before it is fetched.
    The user's features come last.
    """
    parts = batch.parts
    waits = {BATTERY: Periods(start=parts.began - parts.wait_battery, end=parts.began)}
    end = np.fmin(parts.queued, parts.ended) - (parts.wait_feature - _held_after_computing(batch))
    for step, length in (IMAGE, parts.wait_image), (MOVE, parts.wait_move), (WAKE, parts.wait_wake):
        waits[step] = Periods(start=end - length, end=end)
        end = waits[step].start
    return dict(sorted(waits.items()))


def held_spans(batch: Batch) -> Spans:
    """Those in which the user's features held a part, in the order of the incidents `held`."""
    incidents = batch.incidents
    held = (incidents.event == HELD).nonzero()[0]  # each is logged right before its `released`
    part = batch.incident_parts()[held] if len(held) else held
    step, node = np.full(len(held), FEATURE), batch.parts.target[part]
    start, end = incidents.time[held], incidents.time[held + 1]
    return Spans(part=part, step=step, start=start, node=node, end=end)


def _held_after_computing(batch: Batch) -> Array:
    held = held_spans(batch)
    after = held.start >= batch.parts.computed[held.part]
    return np.bincount(held.part, (held.end - held.start) * after, len(batch.parts))


def battery_waits(batch: Batch) -> Periods:
    """Each task's wait for its battery, which ends when its last part that waited begins, or when
    the task is lost. Several waits of one task are joined."""
    tasks, parts = batch.tasks, batch.parts
    waited, end = parts.critical & (parts.wait_battery > 0), np.full(len(tasks), np.nan)
    np.fmax.at(end, batch.row_of(parts.task[waited]), parts.began[waited])
    end = np.fmin(end, tasks.settled)
    return Periods(start=np.maximum(end - tasks.wait_battery, tasks.created), end=end)


def channels_of(batch: Batch, uploads: Spans) -> Array:
    """The subchannel of each of these spans of uploading. A part stores only its last, and the
    incident that ended any earlier span stores that span's."""
    channel, incidents = batch.parts.channel[uploads.part], batch.incidents
    if not (incidents.channel >= 0).any():
        return channel
    keys = pair_key(batch.incident_parts(), incidents.time)
    order = keys.argsort(kind="stable")
    ends = pair_key(uploads.part, uploads.end)
    row = order.take(keys[order].searchsorted(ends), mode="clip")
    return np.where(keys[row] == ends, incidents.channel[row], channel)


def _interrupted(batch: Batch) -> Spans:
    """Each upload, computation and download, cut wherever it paused or went on elsewhere."""
    parts, incidents = batch.parts, batch.incidents
    stages = (
        (UPLOAD, parts.uploads, parts.began + parts.turn, parts.uplink, parts.uploaded),
        (COMPUTE, parts.core >= 0, parts.started, parts.target, parts.computed),
        (DOWNLOAD, parts.downloads, parts.returned, parts.downlink, parts.ended),
    )
    found, ends = [], np.empty((len(parts), len(STEPS)))
    for step, applies, start, node, end in stages:
        part = (applies & ~np.isnan(start)).nonzero()[0]
        steps = np.full(len(part), step)
        found.append(
            _Openings(part=part, step=steps, start=start[part], node=node[part], stage=steps)
        )
        ends[:, step] = np.fmin(end, parts.ended)
    part, event = batch.incident_parts(), incidents.event
    stage = np.where(
        event >= PREEMPTED, COMPUTE, np.where(batch.in_download(part), DOWNLOAD, UPLOAD)
    )
    paused = np.where(incidents.node == NO_RSU, NO_COVERAGE, IN_HANDOFF)
    doing = np.select(
        [event == PAUSED, event == STALLED, event == PREEMPTED], [paused, HARVEST, QUEUE], stage
    )
    cuts = _Openings(part=part, step=doing, start=incidents.time, node=incidents.node, stage=stage)
    pieces = concat([*found, cuts.take((event != HANDOFF) & (event < HELD))])
    stage_key = pieces.part * len(STEPS) + pieces.stage
    order = np.argsort(stage_key, kind="stable")
    pieces, last = pieces.take(order), np.roll(run_starts(stage_key[order]), -1)
    end = np.where(last, ends[pieces.part, pieces.stage], np.roll(pieces.start, -1))
    cut = Spans(part=pieces.part, step=pieces.step, start=pieces.start, node=pieces.node, end=end)
    return cut.take(end - pieces.start > INSTANT * (pieces.stage == COMPUTE))
