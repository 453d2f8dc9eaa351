"""The folder that a run is written to, and the replacing of an earlier run in it."""

import re
import warnings
import weakref
from contextlib import ExitStack, suppress
from itertools import count, takewhile
from os.path import lexists
from pathlib import Path

from vecsim.errors import VecsimError, WriteError
from vecsim.files import is_bookkeeping, locked, make_folder, remove_scratch
from vecsim.ownership import Record, in_the_way
from vecsim.replacing import all_or_nothing, remove, remove_if_empty
from vecsim.trace.storage import schema
from vecsim.trace.storage.folder import holds_a_run
from vecsim.trace.storage.integrity import unrecorded_files
from vecsim.trace.storage.tables import feature_tables, files_of

_ASIDE = "unfinished"  # where a run is written while an earlier one is still in place
# What `report`, `plot` and `trace export` called their files before these were recorded.
_DERIVED = (
    r"report\.html|export/((tasks|events)\.(csv|jsonl)|perfetto\.json)|figures/(latency|breakdown"
    r"|causes|placement|servers|queues|uplinks|downlinks|backlog|power|outages|map)\.(png|pdf|svg)"
)

_open: weakref.WeakValueDictionary[Path, "Destination"] = weakref.WeakValueDictionary()


class Destination:
    """Holds the folder `out` for one run, which is written to `folder`.

    That is `out` itself or, if an earlier run is there, a new folder inside it. `force` allows a
    folder that is not empty. A `private` folder is known to no other process, and needs no lock.
    """

    def __init__(self, out: Path, force: bool, private: bool = False) -> None:
        if out.exists() and not out.is_dir():
            raise VecsimError(f"{out} is a file; give `out` the name of a folder.")
        self._shown, self.out = out, out.absolute()
        self.folder, self._discarded = self.out, False
        self._created = list(
            takewhile(lambda each: not each.exists(), [self.out, *self.out.parents])
        )
        make_folder(out)
        # A notebook that runs its cell again still holds the Simulation that it left unfinished.
        if force and (abandoned := _open.get(out.resolve())):
            abandoned.release()
        with ExitStack() as stack:
            if not private:
                stack.enter_context(locked(out))
            if not force and not all(map(is_bookkeeping, out.iterdir())):
                raise VecsimError(
                    f"{out} already exists; choose another `out`, or add `force=True`."
                )
            if self._earlier_files() or Record(out).mentions(out / schema.MANIFEST):
                names = (_ASIDE if n == 1 else f"{_ASIDE}-{n}" for n in count(1))
                self.folder = next(self.out / name for name in names if not lexists(out / name))
                make_folder(self.folder)
            remove_scratch(out)
            self._unlock = weakref.finalize(self, stack.pop_all().close)
        _open[out.resolve()] = self

    @property
    def record(self) -> Record:
        """What every file of the run is written through."""
        if not self._unlock.alive:
            raise WriteError(f"this run no longer holds {self._shown}; make a new Simulation.")
        return Record(self.folder)

    @property
    def whereabouts(self) -> str | None:
        """A sentence on where the run so far is, unless it was discarded."""
        if self._discarded:
            return None
        kept = f"The run so far is kept in {self._shown / self.folder.relative_to(self.out)}"
        if self.folder == self.out or not holds_a_run(self.out):
            return kept
        return f"{kept}; the earlier run in {self._shown} is unchanged"

    def release(self) -> None:
        """Let others write to the folder. What was written stays where it is."""
        self._unlock()

    def discard(self) -> None:
        """Remove all that this run wrote, and the folders that were made for it."""
        if self._unlock.alive:
            _clear(self.folder, keep_folder=self.folder == self.out)
            self._discarded = True
            self.release()
            remove_if_empty(*self._created)

    def replace_earlier(self) -> None:
        """Move the run, which must be closed, to `out` in the place of any earlier one."""
        if self.folder == self.out:
            return
        out = self.out
        with all_or_nothing():
            kept = self._swap()
        self.folder = out
        for attempt in out.glob(f"{_ASIDE}*"):
            if re.fullmatch(rf"{_ASIDE}(-\d+)?", attempt.name) and not attempt.is_symlink():
                with suppress(VecsimError):  # the run is in place, and the next one tries again
                    _clear(attempt)
        if kept:
            warnings.warn(
                f"{self._shown} holds a new run, but these files of yours were kept and may show "
                f"the earlier one: {', '.join(path.relative_to(out).as_posix() for path in kept)}",
                stacklevel=2,
            )

    def _swap(self) -> list[Path]:
        """Returns the user's files that stay, and may show the earlier run."""
        out, record, earlier = self.out, Record(self.out), self._earlier_files()
        logged, logged_earlier = feature_tables(self.folder), feature_tables(out)
        for table in *logged, *schema.TABLES:
            make_folder(out / table)
        for path in set(earlier) - set(record.ours(earlier)):
            record.add(path)  # so that `force` still knows them if this is killed half way
        kept = _remove_derived(out)
        # With no manifest in between, a mix of the two runs is never read as one.
        record.remove(sorted(earlier, key=lambda path: path.name != schema.MANIFEST))
        for table in schema.TABLES:
            for scratch in (out / table).glob(".part-*.parquet.[0-9]*.tmp"):  # format 1, if killed
                remove(scratch, out)
        for path in sorted(_run_files(self.folder), key=lambda path: path.name == schema.MANIFEST):
            record.move_in(path, out / path.relative_to(self.folder))
        _remove_feature_folders(self.folder, logged)
        _remove_feature_folders(out, logged_earlier)
        return kept

    def _earlier_files(self) -> list[Path]:
        """The earlier run's own files. Any other file that has such a name is an error."""
        out, record = self.out, Record(self.out)
        present = _run_files(out)
        ours, unsure = record.ours(present), []
        if not record.mentions(out / schema.MANIFEST) and holds_a_run(out):
            ours = unrecorded_files(out)
            unsure = [
                path
                for path in _beside_a_run(out)
                if re.fullmatch(_DERIVED, path.relative_to(out).as_posix())
                and not Record(path.parent).mentions(path)
            ]
        tables = (out / name for name in ("world", *schema.TABLES))
        not_folders = [path for path in tables if lexists(path) and not path.is_dir()]
        if foreign := [*sorted(set(present) - set(ours)), *not_folders]:
            raise in_the_way(self._shown / foreign[0].relative_to(out))
        if unsure:
            raise VecsimError(
                f"an earlier vecsim kept no record of what it wrote in {self._shown}, so these "
                "files can neither be removed nor stay beside a new run: "
                f"{', '.join(path.relative_to(out).as_posix() for path in unsure)}. "
                "Move or delete them, or choose another `out`."
            )
        return ours


