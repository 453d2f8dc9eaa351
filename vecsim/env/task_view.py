"""The default state and action: a row for each task, padded to a fixed number of rows."""

import numpy as np

from vecsim.columns import Array
from vecsim.env.view import SHARES, View
from vecsim.errors import VecsimError
from vecsim.model.codes import CLOUD, EDGE, V2V
from vecsim.policy.decision import Decision
from vecsim.policy.observation import Observation
from vecsim.policy.offers import offers
from vecsim.scenario.distributions import expected
from vecsim.scenario.scenario import Scenario
from vecsim.world.world import World

_TIMES = (
    *("local_time", "local_backlog", "time_left", "dwell"),
    *(f"{place}_{time}" for time in ("airtime", "compute", "delay") for place in ("edge", "cloud")),
    "edge_backlog",
)
_COUNTS = "edge_uploads", "cloud_uploads", "edge_peers"
FEATURES = ("mask", "edge_reachable", "cloud_reachable", "budget_left", *_TIMES, *_COUNTS)
_USUAL_COUNT = 4.0


class TaskView(View):
    """Times and counts are squashed into [0, 1] as x / (x + unit). The unit of time is the mean
    local computing time of the scenario's classes."""

    state_range = 0.0, 1.0

    def __init__(self, scenario: Scenario, max_tasks: int) -> None:
        if not isinstance(max_tasks, int) or max_tasks < 1:
            raise VecsimError(f"max_tasks must be a whole number from 1 up, but is {max_tasks!r}.")
        self.heads = max_tasks
        self.targets = np.array(
            [EDGE, *[CLOUD] * bool(scenario.cloud), *[V2V] * bool(scenario.v2v)]
        )
        self.action_width = 3 if scenario.admit else 2  # target, share and rank
        self.state_size, self.action_size = max_tasks * len(FEATURES), max_tasks * self.action_width
        self.options = len(self.targets) * len(SHARES)
        cycles = np.mean([each.cycles.mean for each in World(scenario, seed=0).demands])
        time_unit = cycles / expected(scenario.vehicles.cpu) or scenario.slot
        self._units = np.array([time_unit] * len(_TIMES) + [_USUAL_COUNT] * len(_COUNTS))[:, None]

    def state(self, obs: Observation) -> Array:
        count = len(obs.tasks)
        self.check_room(count, obs)
        state = np.zeros((self.heads, len(FEATURES)), np.float32)
        state[:count] = self.rows(obs)
        return state.ravel()

    def decision(self, obs: Observation, action: Array) -> Decision:
        return self.from_rows(action.reshape(self.heads, -1)[: len(obs.tasks)])

    def as_action(self, choices: Array) -> Array:
        target, level = np.divmod(choices, len(SHARES))
        columns = (target + 0.5) / len(self.targets), SHARES[level], 0 * level
        return np.column_stack(columns[: self.action_width]).ravel()

    def rows(self, obs: Observation) -> Array:
        """The `FEATURES` of each task."""
        tasks, count, budget = obs.tasks, len(obs.tasks), obs.scenario.budget
        if not count:
            return np.empty((0, len(FEATURES)))
        found = offers(obs)
        table = np.concatenate(
            [
                np.ones(count),
                found.reachable,
                np.full(count, obs.budget_left / budget.data if budget else 1.0),
                *(tasks.cycles / tasks.cpu, tasks.local_backlog, tasks.time_left, tasks.dwell),
                *(found.airtime, found.compute, found.latency + found.transit + found.wait),
                found.backlog[:count],
                found.uploads,
                np.bincount(tasks.rsu + 1)[tasks.rsu + 1] - 1,
            ]
        ).reshape(-1, count)
        amounts = table[-len(self._units) :]
        amounts[:] = 1 - self._units / (np.maximum(amounts, 0) + self._units)
        return table.T

    def from_rows(self, rows: Array) -> Decision:
        picked = (rows[:, 0] * len(self.targets)).astype(int)
        rank = rows[:, 2] if self.action_width > 2 else 0.0
        return Decision(self.targets.take(picked, mode="clip"), rows[:, 1], rank)

    def check_room(self, count: int, obs: Observation) -> None:
        if count > self.heads:
            raise VecsimError(
                f"slot {obs.slot} has {count} tasks, and the spaces hold {self.heads}; "
                "make the environment with a larger max_tasks."
            )
