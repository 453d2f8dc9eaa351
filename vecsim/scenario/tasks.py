"""The `tasks`, `power` and `cost` sections."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import ValidationInfo, model_validator

from vecsim.scenario import units
from vecsim.scenario.distributions import Quantity, expected, largest, smallest, to_plain
from vecsim.scenario.fields import (
    LONGEST_TIME,
    AnyCase,
    Measure,
    OneOrMany,
    Random,
    RandomData,
    Section,
    Time,
    Watts,
    Weight,
    setting,
)

_RandomTime = Annotated[Quantity, Random(units.TIME, low=1e-6, high=LONGEST_TIME, positive=True)]


@dataclass(frozen=True)
class PerBit:
    """Cycles that grow with the task's size."""

    cycles: Quantity


class _Cycles(Random):
    def read(self, value: Any, info: ValidationInfo) -> Any:
        value = self.write(value)
        if "/" not in str(value):
            return super().read(value, info)
        return PerBit(Random(units.CYCLES_PER_BIT).read(value, info))

    def write(self, value: Any) -> Any:
        if isinstance(value, PerBit):
            return to_plain(value.cycles, lambda number: f"{number} cycles/bit")
        return to_plain(value)


class Arrivals(Section):
    """When each vehicle makes a task of this class. Give exactly one key."""

    poisson: Annotated[Quantity, Random(units.EVENT_RATE)] | None = setting(
        None, description="At random, at this rate (drawn per vehicle)."
    )
    periodic: _RandomTime | None = setting(
        None, description="At this interval (drawn per vehicle), with a random phase."
    )
    per_slot: Annotated[float, Measure(units.NUMBER, high=1)] | None = setting(
        None, description="On each slot boundary, with this probability."
    )
    at: Annotated[tuple[Time, ...], OneOrMany] | None = setting(None, description="At these times.")

    @model_validator(mode="after")
    def _exactly_one(self) -> Self:
        if sum(value is not None for _, value in self) != 1:
            raise ValueError(f"give exactly one of {', '.join(type(self).model_fields)}")
        return self

    def mean_rate(self, slot: float, duration: float) -> float:
        """About how many tasks a vehicle makes in a second."""
        if self.poisson is not None:
            return expected(self.poisson)
        if self.periodic is not None:
            return 1 / expected(self.periodic)
        if self.per_slot is not None:
            return self.per_slot / slot
        return sum(time < duration for time in self.at or ()) / duration


class TaskClass(Section):
    """One kind of task. Quantities are drawn per task."""

    name: str = setting("task", min_length=1, description="Shown in the trace; must be unique.")
    arrivals: Arrivals = setting(description="When each vehicle makes one.")
    size: RandomData = setting(description="The input to upload.")
    cycles: Annotated[Quantity | PerBit, _Cycles(units.CYCLES)] = setting(
        description="The work, in all or per bit of `size`."
    )
    result: RandomData = setting("0 bit", description="The output to download.")
    deadline: _RandomTime | None = setting(
        None, description="From creation. Without one, a task is never late."
    )
    on_deadline: Annotated[Literal["continue", "drop"], AnyCase] = setting(
        "continue", description="What becomes of a task that is not done by then."
    )

    @model_validator(mode="after")
    def _dropping_needs_a_deadline(self) -> Self:
        if self.on_deadline == "drop" and self.deadline is None:
            raise ValueError("on_deadline: drop needs a deadline; add one, or remove on_deadline")
        return self

    @property
    def cycles_range(self) -> tuple[float, float]:
        if isinstance(self.cycles, PerBit):
            per_bit = self.cycles.cycles
            return smallest(per_bit) * smallest(self.size), largest(per_bit) * largest(self.size)
        return smallest(self.cycles), largest(self.cycles)

    @property
    def mean_cycles(self) -> float:
        if isinstance(self.cycles, PerBit):
            return expected(self.cycles.cycles) * expected(self.size)
        return expected(self.cycles)


class Budget(Section):
    """An amount of work that ends the run when it is spent."""

    data: Annotated[float, Measure(units.DATA, positive=True)] = setting(
        description="Each admitted task spends its whole size."
    )
    last: Annotated[Literal["whole", "trimmed"], AnyCase] = setting(
        "whole", description="Whether the last slot is kept whole, or its tasks cut to fit."
    )


class Power(Section):
    """What a task's energy is reckoned from."""

    local: Watts = setting("0.6 W", description="While the vehicle computes.")
    transmit: Watts = setting("0.3 W", description="While it uploads.")
    remote: Watts = setting("0.5 W", description="While a server or the cloud computes.")


class Cost(Section):
    """What policies try to keep low."""

    delay_weight: Weight = setting(0.5, description="Per second of latency.")
    energy_weight: Weight = setting(0.5, description="Per joule.")
    miss_penalty: Weight = setting(1, description="For each task that is not on time.")
