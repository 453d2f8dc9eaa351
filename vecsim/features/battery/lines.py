"""Long lines of tasks that wait for one battery.

Only the oldest of them are put to the policy. To ask about all of them at every boundary would take
time with the square of their number, and the battery could not cover them anyway.
"""

from collections import defaultdict
from heapq import heappop, heappush

from vecsim.engine.parts.part import Part
from vecsim.engine.tasks.waiting import WaitingTask, WaitingTasks
from vecsim.features.battery.spending import Spending

MOST_OFFERED = 8  # of one vehicle's tasks that its battery has refused


class _Line:
    """One vehicle's rows that are kept from the policy, with the sum of their bits and cycles."""

    def __init__(self) -> None:
        self.rows: dict[int, WaitingTask] = {}  # by task
        self.bits = 0.0
        self.cycles = 0.0
        self._oldest_first: list[int] = []  # a heap, with some tasks that have been lost

    def add(self, row: WaitingTask) -> None:
        self.rows[row.task.id] = row
        self.bits += row.size
        self.cycles += row.cycles
        heappush(self._oldest_first, row.task.id)

    def remove(self, task: int) -> WaitingTask:
        row = self.rows.pop(task)
        self.bits -= row.size
        self.cycles -= row.cycles
        return row

    def remove_oldest(self) -> WaitingTask:
        while (task := heappop(self._oldest_first)) not in self.rows:
            pass
        return self.remove(task)


class Lines:
    """The station of the tasks in all lines."""

    def __init__(self, spending: Spending, waiting: WaitingTasks) -> None:
        self._spending = spending
        self._waiting = waiting
        self.by_vehicle: dict[int, _Line] = {}

    def __len__(self) -> int:
        return sum(len(line.rows) for line in self.by_vehicle.values())

    def move_up(self, now: float) -> None:
        """Before a decision: choose which of the refused tasks it is asked about."""
        waiting = self._waiting
        refused = defaultdict(list)
        for each in self._spending.refused:
            if row := waiting.rows.get((each.task.id, -1)):
                refused[each.task.vehicle.id].append(row)
        self._spending.refused.clear()
        for vehicle, rows in refused.items():
            if vehicle not in self.by_vehicle and len(rows) > MOST_OFFERED:
                self.by_vehicle[vehicle] = _Line()
                waiting.expected += 1
            for row in rows if vehicle in self.by_vehicle else ():
                del waiting.rows[row.task.id, -1]
                row.stand_in.station = self
                self.by_vehicle[vehicle].add(row)
        for vehicle, line in list(self.by_vehicle.items()):
            for _ in range(min(MOST_OFFERED, len(line.rows))):
                row = line.remove_oldest()
                row.stand_in.station = waiting
                waiting.add(row)
                self._spending.count_wait(row.task.id, now)
            if not line.rows:
                del self.by_vehicle[vehicle]
                waiting.expected -= 1

    def cancel(self, part: Part, now: float) -> None:
        self.by_vehicle[part.vehicle.id].remove(part.task.id)
        self._spending.count_wait(part.task.id, now)
