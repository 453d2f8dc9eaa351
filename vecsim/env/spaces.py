"""A view's states and actions as Gymnasium spaces."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from gymnasium import spaces

from vecsim.columns import Array
from vecsim.env.view import View
from vecsim.errors import DecisionError, VecsimError, suggest

FORMS = "continuous", "discrete", "multi_discrete"


def state_space(view: View) -> spaces.Box:
    return spaces.Box(*view.state_range, (view.state_size,), np.float32)


class Actions:
    """`continuous` is the view's vector, in [-1, 1]. `multi_discrete` has a choice for each head,
    and `discrete` one choice for them all."""

    def __init__(self, view: View, form: str) -> None:
        if form not in FORMS:
            raise VecsimError(f"unknown action '{form}'; {suggest(form, FORMS)}")
        self.view, self.form = view, form

    def space(self) -> spaces.Space[Any]:
        view = self.view
        if self.form == "continuous":
            return spaces.Box(-1, 1, (view.action_size,), np.float32)
        if self.form == "discrete":
            return spaces.Discrete(view.options)
        return spaces.MultiDiscrete([view.options] * view.heads)

    def read(self, action: Any) -> Array:
        return self.read_all([action])[0]

    def read_all(self, actions: Sequence[Any]) -> Array:
        """Each as the view's vector in [0, 1]. A continuous action is clipped to its space."""
        view = self.view
        size = {"continuous": view.action_size, "discrete": 1}.get(self.form, view.heads)
        with suppress(ValueError, TypeError):
            values = np.array(actions, float).reshape(len(actions), size)
            if self.form == "continuous":
                if not np.isnan(values).any():
                    return (values.clip(-1, 1) + 1) / 2
            elif ((values >= 0) & (values < view.options) & (values == values.round())).all():
                choices = np.broadcast_to(values.astype(int), (len(actions), view.heads))
                return np.array(list(map(view.as_action, choices)))
        raise DecisionError(
            f"an action has a NaN or the wrong size, or is no choice of {self.space()!s:.80}; "
            "give one from the action space."
        )
