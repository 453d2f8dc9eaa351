"""Writing files so that nothing is half-written or overwritten by surprise."""

import hashlib
import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vecsim.errors import VecsimError, WriteError


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once it is whole."""
    # The leading dot hides it from pandas and pyarrow, which read whole folders.
    scratch = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise WriteError(
            f"cannot write {path}: {reason}. Free some space, or choose another place with --out."
        ) from error
    finally:
        scratch.unlink(missing_ok=True)


def claim_file(path: Path, force: bool) -> None:
    """Check, before any long work, that a result may be written to `path`."""
    if path.is_dir():
        raise VecsimError(f"{path} is a folder; give the name of a file.")
    if path.exists() and not force:
        raise VecsimError(f"{path} already exists; choose another name, or add --force.")
    make_folder(path.parent)


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise VecsimError(
            f"cannot create the folder {path}: {error.strerror}. Choose another place with --out."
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
