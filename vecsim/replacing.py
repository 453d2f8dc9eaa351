"""Replacing a result of several files, so that either all of them change or none does.

Inside `all_or_nothing`, an earlier file is renamed and not removed. Every step is then a rename,
which can be taken back, and which Windows refuses at once while a program holds the file open.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import count, takewhile
from pathlib import Path

from vecsim.errors import WriteError

SCRATCH = ".vecsim-scratch"

_numbers = count()


class _Journal:
    """The steps of one replacement so far."""

    def __init__(self) -> None:
        self.renames: list[tuple[Path, Path]] = []
        self.earlier_files: set[Path] = set()
        self.new_folders: list[Path] = []
        self.emptied_folders: list[Path] = []

    def rename(self, source: Path, target: Path) -> None:
        self.renames.append((source, target))  # first, since Ctrl-C may come between the two
        try:
            source.replace(target)
        except OSError:
            self.renames.pop()
            raise

    def set_aside(self, path: Path, scratch_folder: Path | None) -> None:
        if os.path.lexists(path):
            self.earlier_files.add(aside := scratch_name(path, scratch_folder))
            self.rename(path, aside)

    def take_back(self) -> None:
        for index in reversed(range(len(self.renames))):
            source, target = self.renames[index]
            try:
                if os.path.lexists(target):
                    target.replace(source)
                    if source.name.endswith(SCRATCH):
                        discard(source)
            except OSError as error:
                left = [
                    f"{aside} to {path}"
                    for path, aside in self.renames[: index + 1]
                    if aside in self.earlier_files
                ]
                raise WriteError(
                    f"the earlier result could not be put back: {error}. To restore it, rename "
                    f"{', '.join(left) or f'{target} to {source}'}."
                ) from error
        remove_if_empty(*reversed(self.new_folders))


_journal: ContextVar[_Journal | None] = ContextVar("journal", default=None)


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """Take back every `move` and `remove` in the block if it raises. Blocks may be nested."""
    if _journal.get():
        yield
        return
    token = _journal.set(journal := _Journal())
    try:
        try:
            yield
        finally:
            _journal.reset(token)
    except BaseException:
        journal.take_back()
        raise
    for path in journal.earlier_files:
        discard(path)
    remove_if_empty(*journal.emptied_folders)


def scratch_name(path: Path, folder: Path | None = None) -> Path:
    """A new hidden name for a version of `path`, beside it or in `folder`."""
    return (folder or path.parent) / f".{path.name}.{os.getpid()}-{next(_numbers)}{SCRATCH}"


def move(source: Path, target: Path, scratch_folder: Path | None = None) -> None:
    """Put a file in the place of `target`, which waits in `scratch_folder` if it may be needed."""
    with _naming("write", target):
        if journal := _journal.get():
            journal.set_aside(target, scratch_folder)
            journal.rename(source, target)
        else:
            source.replace(target)


def remove(path: Path, scratch_folder: Path | None = None) -> None:
    """Remove a file, if it is there. It waits in `scratch_folder` if it may be needed."""
    with _naming("remove", path):
        if journal := _journal.get():
            journal.set_aside(path, scratch_folder)
        else:
            path.unlink(missing_ok=True)


def discard(scratch: Path) -> None:
    """Remove a scratch file. One that stays does no harm, and the next writer removes it."""
    journal = _journal.get()
    if not journal or scratch not in journal.earlier_files:
        with suppress(OSError):
            scratch.unlink()


def add_folder(path: Path) -> None:
    """Create a folder, and those above it, unless it is there."""
    if journal := _journal.get():
        missing = takewhile(lambda each: not each.exists(), [path, *path.parents])
        journal.new_folders += reversed(list(missing))
    path.mkdir(parents=True, exist_ok=True)


def remove_if_empty(*folders: Path) -> None:
    """Remove each of `folders`, in order, if nothing is left in it."""
    if journal := _journal.get():
        journal.emptied_folders += folders
        return
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()


def cannot(action: str, path: Path, error: OSError) -> WriteError:
    """The error for a file that the system would not write or remove."""
    reason = os.strerror(error.errno) if error.errno else error
    remedy = "Free some space"
    if isinstance(error, PermissionError):
        remedy = "Close any program that has it open, check its permissions"
    return WriteError(
        f"cannot {action} {path}: {reason}. {remedy}, or choose another place with `out`."
    )


@contextmanager
def _naming(action: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise cannot(action, path, error) from error
