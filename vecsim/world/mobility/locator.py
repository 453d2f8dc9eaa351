"""Where one vehicle is, without NumPy's cost per call."""

from typing import Any

import numpy as np

from vecsim.model.tolerance import INSTANT
from vecsim.world.mobility.motion import WindowLegs


class Locator:
    """`find` sets `x`, `y` and `driven` (m), and `vx` and `vy` (m/s), from one window's legs."""

    def __init__(self, legs: WindowLegs) -> None:
        self._legs = legs
        self._bounds: Any = np.append(0, np.bincount(legs.vehicle).cumsum()).data
        self._start, self._odometer = _numbers(legs.start), _numbers(legs.odometer)
        self._x, self._y = _numbers(legs.x), _numbers(legs.y)
        self._vx, self._vy, self._speed = _numbers(legs.vx), _numbers(legs.vy), _numbers(legs.speed)
        self.x = self.y = self.driven = self.vx = self.vy = 0.0

    def __reduce__(self) -> tuple[Any, ...]:
        return Locator, (self._legs,)

    def find(self, vehicle: int, time: float) -> None:
        leg, last = self._bounds[vehicle], self._bounds[vehicle + 1] - 1
        while leg < last:
            middle = (leg + last + 1) >> 1
            if self._start[middle] <= time + INSTANT:
                leg = middle
            else:
                last = middle - 1
        elapsed = time - self._start[leg]
        self.vx = self._vx[leg]
        self.vy = self._vy[leg]
        self.x = self._x[leg] + self.vx * elapsed
        self.y = self._y[leg] + self.vy * elapsed
        driven = self._odometer[leg] + self._speed[leg] * elapsed
        self.driven = driven if driven > 0.0 else 0.0


def _numbers(values: Any) -> Any:
    return np.ascontiguousarray(values, float).data
