"""Who was on the air when: uploads that share a link take turns, each for its weight."""

import numpy as np

from vecsim.columns import Columns, concat
from vecsim.model.codes import CELLULAR, SIDELINK
from vecsim.scenario.scenario import Scenario
from vecsim.trace.analysis.spans import UPLOAD


def upload_spans(parts: Columns, spans: Columns, scenario: Scenario) -> Columns:
    """Rows of start, end, weight, power, link (a number for each), and whether it takes turns."""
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
    return spans.select("start", "end").extended(
        weight=part.weight,
        power=part.power,
        link=np.where(spans.node == SIDELINK, SIDELINK - part.helper, spans.node),
        takes_turns=takes_turns,
    )


def on_the_air(uploads: Columns) -> Columns:
    """From all of a run's `upload_spans`: rows of start, end and the mean power between them."""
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
    return concat([own_band, Columns(start=time[busy], end=time[busy + 1], power=power)])
