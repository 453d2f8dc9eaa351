"""A battery, on a vehicle or a UAV."""

from typing import Annotated

from vecsim.scenario import units
from vecsim.scenario.distributions import Quantity
from vecsim.scenario.fields import Random, Section, setting


class Battery(Section):
    """A store of energy. Its quantities are drawn for each vehicle."""

    capacity: Annotated[Quantity, Random(units.ENERGY, positive=True)] = setting(
        description="The most that it holds."
    )
    initial: Annotated[Quantity, Random(units.ENERGY)] | None = setting(
        None, description="What it holds at first; by default it is full."
    )
    harvest: Annotated[Quantity, Random(units.POWER)] = setting(
        "0 W", description="The power that it gains, drawn anew for each slot."
    )
