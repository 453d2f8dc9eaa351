"""An uplink whose band is divided once a slot."""

from typing import Any

from vecsim.engine.parts.part import Part
from vecsim.engine.radio.link import Link, Medium


class BandSplitLink(Link):
    """Transfers that start together divide the band once, by weight, counting those already on it.
    Each keeps its part of the band until it ends."""

    def __init__(self, medium: Medium, upward: bool) -> None:
        Link.__init__(self, medium, upward)
        self.needs_signals = True
        self._bands: dict[Part, float] = {}

    def send(self, part: Part, rate: float, now: float) -> None:
        Link.send(self, part, rate, now)
        self.rerate_soon(now)

    def release(self, flow: Any) -> None:
        Link.release(self, flow)
        self._bands.pop(flow, None)

    def refresh(self, now: float) -> None:
        crowd = 0.0
        for part in self.flows:
            crowd += part.assignment.weight
        for part in self.flows:
            self._bands.setdefault(part, part.assignment.weight / crowd)
        Link.refresh(self, now)

    def rate_of(self, flow: Any) -> float:
        part = flow
        return self.curve.rate(part.signal, self._bands.get(part, 1.0))
