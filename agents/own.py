"""The user's own learner: a torch module with `act(state)` and `learn(env)`, on `Task-v0`."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import ConfigDict, Field
from torch import nn

import vecsim

from .episodes import Episodes
from .learner import Progress
from .settings import Settings
from .threads import one_thread
from .training import Trainable
from .training_loop import curve_point

NAME = "own"  # of every such learner, in its checkpoint


class OwnSettings(Settings):
    """Any further key goes to the learner's constructor."""

    model_config = ConfigDict(extra="allow")

    episodes: int = Field(20, ge=1, description="How many to train for.")


class OwnAgent(Trainable):
    """`shape` has the name of the user's class, and what its environment looked like."""

    name, settings_type = NAME, OwnSettings
    kind: ClassVar[Any]  # the user's class

    def __init__(self, settings: Any, shape: Mapping[str, Any]) -> None:
        super().__init__(settings, shape)
        self.learner: Any = None  # built for the first scenario that it meets
        self._stored: Mapping[str, Any] | None = None
        self._policy: Any = None
        self._in_training: list[nn.Module] = []  # those that an evaluation has put in `eval` mode

    @classmethod
    def check(cls, scenarios: Sequence[vecsim.Scenario], given: Mapping[str, Any]) -> None:
        signature = inspect.signature(cls.kind)
        try:
            signature.bind(None, None, **cls._own_settings(OwnSettings.read(given)))
        except TypeError as error:
            known = ", ".join(
                dict.fromkeys([*list(signature.parameters)[2:], *OwnSettings.model_fields])
            )
            raise vecsim.VecsimError(
                f"agent {cls.kind.__name__}: {error}. Its constructor must take an observation "
                f"space and an action space first. Its settings are: {known}."
            ) from None
        shape = cls.shape_for(scenarios[0])
        for scenario in scenarios[1:]:
            _check_fit(shape, cls.shape_for(scenario), scenario)

    @classmethod
    def shape_for(cls, scenario: vecsim.Scenario) -> dict[str, Any]:
        return cls._shape(cls.environment(scenario))

    @classmethod
    def environment(cls, scenario: vecsim.Scenario) -> vecsim.TaskEnv:
        """With the class's `env_options`."""
        options = getattr(cls.kind, "env_options", {})
        known = list(inspect.signature(vecsim.TaskEnv).parameters)[2:]
        for key in (key for key in options if key not in known):
            raise vecsim.VecsimError(
                f"agent {cls.kind.__name__}: env_options has '{key}'; {vecsim.suggest(key, known)}"
            )
        return vecsim.TaskEnv(scenario, **options)

    def training_loop(self, episodes: Episodes, rng: np.random.Generator) -> "_OwnLoop":
        self._build(self.environment(episodes.curriculum.scenarios[0]))
        return _OwnLoop(self, episodes)

    def restore(self, weights: Mapping[str, Any]) -> None:
        """They wait until a scenario gives the spaces that the constructor takes."""
        if self.learner is None:
            self._stored = weights
        else:
            self.load_state_dict(weights)

    def reset(self, scenario: vecsim.Scenario, rng: np.random.Generator) -> None:
        env = self.environment(scenario)
        _check_fit(self.shape, self._shape(env), scenario)
        if self.learner is None:
            with torch.random.fork_rng([]):
                self._build(env)
        masks = "masks" in inspect.signature(self.learner.act).parameters
        self._in_training += [each for each in self.learner.modules() if each.training]
        self._policy = env.as_policy(self.learner.eval().act, masks)

    def resume_learning(self) -> None:
        """Give each module back its own mode. `train()` would also wake a frozen target network."""
        while self._in_training:
            self._in_training.pop().training = True

    def decide(self, obs: vecsim.Observation) -> vecsim.Decision:
        if self._policy is None:
            self.reset(obs.scenario, np.random.default_rng(0))
        with torch.no_grad(), one_thread():
            return self._policy.decide(obs)

    @classmethod
    def _shape(cls, env: vecsim.TaskEnv) -> dict[str, Any]:
        options = getattr(cls.kind, "env_options", {})
        return {
            "class": cls.kind.__name__,
            "places": [] if "act" in options else list(env.places),
            "features": [] if "observe" in options else list(env.features),
            "spaces": [str(env.observation_space), str(env.action_space)],
        }

    @classmethod
    def _own_settings(cls, settings: OwnSettings) -> dict[str, Any]:
        """A constructor that names one of vecsim's settings, such as `episodes`, gets it too."""
        named = inspect.signature(cls.kind).parameters.keys() & OwnSettings.model_fields.keys()
        return {name: getattr(settings, name) for name in named} | (settings.model_extra or {})

    def _build(self, env: vecsim.TaskEnv) -> None:
        settings = self._own_settings(self.settings)
        with _users_code(self.kind, "its constructor"):
            self.learner = self.kind(env.observation_space, env.action_space, **settings)
        self.learner.to(self.device)
        if self._stored is not None:
            try:
                self.load_state_dict(self._stored)
            except RuntimeError as error:
                reason = str(error).splitlines()[-1].strip()[:160]
                raise vecsim.VecsimError(
                    f"the checkpoint's weights do not fit {self.kind.__name__} as it is now "
                    f"({reason}); restore the class, or train it again."
                ) from None


