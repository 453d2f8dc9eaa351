"""Arrival rates that vary in time."""

import math
from copy import copy

import numpy as np

from vecsim.columns import Array
from vecsim.scenario.tasks import Arrivals
from vecsim.world.mobility.motion import Visits
from vecsim.world.workload.arrivals import ArrivalProcess, ArrivalTimes


class Profile:
    """A clock that runs as fast as the profile's factor says, and stands still at a factor of 0."""

    def __init__(self, spec: Arrivals) -> None:
        self._times, self._factors = np.array([(0.0, 1.0), *spec.profile]).T
        self._readings = np.append(0, (np.diff(self._times) * self._factors[:-1]).cumsum())
        self._period = spec.repeat
        self._per_period = float(self._within(np.array(spec.repeat or 0.0)))
        lasts = np.diff(self._times, append=math.inf) > 0
        self.peak = float(self._factors[lasts].max())

    def reading(self, time: Array) -> Array:
        if not self._period:
            return self._within(time)
        periods, rest = np.divmod(time, self._period)
        return periods * self._per_period + self._within(rest)

    def time_of(self, reading: Array) -> Array:
        periods, rest = np.divmod(reading, self._per_period or math.inf)
        step = self._readings.searchsorted(rest, "right") - 1
        since = (rest - self._readings[step]) / np.maximum(self._factors[step], 1e-30)
        return periods * (self._period or 0.0) + self._times[step] + since

    def _within(self, time: Array) -> Array:
        step = self._times.searchsorted(time, "right") - 1
        return self._readings[step] + (time - self._times[step]) * self._factors[step]


class Profiled:
    """A steady process, run on a profile's clock."""

    def __init__(self, steady: ArrivalProcess, profile: Profile) -> None:
        self.steady, self.profile = steady, profile

    def during(self, visits: Visits) -> ArrivalTimes:
        on_clock = copy(visits)
        on_clock.start, on_clock.end = map(self.profile.reading, (visits.start, visits.end))
        made = self.steady.during(on_clock)
        time = self.profile.time_of(np.maximum(made.time, 0))
        time = np.minimum(time, np.nextafter(visits.end[made.visit], 0))
        return ArrivalTimes(visit=made.visit, time=time, number=made.number)
