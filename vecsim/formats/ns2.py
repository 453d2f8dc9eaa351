"""ns-2 movement files, as ns-3, BonnMotion and SUMO's traceExporter use them."""

import math
import re
from array import array
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from vecsim.columns import Array, Columns
from vecsim.errors import ScenarioError
from vecsim.formats.data import Movements, Recording
from vecsim.formats.opening import MAX_ROWS, open_text, too_many_rows
from vecsim.formats.sumo_samples import without

_STATEMENT = re.compile(
    r"""(?:\$ns_?\s+at\s+(?P<time>\S+)\s+)?"?\s*\\?\$node_?\((?P<node>\d{1,9})\)\s+(?P<order>[^"]*)"?"""
)
_ACTIVITY = re.compile(
    r"""\$ns_?\s+at\s+(?P<time>\S+)\s+"\s*\\?\$g\((?P<node>\d{1,9})\)\s+(?P<verb>start|stop)\s*\""""
)
_ARGUMENTS = {"setdest": 3, "set x_": 1, "set y_": 1, "set z_": 1, "switch on": 0, "switch off": 0}
_PLACING_SPEED = 1e4  # m/s; files put a node somewhere by sending it there this fast, or faster
_SWITCHES = {"switch on": True, "switch off": False, "start": True, "stop": False}
_LEAST_STEPS = 5  # fewer orders may be evenly spaced by chance
_LEG = "vehicle", "start", "end", "x", "y", "vx", "vy", "leaves"
_BEFORE_ALL = -math.inf

Order = tuple[float, str, list[float]]


def read_ns2(path: Path, activity: Path | None = None) -> Movements | Recording:
    """The nodes' movement. `activity` is a file that says when each node starts and stops."""
    left_out = Counter[str]()
    orders = _orders(path, left_out)
    if activity:
        _add_activity(orders, _orders(activity, left_out), activity, path)
    if recording := _as_sumo_export(orders, dict(left_out)):
        return recording
    for each in orders.values():
        each.sort(key=lambda order: order[0])
        if next((verb for _, verb, _ in each if verb in _SWITCHES), None) == "start":
            each.insert(0, (_BEFORE_ALL, "stop", []))
    times = [time for each in orders.values() for time, _, _ in each if time != _BEFORE_ALL]
    begin, values, nodes = min(times, default=0.0), array("d"), sorted(orders)
    for index, node in enumerate(nodes):
        mover = _Mover(index, begin, values)
        for time, verb, numbers in orders[node]:
            mover.go_on_until(max(time, begin))
            mover.obey(verb, numbers)
        mover.go_on_until(math.inf)
    legs = Columns(**dict(zip(_LEG, np.frombuffer(values).reshape(-1, len(_LEG)).T, strict=True)))
    legs = legs.extended(vehicle=legs.vehicle.astype(int), leaves=legs.leaves.astype(bool))
    if not len(legs):
        raise ScenarioError(f"{path} places no node; give a file with `set X_` or `setdest` lines.")
    end = max(max(times, default=0.0), legs.start.max())
    moves = sum(verb == "setdest" for each in orders.values() for _, verb, _ in each)
    return Movements(list(map(str, nodes)), legs, (begin, float(end)), moves, dict(left_out))


def _add_activity(
    orders: dict[int, list[Order]], activity: dict[int, list[Order]], path: Path, trace: Path
) -> None:
    verbs = {verb for each in activity.values() for _, verb, _ in each}
    if not verbs or not verbs <= {"start", "stop"}:
        raise ScenarioError(
            f"{path} is not an activity file; give one that has only lines like "
            '$ns_ at 2.0 "$g(0) start".'
        )
    if strangers := orders.keys() ^ activity.keys():
        raise ScenarioError(
            f"node {min(strangers)} is in only one of {trace} and {path}; "
            "give the activity file that was exported with the movements."
        )
    for node, each in activity.items():
        orders[node] += each


def _as_sumo_export(orders: dict[int, list[Order]], left_out: dict[str, int]) -> Recording | None:
    """SUMO's traceExporter writes each sample as an order, at every step while a vehicle drives.

    Its mark is that each node is first sent to where it already is.
    """
    tracks, inactive = [], []
    for index, node in enumerate(sorted(orders)):
        track = [(index, at, *numbers) for at, verb, numbers in orders[node] if verb == "setdest"]
        placing = [order for order in orders[node] if order[1].startswith("set ")]
        if not track or placing[:2] != [
            (_BEFORE_ALL, "set x_", [track[0][2]]),
            (_BEFORE_ALL, "set y_", [track[0][3]]),
        ]:
            return None
        tracks.append(np.array(track))
        inactive.append(~_is_on(orders[node], tracks[-1][:, 1]))
    if not tracks:
        return None
    vehicle, time, x, y, speed = np.concatenate(tracks).T
    if not np.isfinite(time).all():
        return None
    intervals = np.diff(time)[np.diff(vehicle) == 0]
    if len(intervals) < _LEAST_STEPS or np.isclose(intervals, np.median(intervals)).mean() < 0.9:
        return None
    samples = Columns(vehicle=vehicle.astype(int), time=time, x=x, y=y, speed=speed)
    names = list(map(str, sorted(orders)))
    recording = Recording(names, samples, np.unique(time), left_out=left_out)
    return without(recording, np.concatenate(inactive), "samples of nodes that are not active")


def _is_on(orders: list[Order], times: Array) -> Array:
    switches = sorted((time, verb) for time, verb, _ in orders if verb in _SWITCHES)
    states = [not switches or switches[0][1] != "start", *(_SWITCHES[verb] for _, verb in switches)]
    return np.array(states)[np.searchsorted([time for time, _ in switches], times, "right")]


def _orders(path: Path, left_out: Counter[str]) -> dict[int, list[Order]]:
    orders = defaultdict(list)
    with open_text(path) as lines:
        for number, line in enumerate(lines, 1):
            if number > MAX_ROWS:
                raise too_many_rows(path)
            text = line.partition("#")[0].strip().rstrip("; ")
            if not text or "$god" in text:  # ns-2's routing oracle moves nothing
                continue
            if "$n" not in text.lower():
                left_out["lines that name no node"] += 1
                continue
            try:
                node, order = _activity(text) if "$g(" in text else _order(text)
            except ValueError:
                raise ScenarioError(
                    f"{path}, line {number}: cannot read '{text[:60]}'. Write it like "
                    '$ns_ at 2.0 "$node_(0) setdest 50.0 80.0 12.5".'
                ) from None
            if order[1] == "set z_" and order[2][0]:
                left_out["heights of nodes"] += 1
            if order[:2] != (0, "stop"):  # SUMO's way to say that a vehicle drives to the end
                orders[node].append(order)
    return orders


def _activity(text: str) -> tuple[int, Order]:
    match = _ACTIVITY.fullmatch(text)
    if not match or not 0 <= float(match["time"]) < 1e12:
        raise ValueError
    return int(match["node"]), (float(match["time"]), match["verb"], [])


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
        elif verb in _SWITCHES:
            self.on = _SWITCHES[verb]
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
