"""Changes to a scenario by dotted key, as `--set` makes them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from vecsim.errors import ScenarioError, suggest
from vecsim.scenario.document import KeyPath, fold_key, parse_document

# Each set is a choice, so setting one of its keys replaces the other.
_ARRIVALS = {"poisson", "periodic", "per_slot", "at", "file", "custom"}
_DISTRIBUTIONS = {"uniform", "exponential", "normal", "lognormal", "choice", "slot_choice"}
_ABOUT_THE_FILE = {"columns", "units", "date_order"}
_PATH_KEYS = {"path", "file", "activity"}


def parse_settings(settings: Iterable[str], option: str = "--set") -> dict[str, Any]:
    """Read `key=value` pairs; a value is written as in a scenario file."""
    parsed: dict[str, Any] = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals or not key.strip():
            raise ScenarioError(f"{option} {setting}: write it as key=value.")
        parsed.pop(key.strip(), None)  # a repeated key takes effect in its later place
        parsed[key.strip()] = parse_document(value, f"{option} {key}").data
    return parsed


def typed(value: Any) -> Any:
    """Text as the number or truth value that it spells, for settings that have no schema."""
    if isinstance(value, dict):
        return {key: typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    if not isinstance(value, str):
        return value
    for convert in int, float:
        with suppress(ValueError):
            return convert(value)
    return {"true": True, "false": False}.get(value.lower(), value)


def with_override(data: Any, dotted: str, value: Any, start: Path = Path()) -> tuple[Any, KeyPath]:
    """A copy of `data` with one value replaced, and the path of that value.

    Files that `value` names, at any depth, are looked for from the folder `start`.
    """
    steps = [step for step in re.split(r"[.\[\]]", dotted) if step]
    if not steps:
        raise ScenarioError(f"'{dotted}' is not a key; write it like rsus.server.cores.")
    try:
        return _replace(data, steps, _located(value, dotted, start))
    except LookupError as error:
        raise ScenarioError(f"overrides['{dotted}']: {error.args[0]}") from None


def _located(value: Any, key: str, start: Path) -> Any:
    """With its paths as seen from where they were typed, not from the scenario file."""
    if isinstance(value, dict):
        return {name: _located(item, str(name), start) for name, item in value.items()}
    if isinstance(value, list):
        return [_located(item, key, start) for item in value]
    is_path = fold_key(key.rpartition(".")[2]) in _PATH_KEYS and isinstance(value, str | Path)
    if is_path and value and (start / value).exists():
        return str((start / value).resolve())
    return value


def _replace(node: Any, steps: list[str], value: Any, section: str = "") -> tuple[Any, KeyPath]:
    if not steps:
        return value, ()
    if isinstance(node, list):
        index = _index(node, steps[0])
        item, path = _replace(node[index], steps[1:], value)
        return [*node[:index], item, *node[index + 1 :]], (str(index), *path)
    key = fold_key(steps[0])
    if not isinstance(node, dict):
        # `handoff: a3` is short for `handoff: {kind: a3}`; a plain quantity is simply replaced.
        node = {"kind": node} if isinstance(node, str) and node[:1].isalpha() else {}
    item, path = _replace(node.get(key), steps[1:], value, key)
    replaced = set() if item is None else _replaced_by(key, node, section)
    kept = {name: each for name, each in node.items() if name not in replaced}
    return kept | {key: item}, (key, *path)


def _replaced_by(key: str, node: dict[str, Any], section: str) -> set[str]:
    """The keys of `node` that cannot stay beside `key`."""
    if section == "arrivals" and key in _ARRIVALS:
        drops_file = key != "file" and node.get("file")
        return (_ARRIVALS - {key}) | (_ABOUT_THE_FILE if drops_file else set())
    of_a_distribution = _DISTRIBUTIONS | {"weights"}
    is_another = key in _DISTRIBUTIONS and key not in node and {*node} <= of_a_distribution
    return of_a_distribution - {key} if is_another else set()


def _index(items: list[Any], step: str) -> int:
    """An item of a list is picked by its name or by its position."""
    names = [item.get("name") if isinstance(item, dict) else None for item in items]
    if step in names:
        return names.index(step)
    if step.isdecimal() and int(step) < len(items):
        return int(step)
    known = [str(name or index) for index, name in enumerate(names[:20])]
    raise LookupError(f"the list has no item '{step}'; {suggest(step, known)}")
