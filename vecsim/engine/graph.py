"""One task graph as it runs: its subtasks, and the data that moves between them."""

from collections import defaultdict
from typing import Any

from vecsim.engine.dispatch import Dispatcher
from vecsim.engine.notes import Notes, Wish
from vecsim.engine.part import Part, Step
from vecsim.model.codes import DROPPED, LOCAL, ON_TIME, RETRIED, V2V
from vecsim.world.workload.graphs import Amounts, GraphShape

# What is waiting for a decision, by task and subtask (-1 for a whole task).
Waiting = dict[tuple[int, int], tuple[Any, ...]]


class _Dock:
    """Where data is bound that is only to be delivered."""

    cpu = 1.0

    def __init__(self, target: int, finish: Step) -> None:
        self.target, self._finish = target, finish

    def accept(self, part: Part, now: float) -> None:
        part.queued = part.started = part.computed = part.returned = now
        self._finish(part, now)


class Graph:
    """Each subtask is a part that only computes, and each movement of data one that only travels.

    A further part, the keeper, lasts as long as the graph. It takes the deadline and the loss of
    the vehicle, and stands for the subtasks that have not been placed.
    """

    def __init__(
        self,
        dispatcher: Dispatcher,
        waiting: Waiting,
        row: tuple[Any, ...],
        shape: GraphShape,
        amounts: Amounts,
    ) -> None:
        self.dispatcher, self.journeys, self.waiting = dispatcher, dispatcher.journeys, waiting
        self.row, self.shape, self.amounts = row, shape, amounts
        self.task, self.vehicle = row[0], dispatcher.vehicles[row[1]]
        self.places = [LOCAL] * shape.count  # of each subtask's output
        self._cycles, self._to_do, self._numbers = sum(amounts.cycles), shape.count, 0
        self._unmet = [len(edges) for edges in shape.into]
        self._unplaced = set(range(shape.count))
        self._enabled_by: dict[int, float] = {}  # the part whose end made a subtask ready
        self._in_flight: dict[Part, Part | None] = {}  # with the subtask that its data is for
        self._inputs_due: dict[Part, int] = {}
        self._keeper = Part(self.task, self.vehicle, self.vehicle.cpu, 0.0, 0.0)
        self._keeper.notes = Notes(number=-1)
        self.journeys.hold(self._keeper, self)
        dispatcher.deadlines.add(self._keeper)
        for subtask, unmet in enumerate(self._unmet):
            if not unmet:
                self._offer(subtask)

    @property
    def is_open(self) -> bool:
        return self._keeper.station is not None

    def inputs(self, subtask: int) -> dict[int, float]:
        """The bits that it needs, by where they are."""
        bits: dict[int, float] = defaultdict(float)
        if self.amounts.size[subtask] or not self.shape.into[subtask]:
            bits[LOCAL] = self.amounts.size[subtask]
        for edge, source in self.shape.into[subtask]:
            bits[self.places[source]] += self.amounts.data[edge]
        return bits

    def place(self, subtask: int, target: int, wish: Wish, now: float) -> None:
        del self.waiting[self.task, self.shape.first + subtask]
        self._unplaced.remove(subtask)
        work = self.dispatcher.part(
            self.task, self.vehicle, target, self._share(subtask), self._cycles, wish, now
        )
        after = self._enabled_by.get(subtask)
        self._adopt(work, subtask, after, None, now)
        self.journeys.hold(work, self)
        self.dispatcher.places.take(work)
        gathering_at = LOCAL if target == V2V else target  # a helper hears only from the vehicle
        moves = {
            place: bits for place, bits in self.inputs(subtask).items() if place != gathering_at
        }
        self._inputs_due[work] = len(moves) + 1
        for source, bits in moves.items():
            self._move(subtask, source, gathering_at, bits, after, work, now)
        self._input_came(work, None, now)

    def part_ended(self, part: Part, now: float) -> None:
        needed_by, notes = self._in_flight.pop(part), part.notes
        self._keeper.notes.after = notes.number
        if part.fate != ON_TIME:
            return
        if needed_by:
            self._input_came(needed_by, notes.number, now)
        elif not isinstance(part.server, _Dock):
            self._computed(int(notes.subtask) - self.shape.first, part, now)
        if not (self._to_do or self._in_flight) and (keeper := self._keeper).station:
            keeper.notes.began = keeper.queued = keeper.started = keeper.computed = now
            self.journeys.finish(keeper, now)

    def fail(self, part: Part, retry: bool, now: float) -> None:
        """A subtask starts again from its inputs, which are kept. Data on its way goes with it."""
        if isinstance(part.server, _Dock):
            return
        fate, subtask = RETRIED if retry else DROPPED, int(part.notes.subtask) - self.shape.first
        part.notes.failed = 1
        others = [
            each
            for each, user in self._in_flight.items()
            if each is not part and (user is part or not retry)
        ]
        self.journeys.cancel_all(others, fate, now)
        self.journeys.cancel(part, fate, now)
        if retry:
            self._unplaced.add(subtask)
            self._enabled_by[subtask] = part.notes.number
            self._offer(subtask)
        else:
            self.journeys.cancel(self._keeper, DROPPED, now)

    def cancel(self, part: Part, now: float) -> None:
        if part is not self._keeper:  # it was waiting for its inputs
            part.uploaded = part.queued = part.notes.began = now
            del self._inputs_due[part]
            return
        self.journeys.cancel_all(list(self._in_flight), part.fate, now)
        part.share = sum(map(self._share, self._unplaced))
        for subtask in self._unplaced:
            self.waiting.pop((self.task, self.shape.first + subtask), None)

    def _share(self, subtask: int) -> float:
        return self.amounts.cycles[subtask] / self._cycles if self._cycles else 1 / self.shape.count

    def _offer(self, subtask: int) -> None:
        amounts, inputs, index = self.amounts, self.inputs(subtask), self.shape.first + subtask
        size = inputs.pop(LOCAL, 0.0)
        self.waiting[self.task, index] = (
            *self.row,
            *(size, amounts.cycles[subtask], amounts.result[subtask]),
            *(index, sum(inputs.values()), amounts.path_cycles[subtask]),
        )

    def _adopt(
        self, part: Part, subtask: int, after: float | None, needed_by: Part | None, now: float
    ) -> None:
        notes = part.notes
        notes.graph, notes.number, notes.subtask, notes.began = (
            self,
            self._numbers,
            self.shape.first + subtask,
            now,
        )
        notes.sent = notes.received = 0.0
        if after is not None:
            notes.after = after
        self._numbers += 1
        self._in_flight[part] = needed_by
        self.dispatcher.ledger.more_parts.append(self.task)

    def _move(
        self,
        subtask: int,
        source: int,
        sink: int,
        bits: float,
        after: float | None,
        work: Part | None,
        now: float,
    ) -> None:
        server = source if sink == LOCAL else sink
        part = Part(self.task, self.vehicle, _Dock(server, self.journeys.finish), 0.0, 0.0)
        part.notes = (
            self.dispatcher.notes(server, work.notes.wish) if work and source == LOCAL else Notes()
        )
        self._adopt(part, subtask, after, work, now)
        if source == LOCAL:
            part.notes.sent = bits
            self.journeys.offload(part, bits, 0.0, 0.0, now)
        elif sink == LOCAL:
            part.notes.received = bits
            self.journeys.fetch(part, bits, now)
        else:
            self.journeys.forward(part, source, bits, now)

    def _input_came(self, work: Part, after: float | None, now: float) -> None:
        self._inputs_due[work] -= 1
        notes = work.notes
        if after is not None:
            notes.after = after
        if self._inputs_due[work]:
            return
        del self._inputs_due[work]
        self.journeys.release(work)
        notes.began = now
        if work.target != V2V:
            work.uploaded = now
            self.journeys.run_in_place(work, now)
            return
        subtask, amounts = int(notes.subtask) - self.shape.first, self.amounts
        notes.sent = sum(self.inputs(subtask).values())
        notes.received = amounts.result[subtask] + sum(
            amounts.data[edge] for edge, _ in self.shape.out_of[subtask]
        )
        self.journeys.offload(work, notes.sent, notes.received, 0.0, now)

    def _computed(self, subtask: int, work: Part, now: float) -> None:
        self.places[subtask] = place = LOCAL if work.target == V2V else work.target
        for _, sink in self.shape.out_of[subtask]:
            self._unmet[sink] -= 1
            if not self._unmet[sink]:
                self._enabled_by[sink] = work.notes.number
                self._offer(sink)
        result = self.amounts.result[subtask]
        if place != LOCAL and (result or not self.shape.out_of[subtask]):
            self._move(subtask, place, LOCAL, result, work.notes.number, None, now)
        self._to_do -= 1
