"""What a policy sees at a slot boundary."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Protocol

from vecsim.columns import Columns
from vecsim.scenario.scenario import Scenario


class Source(Protocol):
    """Builds an observation's tables from the state of the moment."""

    def tasks(self) -> Columns: ...
    def servers(self) -> Columns: ...
    def cloud(self) -> Columns: ...
    def finished(self) -> Columns: ...


class Observation:
    """Only what a controller could know now, as read-only NumPy columns in SI units.

    A table is built when it is first read, so a policy pays only for what it uses. One that a
    policy keeps stays as it was.
    """

    def __init__(
        self,
        time: float,
        slot: int,
        budget_left: float,
        scenario: Scenario,
        source: Source,
        vehicles: Callable[[], Columns],
    ) -> None:
        self.time = time
        self.slot = slot
        self.budget_left = budget_left  # bits; inf without a budget
        self.scenario = scenario
        self._source = source
        self._vehicles = vehicles

    @cached_property
    def tasks(self) -> Columns:
        """The tasks to decide, oldest first.

        task, vehicle, task_class (an index into `scenario.tasks`), created, deadline (a
        duration; inf if none), time_left (to the deadline), size, cycles, result;
        and of the task's vehicle: x, y, vx, vy, cpu, local_backlog (seconds of work on its
        CPU), rsu (-1 if none), rate and cellular_rate (with the whole link; 0 if none), blocked,
        and dwell (seconds until it would leave its RSU's radius on its present course).
        """
        return self._source.tasks().read_only()

    @cached_property
    def servers(self) -> Columns:
        """A row per RSU.

        x, y, radius, cores (inf if unlimited), cpu, room (for more parts), parts, backlog
        (seconds of work per core), wait (until a core is free), inbound (core-seconds still
        being uploaded to it), uploads and downloads (active on its links), and upload_backlog
        (seconds of airtime that those uploads still need).
        """
        return self._source.servers().read_only()

    @cached_property
    def cloud(self) -> Columns:
        """One row, or none without a cloud: as in `servers`, with the cellular link."""
        return self._source.cloud().read_only()

    @cached_property
    def vehicles(self) -> Columns:
        """Every vehicle on the map: vehicle, x, y, vx, vy, rsu, cpu, blocked."""
        return self._vehicles().read_only()

    @cached_property
    def finished(self) -> Columns:
        """The tasks settled since the last observation.

        task, vehicle, task_class, outcome (an index into `vecsim.OUTCOMES`), latency (NaN
        unless it finished), energy, cost, the target and share as executed, created, and rsu (at
        its boundary).
        """
        return self._source.finished().read_only()

    def freeze(self) -> None:
        """Build the tables that depend on the engine's state, before it moves on."""
        _ = self.tasks, self.servers, self.cloud, self.finished
        self.__dict__.pop("_source", None)

    def __getstate__(self) -> dict[str, Any]:
        self.freeze()
        _ = self.vehicles
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __repr__(self) -> str:
        return f"Observation(time={self.time:g}, slot={self.slot}, {len(self.tasks)} tasks)"
