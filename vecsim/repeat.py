"""Repeating a stored run from its manifest."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from vecsim.arguments import checked
from vecsim.engine.runner import run
from vecsim.errors import VecsimError
from vecsim.files import sha256
from vecsim.policy.loading import BUILT_IN, FoundPolicy, PolicyLike, find_policy, from_checkpoint
from vecsim.scenario.loading import load_scenario
from vecsim.scenario.scenario import Scenario
from vecsim.trace.reader import load_manifest
from vecsim.trace.result import Result
from vecsim.trace.run_like import RunLike, as_trace
from vecsim.trace.storage.migrations import differences, upgraded_policy
from vecsim.trace.storage.schema import FORMAT_VERSION
from vecsim.version import VERSION


@dataclass(frozen=True)
class Recipe:
    scenario: Scenario
    policy: FoundPolicy


@checked
def rerun(
    stored: RunLike,
    policy: PolicyLike | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    force: bool = False,
    overrides: Mapping[str, Any] | None = None,
) -> Result:
    """Repeat a stored run exactly. If the run has an earlier format, a warning says what has
    changed.

    :param stored: A `Result`, a `Trace`, or the path of a run's folder.
    :param policy: By default the stored one. A policy that is Python code must be given again.
    :param out: The folder for the new trace. By default it is a temporary folder.
    :param force: Whether `out` may hold an earlier run.
    :param overrides: Changes to the stored scenario, as for `load_scenario`.
    """
    folder = Path(stored) if isinstance(stored, str | os.PathLike) else as_trace(stored).folder
    manifest = load_manifest(folder)  # a run whose tables are damaged can still be repeated
    recipe = recipe_of(manifest, folder, policy, {}, overrides or {})
    return run(recipe.scenario, recipe.policy, manifest["seed"], out=out, force=force)


def recipe_of(
    manifest: Mapping[str, Any],
    folder: Path,
    policy: PolicyLike | None,
    policy_settings: Mapping[str, Any],
    overrides: Mapping[str, Any],
) -> Recipe:
    """What a stored run was made from, with any changes that the user asks for.

    A file that has changed is an error, unless the user has named it again.
    """
    try:
        inputs = manifest["inputs"]
        for key, file in inputs.items():
            if not any(f"{key}.".startswith(f"{changed}.") for changed in overrides):
                _require(file, key, folder, f"overrides['{key}']")
        scenario = load_scenario(dict(manifest["scenario"]), overrides)
        for key, path in scenario.input_files.items():
            _mention_change(path, inputs.get(key, {}), key)
        found = _policy(folder, manifest, policy, policy_settings)
        if changes := differences(found.describe(), scenario, manifest["version"]):
            warnings.warn(
                f"{folder} has format {manifest['version']}, and the model has changed since, so "
                f"the results may differ: {'; '.join(changes)}",
                stacklevel=2,
            )
        if (version := manifest["versions"]["vecsim"]) != VERSION:
            warnings.warn(f"the run was made by vecsim {version}, so it may differ", stacklevel=2)
    except (KeyError, TypeError, AttributeError):
        raise VecsimError(f"the manifest of {folder} is damaged; restore it.") from None
    return Recipe(scenario, found)


def _policy(
    folder: Path, manifest: Mapping[str, Any], given: PolicyLike | None, settings: Mapping[str, Any]
) -> FoundPolicy:
    stored, version = manifest["policy"], manifest["version"]
    name, kind = stored["name"], stored["kind"]

    def with_stored_settings() -> dict[str, Any]:
        scenario = Scenario.model_validate(manifest["scenario"])
        return {**upgraded_policy(stored, scenario, version)["settings"], **settings}

    if given is not None:
        same = isinstance(given, str) and Path(given).name == Path(name).name
        found = find_policy(given, with_stored_settings() if same else settings)
        if same and found.file:
            _mention_change(found.file, stored, "the policy")
        return found
    if kind == "built-in" and name in BUILT_IN:
        return find_policy(name, with_stored_settings())
    if kind not in ("checkpoint", "bundled"):
        raise VecsimError(
            f"{folder} was run with the policy {name}, which is Python code, and a run "
            "folder never runs code. Name it again with `policy`."
        )
    if kind == "bundled":
        found = from_checkpoint(name, settings, bundled_only=True)
        if version == FORMAT_VERSION:
            _require({**stored, "path": found.file}, "the policy", folder, "`policy`")
        elif found.describe()["sha256"] != stored["sha256"]:
            warnings.warn(
                f"the bundled {name} has been trained again since {folder} was run, and today's "
                "is used; to use a copy of the earlier one, name it with `policy`",
                stacklevel=2,
            )
        return found
    _require(stored, "the policy", folder, "`policy`")
    return replace(from_checkpoint(stored["path"], settings), name=name)


def _require(file: Mapping[str, Any], what: str, folder: Path, option: str) -> None:
    path = Path(file["path"])
    if not path.is_file() or sha256(path) != file["sha256"]:
        problem = "has changed" if path.is_file() else "has gone"
        raise VecsimError(
            f"{path} ({what}) {problem} since {folder} was run, so the run cannot be "
            f"repeated exactly. Restore it, or name the file to use with {option}."
        )


def _mention_change(path: Path, stored: Mapping[str, Any], what: str) -> None:
    if "sha256" in stored and sha256(path) != stored["sha256"]:
        warnings.warn(f"{path} ({what}) has changed since the stored run", stacklevel=2)
