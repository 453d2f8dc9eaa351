"""Running a study: `sweep` and `compare`."""

import os
import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from vecsim.engine.recording import versions
from vecsim.errors import VecsimError
from vecsim.files import TemporaryFolder
from vecsim.scenario.loading import ScenarioLike, load_scenario
from vecsim.study.jobs import Job, PolicyRecipe, registered_models
from vecsim.study.outputs import clear_outputs, write_outputs
from vecsim.study.plan import Cell, Plan, make_plan
from vecsim.study.pools import LocalPool, Pool
from vecsim.study.result import StudyResult
from vecsim.study.spec import StudyLike, load_study_spec
from vecsim.study.store import Store

Progress = Callable[[float], None]


def sweep(
    study: StudyLike,
    *,
    out: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
    force: bool = False,
    on_progress: Progress | None = None,
) -> StudyResult:
    """Run a study from a YAML file, a bundled name, or a mapping of the same keys.

    Cells that are finished in `out` are not run again, unless `fresh`, which also allows a study
    of an earlier format there to be replaced. Without `out`, no files are kept. It runs on `jobs`
    cores (by default all), or on the Dask cluster at `scheduler`.
    Cells that fail are warned of, and listed in the result's `failures`.
    """
    plan = make_plan(*load_study_spec(study))
    result = execute(plan, out, jobs, scheduler, fresh, force, on_progress)
    if result.failures:
        warnings.warn("\n".join(result.failure_lines()), stacklevel=2)
    return result


def compare(
    scenario: ScenarioLike,
    policies: Sequence[Any] | Mapping[str, Any] = (),
    seeds: int | Sequence[int] = 10,
    **options: Any,
) -> StudyResult:
    """Run every policy on the same seeds, and compare each with the first.

    A policy is a name, a class, a function or an object; give a mapping to choose their labels.
    By default the built-in heuristics are compared, `cloud` only where there is a cloud.
    `options` are those of `sweep`.
    """
    return sweep(comparison(scenario, policies, seeds), **options)


def comparison(
    scenario: ScenarioLike, policies: Sequence[Any] | Mapping[str, Any], seeds: int | Sequence[int]
) -> dict[str, Any]:
    """The study that `compare` runs."""
    scenario = load_scenario(scenario)
    if isinstance(policies, Mapping):
        policies = [{"name": name, "policy": policy} for name, policy in policies.items()]
    return {"name": scenario.name, "scenario": scenario, "policies": policies, "seeds": seeds}


def execute(
    plan: Plan,
    out: str | os.PathLike[str] | None,
    jobs: int | None,
    scheduler: str | None,
    fresh: bool,
    force: bool,
    on_progress: Progress | None,
) -> StudyResult:
    if jobs is not None and (scheduler or jobs < 1):
        raise VecsimError("give either --jobs, of at least 1, or --scheduler.")
    temporary = None if out else TemporaryFolder()
    store = Store(temporary.path if temporary else Path(out or ""))
    with closing(_pool(plan, jobs, scheduler)) as pool:
        store.claim(plan.study.name, force, fresh)
        manifest = _manifest(plan)
        store.write_manifest(manifest)
        clear_outputs(store.folder)
        schedule = _Schedule(plan, store, pool, fresh)
        schedule.run(on_progress or (lambda done: None))
    store.write_manifest(manifest | {"errors": schedule.errors})
    result = StudyResult(store.folder, temporary, reused=schedule.reused)
    if out:
        write_outputs(result)
    return result


def _pool(plan: Plan, jobs: int | None, scheduler: str | None) -> Pool:
    if not scheduler:
        return LocalPool(jobs, len(plan.cells))
    from vecsim.study.cluster import DaskPool

    return DaskPool(scheduler, plan.files, {path for e in plan.entrants for path in e.import_from})


class _Schedule:
    """Submits the jobs that are not stored yet; an evaluation once its training is."""

    def __init__(self, plan: Plan, store: Store, pool: Pool, fresh: bool) -> None:
        self.plan, self.store, self.pool = plan, store, pool
        self.errors: dict[str, str] = {}
        self._after: dict[str, list[Cell]] = defaultdict(list)  # by the training that they await
        cells = {cell.key: cell for cell in plan.cells}
        self._todo = [cell for cell in cells.values() if fresh or not self._is_stored(cell)]
        stale = {cell.key for cell in self._todo}
        self.reused = sum(cell.key not in stale for cell in plan.cells)
        for cell in self._todo:
            store.forget(cell.key)
            if cell.training and fresh:
                store.forget(cell.training)

    def run(self, on_progress: Progress) -> None:
        ready = []
        for cell in self._todo:
            if cell.training and not self._is_trained(cell.training):
                self._after[cell.training].append(cell)
            else:
                ready.append(cell)
        for key, (cell, *_) in self._after.items():  # first, since they take longest
            scenario, entrant = (
                self.plan.points[cell.point].scenario,
                self.plan.entrants[cell.policy],
            )
            self._submit(Job(key, scenario, entrant.recipe, cell.training_seed, trains=True))
        for cell in ready:
            self._evaluate(cell)
        total = len(self._todo) + len(self._after)
        for done, (job, outcome) in enumerate(self.pool.outcomes(), 1):
            waiting = self._after.get(job.key, [])
            if outcome.error:
                self.errors[job.key] = outcome.error
                self.errors |= {
                    cell.key: f"its training failed: {outcome.error}" for cell in waiting
                }
                total -= len(waiting)
            else:
                self.store.keep(job.key, outcome)
                for cell in waiting:
                    self._evaluate(cell)
            on_progress(done / total)

    def _is_trained(self, key: str) -> bool:
        return self.store.is_current(key) and self.store.checkpoint(key).is_file()

    def _is_stored(self, cell: Cell) -> bool:
        has_trace = not self.plan.study.traces or self.store.trace(cell.key).is_dir()
        trained = not cell.training or self._is_trained(cell.training)
        return has_trace and trained and self.store.is_current(cell.key)

    def _evaluate(self, cell: Cell) -> None:
        study, recipe = self.plan.study, self.plan.entrants[cell.policy].recipe
        if cell.training:
            recipe = PolicyRecipe("", checkpoint=self.store.checkpoint(cell.training).read_bytes())
        scenario = self.plan.points[cell.point].scenario
        trace = self.store.unfinished_trace(cell.key) if study.traces else None
        self._submit(Job(cell.key, scenario, recipe, cell.seed, False, study.episodes, trace))

    def _submit(self, job: Job) -> None:
        self.pool.submit(replace(job, models=registered_models(job.scenario)))


def _manifest(plan: Plan) -> dict[str, Any]:
    study = plan.study
    return {
        "name": study.name,
        "versions": versions(),
        "seeds": study.seeds,
        "episodes": study.episodes,
        "metrics": study.metrics,
        "points": [
            {"values": point.values, "scenario": point.scenario.to_dict(), "inputs": point.inputs}
            for point in plan.points
        ],
        "policies": [
            {"label": e.label, "family": e.family, "varied": e.varied, "policy": e.described}
            for e in plan.entrants
        ],
        "cells": [[c.point, c.policy, c.seed, c.key, c.training] for c in plan.cells],
        "errors": {},
    }
