"""When vehicles make tasks."""

import math
from abc import ABC, abstractmethod
from typing import Annotated, Protocol

import numpy as np

from vecsim.columns import (
    Array,
    Column,
    Columns,
    Table,
    concat,
    grown,
    run_starts,
    spans,
    whole,
)
from vecsim.model.tolerance import INSTANT
from vecsim.scenario.distributions import Quantity, pick
from vecsim.scenario.tasks import Arrivals
from vecsim.world.mobility.motion import Visits
from vecsim.world.randomness import Stream, identity


class ArrivalTimes(Table):
    """The moments at which tasks of one class are made."""

    visit: Annotated[Array, whole("The row of the vehicle's visit.")]
    time: Annotated[Array, Column("s", "When the task is made.")]
    number: Annotated[Array, whole("Tells it from the vehicle's other tasks of the class.")]


_NONE = ArrivalTimes.empty()


class ArrivalProcess(Protocol):
    """One of your own also has `mean_rate`, about how many tasks a vehicle makes in a second."""

    def during(self, visits: Visits) -> ArrivalTimes:
        """Rows of (visit, time, number), given the vehicle, start and end of each stay on the map.

        `visit` is a row of `visits`, and `time` lies from its start up to its end. No vehicle has
        the same `number` twice. Calls come in order of time. One of your own returns `Columns`.
        """


class AtTimes:
    def __init__(self, times: tuple[float, ...]) -> None:
        self.times = np.sort(times)

    def during(self, visits: Visits) -> ArrivalTimes:
        first = np.searchsorted(self.times, visits.start - INSTANT * visits.enters)
        counts = np.searchsorted(self.times, visits.end) - first
        visit = np.repeat(np.arange(len(visits)), counts)
        number = spans(first, counts)
        return ArrivalTimes(visit=visit, time=self.times[number], number=number)


class Renewal(ABC):
    """Arrivals one independent gap after another, on a clock that each vehicle has of its own:
    time = offset + position x unit. Whole positions keep periodic arrivals free of drift."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        # By vehicle: its latest arrival's position, and how many numbers it has used.
        self.position = np.empty(0)
        self.used = np.empty(0, int)

    @abstractmethod
    def _clock(self, vehicle: Array) -> tuple[Array, Array]:
        """Each vehicle's offset and unit."""

    @abstractmethod
    def _gaps(self, uniforms: Array) -> Array: ...

    mean_gap = 1.0

    def _position_before(self, entry: Array) -> Array:
        """The position from which the first gap is counted, for a vehicle that enters here."""
        return np.ceil(entry) - 1

    def during(self, visits: Visits) -> ArrivalTimes:
        self.position = grown(self.position, visits.vehicle.max(initial=0) + 1, 0)
        self.used = grown(self.used, len(self.position), 0)
        pending, found = np.arange(len(visits)), []
        while len(pending):
            # A vehicle that comes back takes up its numbers where its earlier visit left them.
            earliest = run_starts(visits.vehicle[pending])
            found += self._fill(visits, pending[earliest])
            pending = pending[~earliest]
        return concat(found or [_NONE])

    def _fill(self, visits: Visits, visit: Array) -> list[ArrivalTimes]:
        """The arrivals during these rows of `visits`, of which no two have the same vehicle."""
        vehicle, start, end = visits.vehicle[visit], visits.start[visit], visits.end[visit]
        offset, unit = self._clock(vehicle)
        new = visits.enters[visit].nonzero()[0]
        entry = (start[new] - INSTANT - offset[new]) / unit[new]
        self.position[vehicle[new]] = self._position_before(entry)
        self.used[vehicle[new]] += 1  # the gap that spanned its absence is spent
        stays = Columns(
            visit=visit, vehicle=vehicle, start=start, end=end, offset=offset, unit=unit
        )
        found = []
        while len(stays):
            vehicle = stays.vehicle
            usual = float(((stays.end - stays.start) / stays.unit).mean()) / self.mean_gap
            # A row for each draw and a column for each vehicle: NumPy is quick along long rows.
            number = self.used[vehicle] + np.arange(int(usual + math.sqrt(usual)) + 2)[:, None]
            gaps = self._gaps(self.stream.uniform(identity(vehicle, number)))
            gaps[0] += self.position[vehicle]
            position = gaps.cumsum(axis=0)
            time = stays.offset + position * stays.unit
            inside = time < stays.end
            counts = inside.sum(axis=0)
            made = inside.ravel().nonzero()[0]
            visit = stays.visit[made % len(vehicle)]
            found.append(ArrivalTimes(visit=visit, time=time.take(made), number=number.take(made)))
            some = counts.nonzero()[0]
            self.position[vehicle[some]] = position[counts[some] - 1, some]
            self.used[vehicle] += counts
            stays = stays.take(inside[-1])
        return found


