"""The choice between the compiled engine and the interpreted one.

Each module with a `.pxd` beside it is compiled. The extension modules lie apart from the sources,
in a folder named by a digest of those sources, so a build of other sources is never found.
`setup.py` runs this file to learn what to build, so it imports only the standard library.
"""

import os
import sys
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import source_hash
from pathlib import Path

PACKAGE = Path(__file__).parent
BUILDS = PACKAGE / "_compiled"
INTERPRETED = "VECSIM_INTERPRETED"  # the environment variable
UTILITIES = "_cython_utilities"  # the extension module with what Cython gives all the others


class Build:
    """What is compiled, as the sources stand now. Paths are text, which is quicker than `Path`.

    `sources` has each file's content, by its path in the package. `modules` has paths without a
    suffix, such as `engine/kernel/clock`, and `folder` is where their extension modules belong.
    """

    def __init__(self) -> None:
        self.sources: dict[str, bytes] = {}
        self.modules: list[str] = []
        self._read("")
        listing = b"\0".join(b"%s\0%s" % (n.encode(), text) for n, text in self.sources.items())
        self.folder = BUILDS / f"v{source_hash(listing).hex()}"

    def is_whole(self) -> bool:
        """Compiled modules call one another in C, so none of them works without the others."""
        names = UTILITIES, *self.modules
        files = (f"{self.folder}/{name}{EXTENSION_SUFFIXES[0]}" for name in names)
        return bool(self.modules) and all(map(os.path.isfile, files))

    def _read(self, folder: str) -> None:
        names = sorted(os.listdir(f"{PACKAGE}/{folder}"))
        for name in names:
            stem, _, suffix = name.partition(".")
            if suffix == "pxd":
                self._keep(folder + name)
                if f"{stem}.py" in names:
                    self._keep(f"{folder}{stem}.py")
                    self.modules.append(folder + stem)
            elif not suffix and name[0] != "_" and os.path.isdir(f"{PACKAGE}/{folder}{name}"):
                self._read(f"{folder}{name}/")

    def _keep(self, path: str) -> None:
        with open(f"{PACKAGE}/{path}", "rb", buffering=0) as file:
            self.sources[path] = file.read()


def interpreted_is_forced() -> bool:
    """Whether the environment asks that nothing compiled be built or loaded."""
    return os.environ.get(INTERPRETED, "") not in ("", "0")


def choose_engine() -> str:
    """Let imports find the compiled modules if they are current. Says `compiled` or `interpreted`.

    It must run before any of those modules is imported.
    """
    if interpreted_is_forced() or not BUILDS.is_dir():
        return "interpreted"
    build = Build()
    if not build.is_whole():
        print(
            "note: vecsim's compiled engine is out of date, so it runs interpreted. "
            "Run `make build`, or install vecsim again.",
            file=sys.stderr,
        )
        return "interpreted"
    for folder in sorted({module.rpartition("/")[0] for module in (UTILITIES, *build.modules)}):
        package = import_module(_module_name(folder))
        package.__path__ = [str(build.folder / folder), *package.__path__]
    if early := sys.modules.keys() & map(_module_name, build.modules):
        raise ImportError(f"{min(early)} is compiled, so no __init__.py above one may import it.")
    return "compiled"


def _module_name(path: str) -> str:
    return f"vecsim/{path}".rstrip("/").replace("/", ".")
