"""The policies of a study: checked, labelled, and known by their content."""

import hashlib
import os
import sys
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from vecsim.errors import VecsimError
from vecsim.files import sha256
from vecsim.policy.loading import BUILT_IN, split_name
from vecsim.scenario.scenario import Scenario
from vecsim.study.jobs import PolicyRecipe
from vecsim.study.sources import files_among, files_named_by, is_users, watching
from vecsim.study.spec import PolicyEntry, settings_of
from vecsim.training.curriculum import Curriculum
from vecsim.training.start import check_training


@dataclass(frozen=True)
class Entrant:
    label: str
    family: str  # the label without the varied parameters
    varied: Mapping[str, Any]
    recipe: PolicyRecipe
    described: Mapping[str, Any]  # as a run's manifest would
    identity: Any  # all that its results depend on
    trains: bool = False
    each_seed: bool = False
    files: frozenset[Path] = frozenset()
    import_from: Sequence[Path] = field(default_factory=tuple)


def entrants_of(
    entry: PolicyEntry, folder: Path, scenarios: Sequence[Scenario]
) -> Iterator[Entrant]:
    """One for each combination of the entry's varied parameters. Paths start from `folder`."""
    given = entry.train or entry.policy
    if isinstance(given, str | os.PathLike):
        family = os.fspath(given)
    else:
        family = getattr(given, "__name__", type(given).__name__)
    if not entry.train:
        family = " ".join([family, *(f"{key}={value}" for key, value in entry.settings.items())])
    family = entry.name or family
    for values in product(*entry.grid.values()):
        varied = dict(zip(entry.grid, values, strict=True))
        label = " ".join([family, *(f"{key}={value}" for key, value in varied.items())])
        settings = settings_of(entry, varied)
        if entry.train:
            for scenario in scenarios:
                check_training(Curriculum(scenario), entry.train, settings)
            recipe, identity = PolicyRecipe(entry.train, settings), [entry.train, settings]
            described = {"name": label, "kind": "trained", "settings": settings}
            yield Entrant(label, family, varied, recipe, described, identity, True, entry.each_seed)
        else:
            yield Entrant(label, family, varied, **_examine(entry, settings, folder, scenarios))


def _examine(
    entry: PolicyEntry, settings: dict[str, Any], folder: Path, scenarios: Sequence[Scenario]
) -> dict[str, Any]:
    """Build the policy once, to check it and to see which files it reads."""
    recipe, code = _recipe(entry.policy, settings, folder)
    import_from = _import_roots(code) if recipe.pickled else []
    files = set(files_among(settings))
    for path in code:
        files |= files_named_by(path, [Path.cwd(), *import_from])
    for path in (folder / each for each in entry.files):
        if not path.exists():
            raise VecsimError(f"files: {path} does not exist; check the path.")
        files |= {each.resolve() for each in [path, *path.rglob("*")] if is_users(each)}
    with watching() as used, tempfile.TemporaryDirectory() as scratch:
        found = recipe.build(Path(scratch))
        described = found.describe()
        if found.kind not in ("file", "object") and hasattr(found.policy, "reset"):
            with warnings.catch_warnings(action="ignore"):  # each cell keeps its own
                for scenario in scenarios:  # lets it refuse a scenario that it does not fit
                    found.policy.reset(scenario, np.random.default_rng(0))
    files |= used | ({found.file.resolve()} if found.kind == "checkpoint" and found.file else set())
    what = pickle_hash(recipe.pickled) if recipe.pickled else described.get("sha256")
    name = split_name(recipe.name)[1] if found.kind == "file" else what or found.name
    return {
        "recipe": recipe,
        "described": described,
        "identity": [what, name, settings, sorted((path.name, sha256(path)) for path in files)],
        "files": frozenset(files),
        "import_from": import_from,
    }


def _recipe(given: Any, settings: dict[str, Any], folder: Path) -> tuple[PolicyRecipe, list[Path]]:
    """With the file that holds its code, if it is the user's."""
    if not isinstance(given, str | os.PathLike):
        try:
            pickled = cloudpickle.dumps(given)
        except Exception as error:
            raise VecsimError(
                f"the policy cannot be copied to workers ({error}); give its class instead."
            ) from None
        file = getattr(sys.modules.get(given.__module__), "__file__", None) or ""
        return PolicyRecipe("", settings, pickled), [Path(file).resolve()] * is_users(file)
    name = os.fspath(given)
    file, attribute = split_name(name)
    path = (folder / file).resolve()
    if name.lower() in BUILT_IN or not (file.endswith(".py") or path.is_file()):
        return PolicyRecipe(name, settings), []
    recipe = PolicyRecipe(f"{path}:{attribute}" if attribute else str(path), settings)
    return recipe, [path] * (file.endswith(".py") and path.is_file())


def _import_roots(code: list[Path]) -> list[Path]:
    roots = (Path(entry).resolve() for entry in sys.path)
    return [root for root in roots if any(path.is_relative_to(root) for path in code)]


def pickle_hash(pickled: bytes) -> str:
    # cloudpickle tags each class of a script with a random id, which would defeat resuming.
    for class_id in list(cloudpickle.cloudpickle._DYNAMIC_CLASS_TRACKER_BY_ID):
        pickled = pickled.replace(class_id.encode(), b"")
    return hashlib.sha256(pickled).hexdigest()
