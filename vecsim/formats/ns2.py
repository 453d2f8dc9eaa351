"""ns-2 movement files, as ns-3, BonnMotion and SUMO's traceExporter use them."""

import math
import re
from array import array
from collections import defaultdict
from pathlib import Path

import numpy as np

from vecsim.columns import Columns
from vecsim.errors import ScenarioError
from vecsim.formats.data import Movements
from vecsim.formats.opening import MAX_ROWS, open_text, too_many_rows

_STATEMENT = re.compile(
    r"""(?:\$ns_?\s+at\s+(?P<time>\S+)\s+)?"?\s*\\?\$node_?\((?P<node>\d{1,9})\)\s+(?P<order>[^"]*)"?"""
)
_ARGUMENTS = {"setdest": 3, "set x_": 1, "set y_": 1, "set z_": 1, "switch on": 0, "switch off": 0}
_PLACING_SPEED = 1e4  # m/s; files put a node somewhere by sending it there this fast, or faster
_LEG = "vehicle", "start", "end", "x", "y", "vx", "vy", "leaves"
_BEFORE_ALL = -math.inf

Order = tuple[float, str, list[float]]


def read_ns2(path: Path) -> Movements:
    orders = _orders(path)
    times = [time for each in orders.values() for time, _, _ in each if time != _BEFORE_ALL]
    begin, values, nodes = min(times, default=0.0), array("d"), sorted(orders)
    for index, node in enumerate(nodes):
        mover = _Mover(index, begin, values)
        for time, verb, numbers in sorted(orders[node], key=lambda order: order[0]):
            mover.go_on_until(max(time, begin))
            mover.obey(verb, numbers)
        mover.go_on_until(math.inf)
    legs = Columns(**dict(zip(_LEG, np.frombuffer(values).reshape(-1, len(_LEG)).T, strict=True)))
    legs = legs.extended(vehicle=legs.vehicle.astype(int), leaves=legs.leaves.astype(bool))
    if not len(legs):
        raise ScenarioError(f"{path} places no node; give a file with `set X_` or `setdest` lines.")
    end = max(max(times, default=0.0), legs.start.max())
    moves = sum(verb == "setdest" for each in orders.values() for _, verb, _ in each)
    return Movements(list(map(str, nodes)), legs, (begin, float(end)), moves)


def _orders(path: Path) -> dict[int, list[Order]]:
    orders = defaultdict(list)
    with open_text(path) as lines:
        for number, line in enumerate(lines, 1):
            if number > MAX_ROWS:
                raise too_many_rows(path)
            text = line.partition("#")[0].strip().rstrip("; ")
            if "$god" in text or "$n" not in text:  # ns-2's routing oracle moves nothing
                continue
            try:
                node, order = _order(text)
            except ValueError:
                raise ScenarioError(
                    f"{path}, line {number}: cannot read '{text[:60]}'. Write it like "
                    '$ns_ at 2.0 "$node_(0) setdest 50.0 80.0 12.5".'
                ) from None
            orders[node].append(order)
    return orders


def _order(text: str) -> tuple[int, Order]:
    match = _STATEMENT.fullmatch(text)
    if not match or text.count('"') % 2:
        raise ValueError
    words = match["order"].lower().split()
    split = 1 if words[:1] == ["setdest"] else 2
    verb, numbers = " ".join(words[:split]), list(map(float, words[split:]))
    time = float(match["time"] or 0)
    sound = all(abs(each) < 1e12 for each in (time, *numbers)) and min([time, *numbers[2:]]) >= 0
    if _ARGUMENTS.get(verb) != len(numbers) or not sound:
        raise ValueError
    return int(match["node"]), (time if match["time"] else _BEFORE_ALL, verb, numbers)


class _Mover:
    """Follows one node's orders, and writes down its legs while it is switched on."""

    def __init__(self, index: int, time: float, legs: "array[float]") -> None:
        self.index, self.time, self.legs = index, time, legs
        self.place = self.goal = self.velocity = 0j
        self.arrival, self.on, self.on_map = time, True, False

    def go_on_until(self, time: float) -> None:
        if self.velocity and self.arrival <= time:
            self._leg(self.arrival)
            self.place, self.velocity = self.goal, 0j
        self._leg(time)

    def obey(self, verb: str, numbers: list[float]) -> None:
        if verb == "setdest":
            self.goal, speed = complex(*numbers[:2]), numbers[2]
            distance, self.velocity = abs(self.goal - self.place), 0j
            if speed >= _PLACING_SPEED:
                self.place = self.goal
            elif speed and distance:
                self.velocity = (self.goal - self.place) / distance * speed
                self.arrival = self.time + distance / speed
        elif verb == "set x_":
            self.place, self.velocity = complex(numbers[0], self.place.imag), 0j
        elif verb == "set y_":
            self.place, self.velocity = complex(self.place.real, numbers[0]), 0j
        elif verb.startswith("switch"):
            self.on = verb == "switch on"
            if self.on_map and not self.on:
                self.legs[-1], self.on_map = True, False

    def _leg(self, end: float) -> None:
        if end <= self.time:
            return
        if self.on:
            course = self.place.real, self.place.imag, self.velocity.real, self.velocity.imag
            self.legs.extend((self.index, self.time, end, *course, False))
            self.on_map = True
        if self.velocity:
            self.place += self.velocity * (end - self.time)
        self.time = end
