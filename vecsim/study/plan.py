"""A study checked in full, and laid out as cells that are keyed by content."""

import hashlib
import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import cloudpickle

from vecsim.errors import VecsimError
from vecsim.policy.loading import HEURISTICS
from vecsim.scenario.document import Document, KeyPath
from vecsim.scenario.loading import load_scenario
from vecsim.scenario.scenario import Scenario
from vecsim.study.entrants import Entrant, entrants_of, pickle_hash
from vecsim.study.jobs import registered_models
from vecsim.study.sources import Hashes, source_hash
from vecsim.study.spec import MAX_CELLS, PolicyEntry, Study
from vecsim.world.description import describe


@dataclass(frozen=True)
class Point:
    values: Mapping[str, str]  # by axis, as written
    scenario: Scenario
    inputs: Mapping[str, Mapping[str, Any]]  # path and sha256, by key


@dataclass(frozen=True)
class Cell:
    point: int
    policy: int
    seed: int
    key: str
    training: str | None  # the key of the training that it waits for
    training_seed: int


@dataclass(frozen=True)
class Plan:
    study: Study
    points: list[Point]
    entrants: list[Entrant]
    cells: list[Cell]

    @property
    def files(self) -> set[Path]:
        inputs = (path for point in self.points for path in point.scenario.input_files.values())
        return {*inputs, *(path for entrant in self.entrants for path in entrant.files)}


def make_plan(study: Study, document: Document) -> Plan:
    folder = Path(document.source).parent
    _check_size(study, study.policies, document)  # before a huge grid is laid out
    points = _points(study, document, folder)
    entries = study.policies or _default_policies(points)
    _check_size(study, entries, document)
    entrants: list[Entrant] = []
    for index, entry in enumerate(entries):
        with _located(document, ("policies", str(index))):
            entrants += entrants_of(entry, folder, [point.scenario for point in points])
    with _located(document, ("grid",)):  # after the policies, whose files may register models
        for point in points:
            describe(point.scenario)
    entrants = _told_apart(entrants)
    return Plan(study, points, entrants, list(_cells(study, points, entrants)))


def _check_size(study: Study, entries: Sequence[PolicyEntry], document: Document) -> None:
    variants = sum(math.prod(map(len, entry.grid.values())) for entry in entries) or 1
    if math.prod(map(len, study.grid.values())) * variants * len(study.seeds) > MAX_CELLS:
        raise VecsimError(
            f"{document.source}: this study has over {MAX_CELLS:,} cells, which is the limit; "
            "use fewer values or seeds, or split it."
        )


def _default_policies(points: list[Point]) -> list[PolicyEntry]:
    """The heuristics that every point accepts."""
    has_cloud = all(point.scenario.cloud for point in points)
    return [PolicyEntry(policy=name) for name in HEURISTICS if has_cloud or name != "cloud"]


@contextmanager
def _located(document: Document, key: KeyPath) -> Iterator[None]:
    try:
        yield
    except VecsimError as error:
        if not document.lines:  # it came from a command or from Python, not from a file
            raise
        raise VecsimError(f"{document.place(key)}: {error}") from None


def _points(study: Study, document: Document, folder: Path) -> list[Point]:
    source = study.scenario
    if isinstance(source, str | Path) and (folder / source).is_file():
        source = folder / source
    with _located(document, ("set",) if study.set else ("scenario",)):
        base = load_scenario(source, study.set, folder)
    axes = [
        list(values.items()) if isinstance(values, dict) else [(v, {key: v}) for v in values]
        for key, values in study.grid.items()
    ]
    points, hashes = [], Hashes()
    for combination in product(*axes):
        overrides = {key: value for _, changes in combination for key, value in changes.items()}
        with _located(document, ("grid",)):
            scenario = load_scenario(source, study.set | overrides, folder) if overrides else base
        values = dict(zip(study.grid, (_written(value) for value, _ in combination), strict=True))
        files = scenario.input_files.items()
        inputs = {key: {"path": str(path), "sha256": hashes.of(path)} for key, path in files}
        points.append(Point(values, scenario, inputs))
    return points


def _written(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {_written(item)}' for key, item in value.items())}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_written, value))}]"
    return "null" if value is None else str(value)


def _told_apart(entrants: list[Entrant]) -> list[Entrant]:
    seen: Counter[str] = Counter()
    distinct = []
    for entrant in entrants:
        seen[entrant.label] += 1
        tag = f" ({seen[entrant.label]})" if seen[entrant.label] > 1 else ""
        distinct.append(replace(entrant, label=entrant.label + tag, family=entrant.family + tag))
    return distinct


def _cells(study: Study, points: list[Point], entrants: list[Entrant]) -> Iterator[Cell]:
    identities = [_key(entrant.identity) for entrant in entrants]
    for point_index, point in enumerate(points):
        # Files count by their content, so a study can move; and a name changes no result.
        written = json.dumps(point.scenario.to_dict() | {"name": None})
        for file in point.inputs.values():
            written = written.replace(json.dumps(file["path"]), file["sha256"])
        world = _key(source_hash(), written, pickle_hash(registered_models(point.scenario)))
        for index, entrant in enumerate(entrants):
            for seed in study.seeds:
                training_seed = seed if entrant.each_seed else 0
                training = _key(world, identities[index], training_seed) if entrant.trains else None
                key = _key(world, identities[index], training, seed, study.episodes)
                yield Cell(point_index, index, seed, key, training, training_seed)


def _key(*content: Any) -> str:
    return hashlib.sha256(json.dumps(content, default=_exactly).encode()).hexdigest()[:24]


def _exactly(value: Any) -> str:
    return cloudpickle.dumps(value).hex()  # a repr may leave out the middle of an array
