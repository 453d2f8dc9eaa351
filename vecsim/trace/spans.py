"""What each part was doing when, and where. Timelines, loads and causes all come from this."""

import numpy as np

from vecsim.columns import Array, Columns, concat, run_starts
from vecsim.model.codes import HANDOFF, NO_RSU, RESUMED
from vecsim.model.tolerance import INSTANT
from vecsim.trace.batches import Batch

STEPS = "upload", "backhaul", "queue", "compute", "download", "handoff", "no_coverage"
UPLOAD, BACKHAUL, QUEUE, COMPUTE, DOWNLOAD, IN_HANDOFF, NO_COVERAGE = range(len(STEPS))


def spans(batch: Batch) -> Columns:
    """Rows of part (a row of `batch.parts`), step, start, end and node, in no particular order.

    `node` is the link for a transfer or a pause, and otherwise where the part ran.
    """
    parts, place = batch.parts, batch.places()
    found = [_transfers(batch)]
    for step, start, end in (
        (BACKHAUL, parts.uploaded, parts.queued),
        (QUEUE, parts.queued, parts.started),
        (COMPUTE, parts.started, parts.computed),
        (BACKHAUL, np.where(parts.remote, parts.computed, np.nan), parts.returned),
    ):
        end = np.fmin(end, parts.ended)  # a cancelled part never reached its next stamp
        part = (end - start > INSTANT).nonzero()[0]
        found.append(_rows(part, step, start[part], place[part]).extended(end=end[part]))
    return concat(found)


def _rows(part: Array, step: int | Array, start: Array, node: Array) -> Columns:
    return Columns(part=part, step=np.broadcast_to(step, len(part)), start=start, node=node)


def _transfers(batch: Batch) -> Columns:
    """Each transfer, cut wherever it paused or went on at another link."""
    parts, incidents = batch.parts, batch.incidents
    up = (parts.remote & (batch.of_owner("size") > 0)).nonzero()[0]
    down = ((batch.of_owner("result") > 0) & ~np.isnan(parts.returned)).nonzero()[0]
    part, in_download = batch.incident_parts()
    paused = np.where(incidents.node == NO_RSU, NO_COVERAGE, IN_HANDOFF)
    step = np.where(incidents.event == RESUMED, np.where(in_download, DOWNLOAD, UPLOAD), paused)
    cuts = _rows(part, step, incidents.time, incidents.node).extended(down=in_download)
    uploads = _rows(up, UPLOAD, batch.of_owner("decided")[up], parts.uplink[up])
    downloads = _rows(down, DOWNLOAD, parts.returned[down], parts.downlink[down])
    pieces = concat(
        [
            uploads.extended(down=np.zeros(len(up), bool)),
            downloads.extended(down=np.ones(len(down), bool)),
            cuts.take(incidents.event != HANDOFF),
        ]
    )
    transfer = 2 * pieces.part + pieces.down
    order = np.argsort(transfer, kind="stable")
    pieces, last = pieces.take(order), np.roll(run_starts(transfer[order]), -1)
    ended = parts.ended[pieces.part]
    transfer_end = np.where(pieces.down, ended, np.fmin(parts.uploaded[pieces.part], ended))
    pieces.end = np.where(last, transfer_end, np.roll(pieces.start, -1))
    return pieces.select("part", "step", "start", "node", "end").take(pieces.end > pieces.start)
