"""The protocol of a feature: a model that the core does not know of."""

from typing import Any

import numpy as np

from vecsim.columns import Array, Table
from vecsim.engine.hooks import Hooks
from vecsim.engine.parts.assignment import Assignment
from vecsim.engine.parts.part import Part
from vecsim.engine.topology.vehicle import Vehicle
from vecsim.errors import VecsimError
from vecsim.policy.forecast import Forecast
from vecsim.policy.observation import Observation

_EVENTS = (
    *("take_over", "assign", "part_created", "part_arrived", "part_ended"),
    *("vehicle_changed", "vehicle_left", "amend", "forecast", "close"),
)


class Feature:
    """The base of a model of your own. Write only the methods that you need; the rest cost nothing.

    `sim` is the `Simulation`, with `env`, `now`, `scenario`, `charge`, `servers`, `fail` and
    `repair`. Further arguments of the constructor come from the scenario's `settings`. `name` is
    the feature's key in `Decision.controls`, and names its tables.
    """

    name = ""
    table_name = ""  # in `obs.features`, if it is not `name`

    def __init__(self, sim: Any) -> None:
        self.sim = sim

    def control_space(self) -> Any:
        """The Gymnasium space of its control's actions, or None if it states none."""
        return None

    @staticmethod
    def control_state(obs: Observation, table: Any) -> Array:
        """What a learner needs to see in `obs` to set the control: a fixed count of numbers, best
        of a size near 1. By default it is the asinh of each number in the feature's own `table`.
        """
        columns = [table[name] for name in table or () if table[name].dtype.kind in "biuf"]
        return np.arcsinh(np.array(columns, float).T.ravel())

    def check_control(self, action: Any) -> Any:
        """Return the `action` as `control` takes it, or raise a `ValueError` that says what is
        wrong.
        """
        return action

    def control(self, action: Any) -> None:
        """Apply the slot's `action`, before its tasks are dispatched. While a feature has a
        control, the policy is asked at every boundary.
        """

    def observe(self, tasks: Table, now: float) -> Table:
        """Return the feature's table for the observation of these `tasks`, at the time `now`
        (s)."""
        raise NotImplementedError

    def amend(self, name: str, table: Table, now: float) -> dict[str, Array] | None:
        """Return columns to add to or replace in a `table` of the observation, at the time `now`
        (s). Its `name` is `tasks`, `servers`, `cloud` or `vehicles`.
        """

    @staticmethod
    def forecast(obs: Observation, forecast: Forecast) -> None:
        """Add the feature's terms to the candidates of the `forecast`, from what `obs` holds."""

    def take_over(self, tasks: Table, block: Any, preview: bool) -> list[Any]:
        """Return the rows that the policy gets in place of some of a boundary's new `tasks`, which
        come from this `block` of the world. A `preview` is only looked at, and must change nothing.
        """
        return []

    def assign(self, assignments: list[Assignment], now: float) -> None:
        """See the slot's `assignments`, and change any, before they are dispatched at `now` (s)."""

    def part_created(self, part: Part, now: float) -> None:
        """A `part` is about to start, at the time `now` (s)."""

    def part_arrived(self, part: Part, now: float) -> bool:
        """A `part` has reached its server, at the time `now` (s). To hold it back, become its
        `station` and return True. Later call `part.server.accept(part, now)`, unless your
        `cancel(part, now)` comes first.
        """
        return False

    def part_ended(self, part: Part, now: float) -> None:
        """A `part` has finished or was cancelled, at the time `now` (s)."""

    def vehicle_changed(self, vehicle: Vehicle, now: float) -> None:
        """At `now` (s), a `vehicle` has another RSU or none, or the pause of its handoff is
        over."""

    def vehicle_left(self, vehicle: Vehicle, now: float) -> None:
        """A `vehicle` has left the map, at the time `now` (s)."""

    def close(self, now: float) -> None:
        """The run is over, at the time `now` (s)."""

    def figures(self) -> dict[str, float | None]:
        """Its numbers for the summary's `features`, once the run is over. Count from `warmup`."""
        return {}

    def record(self, **values: Any) -> None:
        """Add a row of these `values` to the trace's table `features/NAME`, with the present
        time."""
        rows = self.sim.system.feature_rows.setdefault(self.name, [])
        rows.append({"time": self.sim.now, **values})


def install(feature: Feature, hooks: Hooks) -> None:
    """Let the core call the methods that a feature has written."""

    def written(method: str) -> bool:
        return getattr(type(feature), method) is not getattr(Feature, method)

    if not (isinstance(feature, Feature) and feature.name.isidentifier()):
        raise VecsimError(
            f"the feature {type(feature).__name__} must be a vecsim.Feature, and be registered "
            "under a name of letters, digits and underscores."
        )
    for event in filter(written, _EVENTS):
        getattr(hooks, event).append(getattr(feature, event))
    if written("control"):
        hooks.control[feature.name] = feature.control
        hooks.check_control[feature.name] = feature.check_control
    if written("observe"):
        hooks.observe[feature.table_name or feature.name] = feature.observe
