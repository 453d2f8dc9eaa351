"""What each part was doing when, and where. Timelines, loads and causes all come from this."""

import numpy as np

from vecsim.columns import Array, Columns, concat, run_starts
from vecsim.model.codes import HANDOFF, NO_RSU, PAUSED, PREEMPTED
from vecsim.model.tolerance import INSTANT
from vecsim.trace.analysis.batches import Batch

STEPS = "upload", "backhaul", "queue", "compute", "download", "handoff", "no_coverage", "turn"
UPLOAD, BACKHAUL, QUEUE, COMPUTE, DOWNLOAD, IN_HANDOFF, NO_COVERAGE, TURN = range(len(STEPS))


def spans(batch: Batch) -> Columns:
    """Rows of part (a row of `batch.parts`), step, start, end and node, in no particular order.

    `node` is the link for a transfer or a pause, and otherwise where the part ran.
    """
    parts = batch.parts
    found = [_interrupted(batch)]
    for step, start, end in (
        (TURN, parts.began, parts.began + parts.turn),
        (BACKHAUL, parts.uploaded, parts.queued),
        (QUEUE, parts.queued, parts.started),
        (BACKHAUL, np.where(parts.remote, parts.computed, np.nan), parts.returned),
    ):
        end = np.fmin(end, parts.ended)  # a cancelled part never reached its next stamp
        part = (end - start > INSTANT).nonzero()[0]
        found.append(_rows(part, step, start[part], parts.target[part]).extended(end=end[part]))
    return concat(found)


def _rows(part: Array, step: int | Array, start: Array, node: Array) -> Columns:
    return Columns(part=part, step=np.broadcast_to(step, len(part)), start=start, node=node)


def _interrupted(batch: Batch) -> Columns:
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
        found.append(
            _rows(part, step, start[part], node[part]).extended(stage=np.full(len(part), step))
        )
        ends[:, step] = np.fmin(end, parts.ended)
    part, event = batch.incident_parts(), incidents.event
    stage = np.where(
        event >= PREEMPTED, COMPUTE, np.where(batch.in_download(part), DOWNLOAD, UPLOAD)
    )
    paused = np.where(incidents.node == NO_RSU, NO_COVERAGE, IN_HANDOFF)
    doing = np.select([event == PAUSED, event == PREEMPTED], [paused, QUEUE], stage)
    cuts = _rows(part, doing, incidents.time, incidents.node).extended(stage=stage)
    pieces = concat([*found, cuts.take(event != HANDOFF)])
    whole = pieces.part * len(STEPS) + pieces.stage
    order = np.argsort(whole, kind="stable")
    pieces, last = pieces.take(order), np.roll(run_starts(whole[order]), -1)
    pieces.end = np.where(last, ends[pieces.part, pieces.stage], np.roll(pieces.start, -1))
    kept = pieces.end - pieces.start > INSTANT * (pieces.stage == COMPUTE)
    return pieces.select("part", "step", "start", "node", "end").take(kept)
