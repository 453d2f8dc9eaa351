"""Knowing which files vecsim wrote, so that no other is ever removed or replaced.

A name proves nothing, since a user's own file can have any name. So a folder has a hidden record,
with one line for each file written: its path and a hash of its content. A file is vecsim's only
while it matches a line. With no record, as in a folder of an earlier vecsim, every file is the
user's.
"""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vecsim.errors import VecsimError
from vecsim.files import RECORD, atomic, claim_file
from vecsim.replacing import move, remove

_PARQUET_TAIL = 65_536  # bytes


class Record:
    """What vecsim wrote in `folder`. The paths given to it are in that folder or below it.

    A file must be asked about in the same folder's record that it was written through.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self._file = folder, folder / RECORD

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """As `atomic`, and the file is recorded. Its scratch file is in the record's folder."""
        with atomic(path, self.folder) as scratch:
            yield scratch
            self.add(path, scratch)  # first, so that a kill never leaves a file without its line

    def add(self, path: Path, content: Path | None = None) -> None:
        """Record `path` as it is, or as the file `content` that is about to take its place."""
        line = json.dumps([self._name(path), _fingerprint(content or path)])
        with self._file.open("a", encoding="utf-8") as file:
            file.write(f"\n{line}")  # a line that a full disk cut short must not spoil the next

    def move_in(self, source: Path, path: Path) -> None:
        """Put the whole file `source`, which is on the same disk, in the place of `path`."""
        self.add(path, source)
        move(source, path, self.folder)

    def mentions(self, path: Path) -> bool:
        """Whether vecsim has ever written a file of this name here."""
        return self._name(path) in self._lines()

    def ours(self, paths: Iterable[Path] | None = None) -> list[Path]:
        """Those of `paths` (by default, of all that is recorded) that are as vecsim wrote them."""
        lines = self._lines()
        if paths is None:
            paths = (self.folder / name for name in lines)
        return [
            path
            for path in paths
            if (known := lines.get(self._name(path)))
            and path.is_file()
            and not path.is_symlink()
            and _fingerprint(path) in known
        ]

    def remove(self, paths: Iterable[Path] | None = None) -> None:
        """Remove the files that `ours` gives, and the record once none of its files is left."""
        for path in self.ours(paths):
            remove(path, self.folder)
        if not any((self.folder / name).exists() for name in self._lines()):
            remove(self._file)

    def _name(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def _lines(self) -> dict[str, set[str]]:
        lines = defaultdict(set)
        for line in self._file.read_bytes().splitlines() if self._file.is_file() else ():
            with suppress(ValueError, TypeError):
                name, fingerprint = json.loads(line)
                # A folder from someone else must not be able to name files outside it.
                if not Path(name).anchor and ".." not in Path(name).parts:
                    lines[name].add(fingerprint)
        return lines


@contextmanager
def writing(path: Path, record: bool = True) -> Iterator[Path]:
    """As `atomic`, and the file goes in its own folder's record, unless `record` is false."""
    with Record(path.parent).writing(path) if record else atomic(path) as scratch:
        yield scratch


def is_foreign(path: Path) -> bool:
    """Whether something is at `path` that its own folder's record does not show as vecsim's."""
    return os.path.lexists(path) and not Record(path.parent).ours([path])


def claim_output(path: Path, force: bool, named: bool = False) -> None:
    """Check, before any long work, that a result may be written to `path`.

    `force` allows replacing a file of vecsim's; or any file, if the user `named` this very file.
    """
    if not named and is_foreign(path):
        raise in_the_way(path)
    claim_file(path, force)


def in_the_way(path: Path) -> VecsimError:
    """The error for a user's file that has the name of one that vecsim must write."""
    return VecsimError(
        f"{path} already exists, and vecsim has no record of writing it as it is now, so even "
        "`force=True` does not replace it. Move or delete it, or write to another place."
    )


def _fingerprint(path: Path) -> str:
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        # Hashing whole tables would slow a run. Parquet ends in an index, which a rewrite changes.
        file.seek(-min(size, 4), os.SEEK_END)
        file.seek(max(size - _PARQUET_TAIL, 0) if file.read() == b"PAR1" else 0)
        return f"{size}:{hashlib.file_digest(file, 'sha256').hexdigest()}"
