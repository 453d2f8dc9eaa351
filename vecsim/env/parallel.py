"""The PettingZoo environment: an agent for each RSU, or for each vehicle."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

import numpy as np
import pettingzoo

from vecsim.columns import Array
from vecsim.env.episodes import METADATA, Episodes
from vecsim.env.sizes import most_tasks, most_vehicles
from vecsim.env.spaces import Actions, state_space
from vecsim.env.task_view import FEATURES, TaskView
from vecsim.env.teams import ByRsu, ByVehicle, Team
from vecsim.errors import DecisionError, VecsimError
from vecsim.policy.decision import Decision
from vecsim.policy.observation import Observation
from vecsim.policy.protocol import Policy
from vecsim.scenario.loading import ScenarioLike
from vecsim.scenario.scenario import Scenario
from vecsim.world.layout import lay_out

ByAgent = dict[str, Any]


class _Dealer:
    """Deals a slot's tasks out to their agents, and gathers their answers."""

    def __init__(self, team: Team, view: TaskView, actions: Actions) -> None:
        self.team, self.view, self.actions = team, view, actions

    def states(self, obs: Observation) -> ByAgent:
        self._owners = owners = self.team.owners(obs)
        order = owners.argsort(kind="stable")
        self._places = np.empty_like(owners)  # each task's row in its agent's state
        self._places[order] = np.arange(len(order)) - owners[order].searchsorted(owners[order])
        self.view.check_room(self._places.max(initial=0) + 1, obs)
        states = np.zeros((len(self.team.names), self.view.heads, len(FEATURES)), np.float32)
        states[owners, self._places] = self.view.rows(obs)
        return dict(zip(self.team.names, states.reshape(len(states), -1), strict=True))

    def decision(self, actions: Mapping[str, Any]) -> Decision:
        busy, row = np.unique(self._owners, return_inverse=True)
        try:
            answers = self.actions.read_all(
                [actions[self.team.names[each]] for each in busy.tolist()]
            )
        except KeyError as error:
            raise DecisionError(
                f"the agent {error} has tasks and no action; give it one."
            ) from None
        table = answers.reshape(len(busy), self.view.heads, self.view.action_width)
        return self.view.from_rows(table[row, self._places])


class ParallelOffloadEnv(Episodes, pettingzoo.ParallelEnv[str, Array, Any]):  # type: ignore[misc]
    """Each agent has the spaces of `vecsim/Offload-v0`, over its own tasks, and is rewarded with
    minus their cost. All agents stay for the whole episode, with or without tasks.

    `agents` is `rsu` or `vehicle`. `reward`, if given, takes the next `Observation` and returns
    one reward for all agents, or a mapping of them.
    """

    metadata = METADATA | {"name": "vecsim_offload_v0"}
    features = FEATURES

    def __init__(
        self,
        scenario: ScenarioLike = "highway",
        overrides: Mapping[str, Any] | None = None,
        *,
        agents: str = "rsu",
        action: str = "continuous",
        max_tasks: int | None = None,
        max_vehicles: int | None = None,
        reward: Callable[[Observation], float | Mapping[str, float]] | None = None,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(scenario, overrides, render_mode)
        if agents not in ("rsu", "vehicle"):
            raise VecsimError(f"unknown agents '{agents}'; choose from rsu, vehicle")
        vehicles = most_vehicles(self.scenario) if max_vehicles is None else max_vehicles
        team = ByRsu(lay_out(self.scenario).sites.count) if agents == "rsu" else ByVehicle(vehicles)
        if max_tasks is None:
            max_tasks = most_tasks(self.scenario, vehicles if agents == "rsu" else 1)
        view = TaskView(self.scenario, max_tasks)
        self._dealer, self._reward = _Dealer(team, view, Actions(view, action)), reward
        self.possible_agents, self.agents = team.names, list[str]()
        self.observation_spaces = dict.fromkeys(team.names, state_space(view))
        self.action_spaces = {name: self._dealer.actions.space() for name in team.names}

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        self._begin(seed, options)
        self._dealer.team.reset()
        self.agents = list(self.possible_agents)
        return self._dealer.states(self.observation), {name: {} for name in self.agents}

    def step(self, actions: Any) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """`actions` are by agent, or else one `Decision` for all."""
        names, dealer = self.possible_agents, self._dealer
        paid, settled = self._advance(
            actions if isinstance(actions, Decision) else dealer.decision(actions)
        )
        rewards = dict.fromkeys(names, 0.0 - paid.charges / len(names))
        infos: ByAgent = {name: {"tasks": [], "costs": []} for name in names}
        payers = dealer.team.payers(paid.tasks).tolist()
        for payer, (task, cost) in zip(payers, paid.tasks.rows("task", "cost"), strict=True):
            rewards[name := names[payer]] -= cost
            infos[name]["tasks"].append(task)
            infos[name]["costs"].append(cost)
        if self._reward:
            own = self._reward(self.observation)
            rewards = dict(own) if isinstance(own, Mapping) else dict.fromkeys(names, float(own))
        if self.simulation.done:
            self.agents = []
            owed = np.full(len(names), (settled.charges - paid.charges) / len(names))
            np.add.at(owed, dealer.team.payers(settled.tasks), settled.tasks.cost)
            owed -= np.bincount(np.array(payers, int), paid.tasks.cost, len(names))
            for info, drain_cost in zip(infos.values(), owed.tolist(), strict=True):
                info.update(summary=self.result.summary, drain_cost=drain_cost)
        terminated, truncated = (dict.fromkeys(names, each) for each in self._ending())
        return dealer.states(self.observation), rewards, terminated, truncated, infos

    def as_policy(self, act: Callable[[ByAgent], Mapping[str, Any]]) -> Policy:
        """A function from the agents' states to their actions, as a policy for any run."""
        return TeamPolicy(deepcopy(self._dealer), act)


class TeamPolicy:
    def __init__(self, dealer: _Dealer, act: Callable[[ByAgent], Mapping[str, Any]]) -> None:
        self.dealer, self.act = dealer, act

    def reset(self, scenario: Scenario, rng: np.random.Generator) -> None:
        self.dealer.team.reset()

    def decide(self, obs: Observation) -> Decision:
        return self.dealer.decision(self.act(self.dealer.states(obs)))
