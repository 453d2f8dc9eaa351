"""The papers' learners: a method, a view, and that paper's hyper-parameters as defaults."""

from typing import Any, TypeVar

from pydantic import Field, create_model

from vecsim import NlddpgView, TodmView

from .layout import NlddpgLayout, TodmLayout
from .methods import ActorCritic, ActorSettings, Ddpg, Dqn, DqnSettings
from .slot_learner import SlotSettings
from .tunable import TunableDdpg, TunableSettings

_Settings = TypeVar("_Settings", bound=SlotSettings)


def _defaults(
    base: type[_Settings], *groups: dict[str, Any], tuned: dict[str, Any] | None = None
) -> type[_Settings]:
    fields: dict[str, Any] = {}
    for name, value in {k: v for group in groups for k, v in group.items()}.items():
        field = base.model_fields[name]
        annotation = field.rebuild_annotation()
        fields[name] = annotation, Field(value, description=field.description)
    settings_type = create_model(base.__name__, __base__=base, **fields)
    settings_type.tuned = tuned or {}
    return settings_type


_TODM = {
    "keep": "last",
    "episodes": 1000,
    "hidden": (400, 300, 10),
    "discount": 0.01,
    "buffer": 50_000,
    "learning_starts": 1000,
}
_TODM_ACTOR = {"actor_learning_rate": 4e-7, "critic_learning_rate": 2e-5, "noise_variance": 0.01}
# Neither paper gives its baselines' learning rates; ours are the best of three tried.
_TODM_DQN = {"learning_rate": 2e-4}
_TODM_AC = {
    "actor_learning_rate": 4e-5,
    "critic_learning_rate": 1e-3,
    "buffer": 1,
    "batch": 1,
    "learning_starts": 0,
}

_NLDDPG = {
    "keep": "last",
    "episodes": 600,
    "lstm": (100, 10),
    "hidden": (300, 10),
    "discount": 0.0,
    "buffer": 40_000,
    "learning_starts": None,
}
_NLDDPG_ACTOR = {"actor_learning_rate": 6e-7, "critic_learning_rate": 6e-7, "noise_variance": 1e-4}
_NLDDPG_DQN = {"learning_rate": 1e-3, "exploration": 0.7}
_PLAIN = {"lstm": (), "normalise": False}

# The `tuned` presets. docs/background/papers/ says why each value helps, and what we measured.
_TUNED = {
    "discount": 0.0,
    "batch": 128,
    "buffer": 40_000,
    "learning_starts": 2000,
    "update_every": 3,
    "actor_updates": 0.5,
    "anneal": True,
    "weight_decay": 0.1,
    "adam_beta2": 0.99,
    "active_start": True,
    "standardise": True,
    "shuffle_vehicles": True,
    "critic_sees_effect": True,
    "final_noise_variance": 4e-4,
}
_TODM_TUNED = _TUNED | {
    "episodes": 2000,
    "actor_learning_rate": 8e-4,
    "critic_learning_rate": 2.5e-3,
    "actor_starts": 0.025,
    "noise_variance": 1e-3,
    "random_choices": 0.02,
    "reward": "saving",
    "choice_gain": 0.5,
    "share_gain": 12.0,
    "saturation_penalty": 0.003,
}
_NLDDPG_TUNED = _TUNED | {
    "episodes": 300,
    "actor_learning_rate": 2e-3,
    "critic_learning_rate": 5e-3,
    "actor_starts": 0.2,
    "noise_variance": 0.01,
    "random_choices": 0.6,
    "reward": "efficiency",
    "choice_gain": 5.0,
    "share_gain": 5.0,
    "saturation_penalty": 0.01,
}


class TodmDdpg(TunableDdpg):
    name, view_type, layout_type = "todm-ddpg", TodmView, TodmLayout
    settings_type = _defaults(TunableSettings, _TODM, _TODM_ACTOR, tuned=_TODM_TUNED)


class TodmDqn(Dqn):
    name, view_type = "todm-dqn", TodmView
    settings_type = _defaults(DqnSettings, _TODM, _TODM_DQN)


class TodmActorCritic(ActorCritic):
    name, view_type = "todm-ac", TodmView
    settings_type = _defaults(ActorSettings, _TODM, _TODM_ACTOR, _TODM_AC)


class Nlddpg(TunableDdpg):
    name, view_type, layout_type = "nlddpg", NlddpgView, NlddpgLayout
    settings_type = _defaults(TunableSettings, _NLDDPG, _NLDDPG_ACTOR, tuned=_NLDDPG_TUNED)


class Nldqn(Dqn):
    name, view_type = "nldqn", NlddpgView
    settings_type = _defaults(DqnSettings, _NLDDPG, _NLDDPG_DQN)


class PlainDdpg(Ddpg):
    name, view_type = "nlddpg-ddpg", NlddpgView
    settings_type = _defaults(ActorSettings, _NLDDPG, _NLDDPG_ACTOR, _PLAIN)


class PlainDqn(Dqn):
    name, view_type = "nlddpg-dqn", NlddpgView
    settings_type = _defaults(DqnSettings, _NLDDPG, _NLDDPG_DQN, _PLAIN)
