"""The rule that work starts only on energy that is there, and the account of what it then takes."""

from math import inf, isnan
from typing import Any

from vecsim.engine.parts.assignment import Assignment
from vecsim.engine.parts.part import Part
from vecsim.engine.tasks.dispatch import Dispatcher
from vecsim.features.battery.drawing import Drawing
from vecsim.features.battery.levels import NO_BATTERY, Levels
from vecsim.model.codes import CELLULAR, HOLD, LOCAL, V2V
from vecsim.model.tolerance import SHARE_TOLERANCE


class Spending:
    """A vehicle pays for its computing and its uploads, and a helper for what it computes.

    `refused` lists the rows that it held at the latest decision.
    """

    def __init__(
        self, levels: Levels, drawing: Drawing, dispatcher: Dispatcher, slot: float
    ) -> None:
        self._drawing = drawing
        self._levels, self._dispatcher, self._slot = levels, dispatcher, slot
        self._network, self._model = dispatcher.network, dispatcher.lifecycle.model
        self.refused: list[Assignment] = []
        self._for_computing: dict[Part, float] = {}  # joules that are set aside
        # By task and subtask: the seconds that it was held, and the boundary that those reach to.
        self._waits: dict[int, dict[int, tuple[float, float]]] = {}

    def hold_uncovered(self, assignments: list[Assignment], now: float) -> None:
        """Hold each row that its batteries do not cover after the rows before it."""
        levels, filled = self._levels, []
        promised: dict[int, float] = {}  # joules, by battery
        self.refused = []
        for each in _in_order_of_dispatch(assignments):
            if each.target == HOLD:
                continue
            vehicle: Any = each.task.vehicle
            server = self._dispatcher.server_for(each)
            share = 0.0 if server is None else _remote_share(each)
            own_row, helper_row = levels.row_of(vehicle.id), NO_BATTERY
            own = helped = 0.0
            if share < 1.0:
                cpu = min(each.frequency, vehicle.cpu)
                own = self._own_power(cpu, vehicle.cpu) * (1.0 - share) * each.cycles / cpu
            if share > 0.0:
                own += self._upload_energy(each, server.target, each.rate, now)
                if each.target == V2V and server is each.server:
                    helper_row = levels.row_of(each.helper)
                    helped = self._helper_power(server.cpu) * share * each.cycles / server.cpu
            own_total = own + promised.get(own_row, 0.0)
            helped_total = helped + promised.get(helper_row, 0.0)
            if not (levels.covers(own_row, own_total) and levels.covers(helper_row, helped_total)):
                self._hold(each, now)
                continue
            promised[own_row] = own_total
            if helper_row != NO_BATTERY:
                promised[helper_row] = helped_total
            if server is not None and server.capacity < inf:
                server.places_taken += 1  # for now, since a full server sends later rows elsewhere
                filled.append(server)
        for server in filled:
            server.places_taken -= 1

    def part_created(self, part: Part, now: float) -> None:
        """Set aside what a part is forecast to take."""
        self.reserve(part, part.assignment.rate, now)
        if self._waits and part.task.id in self._waits:
            waits, subtask = self._waits[part.task.id], _subtask(part.assignment)
            if subtask in waits:
                part.noted().wait_battery = waits[subtask][0]
                if subtask >= 0:  # a retry counts its own wait
                    del waits[subtask]

    def covers(self, part: Part, now: float) -> bool:
        """Whether its vehicle's battery covers a part that is not for a helper."""
        if part.target == LOCAL:
            energy = self._power(part) * part.cycles / part.cpu
        else:
            energy = self._upload_energy(part.assignment, part.target, 0.0, now)
        row = self._levels.row_of(part.vehicle.id)
        self._drawing.update(row, now)
        return self._levels.covers(row, energy)

    def reserve(self, part: Part, rate: float, now: float) -> None:
        """Set a part's energy aside. `rate` is as in `Assignment`."""
        if part.target != LOCAL:
            energy = self._upload_energy(part.assignment, part.target, rate, now)
            self._drawing.set_aside[part.assignment] = energy
            self._set_aside(self._levels.row_of(part.vehicle.id), energy, now)
        if part.target == LOCAL or part.target == V2V:
            energy = self._power(part) * part.cycles / part.cpu
            self._for_computing[part] = energy
            self._set_aside(self._computing_row(part), energy, now)

    def settle(self, part: Part, now: float) -> None:
        """Replace what was set aside for a part with what it has taken."""
        if part.target != LOCAL:
            airtime = part.airtime if isnan(part.uploaded) else part.upload_airtime
            self._levels.settle(
                self._levels.row_of(part.vehicle.id),
                self._drawing.set_aside.pop(part.assignment, 0.0),
                self._drawing.spent_on(part, airtime),
            )
        if (part.target == LOCAL or part.target == V2V) and part in self._for_computing:
            seconds = part.cycles / part.cpu
            if isnan(part.computed):
                seconds = 0.0 if isnan(part.started) else now - part.started
            self._levels.settle(
                self._computing_row(part),
                self._for_computing.pop(part),
                self._power(part) * seconds,
            )

    def part_ended(self, part: Part, now: float) -> None:
        task = part.task
        if self._waits and task.id in self._waits:
            waits = self._waits[task.id]
            if -1 in waits and self._stands_in(part):  # the task was lost while it was held
                seconds, until = waits[-1]
                part.noted().wait_battery = seconds - max(until - now, 0.0)
            if task.ended == len(task.parts) and not task.holds:
                del self._waits[task.id]
        self.settle(part, now)

    def count_wait(self, task: int, now: float) -> None:
        """A task that was refused has waited until now, without being asked about again."""
        waits = self._waits[task]
        seconds, until = waits[-1]
        waits[-1] = seconds + (now - until), now

    def _set_aside(self, row: int, energy: float, now: float) -> None:
        self._levels.reserve(row, energy)
        self._drawing.plan(row, now)

    def _stands_in(self, part: Part) -> bool:
        is_retry = part.notes is not None and not isnan(part.notes.after)
        return part.target == LOCAL and part not in self._for_computing and not is_retry

    def _hold(self, assignment: Assignment, now: float) -> None:
        assignment.target = HOLD
        if assignment.original is not None:  # a copy is not tried again
            return
        self.refused.append(assignment)
        waits, subtask = self._waits.setdefault(assignment.task.id, {}), _subtask(assignment)
        seconds = waits[subtask][0] if subtask in waits else 0.0
        waits[subtask] = seconds + self._slot, now + self._slot

    def _upload_energy(self, assignment: Assignment, target: int, rate: float, now: float) -> float:
        """As if it had its link to itself, with the present signal and interference."""
        vehicle: Any = assignment.task.vehicle
        point = assignment.via
        if point is None:
            point = vehicle.access_point
            if self._network.routing.link(vehicle.rsu, target) == CELLULAR:
                point, rate = self._network.cellular, 0.0
        bits = _remote_share(assignment) * assignment.size
        if assignment.via is not None and assignment.waiting is not None:
            bits += assignment.waiting.away  # a helper gets all of a subtask's input from here
        if point is None or bits == 0.0:
            return 0.0
        link = point.uplink
        power, noise = link.power_share(assignment.power), link.noise()
        if rate == 0.0 or power < 1.0 or noise != 1.0:
            signal = link.medium.source.signal(link.medium.station, vehicle.id, now)
            rate = link.curve.rate(signal * power / noise, 1.0)
        return self._model.transmit_power * power * bits / rate if rate > 0.0 else 0.0

    def _computing_row(self, part: Part) -> int:
        return self._levels.row_of(
            part.assignment.helper if part.target == V2V else part.vehicle.id
        )

    def _power(self, part: Part) -> float:
        vehicle: Any = part.vehicle
        if part.target == V2V:
            return self._helper_power(part.cpu)
        return self._own_power(part.cpu, vehicle.cpu)

    def _own_power(self, cpu: float, full_speed: float) -> float:
        return self._model.local_power(cpu, cpu / full_speed)

    def _helper_power(self, cpu: float) -> float:
        return float(self._model.remote_power(cpu, True))


def _in_order_of_dispatch(assignments: list[Assignment]) -> list[Assignment]:
    """Subtasks start first, and so are the first to fill a server."""
    subtasks: list[Assignment] = []
    whole: list[Assignment] = []
    for each in assignments:
        (subtasks if _subtask(each) >= 0 else whole).append(each)
    return subtasks + whole


def _subtask(assignment: Assignment) -> int:
    return -1 if assignment.waiting is None else assignment.waiting.subtask


def _remote_share(assignment: Assignment) -> float:
    """Of a row that has a server. A subtask goes whole."""
    if assignment.share >= 1.0 - SHARE_TOLERANCE or _subtask(assignment) >= 0:
        return 1.0
    return assignment.share
