"""Who was on the air when: uploads that share a link take turns, each for its weight."""

from typing import Annotated

import numpy as np

from vecsim.columns import Array, Column, concat, flag, whole
from vecsim.model.codes import CELLULAR, SIDELINK
from vecsim.scenario.scenario import Scenario
from vecsim.trace.analysis.spans import UPLOAD, Periods, Spans
from vecsim.trace.records import Parts


class Transmissions(Periods):
    """Stretches of time on the air."""

    power: Annotated[Array, Column("", "The mean transmit power, as a share of the link's.")]


class Uploads(Transmissions):
    """Stretches in which a part was uploading."""

    weight: Annotated[Array, Column("", "Its weight on a shared link.")]
    link: Annotated[Array, whole("Tells its link from all others.")]
    takes_turns: Annotated[Array, flag("Whether it shares airtime, or has its own band.")]


def upload_spans(parts: Parts, spans: Spans, scenario: Scenario) -> Uploads:
    """The uploads among the `spans` of these `parts`."""
    spans = spans.take(spans.step == UPLOAD)
    part = parts.select("weight", "power", "helper").take(spans.part)
    takes_turns = np.zeros(len(spans), bool)
    for section, on_it in (
        (scenario.rsus, spans.node >= 0),
        (scenario.cellular, spans.node == CELLULAR),
        (scenario.v2v, spans.node == SIDELINK),
    ):
        if section:
            takes_turns[on_it] = section.link.shared and section.link.split == "airtime"
    return Uploads(
        start=spans.start,
        end=spans.end,
        weight=part.weight,
        power=part.power,
        link=np.where(spans.node == SIDELINK, SIDELINK - part.helper, spans.node),
        takes_turns=takes_turns,
    )


def on_the_air(uploads: Uploads) -> Transmissions:
    """From all of a run's `upload_spans`: when each link was on the air, and at what power."""
    own_band = uploads.select("start", "end", "power").take(~uploads.takes_turns)
    shared = uploads.take(uploads.takes_turns)
    time, sign = np.append(shared.start, shared.end), np.repeat([1, -1], len(shared))
    order = np.lexsort((time, np.tile(shared.link, 2)))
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
