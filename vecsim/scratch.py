"""Temporary folders that even a killed process does not leave behind for good."""

import shutil
import tempfile
import weakref
from contextlib import ExitStack, suppress
from pathlib import Path

from vecsim.errors import VecsimError, WriteError
from vecsim.files import locked

_PREFIX, _MARK = "vecsim-scratch-", ".vecsim-temporary"


class Scratch:
    """A folder that is locked while in use, and deleted by `close` or along with this object. It
    is in `parent`, or else in the system's temporary folder."""

    def __init__(self, parent: Path | None = None) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent)).resolve()
        stack = ExitStack()
        stack.callback(shutil.rmtree, self.path, ignore_errors=True)
        self._finalize = weakref.finalize(self, stack.close)
        (self.path / _MARK).mkdir()
        stack.enter_context(locked(self.path / _MARK))
        (self.path / _MARK / "held").touch()  # only now does a free lock mean a dead owner

    def close(self) -> None:
        self._finalize()


def remove_abandoned(parent: Path | None = None) -> None:
    """Remove the folders of processes that were killed."""
    for held in list(Path(parent or tempfile.gettempdir()).glob(f"{_PREFIX}*/{_MARK}/held")):
        with suppress(VecsimError, WriteError):
            with locked(held.parent):
                pass
            shutil.rmtree(held.parent.parent, ignore_errors=True)
