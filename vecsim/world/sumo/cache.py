"""Where the results of SUMO's programs are kept, each under a hash of all that went into it."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path

import platformdirs

from vecsim.errors import ScenarioError, WriteError
from vecsim.files import sha256
from vecsim.formats.data import edition
from vecsim.formats.sumo_project import moved_files
from vecsim.scratch import Scratch, remove_abandoned

_RECIPE = 2  # rises when the same inputs are to give another result
_lent: ContextVar[Path | None] = ContextVar("lent", default=None)


def folder() -> Path:
    """The one that VECSIM_CACHE names, or else the system's usual place."""
    usual = os.environ.get("VECSIM_CACHE") or platformdirs.user_cache_path("vecsim", False)
    return _lent.get() or Path(usual).expanduser().absolute()


@contextmanager
def lent(cache: Path | None, places: Mapping[str, str]) -> Iterator[None]:
    """On a study's worker: use the study's `cache`, and find its files at these `places`."""
    own, moved = _lent.set(cache), moved_files.set(places)
    try:
        yield
    finally:
        _lent.reset(own)
        moved_files.reset(moved)


def entry(suffix: str, *inputs: object) -> Path:
    """The file for a result of these inputs. A path among them stands for its content."""
    contents = [_hash(each, edition(each)) if isinstance(each, Path) else each for each in inputs]
    return (
        folder() / f"{hashlib.sha256(repr([_RECIPE, contents]).encode()).hexdigest()[:32]}{suffix}"
    )


@contextmanager
def workplace() -> Iterator[Path]:
    """A folder in the cache that is removed afterwards. A whole result is renamed out of it."""
    try:
        folder().mkdir(parents=True, exist_ok=True)
        remove_abandoned(folder())
        with closing(Scratch(folder())) as scratch:
            try:
                yield scratch.path
            except (ScenarioError, SyntaxError):
                # On a full disk SUMO fails, or cuts its XML short, as it does for a bad input.
                (scratch.path / "room").write_bytes(os.urandom(2**20))
                raise
    except OSError as error:
        raise WriteError(
            f"cannot write to the cache {folder()}: {error.strerror}. Free some space, or name "
            "another folder in the environment variable VECSIM_CACHE."
        ) from error


@lru_cache(maxsize=256)
def _hash(path: Path, _edition: object) -> str:
    return sha256(path)