def _run_files(folder: Path) -> list[Path]:
    """Everything in `folder` that would be read as part of a run."""
    paths = [folder / schema.MANIFEST, folder / schema.SUMMARY]
    tables = *schema.TABLES, *feature_tables(folder)
    paths += [path for table in tables for path in files_of(folder, table)]
    return list(filter(lexists, paths))


def _beside_a_run(folder: Path) -> list[Path]:
    """The files in the places where a run's report, figures and exports go."""
    paths = [folder / schema.REPORT]
    paths += [
        path for name in (schema.FIGURES, schema.EXPORT) for path in (folder / name).glob("*")
    ]
    return sorted(path for path in paths if path.is_file() and not is_bookkeeping(path))


def _remove_derived(folder: Path) -> list[Path]:
    """Remove what vecsim made of the run in `folder`, and return the files that are left there."""
    Record(folder).remove([folder / schema.REPORT])
    for derived in folder / schema.FIGURES, folder / schema.EXPORT:
        if derived.is_dir() and not derived.is_symlink():  # a link may lead to other runs' files
            Record(derived).remove()
            remove_scratch(derived)
            remove_if_empty(derived)
    return _beside_a_run(folder)


def _remove_feature_folders(folder: Path, tables: list[str]) -> None:
    """Remove the folders of these features' tables, if they are now empty."""
    if tables:
        remove_if_empty(*(folder / name for name in (*tables, schema.FEATURES)))


def _clear(folder: Path, keep_folder: bool = False) -> None:
    """Remove vecsim's files of the run in `folder`, and the folders that this leaves empty."""
    if folder.is_dir():
        if not keep_folder:
            _remove_derived(folder)
        remove_scratch(folder)
        logged = feature_tables(folder)
        Record(folder).remove(_run_files(folder))
        _remove_feature_folders(folder, logged)
        remove_if_empty(*(folder / name for name in (*schema.TABLES, "world")))
        if not keep_folder:
            remove_if_empty(folder)
