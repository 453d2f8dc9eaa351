"""Writing files so that nothing is half-written or overwritten by surprise."""

import glob
import hashlib
import re
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vecsim.errors import VecsimError, WriteError
from vecsim.replacing import SCRATCH, add_folder, cannot, discard, move, scratch_name

RECORD = ".vecsim-written"  # see ownership.py
_LOCK = ".vecsim-lock"


@contextmanager
def atomic(path: Path, scratch_folder: Path | None = None) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once it is whole.

    The scratch file is beside `path`, or in `scratch_folder`. Give one for a folder that is read
    as one table, because polars reads even the hidden files of such a folder.
    """
    scratch = scratch_name(path, scratch_folder)
    try:
        yield scratch
        move(scratch, path, scratch_folder)
    except OSError as error:
        raise cannot("write", path, error) from error
    finally:
        discard(scratch)


def remove_scratch(folder: Path, name: str | None = None) -> None:
    """Remove what killed processes left of `atomic` in `folder`: all, or for the file `name`."""
    for path in folder.glob(f".{glob.escape(name) if name else '*'}.[0-9]*{SCRATCH}"):
        discard(path)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other writers from an existing folder, or from a file. A kill releases the lock."""
    from filelock import FileLock, Timeout

    lock_file = path / _LOCK if path.is_dir() else path.with_name(f".{path.name}{_LOCK}")
    lock = FileLock(lock_file := lock_file.absolute(), blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise VecsimError(
            f"another vecsim is writing {path}; wait for it to end, or choose another `out`."
        ) from None
    except OSError as error:
        raise WriteError(
            f"cannot write {path}: {error.strerror}. Choose another place with `out`."
        ) from error
    try:
        yield
    finally:
        with suppress(OSError):  # filelock notices a file removed under it; Windows refuses this
            lock_file.unlink()
        lock.release()


def is_bookkeeping(path: Path) -> bool:
    """Whether this is a lock, a scratch file or a record of vecsim's, and so nobody's work."""
    return path.name.startswith(".") and path.name.endswith((SCRATCH, _LOCK, RECORD))


def claim_file(path: Path, force: bool) -> None:
    """Check, before any long work, that a result may be written to a file that the user named."""
    if path.is_dir():
        raise VecsimError(f"{path} is a folder; give the name of a file.")
    if path.exists() and not force:
        raise VecsimError(f"{path} already exists; choose another name, or add `force=True`.")
    make_folder(path.parent)
    remove_scratch(path.parent, path.name)


def make_folder(path: Path) -> None:
    try:
        add_folder(path)
    except OSError as error:
        raise VecsimError(
            f"cannot create the folder {path}: {error.strerror}. Choose another place with `out`."
        ) from error


def file_name(*words: str) -> str:
    """A name from users' words that every system accepts."""
    plain = [re.sub(r"[^\w.-]+", "-", word).strip("-.")[:40] for word in words]
    return "-".join(filter(None, plain)) or "unnamed"


class TemporaryFolder:
    """A folder that is deleted along with this object."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="vecsim-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
