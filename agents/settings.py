"""Hyper-parameters."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

import vecsim


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    tasks: int = Field(1_200_000, ge=1, description="How many tasks to learn from.")
    tasks_per_update: int = Field(60, ge=1, description="New tasks for each gradient step.")
    batch: int = Field(512, ge=1, le=65_536, description="Tasks in each gradient step.")
    buffer: int = Field(300_000, ge=1, le=10**7, description="Tasks in the replay buffer.")
    hidden: int = Field(64, ge=1, le=4096, description="Units in each of two hidden layers.")
    learning_rate: float = Field(2e-3, gt=0, description="At the start; it falls towards 0.")
    share_noise: float = Field(0.15, ge=0, description="The sd of exploring shares, at the start.")
    random_targets: float = Field(0.1, ge=0, le=1, description="How often a target is explored.")
    link_price: float = Field(1.8, ge=0, description="Of the congestion charge, as in `priced`.")
    server_price: float = Field(4.6, ge=0, description="Likewise.")

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> Self:
        try:
            return cls(**given)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            key = str(error["loc"][0])
            unknown = f"unknown setting; {vecsim.suggest(key, cls.model_fields)}"
            reason = error["msg"] if key in cls.model_fields else unknown
            raise vecsim.VecsimError(f"--agent-set {key}: {reason}") from None
