"""Hyper-parameters."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

import vecsim


class Settings(BaseModel):
    """Each learner has a subclass with its own keys and defaults."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    rounds: int = Field(
        4, ge=1, le=10_000, description="The rounds of training. Each ends in an evaluation."
    )
    evaluation_episodes: int = Field(
        2, ge=1, le=10_000, description="The episodes in each evaluation."
    )
    episode_tasks: int = Field(
        10_000, ge=1, description="An episode with more tasks than about this many is cut short."
    )
    keep: Literal["best", "last"] = Field("best", description="Which evaluated weights are saved.")

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> Self:
        try:
            return cls(**given)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            key = str(error["loc"][0])
            unknown = f"unknown setting; {vecsim.suggest(key, cls.model_fields)}"
            reason = error["msg"] if key in cls.model_fields else unknown
            raise vecsim.VecsimError(f"settings['{key}']: {reason}") from None
