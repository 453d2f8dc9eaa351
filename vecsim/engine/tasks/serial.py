"""Vehicles that send one upload at a time."""

from collections import deque
from typing import Any

from vecsim.engine.parts.part import Part
from vecsim.engine.tasks.lifecycle import PartLifecycle


class SerialLifecycle(PartLifecycle):
    """An upload picks its link when its turn comes."""

    def __init__(self, *arguments: Any) -> None:
        PartLifecycle.__init__(self, *arguments)
        self._turns: dict[int, _Turns] = {}  # by vehicle, while it is sending

    def upload(self, part: Part, rate: float, now: float) -> None:
        turns = self._turns.get(part.vehicle.id)
        if turns is None:
            self._turns[part.vehicle.id] = _Turns(part)
            PartLifecycle.upload(self, part, rate, now)
        else:
            turns.add(part, now)

    def uploaded(self, part: Part, access_point: Any, now: float) -> None:
        PartLifecycle.uploaded(self, part, access_point, now)
        self._pass_turn(part, now)

    def cancel(self, part: Part, fate: int, now: float) -> None:
        PartLifecycle.cancel(self, part, fate, now)
        self._pass_turn(part, now)

    def waiting_uploads(self) -> list[Part]:
        return [part for turns in self._turns.values() for part in turns.since]

    def _pass_turn(self, part: Part, now: float) -> None:
        turns = self._turns.get(part.vehicle.id)
        if turns is None or turns.sending is not part:
            return
        if not turns.since:
            del self._turns[part.vehicle.id]
            return
        following = turns.queue.popleft()
        while following.station is not turns:
            following = turns.queue.popleft()
        turns.cancel(following, now)
        turns.sending = following
        PartLifecycle.upload(self, following, 0.0, now)


class _Turns:
    """The station of one vehicle's uploads that wait."""

    def __init__(self, sending: Part) -> None:
        self.sending = sending
        self.queue: Any = None  # made when first needed; it keeps some that were cancelled
        self.since: dict[Part, float] = {}

    def add(self, part: Part, now: float) -> None:
        if self.queue is None:
            self.queue = deque()
        self.queue.append(part)
        self.since[part], part.station = now, self

    def cancel(self, part: Part, now: float) -> None:
        part.noted().turn = now - self.since.pop(part)