class Poisson(Renewal):
    def __init__(self, rate: Quantity, stream: Stream) -> None:
        super().__init__(stream)
        self.rate = rate

    def _clock(self, vehicle: Array) -> tuple[Array, Array]:
        return np.zeros(len(vehicle)), 1 / np.maximum(self.stream.sample(self.rate, vehicle), 1e-30)

    def _gaps(self, uniforms: Array) -> Array:
        return -np.log(uniforms)

    def _position_before(self, entry: Array) -> Array:
        return entry


class Periodic(Renewal):
    def __init__(self, interval: Quantity, stream: Stream) -> None:
        super().__init__(stream)
        self.interval = interval

    def _clock(self, vehicle: Array) -> tuple[Array, Array]:
        interval = self.stream.sample(self.interval, vehicle)
        phase = self.stream.uniform(identity(vehicle, np.zeros_like(vehicle)))
        return phase * interval, interval

    def _gaps(self, uniforms: Array) -> Array:
        return np.ones(uniforms.shape)


class PerSlot(Renewal):
    """A coin toss at each boundary, drawn as geometric gaps so that empty slots cost nothing."""

    def __init__(self, probability: float, slot: float, stream: Stream) -> None:
        super().__init__(stream)
        self.slot = slot
        self.mean_gap = 1 / probability
        self.log_of_miss = math.log1p(-probability) if probability < 1 else -math.inf

    def _clock(self, vehicle: Array) -> tuple[Array, Array]:
        return np.zeros(len(vehicle)), np.full(len(vehicle), self.slot)

    def _gaps(self, uniforms: Array) -> Array:
        return np.floor(np.log(uniforms) / self.log_of_miss) + 1


class ArrivalGroup:
    """At most one task from a vehicle at each boundary, of one of several classes."""

    def __init__(self, name: str, members: dict[int, float], slot: float, seed: int) -> None:
        self.members = members  # by class, its probability
        total = min(sum(members.values()), 1.0)
        times = Stream(seed, "group arrivals", name)
        self.arrivals: ArrivalProcess = PerSlot(total, slot, times) if total else AtTimes(())
        self.stream = Stream(seed, "group class", name)

    def during(self, visits: Visits) -> dict[int, ArrivalTimes]:
        """The arrivals of each class, by its index."""
        made = self.arrivals.during(visits)
        if not len(made):
            return dict.fromkeys(self.members, made)
        uniform = self.stream.uniform(identity(visits.vehicle[made.visit], made.number))
        drawn = pick(uniform, len(self.members), list(self.members.values()))
        return {index: made.take(drawn == place) for place, index in enumerate(self.members)}


def make_arrivals(spec: Arrivals, slot: float, stream: Stream) -> ArrivalProcess:
    if spec.custom:
        return spec.custom.build("arrivals", stream.generator())
    if spec.steady_poisson is not None:
        return Poisson(spec.steady_poisson, stream)
    if spec.periodic is not None:
        return Periodic(spec.periodic, stream)
    if spec.per_slot:
        return PerSlot(spec.per_slot, slot, stream)
    return AtTimes(spec.at or ())
