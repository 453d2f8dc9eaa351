"""A server's background load."""

import math
from typing import Annotated, Self

from pydantic import model_validator

from vecsim.scenario import units
from vecsim.scenario.distributions import Quantity, expected
from vecsim.scenario.fields import Measure, Random, Section, error_at, setting
from vecsim.scenario.placement import RsuIndices
from vecsim.scenario.series import OrSeries, Series

LOAD = OrSeries.of(Measure(units.NUMBER, high=1))


class BackgroundLoad(Section):
    """Jobs that belong to no vehicle. They arrive at random, and share the cores with the tasks."""

    load: Annotated[float | Series, LOAD] = setting(
        description="The share of the server's cores that the jobs keep busy, on average. "
        "`{file: ...}` gives a series over time."
    )
    cycles: Annotated[Quantity, Random(units.CYCLES)] = setting(
        {"exponential": "0.5 Gcycles"}, description="The work of one job."
    )
    priority: Annotated[float, Measure(units.NUMBER, low=-math.inf)] = setting(
        0, description="The priority under `queue: priority`, where the highest goes first."
    )
    at: RsuIndices | None = setting(
        None, description="The indices of the servers that have this load; by default all."
    )

    @model_validator(mode="after")
    def _a_job_is_not_tiny(self) -> Self:
        if expected(self.cycles) < 1e5:  # or else a simulated second would take too many events
            raise error_at("cycles", "the mean must be at least 0.1 Mcycles; give larger jobs")
        return self

    def is_at(self, server: int) -> bool:
        """Whether the server with this index has the load."""
        return self.at is None or server in self.at
