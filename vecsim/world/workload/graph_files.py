"""Reading the task graphs that a scenario's files hold."""

import warnings
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vecsim.errors import ScenarioError
from vecsim.formats.data import edition
from vecsim.scenario.scenario import Scenario
from vecsim.scenario.subtasks import MAX_GRAPH_FILES, GraphFiles, Subtask

if TYPE_CHECKING:
    from vecsim.formats.workflow import Workflow

MAX_SUBTASKS_IN_ALL = 200_000  # of one class; a run stores all their names
_BITS_PER_BYTE = 8


def with_graphs_read(scenario: Scenario) -> Scenario:
    """The scenario with the graphs that its files hold now."""
    tasks = list(scenario.tasks)
    for index, spec in enumerate(tasks):
        if isinstance(spec.subtasks, GraphFiles):
            read = _read(spec.subtasks, f"tasks.{index}.subtasks")
            tasks[index] = spec.model_copy(update={"subtasks": read})
            scenario = scenario.model_copy(update={"tasks": tuple(tasks)})
    return scenario


def graph_facts(scenario: Scenario) -> dict[str, dict[str, Any]]:
    """By the key that names each file of a graph: what was `read`, and what was `left_out`."""
    facts = {}
    for index, spec in enumerate(scenario.tasks):
        if isinstance(spec.subtasks, GraphFiles):
            for key, path in spec.subtasks.input_files.items():
                found = _workflow(path)
                edges = sum(len(step.after) for step in found.steps.values())
                read = {"format": found.format, "subtasks": len(found.steps), "edges": edges}
                facts[f"tasks.{index}.subtasks.{key}"] = {"read": read, "left_out": found.left_out}
    return facts


def _read(spec: GraphFiles, key: str) -> GraphFiles:
    graphs, count, uses_cpu = [], 0, False
    for path in spec.input_files.values():
        found = _workflow(path)
        if found.has_run_times and spec.cpu is None:
            raise ScenarioError(
                f"{key}.cpu: {path} gives run times; add the speed of the CPU that they hold for, "
                "such as cpu: 1 GHz."
            )
        if (count := count + len(found.steps)) > MAX_SUBTASKS_IN_ALL:
            raise ScenarioError(
                f"{key}.file: its graphs have over {MAX_SUBTASKS_IN_ALL:,} subtasks; use fewer."
            )
        uses_cpu |= found.has_run_times
        prefix = f"{path.stem}/" if isinstance(spec.file, tuple) else ""
        graphs.append(_subtasks(found, prefix, spec.cpu if spec.cpu and found.has_run_times else 1))
    if spec.cpu and not uses_cpu:
        warnings.warn(
            f"{key}.cpu is left out, since DOT gives operations and not run times", stacklevel=2
        )
    return spec.holding(graphs)


def _subtasks(workflow: "Workflow", prefix: str, cycles_per_unit: float) -> tuple[Subtask, ...]:
    return tuple(
        Subtask.model_construct(  # the reader has checked them
            name=prefix + name,
            cycles=step.work * cycles_per_unit,
            after=tuple((prefix + s, data * _BITS_PER_BYTE) for s, data in step.after.items()),
            size=float(step.size * _BITS_PER_BYTE),
            result=float(step.result * _BITS_PER_BYTE),
        )
        for name, step in workflow.steps.items()
    )


def _workflow(path: Path) -> "Workflow":
    return _remembered_workflow(path, edition(path))


@lru_cache(maxsize=MAX_GRAPH_FILES)
def _remembered_workflow(path: Path, _edition: object) -> "Workflow":
    from vecsim.formats.readers import read_workflow

    return read_workflow(path)