class _OwnLoop:
    def __init__(self, agent: OwnAgent, episodes: Episodes) -> None:
        self._agent, self._episodes, self.progress = agent, episodes, Progress()

    def run_episode(self) -> dict[str, Any]:
        """Let the learner loose on one episode's scenario, and return its point of the curve."""
        agent, progress = self._agent, self.progress
        scenario, seed = self._episodes.for_training(progress.episodes)
        env = agent.environment(scenario)
        env.np_random = np.random.default_rng(seed)
        env.action_space.seed(seed)
        with _users_code(agent.kind, "learn"):
            agent.resume_learning()
            agent.learner.learn(env)
        progress.episodes += 1
        try:
            summary = env.result.summary
        except vecsim.VecsimError:  # it left its last episode unfinished
            summary = env.simulation.stop().summary
        progress.rows += 1
        return curve_point(progress.episodes, summary)

    def state_dict(self) -> dict[str, Any]:
        optimisers = {name: each.state_dict() for name, each in self._optimisers().items()}
        return {"progress": asdict(self.progress), "rng": torch.get_rng_state(), **optimisers}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.progress = Progress(**state["progress"])
        torch.set_rng_state(state["rng"])
        for name, optimiser in self._optimisers().items():
            optimiser.load_state_dict(state[name])

    def _optimisers(self) -> dict[str, torch.optim.Optimizer]:
        found = vars(self._agent.learner).items()
        return {
            f"learner.{n}": each for n, each in found if isinstance(each, torch.optim.Optimizer)
        }


def agent_for(kind: Any) -> type[OwnAgent]:
    """The agent that trains and runs this class of the user's."""
    if not (isinstance(kind, type) and issubclass(kind, nn.Module)):
        raise vecsim.VecsimError(
            f"the learner {getattr(kind, '__name__', kind)} must be a subclass of torch.nn.Module."
        )
    for method in (each for each in ("act", "learn") if not hasattr(kind, each)):
        raise vecsim.VecsimError(
            f"the learner {kind.__name__} has no method {method}; give it act(self, state) and "
            "learn(self, env)."
        )
    return type(kind.__name__, (OwnAgent,), {"kind": kind})


def _check_fit(
    trained: Mapping[str, Any], found: Mapping[str, Any], scenario: vecsim.Scenario
) -> None:
    for key in (key for key in ("places", "features", "spaces") if trained[key] != found[key]):
        odd = sorted(set(trained[key]) ^ set(found[key]))
        raise vecsim.VecsimError(
            f"{trained['class']} was set up for other {key} than {scenario.name} has (they differ "
            f"in {', '.join(odd[:4])}); train it on this scenario alone."
        )


@contextmanager
def _users_code(kind: type, where: str) -> Iterator[None]:
    try:
        yield
    except vecsim.VecsimError:
        raise
    except Exception as error:
        raise vecsim.PolicyError(
            f"the learner {kind.__name__} raised {type(error).__name__} in {where}: {error}"
        ) from error
