"""The agents `ddpg`, `dqn` and `sac`: one method for all the choices that a scenario has."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import nn

import vecsim

from .agent import Exported
from .choices.choice import Array, Options, Picks, joined
from .choices.run import CONTROLS, RunChoices
from .choices.tasks.critic import TaskCritic
from .choices.tasks.inputs import FEATURES
from .episodes import Episodes
from .learner import Batch, Learner, Losses, Progress, Rows, stream_of
from .methods.ddpg import Ddpg as DdpgMethod
from .methods.dqn import Dqn as DqnMethod
from .methods.method import Method
from .methods.sac import Sac as SacMethod
from .needs import StrangenessWatch, needs_of, warn_of_needs
from .priced import PricingAgent
from .threads import one_thread
from .tolls import FIRST_RATES, TollKeeper

_SURE = 1e9  # below any cost, so that no later correction undoes a pick


class _Tolled:
    """The heuristic alone, at an agent's prices and tolls."""

    needs_idle_slots = False

    def __init__(self, agent: "ChoiceAgent") -> None:
        self._agent = agent

    def reset(self, scenario: vecsim.Scenario, rng: np.random.Generator) -> None:
        self._priced, self._keeper = self._agent.pricing()

    def decide(self, obs: vecsim.Observation) -> vecsim.Decision:
        return self._priced.decide(obs, self._keeper.tolls(obs))


class ChoiceAgent(PricingAgent, Learner):
    """`methods` has the networks for tasks, and for each control that its training had."""

    method_type: ClassVar[type[Method]]

    def __init__(self, settings: Any, shape: Mapping[str, Any]) -> None:
        super().__init__(settings, shape)
        critics = {"tasks": TaskCritic} | {
            name: kind.critic for name, kind in CONTROLS.items() if name in shape["needs"]
        }
        self.methods: Any = nn.ModuleDict(
            {name: self.method_type(critic, settings) for name, critic in critics.items()}
        )
        self._run: RunChoices | None = None
        self._networks: Callable[[str, Array], tuple[Array, Array]] | None = None

    @classmethod
    def shape_of(cls, curriculum: vecsim.Curriculum) -> dict[str, Any]:
        needs = {name for scenario in curriculum.extremes() for name in needs_of(scenario)}
        return {"needs": sorted(needs)}

    def first_prices(self) -> dict[str, float]:
        prices = super().first_prices()
        return {name: prices[name] / 2 for name in ("link_price", "server_price")} | FIRST_RATES

    def pricing(self) -> tuple[vecsim.Priced, TollKeeper]:
        """For a new run: the heuristic whose quotes it reads, and its tolls."""
        link, server, *rates = self.prices.tolist()
        return vecsim.Priced(link, server), TollKeeper(rates)

    def evaluate(self, episodes: Episodes, round: int) -> float:
        """Prices are tried without the networks, which is five times as fast."""
        trials = min(self.settings.trials, 4 * self.settings.episodes or self.settings.trials)
        if trials and not round:
            self.search(_Tolled(self), episodes, trials, round, pace=1.5)
        return episodes.judge(self)

    def reset(self, scenario: vecsim.Scenario, rng: np.random.Generator) -> None:
        warn_of_needs(scenario, self.shape["needs"])
        self._run = None

    def decide(self, obs: vecsim.Observation) -> vecsim.Decision:
        if self._run is None or not self._run.goes_on_with(obs):
            self._run = self._begin(obs)
        with torch.inference_mode(), one_thread():
            return self._run.decide(obs, self._pick, remember=False)

    def exported(self) -> dict[str, Exported]:
        found = {}
        for name, method in self.methods.items():
            kind = method.kind
            columns = {"features": kind.features, "terms": kind.terms, "action": kind.actions}
            size, outputs = len(kind.features + kind.terms), ("action", "cost")
            found[name] = Exported(
                method, (size,), outputs, {k: list(v) for k, v in columns.items()}
            )
        return found

    def with_networks(self, run: Callable[[str, Array], tuple[Array, Array]]) -> Self:
        """Let `run(name, inputs)` give the actions and costs in place of torch, as the exported
        networks do."""
        self._networks = run
        return self

    def explore(
        self, sim: vecsim.Simulation, rng: np.random.Generator, progress: Progress
    ) -> Iterator[Rows]:
        run, finished = self._begin(sim.observe()), []
        pick = partial(self._try, rng=rng, noise=1 - 0.8 * progress.done)
        while True:
            obs = sim.observe()
            finished.append(dict(obs.finished.select("task", "outcome", "cost")))
            if sim.done:
                break
            with torch.inference_mode():
                decision = run.decide(obs, pick, remember=True)
            del obs  # an observation that is still held gets all its tables built
            sim.step(decision)
        for name, rows in run.transitions(joined(finished)):
            method = self.methods[name]
            features = rows["next"][rows["next_open"]], rows["inputs"]
            size = len(method.kind.features)
            method.normaliser.take_in(self.tensor(np.concatenate(features)[:, :size]))
            yield {f"{name}/{column}": values for column, values in rows.items()}

    def updates_due(self, progress: Progress) -> int:
        share = (progress.episodes + 1) / self.settings.episodes
        return min(round(share * self.settings.updates), progress.rows // 4)

    def optimiser(self) -> torch.optim.Optimizer:
        learned = [each for each in self.parameters() if each.requires_grad]
        return torch.optim.Adam(learned, self.settings.learning_rate, fused=True)

    def losses(self, batch: Batch) -> Losses:
        streams: dict[str, Batch] = {}
        for column, values in batch.items():
            streams.setdefault(stream_of(column), {})[column.rpartition("/")[2]] = values
        return [each for name, rows in streams.items() for each in self.methods[name].losses(rows)]

    def after_update(self, optimiser: torch.optim.Optimizer, progress: Progress) -> None:
        optimiser.param_groups[0]["lr"] = self.settings.learning_rate * max(1 - progress.done, 0.02)
        for method in self.methods.values():
            method.follow()

    def _begin(self, obs: vecsim.Observation) -> RunChoices:
        normaliser, forecast = self.methods["tasks"].normaliser, self.settings.forecast
        is_trained = bool(normaliser.count[0])
        self._watch = StrangenessWatch(FEATURES, normaliser, forecast) if is_trained else None
        controls = [name for name in needs_of(obs.scenario) if name in self.methods]
        return RunChoices(obs, *self.pricing(), controls, forecast)

    def _pick(self, name: str, options: Options) -> Picks:
        if self._networks:
            picks = options.cheapest(*self._networks(name, options.inputs))
        else:
            picks = self.methods[name].pick(options)
        if name == "tasks" and self._watch:
            planned = options.inputs[:, FEATURES.index("planned")] > 0
            judged = planned if self.settings.forecast else slice(None)
            strange = self._watch.see(self.tensor(options.inputs[judged, : len(FEATURES)]))
            if self.settings.forecast and strange.any():
                rows = planned.nonzero()[0][strange]
                picks.row[strange], picks.action[rows], picks.cost[rows] = rows, 0, -_SURE
        return picks

    def _try(self, name: str, options: Options, rng: np.random.Generator, noise: float) -> Picks:
        return self.methods[name].explore(options, rng, noise)


class Ddpg(ChoiceAgent):
    name, method_type, settings_type = "ddpg", DdpgMethod, DdpgMethod.settings_type


class Dqn(ChoiceAgent):
    name, method_type, settings_type = "dqn", DqnMethod, DqnMethod.settings_type


class Sac(ChoiceAgent):
    name, method_type, settings_type = "sac", SacMethod, SacMethod.settings_type
