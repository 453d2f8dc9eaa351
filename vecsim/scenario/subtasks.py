"""A class of task that is a graph."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any

from pydantic import BeforeValidator

from vecsim.errors import suggest
from vecsim.scenario import units
from vecsim.scenario.distributions import Quantity
from vecsim.scenario.document import fold_key
from vecsim.scenario.fields import Random, RandomData, Section, error_at, setting

MAX_SUBTASKS = 1000


def _as_pairs(after: Any) -> Any:
    given = (
        after.items() if isinstance(after, dict) else [after] if isinstance(after, str) else after
    )
    return (
        [(each, 0) if isinstance(each, str) else each for each in given]
        if hasattr(given, "__iter__")
        else given
    )


class Subtask(Section):
    """One step of a graph. It runs whole, in one place."""

    name: str = setting(min_length=1, description="Shown in the trace.")
    cycles: Annotated[Quantity, Random(units.CYCLES)] = setting(description="Its work.")
    after: Annotated[tuple[tuple[str, RandomData], ...], BeforeValidator(_as_pairs)] = setting(
        [], description="The subtasks that it waits for, each with the data that it gets from it."
    )
    size: RandomData = setting("0 bit", description="Its input from the vehicle.")
    result: RandomData = setting("0 bit", description="Its output to the vehicle.")


def wiring(subtasks: Sequence[Subtask]) -> tuple[list[tuple[int, int]], list[int]]:
    """The edges as (from, to), in the order written; and an order in which the subtasks can run."""
    index = {fold_key(each.name): number for number, each in enumerate(subtasks)}
    if not len(index) == len(subtasks) <= MAX_SUBTASKS:
        raise error_at("subtasks", f"give at most {MAX_SUBTASKS:,}, each with a name of its own")
    edges, sorter = [], TopologicalSorter[int]()
    for number, subtask in enumerate(subtasks):
        sorter.add(number)
        for name, _ in subtask.after:
            if fold_key(name) not in index:
                raise error_at(
                    f"subtasks.{number}.after", f"unknown subtask '{name}'; {suggest(name, index)}"
                )
            edges.append((index[fold_key(name)], number))
            sorter.add(number, edges[-1][0])
    try:
        return edges, list(sorter.static_order())
    except CycleError as error:
        circle = ", ".join(subtasks[each].name for each in error.args[1])
        raise error_at(
            "subtasks", f"they wait for one another in a circle ({circle}); break it"
        ) from None
