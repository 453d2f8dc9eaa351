"""The tasks of a table, put on the run's clock and given to its vehicles."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from vecsim.columns import Array, Columns, pair_key
from vecsim.errors import ScenarioError
from vecsim.formats.data import DAY
from vecsim.model.tolerance import INSTANT
from vecsim.scenario.series import table_zero
from vecsim.scenario.tasks import Arrivals
from vecsim.scenario.vehicles import Drive, Mobility, Parked, Sumo
from vecsim.world.mobility.motion import Motion, Visits, Window
from vecsim.world.mobility.replay import Replayed
from vecsim.world.mobility.script import Script
from vecsim.world.randomness import Stream
from vecsim.world.shared import Shared
from vecsim.world.workload.arrivals import ArrivalTimes

if TYPE_CHECKING:
    from vecsim.formats.workload_table import TaskTable


@dataclass(frozen=True, eq=False)
class TaskList(Shared):
    rows: Columns  # by time: time, seat (-1 for any vehicle); and any of a task's quantities
    seats: int  # a vehicle's seat is its number modulo this
    cycles_per_bit: bool
    facts: dict[str, Any]


def listed_tasks(
    table: "TaskTable",
    spec: Arrivals,
    key: str,
    mobility: Mobility,
    trace: Replayed | None,
    start: float,
) -> TaskList:
    """`start` (s) is the time of the trace at which the run begins."""
    is_generated = isinstance(mobility, Sumo) and not mobility.path  # then no file has its clock
    time, skipped, trace = table.rows.time, *((0.0, None) if is_generated else (start, trace))
    first, last = table.span
    zero = table_zero(spec.start, first, table.is_dated)
    if spec.start is not None:
        skipped = 0.0
    elif trace:
        # Of two clocks with no dates, only one may have passed midnight.
        for began in trace.first_time + DAY * np.array([1, -1, 0] if table.is_dated else [0]):
            if first <= began + (trace.script.length or 0) and last >= began:
                zero = began  # the two files have one clock
    if zero or skipped:
        time = (time - zero - skipped).round(6)
    seat_of, seats = _seats(table.names, spec, key, mobility, trace)
    seat = np.append(seat_of, -1)[table.rows.vehicle] if table.names else np.full(len(time), -1)
    rows = table.rows.extended(time=time, seat=seat).take(time >= 0)
    left_out = table.left_out | {"rows before the start": len(time) - len(rows)}
    read = {"tasks": len(time), "columns": ", ".join(table.rows)}
    facts = {"read": read, "left_out": left_out, "unused_columns": table.unused_columns}
    facts["assumed"] = table.assumed
    return TaskList(rows, seats, table.cycles_per_bit, facts)


def _seats(
    names: list[str], spec: Arrivals, key: str, mobility: Mobility, trace: Replayed | None
) -> tuple[Array, int]:
    """The seat of each name, and the number of seats."""
    remedy = f"or set {key}.columns.vehicle to none, to deal the tasks out at random."
    if trace:
        known = {name: index for index, name in enumerate(trace.script.names or ())}
        if unknown := [name for name in names if name not in known]:
            raise ScenarioError(
                f"{spec.file}: the trace has no vehicle '{unknown[0]}'; use its names, {remedy}"
            )
        return np.array([known[name] for name in names], int), len(known)
    seats = (
        mobility.count
        if isinstance(mobility, Drive)
        else len(mobility.at)
        if isinstance(mobility, Parked)
        else 0
    )
    if len(names) > seats:
        fleet = (
            f"the fleet has {seats}; enlarge it" if seats else "there is no fixed fleet; use one"
        )
        raise ScenarioError(f"{spec.file} names {len(names)} vehicles, and {fleet}, {remedy}")
    if all(name.isascii() and name.isdecimal() and len(name) < 9 for name in names):
        numbers = np.array(list(map(int, names)), int)
        return (numbers if numbers.max(initial=0) < seats else numbers.argsort().argsort()), max(
            seats, 1
        )
    return np.arange(len(names)), seats


class FromList:
    """A row goes to its own vehicle, or else to any that is on the map. Its number is its row."""

    def __init__(self, tasks: TaskList, stream: Stream) -> None:
        self.tasks, self.stream = tasks, stream

    def during(self, visits: Visits) -> ArrivalTimes:
        rows, seats = self.tasks.rows, self.tasks.seats
        starts = visits.start - INSTANT * visits.enters
        span = starts.min(initial=np.inf), visits.end.max(initial=0)
        number = np.arange(*rows.time.searchsorted(span))
        time, seat = rows.time[number], rows.seat[number]
        visit = np.empty(len(number), int)
        named = seat >= 0
        visit[named] = _own_visit(
            visits.vehicle % seats, starts, visits.end, seat[named], time[named]
        )
        visit[~named] = _any_visit(
            starts, visits.end, time[~named], self.stream.uniform(number[~named])
        )
        return ArrivalTimes(visit=visit, time=time, number=number).take(visit >= 0)


def made_of(tasks: TaskList, script: Script, duration: float) -> int:
    """How many of the rows find their vehicle, or any, on the map."""
    window = Window(0.0, duration)
    return len(FromList(tasks, Stream(0, "any")).during(Motion(script.legs(window), window).visits))


def _own_visit(seats: Array, starts: Array, ends: Array, seat: Array, time: Array) -> Array:
    keys = pair_key(seats, starts)
    order = keys.argsort()
    visit = order[keys[order].searchsorted(pair_key(seat, time), "right") - 1]
    return np.where(
        (seats[visit] == seat) & (starts[visit] <= time) & (time < ends[visit]), visit, -1
    )


def _any_visit(starts: Array, ends: Array, time: Array, uniform: Array) -> Array:
    visit = np.full(len(time), -1)
    # Between two entries or exits, the same vehicles are there to choose from.
    cuts = np.unique(np.r_[0, time.searchsorted(np.r_[starts, ends]), len(time)])
    for first, stop in pairwise(cuts.tolist()):
        if len(present := np.flatnonzero((starts <= time[first]) & (time[first] < ends))):
            visit[first:stop] = present[(uniform[first:stop] * len(present)).astype(int)]
    return visit
