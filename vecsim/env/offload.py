"""The Gymnasium environment, `vecsim/Offload-v0`."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np

from vecsim.columns import Array
from vecsim.env.episodes import METADATA, Episodes
from vecsim.env.paper_views import NlddpgView, TodmView
from vecsim.env.sizes import most_tasks, most_vehicles
from vecsim.env.spaces import Actions, state_space
from vecsim.env.task_view import FEATURES, TaskView
from vecsim.env.view import View
from vecsim.errors import VecsimError, suggest
from vecsim.policy.decision import Decision
from vecsim.policy.observation import Observation
from vecsim.policy.protocol import Policy
from vecsim.scenario.loading import ScenarioLike
from vecsim.scenario.scenario import Scenario

_PAPERS = {"todm": TodmView, "nlddpg": NlddpgView}
_ASSIGNED = -1  # Gymnasium's `np_random_seed` once a user has set `np_random`


class OffloadEnv(Episodes, gymnasium.Env[Array, Any]):
    """One step for each slot. The last is truncated, and what the tasks still in flight then cost
    is its `info["drain_cost"]`.

    `state` is `tasks` (a row of `features` for each of `max_tasks`, flattened), `todm` or
    `nlddpg`. `action` is `continuous`, `discrete` or `multi_discrete`; `step` also takes a
    `Decision`. The reward is minus the cost of the tasks that the step settled, unless `reward`,
    a function of the next `Observation`, is given.
    """

    metadata = METADATA
    features = FEATURES

    def __init__(
        self,
        scenario: ScenarioLike = "highway",
        overrides: Mapping[str, Any] | None = None,
        *,
        state: str = "tasks",
        action: str = "continuous",
        max_tasks: int | None = None,
        reward: Callable[[Observation], float] | None = None,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(scenario, overrides, render_mode)
        self._view, self._reward = _view_of(self.scenario, state, max_tasks), reward
        self._actions = Actions(self._view, action)
        self.observation_space, self.action_space = state_space(self._view), self._actions.space()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """A seed gives the traffic of `vecsim.run` with that seed."""
        gymnasium.Env.reset(self, seed=seed)
        if seed is None and self._np_random_seed == _ASSIGNED:
            self._seeds = self.np_random
        self._begin(seed, options)
        self._total_cost, self._settled = 0.0, 0
        return _state(self._view, self.observation), {}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if not isinstance(action, Decision):
            action = self._view.decision(self.observation, self._actions.read(action))
        paid, settled = self._advance(action)
        # Lists, since vector environments cannot stack arrays of different lengths.
        info: dict[str, Any] = {
            "tasks": paid.tasks.task.tolist(),
            "costs": paid.tasks.cost.tolist(),
        }
        cost = settled_cost = math.fsum(info["costs"]) + paid.charges
        if settled is not paid:
            settled_cost = math.fsum(settled.tasks.cost.tolist()) + settled.charges
        self._total_cost += settled_cost
        self._settled += len(settled.tasks)
        info["cost_per_task"] = self._total_cost / max(self._settled, 1)
        if self.simulation.done:
            info |= {"summary": self.result.summary, "drain_cost": settled_cost - cost}
        reward = float(self._reward(self.observation)) if self._reward else -cost
        return _state(self._view, self.observation), reward, *self._ending(), info

    def as_policy(self, act: Callable[[Array], Any]) -> Policy:
        """A function from this environment's states to its actions, as a policy for any run."""
        return WrappedPolicy(self._actions, act)


class WrappedPolicy:
    def __init__(self, actions: Actions, act: Callable[[Array], Any]) -> None:
        self.actions, self.act = actions, act

    def decide(self, obs: Observation) -> Decision:
        view = self.actions.view
        return view.decision(obs, self.actions.read(self.act(_state(view, obs))))


def _state(view: View, obs: Observation) -> Array:
    return view.state(obs).astype(np.float32, copy=False)


def _view_of(scenario: Scenario, state: str, max_tasks: int | None) -> View:
    if state in _PAPERS:
        return _PAPERS[state](_PAPERS[state].shape_for(scenario), normalise=True)
    if state != "tasks":
        raise VecsimError(f"unknown state '{state}'; {suggest(state, ['tasks', *_PAPERS])}")
    if max_tasks is None:
        max_tasks = most_tasks(scenario, most_vehicles(scenario))
    return TaskView(scenario, max_tasks)
