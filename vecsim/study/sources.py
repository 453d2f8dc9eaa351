"""The code that a result depends on: the user's own modules, and vecsim's source."""

import dis
import hashlib
import os
import site
import sys
import sysconfig
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from vecsim.errors import VecsimError
from vecsim.files import sha256
from vecsim.plugins import AGENTS, CHECKPOINTS, plugins
from vecsim.policy.user_file import forget_neighbours


@cache
def source_hash() -> str:
    """Of vecsim's own code, and of every package that registers a learner."""
    digest = hashlib.sha256()
    for folder in _own_packages():
        for path in sorted(folder.rglob("*.py"), key=lambda path: path.parts):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


@cache
def _own_packages() -> list[Path]:
    entries = [*plugins(AGENTS).values(), *plugins(CHECKPOINTS).values()]
    names = sorted({"vecsim", *(entry.module.partition(".")[0] for entry in entries)})
    specs = filter(None, map(find_spec, names))
    return [Path(folder) for spec in specs for folder in spec.submodule_search_locations or ()]


@cache
def _installation() -> tuple[str, ...]:
    folders = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    folders += [*site.getsitepackages(), site.getusersitepackages(), *map(str, _own_packages())]
    # Clusters put installed packages on PYTHONPATH. torch would not survive being forgotten.
    folders += [each for each in sys.path[1:] if each and any(Path(each).glob("*.dist-info"))]
    return tuple(f"{form}{os.sep}" for each in folders for form in (each, Path(each).resolve()))


def is_users(path: str | Path) -> bool:
    """Whether this exists and is the user's, not a part of Python or of an installed package."""
    name = os.path.abspath(path)  # noqa: PTH100, as this runs for thousands of modules
    return not (name + os.sep).startswith(_installation()) and Path(name).exists()


def is_users_module(namespace: Mapping[str, Any]) -> bool:
    """Whether these are the variables of a Python file of the user's, or of a folder of them."""
    if file := namespace.get("__file__"):
        return str(file).endswith(".py") and is_users(file)
    folders = getattr(namespace.get("__spec__"), "submodule_search_locations", None)
    with suppress(KeyError):  # a folder whose parent package has been forgotten
        return any(map(is_users, folders or ()))
    return False


def users_modules() -> dict[str, ModuleType]:
    """The user's modules that this process has imported, by name."""
    return {
        name: module
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType
        and name not in ("__main__", "vecsim_scenarios")  # in a clone, that looks like the user's
        and is_users_module(vars(module))
    }


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


class Imports:
    """Follows import statements to the user's modules: `loaded` ones, or else their `files`."""

    def __init__(self, modules: Mapping[str, ModuleType]) -> None:
        self.loaded: list[ModuleType] = []
        self.files: set[Path] = set()
        self.roots: list[Path] = []  # where the files are imported from
        self._modules, self._seen = modules, set[str]()

    def follow_file(self, path: Path, beside: Path, package: str = "") -> None:
        """`beside` is a folder to look in before those of `sys.path`."""
        if path not in self.files:
            self.files.add(path)
            with suppress(SyntaxError, ValueError):  # reported when it is run
                code = compile(path.read_bytes(), path, "exec", dont_inherit=True)
                self._follow(code, beside, package)

    def follow_function(self, code: CodeType, namespace: Mapping[str, Any]) -> None:
        package, file = namespace.get("__package__") or "", namespace.get("__file__")
        self._follow(code, Path(file).parent if file and not package else None, package)

    def follow_name(self, name: str, beside: Path | None = None) -> None:
        if name in self._seen:
            return
        self._seen.add(name)
        if name in self._modules:
            self.loaded.append(self._modules[name])
        elif name not in sys.modules:
            self._find(name, beside)

    def _find(self, name: str, beside: Path | None) -> None:
        for root in [*filter(None, [beside]), *map(Path, sys.path)]:
            stem = root.joinpath(*name.split(".")).absolute()
            for path, package in [
                (stem / "__init__.py", name),
                (stem.with_name(f"{stem.name}.py"), name.rpartition(".")[0]),
            ]:
                if is_users(path):
                    self.roots += {root.absolute()} - {*self.roots}
                    self.follow_file(path, beside or root, package)
                    return

    def _follow(self, code: CodeType, beside: Path | None, package: str) -> None:
        for each in nested_code(code):
            steps = [step for step in dis.get_instructions(each) if step.opname != "EXTENDED_ARG"]
            for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
                if step.opname != "IMPORT_NAME":
                    continue
                above = package.rsplit(".", level.argval - 1)[0] if level.argval else ""
                for name in names.argval or [""]:
                    parts = list(filter(None, f"{above}.{step.argval}.{name}".split(".")))
                    for length in range(len(parts)):
                        self.follow_name(".".join(parts[: length + 1]), beside)


@contextmanager
def isolated(withheld: Collection[str] = ()) -> Iterator[set[Path]]:
    """Import the user's modules from their source, and forget them afterwards.

    Yields a set that afterwards holds their files. The modules named in `withheld` are refused.
    """
    forget_neighbours()
    imported, before, path_before = set[Path](), set(sys.modules), [*sys.path]
    sys.meta_path.insert(sys.meta_path.index(PathFinder), finder := _Finder(withheld))
    try:
        yield imported
    finally:
        sys.meta_path.remove(finder)
        new = {name: vars(sys.modules[name] or object) for name in set(sys.modules) - before}
        for name in [name for name in new if is_users_module(new[name])]:
            del sys.modules[name]
            imported.update(map(Path, filter(None, [new[name].get("__file__")])))
        sys.path[:] = path_before


class _Finder:
    def __init__(self, withheld: Collection[str]) -> None:
        self._withheld = withheld
        _installation()  # now, since it looks for packages, and would ask this finder for them

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in self._withheld:
            raise VecsimError(
                f"your module {name} is reached without an import statement, so it was not copied "
                f"to the worker as it is now; write `import {name}` in the function that uses it."
            )
        spec = PathFinder.find_spec(name, path)
        if spec and isinstance(spec.loader, SourceFileLoader) and is_users(spec.loader.path):
            spec.loader = _SourceOnly(name, spec.loader.path)
            return spec
        return None


class _SourceOnly(SourceFileLoader):
    """Cached bytecode misses an edit of equal length in the same second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


class Hashes:
    """Files' hashes, each read once for as long as the file stays as it is."""

    def __init__(self) -> None:
        self._known: dict[tuple[Path, int, int], str] = {}

    def of(self, path: Path) -> str | None:
        try:
            status = path.stat()
            edition = path, status.st_mtime_ns, status.st_size
            if edition not in self._known:
                self._known[edition] = sha256(path)
        except OSError:
            return None
        return self._known[edition]
