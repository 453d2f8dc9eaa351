"""A study's folder: its manifest, and the finished cells that it can resume from.

A sweep writes into a hidden folder, and its results take the place of earlier ones only at its end.
"""

import json
import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from vecsim.errors import VecsimError
from vecsim.files import RECORD, atomic, is_bookkeeping, make_folder, remove_scratch
from vecsim.ownership import Record, in_the_way
from vecsim.replacing import move, remove, remove_if_empty
from vecsim.study.jobs import Outcome
from vecsim.trace.storage import schema
from vecsim.trace.storage.migrations import upgraded_scenario

FORMAT = "vecsim-study"
FORMAT_VERSION = 3
MANIFEST = "study.json"
UNFINISHED = ".vecsim-unfinished"


def is_study(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() or (folder / UNFINISHED / MANIFEST).is_file()


def is_outdated(manifest: dict[str, Any]) -> bool:
    """Whether a study's cells were run under the rules of an earlier run format."""
    return manifest["run_format"] < schema.FORMAT_VERSION


class Store:
    """Reads the last study that was finished in `folder`; or the unfinished one, if there is no
    other or if `latest`."""

    def __init__(self, folder: Path, latest: bool = False) -> None:
        self.folder, self.stage = folder, folder / UNFINISHED
        self.unfinished = _read_json(self.stage / MANIFEST) or {}
        self.latest = latest or "accepted" in self.unfinished or not (folder / MANIFEST).exists()

    def check(self, name: str, force: bool, fresh: bool) -> dict[str, Any] | None:
        """Refuse a folder that is neither new nor this study's own, and give the manifest that it
        has. Results that today's rules cannot give again need `force` or `fresh`."""
        folder, file = self.folder, self.folder / MANIFEST
        if folder.exists() and not folder.is_dir():
            raise VecsimError(f"{folder} is a file; give `out` the name of a folder.")
        if os.path.lexists(file) and (_read_json(file) or {}).get("format") != FORMAT:
            raise in_the_way(file)
        if not is_study(folder):
            if not force and any(folder.glob("[!.]*")):
                raise VecsimError(
                    f"{folder} is not a study's; choose another `out`, or add `force=True` to "
                    "write beside its files."
                )
            return None
        stored = self.read_manifest()
        if not force and name not in (stored["name"], self.unfinished.get("name")):
            raise VecsimError(
                f"{folder} holds the study '{stored['name']}'; choose another `out`, or add "
                "`force=True`."
            )
        if is_outdated(stored) and not (force or fresh or self.unfinished):
            raise VecsimError(
                f"{folder} holds results of an earlier vecsim, whose model was different, so "
                "it cannot be resumed or extended. Choose another `out` to keep them, or add "
                "`fresh=True` to replace them."
            )
        return stored

    def write_manifest(self, manifest: dict[str, Any]) -> None:
        """That of the unfinished study."""
        _write(self.stage / MANIFEST, _as_stored(manifest))

    def read_manifest(self) -> dict[str, Any]:
        """With its scenarios in today's keys. `run_format` is that of the rules it ran under."""
        manifest = _read_json(self._find(MANIFEST))
        if not manifest or manifest.get("format") != FORMAT:
            raise VecsimError(
                f"{self.folder} is not a study: it has no readable {MANIFEST}. "
                "Give a folder that `vecsim sweep` or `vecsim compare` wrote."
            )
        if manifest.get("version") not in range(1, FORMAT_VERSION + 1):
            raise VecsimError(
                f"{self.folder} has study format {manifest.get('version')}, and this vecsim reads "
                f"formats up to {FORMAT_VERSION}; upgrade vecsim."
            )
        if manifest["version"] == 1:
            manifest["run_format"] = 1
        try:
            for point in manifest["points"]:
                point["scenario"] = upgraded_scenario(point["scenario"], manifest["run_format"])
        except (KeyError, TypeError):
            raise VecsimError(f"{self.folder / MANIFEST} is damaged; restore it.") from None
        return manifest

    def checkpoint(self, key: str) -> Path:
        return self._find(_checkpoint(key))

    def trace(self, key: str) -> Path:
        return (self.stage if self.latest and self.is_staged(key) else self.folder) / _trace(key)

    def has_trace(self, key: str) -> bool:
        return (self.trace(key) / schema.MANIFEST).is_file()

    def trace_in_progress(self, key: str) -> Path:
        return (self.stage / "running" / key).resolve()

    def record(self, key: str) -> dict[str, Any] | None:
        return _read_json(self._find(_cell(key)))

    def is_staged(self, key: str) -> bool:
        """Whether the unfinished study has run this job."""
        return (self.stage / _cell(key)).is_file()

    def unstage(self, key: str) -> None:
        (self.stage / _cell(key)).unlink(missing_ok=True)
        for folder in self.stage / _trace(key), self.trace_in_progress(key):
            shutil.rmtree(folder, ignore_errors=True)

    def keep(self, key: str, outcome: Outcome) -> None:
        """The record goes last: a job counts as finished only when all of it is here."""
        if outcome.checkpoint:
            _write(self.stage / _checkpoint(key), outcome.checkpoint)
        if self.trace_in_progress(key).exists():
            _move(self.trace_in_progress(key), self.stage / _trace(key))
        _write(self.stage / _cell(key), json.dumps(outcome.record, default=repr).encode())

    def accept(self, manifest: dict[str, Any]) -> bool:
        """Put the unfinished study in the place of the earlier one; say whether they differ."""
        file, content = self.folder / MANIFEST, _as_stored(manifest)
        keys = [path.stem for path in self.stage.glob(_cell("*"))]
        for key in keys:
            self._check_trace(key)
        same = not keys and "accepted" not in self.unfinished and file.is_file()
        same = same and file.read_bytes() == content
        self.write_manifest(manifest | {"accepted": True})  # from here on, readers prefer it
        _write(file, content)
        for key in manifest["errors"]:
            remove(self.folder / _cell(key))
        for key in keys:
            _remove_run(self.folder / _trace(key))
            names = [path.relative_to(self.stage) for path in _files(self.stage / _trace(key))]
            for name in (*names, Path(_checkpoint(key)), Path(_cell(key))):
                if (self.stage / name).exists():
                    _move(self.stage / name, self.folder / name)
        return not same

    def end_stage(self) -> None:
        """From here on there is no unfinished study, whatever is left of its files."""
        remove(self.stage / MANIFEST)

    def clear_stage(self) -> None:
        self.end_stage()
        shutil.rmtree(self.stage, ignore_errors=True)
        for folder in self.folder, self.folder / "figures":
            remove_scratch(folder)

    def _check_trace(self, key: str) -> None:
        staged, kept = self.stage / _trace(key), self.folder / _trace(key)
        needed = [kept / path.relative_to(staged) for path in _files(staged)]
        for path in sorted({*needed} - {*Record(kept).ours(needed)}):
            if os.path.lexists(path) and not is_bookkeeping(path):
                raise in_the_way(path)

    def _find(self, name: str) -> Path:
        staged = self.stage / name
        return staged if self.latest and staged.exists() else self.folder / name


def _cell(key: str) -> str:
    return f"cells/{key}.json"


def _checkpoint(key: str) -> str:
    return f"trained/{key}.pt"


def _trace(key: str) -> str:
    return f"traces/{key}"


def _files(folder: Path) -> Iterable[Path]:
    return filter(Path.is_file, folder.rglob("*"))


def _remove_run(folder: Path) -> None:
    """Whatever the user has put in it stays."""
    bookkeeping = list(filter(is_bookkeeping, _files(folder)))
    for record in list(folder.rglob(RECORD)):
        Record(record.parent).remove()
    for path in bookkeeping:
        remove(path)
    remove_if_empty(*sorted(folder.rglob("*"), reverse=True), folder)


def _as_stored(manifest: dict[str, Any]) -> bytes:
    header = {"format": FORMAT, "version": FORMAT_VERSION, "run_format": schema.FORMAT_VERSION}
    return f"{json.dumps(header | manifest, indent=2, default=repr)}\n".encode()


def _write(path: Path, content: bytes) -> None:
    make_folder(path.parent)
    with atomic(path) as scratch:
        scratch.write_bytes(content)


def _move(source: Path, target: Path) -> None:
    make_folder(target.parent)
    move(source, target)


def _read_json(path: Path) -> dict[str, Any] | None:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    return content if isinstance(content, dict) else None
