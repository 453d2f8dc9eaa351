"""When RSUs, servers and the cloud link are down."""

import math
from typing import Annotated

import numpy as np

from vecsim.columns import (
    Array,
    Column,
    Table,
    concat,
    pair_key,
    run_starts,
    whole,
)
from vecsim.errors import ScenarioError
from vecsim.scenario.outages import FAILING, Outage
from vecsim.scenario.scenario import Scenario
from vecsim.world.coverage.sites import Sites
from vecsim.world.randomness import Stream, identity

MAX_OUTAGES = 5_000_000


class Outages(Table):
    """Periods in which things of one kind are down."""

    unit: Annotated[Array, whole("Which RSU or server; 0 for the cloud.")]
    start: Annotated[Array, Column("s", "When it fails.")]
    end: Annotated[Array, Column("s", "When it is repaired.")]


class Downtime:
    """The `periods` of one kind of thing, by unit and then by time, none overlapping."""

    def __init__(self, periods: Outages) -> None:
        self.periods = periods = _merged(periods)
        self._unit = np.append(periods.unit.repeat(2), -2)
        self._time = np.append(np.column_stack([periods.start, periods.end]).ravel(), np.inf)
        self._keys = pair_key(self._unit[:-1], self._time[:-1])

    def is_down(self, unit: Array, time: Array) -> Array:
        return self._next(unit, time) % 2 == 1

    def next_change(self, unit: Array, time: Array) -> Array:
        change = self._next(unit, time)
        return np.where(self._unit[change] == unit, self._time[change], np.inf)

    def _next(self, unit: Array, time: Array) -> Array:
        return self._keys.searchsorted(pair_key(unit, time), "right")


def plan_outages(
    scenario: Scenario, sites: Sites, horizon: float, seed: int
) -> dict[str, Downtime]:
    """By what fails, for those that ever do."""
    periods: dict[str, list[Outages]] = {what: [] for what in FAILING}
    for number, spec in enumerate(scenario.outages):
        at = sites.named(range(sites.count) if spec.at is None else spec.at, f"outages.{number}.at")
        for what in spec.what:
            units = np.array([0]) if what == "cloud" else at
            periods[what].append(
                _periods(spec, units, horizon, Stream(seed, "outages", str(number)))
            )
    joined = {what: concat(each) for what, each in periods.items() if each}
    return {what: Downtime(each) for what, each in joined.items() if len(each)}


def _periods(spec: Outage, units: Array, horizon: float, stream: Stream) -> Outages:
    if not (spec.mtbf and spec.mttr):
        start, end = np.tile(np.array(spec.during).T, len(units))
        return Outages(unit=units.repeat(len(spec.during)), start=start, end=end)
    usual = horizon / (spec.mtbf + spec.mttr)
    if usual * len(units) > MAX_OUTAGES:
        raise ScenarioError(
            f"outages: this makes over {MAX_OUTAGES:,}, which is the limit; raise mtbf."
        )
    cycles = math.ceil(usual + 7 * math.sqrt(usual) + 8)
    draws = stream.uniform(identity(units[:, None], np.arange(2 * cycles)))
    spans = -np.log(draws) * np.tile([spec.mtbf, spec.mttr], cycles)
    # In steady state from the start: a unit is down at time 0 as often as at any other.
    spans[stream.uniform(units, 1) < spec.mttr / (spec.mtbf + spec.mttr), 0] = 0
    start, end = spans.cumsum(axis=1).reshape(-1, 2).T
    return Outages(unit=units.repeat(cycles), start=start, end=end).take(start <= horizon)


def _merged(periods: Outages) -> Outages:
    unit, time = np.tile(periods.unit, 2), np.append(periods.start, periods.end)
    order = np.lexsort((time, unit))
    down = np.repeat([1, -1], len(periods))[order].cumsum() > 0
    changes = order[run_starts(down)]
    return Outages(unit=unit[changes[::2]], start=time[changes[::2]], end=time[changes[1::2]])
