"""Pairing each choice with what it later cost."""

import numpy as np

import vecsim

from ..learner import Rows
from .features import Array, Options

_ON_TIME = vecsim.OUTCOMES.index("on_time")
# No feature foretells that a vehicle will leave the map, so that is noise to a learner.
_UNUSABLE = [vecsim.OUTCOMES.index(name) for name in ("left", "declined")]
_SLOTS_AT_ONCE = 32  # spreads NumPy's cost per call


class Experience:
    def __init__(self, scenario: vecsim.Scenario) -> None:
        self._model = vecsim.CostModel(scenario)
        self._choices: list[Rows] = []  # in the order of their tasks
        self._finished: list[Rows] = []

    def remember(
        self, obs: vecsim.Observation, found: Options, choice: Array, share: Array
    ) -> None:
        picked = choice, np.arange(len(choice))
        self._choices.append(
            {
                "task": obs.tasks.task,
                "features": found.features[picked],
                "terms": found.terms[picked],
                "share": share,
                "unit": found.cost_unit,
                "waited": obs.time - obs.tasks.created,
            }
        )

    def credit(self, settled: vecsim.Table, last: bool) -> Rows:
        """Take in settled tasks; now and then, and at the `last`, return rows to learn from."""
        self._finished.append(dict(settled.select("task", "outcome", "cost")))
        if not self._choices or (len(self._finished) < _SLOTS_AT_ONCE and not last):
            return {}
        choices, finished = _joined(self._choices), _joined(self._finished)
        _, chosen, ended = np.intersect1d(choices["task"], finished["task"], return_indices=True)
        self._choices = [{name: np.delete(each, chosen, 0) for name, each in choices.items()}]
        self._finished = []
        usable = ~np.isin(finished["outcome"][ended], _UNUSABLE)
        if not usable.any():
            return {}
        chosen, ended = chosen[usable], ended[usable]
        missed = finished["outcome"][ended] != _ON_TIME
        own = finished["cost"][ended] - self._model.cost(choices["waited"][chosen], 0.0, missed)
        rows = {name: choices[name][chosen] for name in ("features", "terms", "share")}
        return rows | {"own": own / choices["unit"][chosen], "missed": missed}


def _joined(pieces: list[Rows]) -> Rows:
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
