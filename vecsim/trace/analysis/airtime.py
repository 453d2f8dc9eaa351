"""Who was on the air when: uploads that share a link take turns, each for its weight."""

from typing import Annotated

import numpy as np

from vecsim.columns import Array, Column, concat, flag, whole
from vecsim.model.codes import SIDELINK
from vecsim.trace.analysis.batches import Batch
from vecsim.trace.analysis.site_specs import SiteSpecs
from vecsim.trace.analysis.spans import UPLOAD, Periods, Spans, channels_of


class Transmissions(Periods):
    """Stretches of time on the air."""

    power: Annotated[Array, Column("", "The mean transmit power, as a share of the link's.")]


class Uploads(Transmissions):
    """Stretches in which a part was uploading."""

    weight: Annotated[Array, Column("", "Its weight on a shared link.")]
    link: Annotated[Array, whole("Tells its link from all others.")]
    channel: Annotated[Array, whole("Its subchannel, or -1.")]
    sender: Annotated[Array, whole("Under NOMA its vehicle, and otherwise -1.")]
    takes_turns: Annotated[Array, flag("Whether it shares airtime, or has its own band.")]


def upload_spans(batch: Batch, spans: Spans, specs: SiteSpecs) -> Uploads:
    """The uploads among the `spans` of this batch."""
    spans = spans.take(spans.step == UPLOAD)
    part = batch.parts.select("weight", "power", "helper").take(spans.part)
    nodes, node = np.unique(spans.node, return_inverse=True)
    links = [specs.link(each) for each in nodes.tolist()]
    takes_turns = np.array([each.shared and each.split != "per_slot" for each in links], bool)[node]
    # Under NOMA all vehicles are on the air at once, and only each one's own uploads take turns.
    noma = np.array([each.split == "noma" for each in links], bool)[node]
    divided = np.array([each.channels > 1 for each in links], bool)[node]
    return Uploads(
        start=spans.start,
        end=spans.end,
        weight=part.weight,
        power=part.power,
        link=np.where(spans.node == SIDELINK, SIDELINK - part.helper, spans.node),
        channel=np.where(divided, channels_of(batch, spans), -1),
        sender=np.where(noma, batch.vehicles()[spans.part], -1),
        takes_turns=takes_turns,
    )


def on_the_air(uploads: Uploads) -> Transmissions:
    """From all of a run's `upload_spans`: when each link was on the air, and at what power."""
    own_band = uploads.select("start", "end", "power").take(~uploads.takes_turns)
    shared = uploads.take(uploads.takes_turns)
    time, sign = np.append(shared.start, shared.end), np.repeat([1, -1], len(shared))
    order = np.lexsort((time, *(np.tile(shared[key], 2) for key in ("sender", "channel", "link"))))
    time, sign = time[order], sign[order]
    # Every upload that starts also ends, so these sums are back at 0 where the next link begins.
    # They are long doubles, since weights may differ by twelve orders of magnitude.
    weights, radiated = (
        np.cumsum(sign * np.tile(each, 2)[order], dtype=np.longdouble)
        for each in (shared.weight, shared.weight * shared.power)
    )
    busy = (sign.cumsum() > 0).nonzero()[0]
    power = (radiated[busy] / weights[busy]).astype(float)
    return concat([own_band, Transmissions(start=time[busy], end=time[busy + 1], power=power)])
