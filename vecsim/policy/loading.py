"""Finding a policy by name, in a checkpoint, or in the user's Python file."""

import importlib.util
import inspect
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vecsim.errors import PolicyError, VecsimError, suggest
from vecsim.files import sha256
from vecsim.plugins import CHECKPOINTS, plugins
from vecsim.policy.decision import Decision
from vecsim.policy.greedy import Greedy, Priced
from vecsim.policy.observation import Observation
from vecsim.policy.protocol import Policy
from vecsim.policy.rules import Cloud, Edge, Local, Random

BUILT_IN: dict[str, Callable[..., Policy]] = {
    "local": Local,
    "edge": Edge,
    "cloud": Cloud,
    "random": Random,
    "greedy": Greedy,
    "priced": Priced,
}

PolicyLike = Policy | Callable[[Observation], Decision] | str | os.PathLike[str]


@dataclass(frozen=True)
class FoundPolicy:
    """A policy, and what a run's manifest says of it."""

    policy: Policy
    name: str
    kind: str  # built-in, checkpoint, bundled, file or object
    settings: Mapping[str, Any] = field(default_factory=dict)
    file: Path | None = None

    def describe(self) -> dict[str, Any]:
        described = {"name": self.name, "kind": self.kind, "settings": dict(self.settings)}
        if self.file:
            described |= {"path": str(self.file.resolve()), "sha256": sha256(self.file)}
        return described


def load_policy(name: str | os.PathLike[str], **settings: Any) -> Policy:
    """A built-in name, a checkpoint, or `file.py:Name`; `settings` go to its constructor."""
    return find_policy(name, settings).policy


def find_policy(
    given: PolicyLike | FoundPolicy, settings: Mapping[str, Any] | None = None
) -> FoundPolicy:
    settings = settings or {}
    if isinstance(given, FoundPolicy):
        return given
    if not isinstance(given, str | os.PathLike):
        name = getattr(given, "__name__", type(given).__name__)
        return FoundPolicy(_as_policy(given, name, settings), name, "object")
    name = os.fspath(given)
    if name.lower() in BUILT_IN:
        name = name.lower()
        try:
            return FoundPolicy(_build(BUILT_IN[name], name, settings), name, "built-in", settings)
        except (TypeError, ValueError) as error:
            raise VecsimError(f"policy {name}: cannot use {dict(settings)}: {error}") from None
    file, _, attribute = name.rpartition(":")
    if file.endswith(".py") or name.endswith(".py"):
        path, attribute = (Path(file), attribute) if file.endswith(".py") else (Path(name), "")
        policy = _as_policy(_from_file(path, attribute), name, settings)
        return FoundPolicy(policy, name, "file", settings, path)
    return from_checkpoint(name, settings)


class _Function:
    def __init__(self, function: Callable[..., Decision], settings: Mapping[str, Any]) -> None:
        self.function, self.settings = function, settings

    def decide(self, obs: Observation) -> Decision:
        return self.function(obs, **self.settings)


def _as_policy(thing: Any, name: str, settings: Mapping[str, Any]) -> Policy:
    if isinstance(thing, type) and hasattr(thing, "decide"):
        try:
            return _build(thing, name, settings)
        except VecsimError:
            raise
        except Exception as error:
            raise PolicyError(f"policy {name} raised in its constructor") from error
    if hasattr(thing, "decide"):
        if settings:
            raise VecsimError(f"policy {name} is built already; name its class to give settings.")
        return thing
    if inspect.isroutine(thing):
        _check_settings(thing, name, settings, None)
        return _Function(thing, settings)
    raise VecsimError(f"{name} is not a policy; give it a method decide(self, obs).")


def _build(factory: Callable[..., Policy], name: str, settings: Mapping[str, Any]) -> Policy:
    _check_settings(factory, name, settings)
    return factory(**settings)


def _check_settings(callee: Any, name: str, settings: Mapping[str, Any], *first: Any) -> None:
    signature = inspect.signature(callee)
    try:
        signature.bind(*first, **settings)
    except TypeError as error:
        known = ", ".join(list(signature.parameters)[len(first) :]) or "none"
        raise VecsimError(
            f"policy {name}: {error}. Its settings (--policy-set key=value) are: {known}."
        ) from None


def _from_file(path: Path, attribute: str) -> Any:
    if not path.is_file():
        raise VecsimError(f"policy file {path} does not exist; check the path.")
    # Its own name would shadow a library if the file is called, say, random.py.
    module_name = f"vecsim_user_{path.stem}"
    spec = importlib.util.spec_from_file_location(module_name, path)
    assert spec is not None
    sys.modules[module_name] = module = importlib.util.module_from_spec(spec)
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)  # so that it can import the files beside it
    try:
        # Not from cached bytecode, which misses an edit of equal length in the same second.
        code = compile(path.read_bytes(), path, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, OSError) as error:
        raise VecsimError(
            f"policy file {path} cannot be read as Python: {error}. Mend it."
        ) from None
    try:
        exec(code, vars(module))
    except Exception as error:
        raise PolicyError(f"policy file {path} raised while it was loaded") from error
    classes = [
        key
        for key, value in vars(module).items()
        if hasattr(value, "decide") and getattr(value, "__module__", "") == module_name
    ]
    if not attribute and len(classes) == 1:
        attribute = classes[0]
    if not hasattr(module, attribute):
        remedy = suggest(attribute, classes) if classes else "add a class with a decide method"
        problem = f"has no '{attribute}'" if attribute else f"needs a name, as in {path}:Name"
        raise VecsimError(f"policy file {path} {problem}; {remedy}")
    return getattr(module, attribute)


def from_checkpoint(
    name: str, settings: Mapping[str, Any], bundled_only: bool = False
) -> FoundPolicy:
    path, formats = Path(name), plugins(CHECKPOINTS)
    suffix = path.suffix.lower().lstrip(".")
    if suffix not in formats:
        suffixes = ", ".join(f".{each}" for each in formats)
        raise VecsimError(
            f"unknown policy '{name}'. Give a checkpoint ({suffixes}), file.py:Name, "
            f"or a built-in policy: {suggest(name, BUILT_IN)}"
        )
    reader, kind = formats[suffix].load(), "checkpoint"
    if bundled_only or not path.is_file():
        bundled = reader.bundled()
        if name not in bundled:
            raise VecsimError(
                f"checkpoint {name} does not exist. Make one with `vecsim train`, "
                f"or use a bundled one: {', '.join(bundled)}."
            )
        path, kind = bundled[name], "bundled"
    if settings:
        raise VecsimError(f"checkpoint {name} takes no settings; leave out --policy-set.")
    return FoundPolicy(reader.load_policy(path), name, kind, settings, path)
