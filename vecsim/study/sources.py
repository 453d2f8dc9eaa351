"""Which files a result depends on: the user's own code and data, and vecsim's source."""

import ast
import hashlib
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import cache_from_source, find_spec
from pathlib import Path
from typing import Any

from vecsim.files import sha256
from vecsim.plugins import AGENTS, CHECKPOINTS, plugins
from vecsim.policy.user_file import forget_neighbours

_watchers: list[set[str]] = []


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
    folders += ["/proc", "/sys", "/dev", "/etc"]
    return tuple(f"{form}{os.sep}" for each in folders for form in (each, Path(each).resolve()))


def is_users(path: str | Path) -> bool:
    """Whether this is a file of the user's, and not of Python or an installed package."""
    name = os.path.abspath(path)  # noqa: PTH100, as this runs for thousands of modules
    generated = "__pycache__" in name or "-info" + os.sep in name
    return not name.startswith(_installation()) and not generated and Path(name).is_file()


def files_named_by(code: Path, roots: Iterable[Path]) -> set[Path]:
    """`code`, the local modules that it imports in turn, and files that any of them name."""
    roots, found, todo = [code.parent, *roots], set[Path](), [code]
    while todo:
        if (path := todo.pop().resolve()) in found:
            continue
        found.add(path)
        if path.suffix != ".py":
            continue
        with suppress(OSError):  # cached bytecode misses an equally long edit in the same second
            Path(cache_from_source(str(path))).unlink()
        with suppress(SyntaxError, ValueError):  # reported when it is run
            for node in ast.walk(ast.parse(path.read_bytes())):
                todo += _files_in(node, path.parent, roots)
    return found


def _files_in(node: ast.AST, folder: Path, roots: list[Path]) -> Iterator[Path]:
    modules = []
    if isinstance(node, ast.Constant) and isinstance(node.value, str) and "." in node.value:
        yield from files_among([place / node.value for place in (folder, *roots)])
    if isinstance(node, ast.Import):
        modules = [alias.name for alias in node.names]
    elif isinstance(node, ast.ImportFrom):
        modules = [f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names]
        if node.level:
            roots = [folder.joinpath(*[".."] * (node.level - 1))]
    for module in modules:
        names = module.split(".")
        for stem in (root.joinpath(*names[: n + 1]) for root in roots for n in range(len(names))):
            yield from filter(is_users, [stem / "__init__.py", stem.with_name(f"{stem.name}.py")])


def files_among(value: Any) -> Iterator[Path]:
    """The files that some settings name."""
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from files_among(item)
    elif isinstance(value, str | Path):
        with suppress(OSError, ValueError):
            if Path(value).is_file():
                yield Path(value).resolve()


@contextmanager
def watching() -> Iterator[set[Path]]:
    """Yield a set that afterwards holds the user's files that were read or imported meanwhile.

    The modules are then forgotten, so that the next use starts fresh and sees any edit.
    """
    _listen()
    used, opened, path_before = set[Path](), set[str](), [*sys.path]
    _watchers.append(opened)
    forget_neighbours()
    before = set(sys.modules)
    try:
        yield used
    finally:
        _watchers.pop()
        for name in set(sys.modules) - before:
            if is_users(file := vars(sys.modules[name]).get("__file__") or ""):
                opened.add(file)
                del sys.modules[name]
        sys.path[:] = path_before
        used.update(Path(name).resolve() for name in opened if is_users(name))


@cache
def _listen() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if _watchers and event == "open" and not isinstance(arguments[0], int):
            path, _, flags = arguments
            if not flags & (os.O_WRONLY | os.O_RDWR):
                _watchers[-1].add(os.fsdecode(path))

    sys.addaudithook(hook)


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
