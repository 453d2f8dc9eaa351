"""A study's folder: its manifest, and the finished cells that it can resume from."""

import json
import shutil
from pathlib import Path
from typing import Any

from vecsim.errors import VecsimError
from vecsim.files import atomic, make_folder
from vecsim.study.jobs import Outcome
from vecsim.study.sources import Hashes
from vecsim.trace import schema
from vecsim.trace.folder import write_json
from vecsim.trace.migrations import upgraded_scenario

FORMAT = "vecsim-study"
FORMAT_VERSION = 2
MANIFEST = "study.json"


def is_study(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def is_outdated(manifest: dict[str, Any]) -> bool:
    """Whether a study's cells were run under the rules of an earlier run format."""
    return manifest["run_format"] < schema.FORMAT_VERSION


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._hashes = Hashes()

    def claim(self, name: str, force: bool, fresh: bool) -> None:
        """Take the folder if it is new or this study's own. Results that today's rules cannot
        give again are replaced only under `force` or `fresh`."""
        folder = self.folder
        if folder.exists() and not folder.is_dir():
            raise VecsimError(f"{folder} is a file; give --out the name of a folder.")
        if not force and is_study(folder):
            stored = self.read_manifest()
            if (other := stored["name"]) != name:
                raise VecsimError(
                    f"{folder} holds the study '{other}'; choose another --out, or add --force."
                )
            if is_outdated(stored) and not fresh:
                raise VecsimError(
                    f"{folder} holds results of an earlier vecsim, whose model was different, so "
                    "it cannot be resumed or extended. Choose another --out to keep them, or add "
                    "--fresh to replace them."
                )
        if not force and not is_study(folder) and any(folder.glob("[!.]*")):
            raise VecsimError(f"{folder} is not a study's; choose another --out, or add --force.")
        make_folder(folder)

    def write_manifest(self, manifest: dict[str, Any]) -> None:
        header = {"format": FORMAT, "version": FORMAT_VERSION, "run_format": schema.FORMAT_VERSION}
        write_json(self.folder / MANIFEST, header | manifest)

    def read_manifest(self) -> dict[str, Any]:
        """With its scenarios in today's keys. `run_format` is that of the rules it ran under."""
        manifest = _read_json(self.folder / MANIFEST)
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
        return self.folder / "trained" / f"{key}.pt"

    def trace(self, key: str) -> Path:
        return self.folder / "traces" / key

    def unfinished_trace(self, key: str) -> Path:
        return (self.folder / "traces" / f".{key}").resolve()

    def record(self, key: str) -> dict[str, Any] | None:
        return _read_json(self._cell(key))

    def is_current(self, key: str) -> bool:
        """Whether a job is stored, and every file that it was seen to read is as it was."""
        record = self.record(key)
        used = record.get("used", {}) if record else {}
        return bool(record) and all(self._hashes.of(Path(path)) == used[path] for path in used)

    def forget(self, key: str) -> None:
        self._cell(key).unlink(missing_ok=True)
        shutil.rmtree(self.trace(key), ignore_errors=True)

    def keep(self, key: str, outcome: Outcome) -> None:
        """The record goes last: a job counts as finished only when all of it is here."""
        if outcome.checkpoint:
            make_folder(self.checkpoint(key).parent)
            with atomic(self.checkpoint(key)) as scratch:
                scratch.write_bytes(outcome.checkpoint)
        if self.unfinished_trace(key).exists():
            self.unfinished_trace(key).rename(self.trace(key))
        make_folder(self._cell(key).parent)
        write_json(self._cell(key), outcome.record)

    def _cell(self, key: str) -> Path:
        return self.folder / "cells" / f"{key}.json"


def _read_json(path: Path) -> dict[str, Any] | None:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    return content if isinstance(content, dict) else None
