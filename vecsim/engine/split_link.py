"""An uplink whose band is divided once a slot, and the choice between that and sharing."""

from vecsim.engine.clock import Clock
from vecsim.engine.link import Link, Medium
from vecsim.engine.part import Part, Step
from vecsim.model.radio import narrowed_rate


class SplitLink(Link):
    """Transfers that start together divide the band once, counting those already on it."""

    def __init__(self, clock: Clock, medium: Medium, on_sent: Step) -> None:
        super().__init__(clock, medium._replace(shared=False), on_sent)
        self._divisor: dict[Part, int] = {}

    def send(self, part: Part, now: float, rate: float = 0.0) -> None:
        part.noted()
        self._divisor.pop(part, None)
        super().send(part, now, rate)
        self._next_refresh = now  # how many start together is known only when all have
        self._plan()

    def _refresh(self, now: float) -> None:
        crowd = len(self.transfers)
        self._divisor = {part: self._divisor.get(part, crowd) for _, _, part in self.transfers}
        super()._refresh(now)

    def _own_rate(self, part: Part, whole_rate: float) -> float:
        rate = super()._own_rate(part, whole_rate)
        if self.uplink and (divisor := self._divisor.get(part, 1)) > 1:
            return float(narrowed_rate(self.uplink, rate, divisor))
        return rate


def open_link(clock: Clock, medium: Medium, on_sent: Step) -> Link:
    splits = medium.uplink and medium.uplink.split == "per_slot"
    return (SplitLink if splits else Link)(clock, medium, on_sent)
