"""The scenarios that an agent is trained on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from vecsim.arguments import checked
from vecsim.errors import VecsimError
from vecsim.scenario.loading import ScenarioLike, load_scenario
from vecsim.scenario.overrides import with_override
from vecsim.scenario.scenario import Scenario


@dataclass(frozen=True)
class _Varied:
    key: str
    values: Sequence[Any]  # the choices, or the two ends of a range
    is_range: bool

    def draw(self, rng: np.random.Generator) -> Any:
        if not self.is_range:
            return self.values[int(rng.integers(len(self.values)))]
        low, high = self.values
        if isinstance(low, int):
            return int(rng.integers(low, high + 1))
        return rng.uniform(low, high)


class Curriculum:
    """The scenarios of a training. Each episode takes one of them, with a value for each varied
    key.

    :param scenarios: One scenario as for `run`, or a list of them.
    :param vary: By dotted key, a range such as `"2 GHz..6 GHz"`, or a list to choose from.
    """

    @checked
    def __init__(
        self,
        scenarios: ScenarioLike | Sequence[ScenarioLike],
        vary: Mapping[str, Any] | None = None,
    ) -> None:
        several: Any = scenarios if isinstance(scenarios, list | tuple) else [scenarios]
        if not several:
            raise VecsimError("give at least one scenario to train on.")
        self.scenarios = list(map(load_scenario, several))
        self._varied = [self._read(key, given) for key, given in (vary or {}).items()]

    def draw(self, rng: np.random.Generator) -> Scenario:
        """Return the scenario of one episode, drawn with the NumPy generator `rng`."""
        scenario = self.scenarios[rng.integers(len(self.scenarios))]
        return load_scenario(scenario, {each.key: each.draw(rng) for each in self._varied})

    def extremes(self) -> Iterator[Scenario]:
        """Each scenario as given, and with each choice or end of a range in turn."""
        for scenario in self.scenarios:
            yield scenario
            for each in self._varied:
                yield from (load_scenario(scenario, {each.key: value}) for value in each.values)

    def to_dict(self) -> dict[str, Any]:
        """Return the curriculum as plain data, for a checkpoint."""
        return {
            "scenarios": [scenario.to_dict() for scenario in self.scenarios],
            "vary": {
                each.key: {"range" if each.is_range else "choice": list(map(str, each.values))}
                for each in self._varied
            },
        }

    def _read(self, key: str, given: Any) -> _Varied:
        if isinstance(given, list | tuple | range) and given:
            return _Varied(key, list(given), is_range=False)
        if not isinstance(given, str) or given.count("..") != 1:
            raise VecsimError(f"vary['{key}']: write a range, LOW..HIGH, or a list, [a, b, c].")
        low, high = (self._in_si(key, end.strip()) for end in given.split(".."))
        if not all(type(end) in (int, float) for end in (low, high)):
            raise VecsimError(f"vary['{key}']: only a number has a range; give a list, [a, b, c].")
        if low > high:
            raise VecsimError(f"vary['{key}']: {given} runs backwards; put the lower end first.")
        if high > 10**5 * low > 0:  # as when `2..6 GHz` is read as 2 Hz to 6 GHz
            raise VecsimError(
                f"vary['{key}']: {given} is from {low:g} to {high:g}; give each end its unit."
            )
        return _Varied(key, (low, high), is_range=True)

    def _in_si(self, key: str, written: str) -> Any:
        data = load_scenario(self.scenarios[0], {key: written}).to_dict()
        _, path = with_override(data, key, written)
        return reduce(lambda node, step: node[int(step) if step.isdecimal() else step], path, data)  # type: ignore[index]
