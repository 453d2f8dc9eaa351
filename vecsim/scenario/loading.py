"""From a file, a bundled name or plain data to a checked `Scenario`."""

import os
import warnings
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from vecsim.arguments import checked
from vecsim.errors import ScenarioError, suggest
from vecsim.scenario.document import Document, KeyPath, read_document
from vecsim.scenario.fields import explain_invalid
from vecsim.scenario.overrides import with_override
from vecsim.scenario.scenario import Scenario

ScenarioLike = Scenario | Mapping[str, Any] | str | os.PathLike[str]


def bundled_scenarios() -> dict[str, Path]:
    folder = Path(str(files("vecsim_scenarios")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


@checked
def load_scenario(
    source: ScenarioLike,
    overrides: Mapping[str, Any] | None = None,
    start: str | os.PathLike[str] = "",
) -> Scenario:
    """Read and check a scenario, and return it as a `Scenario`.

    :param source: A YAML file, the name of a bundled scenario, a dict of keys, or a `Scenario`.
    :param overrides: New values by dotted key, such as `{"rsus.server.cores": 8}`.
    :param start: The folder from which relative paths are read, unless they stand in a scenario
        file. By default it is the current folder.
    """
    start = Path(start)
    if isinstance(source, Scenario):
        if not overrides:
            return source
        source = source.to_dict() | ({"slot": None} if source.slot_is_derived else {})
    if isinstance(source, Mapping):
        document, folder = Document("scenario", dict(source)), start
    else:
        path = _find(source)
        document, folder = read_document(path), path.parent
        if not isinstance(document.data, dict):
            raise ScenarioError(
                f"{path} is not a scenario: it needs the keys vehicles and tasks. "
                "`vecsim init NAME` writes one to start from."
            )
        document.data = {"name": path.stem} | document.data

    data, overridden = document.data, {}
    for dotted, value in (overrides or {}).items():
        data, key_path = with_override(data, dotted, value, start)
        overridden[key_path] = f"overrides['{dotted}']"

    def error(key_path: KeyPath, message: str) -> ScenarioError:
        place = document.place(key_path)
        for changed, option in overridden.items():
            if key_path and all(a == b for a, b in zip(changed, key_path, strict=False)):
                place = f"{document.source} with {option}"
        return ScenarioError(": ".join(filter(None, [place, ".".join(key_path), message])))

    try:
        scenario = Scenario.model_validate(data, context={"folder": folder})
    except ValidationError as invalid:
        raise error(*explain_invalid(invalid.errors()[0])) from None
    for key, file in scenario.input_files.items():
        if not file.is_file():
            remedy = "a relative path starts from the scenario file's folder"
            raise error(tuple(key.split(".")), f"there is no file {file}; {remedy}")
    return scenario


def _find(source: str | os.PathLike[str]) -> Path:
    path, bundled = Path(source), bundled_scenarios()
    name = str(source).removesuffix(".yaml")
    if path.exists() and not path.is_dir():
        return path
    if name in bundled:
        return bundled[name]
    if path.parts[:-1] == ("scenarios",) and path.stem in bundled and not path.parent.exists():
        warnings.warn(
            f"there is no folder scenarios, so the bundled {path.stem} is used", stacklevel=2
        )
        return bundled[path.stem]
    problem = "is a folder, not a scenario file" if path.is_dir() else "does not exist"
    raise ScenarioError(
        f"{path} {problem}. Give a YAML file, or a bundled scenario: {suggest(path.stem, bundled)}"
    )
