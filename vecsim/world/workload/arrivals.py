"""When vehicles make tasks."""

import math
from abc import ABC, abstractmethod
from typing import Protocol

import numpy as np

from vecsim.columns import Array, Columns, concat, grown
from vecsim.model.tolerance import INSTANT
from vecsim.scenario.distributions import Quantity
from vecsim.scenario.tasks import Arrivals
from vecsim.world.randomness import Stream, identity

_NONE = Columns(visit=np.empty(0, int), time=np.empty(0), number=np.empty(0, int))


class ArrivalProcess(Protocol):
    """One of your own also has `mean_rate`, about how many tasks a vehicle makes in a second."""

    def during(self, visits: Columns) -> Columns:
        """Rows of (visit, time, number), given the vehicle, start and end of each stay on the map.

        `visit` is a row of `visits`, and `time` lies from its start up to its end. No vehicle has
        the same `number` twice. Calls come in order of time.
        """


class AtTimes:
    def __init__(self, times: tuple[float, ...]) -> None:
        self.times = np.sort(times)

    def during(self, visits: Columns) -> Columns:
        first = np.searchsorted(self.times, visits.start - INSTANT * visits.enters)
        counts = np.searchsorted(self.times, visits.end) - first
        visit = np.repeat(np.arange(len(visits)), counts)
        number = np.arange(len(visit)) + np.repeat(first - (np.cumsum(counts) - counts), counts)
        return Columns(visit=visit, time=self.times[number], number=number)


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

    def during(self, visits: Columns) -> Columns:
        self.position = grown(self.position, visits.vehicle.max(initial=0) + 1, 0)
        self.used = grown(self.used, len(self.position), 0)
        offset, unit = self._clock(visits.vehicle)
        pending = visits.extended(visit=np.arange(len(visits)), offset=offset, unit=unit)
        found = [_NONE]
        while len(pending):
            # A vehicle that comes back takes up its numbers where its earlier visit left them.
            earliest = np.diff(pending.vehicle, prepend=-1) != 0
            found += self._fill(pending.take(earliest))
            pending = pending.take(~earliest)
        return concat(found)

    def _fill(self, visits: Columns) -> list[Columns]:
        entering = visits.take(visits.enters)
        entry = (entering.start - INSTANT - entering.offset) / entering.unit
        self.position[entering.vehicle] = self._position_before(entry)
        self.used[entering.vehicle] += 1  # the gap that spanned its absence is spent
        found = []
        while len(visits):
            vehicle = visits.vehicle
            usual = float(np.mean((visits.end - visits.start) / visits.unit)) / self.mean_gap
            number = self.used[vehicle, None] + np.arange(int(usual + 2 * math.sqrt(usual)) + 2)
            gaps = self._gaps(self.stream.uniform(identity(vehicle[:, None], number)))
            gaps[:, 0] += self.position[vehicle]
            position = gaps.cumsum(axis=1)
            time = visits.offset[:, None] + position * visits.unit[:, None]
            inside = time < visits.end[:, None]
            counts = inside.sum(axis=1)
            visit = visits.visit.repeat(counts)
            found.append(Columns(visit=visit, time=time[inside], number=number[inside]))
            some = counts.nonzero()[0]
            self.position[vehicle[some]] = position[some, counts[some] - 1]
            self.used[vehicle] += counts
            visits = visits.take(inside[:, -1])
        return found


class Poisson(Renewal):
    def __init__(self, rate: Quantity, stream: Stream) -> None:
        super().__init__(stream)
        self.rate = rate

    def _clock(self, vehicle: Array) -> tuple[Array, Array]:
        return np.zeros(len(vehicle)), 1 / self.stream.sample(self.rate, vehicle).clip(min=1e-30)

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


def make_arrivals(spec: Arrivals, slot: float, stream: Stream) -> ArrivalProcess:
    if spec.custom:
        return spec.custom.build("arrivals", stream.generator())
    if spec.poisson is not None:
        return Poisson(spec.poisson, stream)
    if spec.periodic is not None:
        return Periodic(spec.periodic, stream)
    if spec.per_slot:
        return PerSlot(spec.per_slot, slot, stream)
    return AtTimes(spec.at or ())
