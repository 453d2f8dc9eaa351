"""Dealing a slot's tasks out to the agents of a team, and gathering their answers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from vecsim.columns import Array
from vecsim.env.controls import STATE_LIMIT
from vecsim.env.fields import Fields
from vecsim.env.knobs import gathered
from vecsim.env.slot_view import SlotView
from vecsim.env.spaces import Actions, Own, state_space
from vecsim.env.teams import Team
from vecsim.env.view import ActionForm, level_positions
from vecsim.errors import DecisionError
from vecsim.policy.decision import Decision
from vecsim.policy.observation import Observation

ByAgent = dict[str, Any]
CONTROLLER = "controller"  # the agent that sets the features' controls


class _ControlForm(ActionForm):
    def __init__(self, fields: Fields) -> None:
        self._levels = fields.control_levels
        self.action_size = len(self._levels)

    def head_sizes(self) -> list[int]:
        return self._levels

    def as_action(self, choices: Array) -> Array:
        return level_positions(choices, np.array(self._levels))


class Dealer:
    """`names` are those of the team, and then the controller's if the fields have controls."""

    def __init__(
        self, team: Team, view: SlotView, form: str, observe: Own | None, act: Own | None
    ) -> None:
        self.team, self.view, self._observe, self._act = team, view, observe, act
        self._actions, self._fields = Actions(view, form), view.fields
        self.names = [*team.names, *[CONTROLLER] * bool(view.fields.controls)]
        self._controls = Actions(_ControlForm(view.fields), form)

    def state_space(self, agent: str) -> spaces.Space[Any]:
        if agent == CONTROLLER:
            size = sum(each.state_size for each in self._fields.controls)
            return spaces.Box(-STATE_LIMIT, STATE_LIMIT, (size,), np.float32)
        return self._observe[1] if self._observe else state_space(self.view)

    def action_space(self, agent: str) -> spaces.Space[Any]:
        if agent == CONTROLLER:
            return self._controls.space()
        return self._act[1] if self._act else self._actions.space()

    def states(self, obs: Observation) -> ByAgent:
        """Deal the tasks, and return each agent's state."""
        self._owners = owners = self.team.owners(obs)
        order = owners.argsort(kind="stable")
        self._places = np.empty_like(owners)  # each task's row in its agent's state
        self._places[order] = np.arange(len(order)) - owners[order].searchsorted(owners[order])
        if not (self._observe and self._act):
            self.view.check_room(self._places.max(initial=0) + 1, obs)
        if self._observe:
            states = {name: self._observe[0](obs, name, rows) for name, rows in self._hands()}
        else:
            states = dict(zip(self.team.names, self._usual_states(obs), strict=True))
        if self._fields.controls:
            states[CONTROLLER] = self._fields.control_state(obs).astype(np.float32)
        return states

    def decision(self, obs: Observation, actions: Mapping[str, Any]) -> Decision:
        """From the actions of the agents that were last dealt tasks."""
        busy, row = np.unique(self._owners, return_inverse=True)
        needed = [self.team.names[each] for each in busy.tolist()]
        for name in needed + self.names[len(self.team.names) :]:
            if name not in actions:
                raise DecisionError(f"the agent '{name}' has work and no action; give it one.")
        if self._act:
            hands = [(name, rows) for name, rows in self._hands() if name in actions]
            answers = [(rows, self._act[0](obs, name, rows, actions[name])) for name, rows in hands]
            decision = gathered(len(obs.tasks), answers)
        else:
            table = self._actions.read_all([actions[name] for name in needed])
            table = table.reshape(len(busy), self.view.heads, self.view.action_width)
            decision = self.view.from_rows(obs, table[row, self._places])
        if not self._fields.controls:
            return decision
        controls = self._fields.control_actions(self._controls.read(actions[CONTROLLER])) or {}
        return replace(decision, controls={**(decision.controls or {}), **controls})

    def _hands(self) -> list[tuple[str, Array]]:
        order = self._owners.argsort(kind="stable")
        ends = self._owners[order].searchsorted(np.arange(1, len(self.team.names)))
        return list(zip(self.team.names, np.split(order, ends), strict=True))

    def _usual_states(self, obs: Observation) -> Array:
        view, count = self.view, len(self.team.names)
        rows = np.zeros((count, view.heads, len(view.features)), np.float32)
        rows[self._owners, self._places] = view.rows(obs)
        states = rows.reshape(count, -1)
        if not self._fields.servers:
            return states
        return np.hstack([states, np.tile(view.named_servers(obs), (count, 1))], dtype=np.float32)
