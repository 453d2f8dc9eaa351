"""What a policy sees at a slot boundary."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from vecsim.columns import Columns
from vecsim.scenario.scenario import Scenario
from vecsim.world.coverage.backhaul import BackhaulPaths

NO_HELPERS = Columns(
    **dict.fromkeys(("row", "vehicle"), np.empty(0, int)),
    **dict.fromkeys(("distance", "cpu", "rate", "snr"), np.empty(0)),
    **dict.fromkeys(("dwell", "backlog", "uploads"), np.empty(0)),
).read_only()
_EMPTY = {
    "helpers": NO_HELPERS,
    "inputs": Columns(row=np.empty(0, int), place=np.empty(0, int), bits=np.empty(0)).read_only(),
}


class Source(Protocol):
    """Builds an observation's tables from the state of the moment."""

    def tasks(self) -> Columns: ...
    def servers(self) -> Columns: ...
    def cloud(self) -> Columns: ...
    def finished(self) -> Columns: ...
    def helpers(self) -> Columns: ...
    def inputs(self) -> Columns: ...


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
        backhaul: BackhaulPaths,
        source: Source,
        vehicles: Callable[[], Columns],
    ) -> None:
        self.time = time
        self.slot = slot
        self.budget_left = budget_left  # bits; inf without a budget
        self.scenario = scenario
        self.backhaul = backhaul
        self._source = source
        self._vehicles = vehicles

    @cached_property
    def tasks(self) -> Columns:
        """The tasks to decide, oldest first.

        task, vehicle, task_class (an index into `scenario.tasks`), created, deadline (a
        duration; inf if none), time_left (to the deadline), size, cycles, result;
        and of the task's vehicle: x, y, vx, vy, cpu, vehicle_type,
        local_backlog (seconds of work on its
        CPU), rsu (-1 if none), rate and cellular_rate (with the whole link; 0 if none),
        snr and cellular_snr (ratios, with interference; NaN on a link that has no SNR), blocked,
        and dwell (seconds until it would leave its RSU's radius on its present course).

        A row may be a `subtask` (an index into `scenario.subtask_names`; else -1). Its `size` is
        then the input that is at the vehicle, and `away` that which is elsewhere; `path_cycles` is
        the work on the heaviest path from it to the graph's end.
        """
        return self._source.tasks().read_only()

    @cached_property
    def servers(self) -> Columns:
        """A row per RSU.

        x, y, radius, cores (inf if unlimited), cpu, room (for more parts), parts, backlog
        (seconds of work per core), wait (until a core is free), inbound (core-seconds still
        being uploaded to it), uploads and downloads (active on its links), and upload_backlog
        (seconds of airtime that uploads still need, those that wait for their turn included);
        on_air (whether its radio works), and
        interference (from other cells, over its noise). A server that is down has no room.
        """
        return self._source.servers().read_only()

    @cached_property
    def cloud(self) -> Columns:
        """One row, or none without a cloud: as in `servers`, with the cellular link."""
        return self._source.cloud().read_only()

    @cached_property
    def vehicles(self) -> Columns:
        """Every vehicle on the map: vehicle, x, y, vx, vy, rsu, cpu, vehicle_type, blocked."""
        return self._vehicles().read_only()

    @cached_property
    def finished(self) -> Columns:
        """The tasks settled since the last observation.

        task, vehicle, task_class, outcome (an index into `vecsim.OUTCOMES`), latency (NaN
        unless it finished), energy, cost, the target and share as executed, created, and rsu (at
        its boundary).
        """
        return self._source.finished().read_only()

    @cached_property
    def helpers(self) -> Columns:
        """Under `v2v`, the vehicles that each task could go to, the nearest first.

        row (of `tasks`), vehicle, distance, cpu, backlog (seconds of work), rate and snr (with the
        whole sidelink), uploads (on it now), and dwell (seconds in range on their present courses).
        """
        return self._source.helpers().read_only()

    @cached_property
    def inputs(self) -> Columns:
        """Subtasks' inputs: row (of `tasks`), place (LOCAL, CLOUD or a server), bits."""
        return self._source.inputs().read_only()

    def freeze(self) -> None:
        """Build the tables that depend on the engine's state, before it moves on."""
        _ = self.tasks, self.servers, self.cloud, self.finished
        for name, applies in (
            ("helpers", self.scenario.v2v),
            ("inputs", self.scenario.subtask_names),
        ):
            self.__dict__[name] = getattr(self, name) if applies else _EMPTY[name]
        self.__dict__.pop("_source", None)

    def __getstate__(self) -> dict[str, Any]:
        self.freeze()
        _ = self.vehicles
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __repr__(self) -> str:
        return f"Observation(time={self.time:g}, slot={self.slot}, {len(self.tasks)} tasks)"
