"""How busy each site's cores and links were, from the warm-up to the end of the duration."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from vecsim.columns import Array
from vecsim.engine.kernel.clock import WORLD, Agenda, Timer
from vecsim.world.world import World

_SHARES = "core_utilisation", "uplink_utilisation", "downlink_utilisation"


class Utilisation:
    """Reads the busy times of these access points and their servers at both ends of that time."""

    def __init__(self, clock: Agenda, world: World, points: Sequence[Any]) -> None:
        self._points, self._world = points, world
        self._readings: list[tuple[float, Array]] = []
        for time in world.scenario.warmup, world.duration:
            Timer(clock, time, WORLD, self._read, None)

    def by_site(self, now: float) -> list[dict[str, Any]]:
        """For the summary of a run that ends at `now` (s). A share that has no meaning is None."""
        while len(self._readings) < 2:
            self._read(None, now)
        (start, before), (end, after) = self._readings
        cores = self._world.equipment.servers.cores
        capacity = np.ones((len(cores), 3)) * (end - start)
        capacity[:, 0] *= np.where(np.isfinite(cores), cores, 0)
        shares = np.divide(after - before, capacity, where=capacity > 0, out=capacity * np.nan)
        names = self._world.layout.sites.listed.name.tolist()
        return [
            {"rsu": site, "name": names[site] or None}
            | {
                key: None if math.isnan(each) else each
                for key, each in zip(_SHARES, row, strict=True)
            }
            for site, row in enumerate(shares.round(9).tolist())
        ]

    def _read(self, _: object, now: float) -> None:
        busy = [
            [
                point.server.used_time(now),
                point.uplink.busy_time(now),
                point.downlink.busy_time(now),
            ]
            for point in self._points
        ]
        self._readings.append((now, np.reshape(busy, (-1, 3))))
