"""Vehicles that send one upload at a time."""

from collections import deque
from collections.abc import Iterator

from vecsim.engine.clock import Clock
from vecsim.engine.journey import Journeys
from vecsim.engine.part import Part
from vecsim.model.codes import CELLULAR, CLOUD, V2V
from vecsim.world.world import World


class SerialJourneys(Journeys):
    def __init__(self, clock: Clock, world: World) -> None:
        super().__init__(clock, world)
        self._turns: dict[int, _Turns] = {}  # by vehicle, while it is sending

    def _upload(self, part: Part, rate: float, now: float) -> None:
        if turns := self._turns.get(part.vehicle.id):
            part.station = turns
            turns.since[part] = now
            turns.queue.append(part)
        else:
            self._turns[part.vehicle.id] = _Turns(part)
            super()._upload(part, rate, now)

    def _uploaded(self, part: Part, now: float) -> None:
        super()._uploaded(part, now)
        self._pass_turn(part, now)

    def cancel(self, part: Part, fate: int, now: float) -> None:
        super().cancel(part, fate, now)
        self._pass_turn(part, now)

    def waiting_uploads(self, now: float) -> Iterator[tuple[Part, int, float]]:
        for turns in self._turns.values():
            for part in turns.since:
                if part.target != V2V:
                    by_cellular = self._cloud_via_cellular and part.target == CLOUD
                    node = CELLULAR if by_cellular else part.vehicle.rsu
                    if link := self.uplinks.link_at(node):
                        yield part, link.node, link.airtime_for(part, now)

    def _pass_turn(self, part: Part, now: float) -> None:
        turns = self._turns.get(part.vehicle.id)
        if not turns or turns.sending is not part:
            return
        while turns.queue:
            if (following := turns.queue.popleft()).station is turns:
                turns.cancel(following, now)
                turns.sending = following
                super()._upload(following, 0.0, now)
                return
        del self._turns[part.vehicle.id]


class _Turns:
    """One vehicle's uploads that wait."""

    def __init__(self, sending: Part) -> None:
        self.sending = sending
        self.queue: deque[Part] = deque()  # and some that were cancelled
        self.since: dict[Part, float] = {}

    def cancel(self, part: Part, now: float) -> None:
        part.noted().turn = now - self.since.pop(part)
