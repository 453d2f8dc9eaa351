"""The vehicles that can take others' work, and the sidelinks to them."""

from typing import Any

import numpy as np

from vecsim.columns import Array, Columns, concat
from vecsim.model.tolerance import INSTANT
from vecsim.scenario.network import V2v
from vecsim.scenario.scenario import Scenario
from vecsim.world.mobility.motion import Motion, time_within
from vecsim.world.mobility.vehicle_types import VehicleTypes
from vecsim.world.propagation.channel import make_channel
from vecsim.world.randomness import Stream

FIRST_PARKED = 10**9  # the number of the first of `v2v.parked`


class Helpers:
    motion: Motion  # of the present block

    def __init__(self, spec: V2v, scenario: Scenario, types: VehicleTypes, seed: int) -> None:
        self.spec, self.types = spec, types
        # A sender is placed by its offset from the helper, which stands for the one station.
        self.channel = make_channel(spec.link, np.zeros((1, 2)), scenario, Stream(seed, "sidelink"))
        x, y = np.array(spec.parked, float).reshape(-1, 2).T
        self.parked = Columns(
            vehicle=FIRST_PARKED + np.arange(len(x)), x=x, y=y, driven=0 * x, vx=0 * x, vy=0 * x
        )

    def near(self, tasks: Columns, time: float) -> Columns:
        """For each task, its nearest helpers in range, the nearest first: row (of `tasks`),
        vehicle, distance, cpu, rate and snr (with the whole sidelink), and dwell (seconds in
        range, if both keep their course)."""
        from scipy.spatial import KDTree

        spec, present = self.spec, self._present(time)
        helpers = concat([present.take(self.types.help(present.vehicle)), self.parked])
        tree = KDTree(np.column_stack([helpers.x, helpers.y]), balanced_tree=False)
        wanted = range(1, spec.candidates + 2)  # one of them may be the vehicle itself
        distance, found = tree.query(
            np.column_stack([tasks.x, tasks.y]), wanted, 0, 2, spec.range + 1e-9
        )
        usable = (found < len(helpers)) & (
            np.append(helpers.vehicle, -1)[found] != tasks.vehicle[:, None]
        )
        usable &= usable.cumsum(axis=1) <= spec.candidates
        row = usable.nonzero()[0]
        helper, own = (
            helpers.take(found[usable]),
            present.take(present.vehicle.searchsorted(tasks.vehicle[row])),
        )
        apart = Columns(**{name: own[name] - helper[name] for name in ("x", "y", "vx", "vy")})
        senders = apart.extended(
            vehicle=_pair(own.vehicle, helper.vehicle),
            time=np.full(len(row), time),
            driven=own.driven + helper.driven,
        )
        rate, snr = self.channel.measure(senders, 0 * row)
        return Columns(
            row=row,
            vehicle=helper.vehicle,
            distance=distance[usable],
            cpu=np.where(
                helper.vehicle >= FIRST_PARKED, spec.parked_cpu, self.types.cpu(helper.vehicle)
            ),
            rate=rate,
            snr=snr,
            dwell=time_within(apart.x, apart.y, apart, spec.range),
        )

    def signal(self, helper: int, vehicle: int, time: float) -> float:
        return self.channel.signal_at(
            0, _pair(vehicle, helper), time, *self._apart(vehicle, helper, time)
        )

    def in_range(self, helper: int, vehicle: int, time: float) -> bool:
        dx, dy, _ = self._apart(vehicle, helper, time)
        return dx * dx + dy * dy <= (self.spec.range + 1e-6) ** 2

    def _apart(self, vehicle: int, helper: int, time: float) -> tuple[float, float, float]:
        x, y, driven = self.motion.locate(vehicle, time)
        if helper >= FIRST_PARKED:
            other = *self.spec.parked[helper - FIRST_PARKED], 0.0
        else:
            other = self.motion.locate(helper, time)
        return x - other[0], y - other[1], max(driven + other[2], 0.0)

    def _present(self, time: float) -> Columns:
        motion, just_after = self.motion, time + INSTANT
        visits, legs = motion.visits, motion.legs
        here = (visits.start <= just_after) & ~(visits.leaves & (visits.end <= just_after))
        visit: Array = here.nonzero()[0]
        leg = motion.leg_at(visit, np.full(len(visit), just_after))
        x, y, driven = motion.position(leg, np.full(len(visit), time))
        return Columns(
            vehicle=visits.vehicle[visit],
            x=x,
            y=y,
            driven=np.maximum(driven, 0),
            vx=legs.vx[leg],
            vy=legs.vy[leg],
        )


def _pair(vehicle: Any, helper: Any) -> Any:
    """One number for the two, so that each pair has shadowing and fading of its own."""
    return (vehicle * 1_000_003 + helper) % 2**40
