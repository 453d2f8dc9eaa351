"""An uplink whose band is divided once a slot, and the choice between that and sharing."""

from vecsim.engine.clock import Clock
from vecsim.engine.link import Link, Medium
from vecsim.engine.part import Part, Step


class SplitLink(Link):
    """Transfers that start together divide the band once, by weight, counting those already on
    it."""

    def __init__(self, clock: Clock, medium: Medium, on_sent: Step) -> None:
        super().__init__(clock, medium._replace(shared=False), on_sent)
        self._bands: dict[Part, float] = {}  # each one's share of the band

    def send(self, part: Part, now: float, rate: float = 0.0) -> None:
        part.noted()
        self._bands.pop(part, None)
        super().send(part, now, rate)
        self._next_refresh = now  # how many start together is known only when all have
        self._plan()

    def _refresh(self, now: float) -> None:
        parts = [part for _, _, part in self.transfers]
        crowd = sum(part.notes.weight for part in parts)
        self._bands = {part: self._bands.get(part, part.notes.weight / crowd) for part in parts}
        super()._refresh(now)

    def _own_rate(self, part: Part, signal: float) -> float:
        return self.curve.rate(signal * part.notes.power, self._bands.get(part, 1.0))


def open_link(clock: Clock, medium: Medium, on_sent: Step) -> Link:
    splits = medium.uplink and medium.uplink.split == "per_slot"
    return (SplitLink if splits else Link)(clock, medium, on_sent)
