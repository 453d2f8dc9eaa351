"""Energy that belongs to no task, read once a slot and charged."""

from collections.abc import Callable, Sequence

import numpy as np

from vecsim.engine.kernel.clock import WORLD, Process
from vecsim.engine.system import System
from vecsim.model.tolerance import INSTANT, first_tick


class Meter(Process):
    """`totals(now)` gives running totals from 0, of which the first is in joules. Each joule is
    charged at `weight` under the `name`. `at_boundary(now)` follows each boundary's reading.

    It runs to the end of the duration's last slot, since the length of the drain depends on the
    policy. `counted` has the totals from the warm-up on, which cover `seconds`.
    """

    def __init__(
        self,
        system: System,
        name: str,
        weight: float,
        totals: Callable[[float], Sequence[float]],
        at_boundary: Callable[[float], None],
    ) -> None:
        super().__init__(system.clock)
        self._system, self._name, self._weight = system, name, weight
        self._totals, self._at_boundary = totals, at_boundary
        self._slot, self._warmup = system.world.scenario.slot, system.world.scenario.warmup
        self._read_at, self._reading = 0.0, np.array(totals(0.0))
        self.counted, self.seconds = np.zeros_like(self._reading), 0.0
        self._boundary = 1  # the next
        self._sleep()

    @property
    def end(self) -> float:
        """The end of the last slot (s)."""
        return first_tick(self._system.world.duration, self._slot) * self._slot

    @property
    def is_over(self) -> bool:
        """Whether the last slot has been read."""
        return self._read_at >= self.end - INSTANT

    def add(self, joules: float, now: float) -> None:
        """Charge for energy that the `totals` leave out."""
        self._system.charges.add(now, self._name, self._weight * joules)
        self.counted[0] += joules

    def read(self, now: float) -> None:
        """Charge for the time since the last reading."""
        if now <= self._read_at or self.is_over:
            return
        reading = np.array(self._totals(now))
        added = reading - self._reading
        # Stamped with the start of that time, so that the warm-up's last slot is not counted.
        self._system.charges.add(self._read_at, self._name, self._weight * float(added[0]))
        if self._read_at >= self._warmup - INSTANT:
            self.counted += added
            self.seconds += now - self._read_at
        self._read_at, self._reading = now, reading

    def wake(self) -> None:
        now = self.due
        self.read(now)
        if now == self._boundary * self._slot:
            self._boundary += 1
            self._at_boundary(now)
        if not self.is_over:
            self._sleep()

    def _sleep(self) -> None:
        boundary = self._boundary * self._slot
        warmup_ends = self._read_at + INSTANT < self._warmup < boundary - INSTANT
        self.clock.add(self, self._warmup if warmup_ends else boundary, WORLD)
