"""What the readers of task graphs give, and how the files that jobs share become edges."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import reduce
from graphlib import CycleError, TopologicalSorter
from operator import or_
from pathlib import Path
from typing import NamedTuple

from vecsim.errors import ScenarioError
from vecsim.scenario.fields import Measure
from vecsim.scenario.subtasks import MAX_SUBTASKS
from vecsim.scenario.units import Dimension

_AMOUNT = Measure(Dimension("a plain number", "2.5", {}))


@dataclass
class Step:
    """A subtask as a file states it. Data is in bytes."""

    work: float
    after: dict[str, float] = field(default_factory=dict)  # the data from each predecessor
    size: float = 0.0
    result: float = 0.0


@dataclass(frozen=True)
class Workflow:
    """A graph with no cycle. `work` is in seconds if it `has_run_times`, or else in cycles."""

    format: str
    steps: dict[str, Step]
    has_run_times: bool
    left_out: Mapping[str, int]


class Job(NamedTuple):
    """A program that ran for `runtime` seconds. Its files are given by name, with their bytes."""

    name: str
    runtime: float
    inputs: dict[str, float]
    outputs: dict[str, float]
    is_parallel: bool = False


def amount(path: Path, what: str, value: object) -> float:
    """A number of at least 0, which the file must give."""
    if value is None:
        raise ScenarioError(f"{path}: {what} is missing; add it.")
    try:
        return _AMOUNT.number(value)
    except ValueError as error:
        raise ScenarioError(f"{path}: {what}: {error}. Correct it.") from None


def checked_order(path: Path, parents: Mapping[str, Iterable[str]]) -> list[str]:
    """An order in which the subtasks can run, given those that each waits for."""
    if not 1 <= len(parents) <= MAX_SUBTASKS:
        raise ScenarioError(
            f"{path} has {len(parents):,} subtasks; give a graph of 1 to {MAX_SUBTASKS:,}."
        )
    try:
        return list(TopologicalSorter(parents).static_order())
    except CycleError as error:
        raise ScenarioError(
            f"{path}: the graph has a cycle ({' -> '.join(error.args[1])}); "
            "remove one of these dependencies."
        ) from None


def workflow_of(
    path: Path, format: str, jobs: list[Job], dependencies: Iterable[tuple[str, str]]
) -> Workflow:
    """The graph of jobs that pass files to one another. A dependency is (parent, child)."""
    for name, count in Counter(job.name for job in jobs).items():
        if count > 1:
            raise ScenarioError(f"{path}: {count} jobs are called '{name}'; rename all but one.")
    by_name, steps = {job.name: job for job in jobs}, {job.name: Step(job.runtime) for job in jobs}
    for parent, child in dependencies:
        for name in parent, child:
            if name not in steps:
                raise ScenarioError(
                    f"{path}: the dependency {parent} -> {child} names '{name}', which is not a "
                    "job; correct it."
                )
        steps[child].after[parent] = 0.0
    writers = defaultdict[str, set[str]](set)
    for job in jobs:
        for file in job.outputs:
            writers[file].add(job.name)
    # Only a job whose file goes past its children needs to be known as an ancestor, by one bit.
    passing = {
        file
        for job in jobs
        for parents in [set(steps[job.name].after)]
        for file in job.inputs
        if not writers[file] & parents
    }
    bit = {name: n for n, name in enumerate({each for file in passing for each in writers[file]})}
    ancestors: dict[str, int] = {}
    passed_on = set()
    left_out = Counter(
        {"counts of cores, since a subtask runs on one": sum(j.is_parallel for j in jobs)}
    )
    for name in checked_order(path, {name: step.after for name, step in steps.items()}):
        step, parents = steps[name], set(steps[name].after)
        known = (ancestors[each] | (1 << bit[each] if each in bit else 0) for each in parents)
        ancestors[name] = above = reduce(or_, known, 0)
        for file, size in by_name[name].inputs.items():
            # Many jobs may write files of one name, as Montage's do; the parents' are meant.
            earlier = writers[file] & parents or {w for w in writers[file] if above >> bit[w] & 1}
            for source in sorted(earlier):
                step.after[source] = step.after.get(source, 0.0) + by_name[source].outputs[file]
                passed_on.add((source, file))
            if not earlier:
                step.size += size
                left_out["files passed with no dependency (taken from the vehicle)"] += any(
                    each != name for each in writers[file]
                )
    for job in jobs:
        steps[job.name].result = sum(
            size for file, size in job.outputs.items() if (job.name, file) not in passed_on
        )
    return Workflow(format, steps, True, left_out)
