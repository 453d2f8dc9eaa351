"""Choosing and claiming the folder of a run."""

import json
import shutil
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from vecsim.errors import VecsimError
from vecsim.files import atomic, file_name, make_folder
from vecsim.trace import schema

_OURS = {schema.MANIFEST, schema.SUMMARY, *(table.split("/")[0] for table in schema.TABLES)}
_OURS |= {schema.REPORT, schema.FIGURES, schema.EXPORT}  # stale once the run is replaced


def new_folder(parent: Path, *words: str) -> Path:
    """Create a folder named for the time and these words, which no other process has taken."""
    name = file_name(f"{datetime.now():%Y%m%d-%H%M%S}", *words)
    make_folder(parent)
    for attempt in count(1):
        folder = parent / (name if attempt == 1 else f"{name}-{attempt}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        except OSError as error:
            raise VecsimError(f"cannot create {folder}: {error.strerror}. Use --out.") from error
        break
    return folder


def claim_folder(folder: Path, force: bool) -> None:
    """Make `folder` ready for a run. Even with `force`, only an earlier run's files are removed."""
    if folder.exists() and not folder.is_dir():
        raise VecsimError(f"{folder} is a file; give --out the name of a folder.")
    make_folder(folder)
    taken = VecsimError(f"{folder} already exists; choose another --out, or add --force.")
    present = {entry.name for entry in folder.iterdir()}
    if present and not force:
        raise taken
    if (in_the_way := sorted(present & _OURS)) and not _holds_a_run(folder):
        raise VecsimError(
            f"{folder} is not a run, and its {in_the_way[0]} would be lost; choose another --out."
        )
    try:
        # The manifest goes last, so that a folder half cleared is still known as a run.
        for name in sorted(in_the_way, key=lambda name: name == schema.MANIFEST):
            path = folder / name
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        (folder / "tasks").mkdir()  # of two runs that race for the folder, one fails here
    except FileExistsError:
        raise taken from None
    except OSError as error:
        raise VecsimError(f"cannot write in {folder}: {error.strerror}. Use --out.") from error


def write_json(path: Path, data: Any) -> None:
    with atomic(path) as scratch:
        scratch.write_text(json.dumps(data, indent=2, default=repr) + "\n", encoding="utf-8")


def read_manifest(folder: Path) -> dict[str, Any]:
    remedy = "Give a folder that `vecsim run` wrote."
    if not folder.is_dir():
        problem = "is not a folder" if folder.exists() else "does not exist"
        raise VecsimError(f"{folder} {problem}. {remedy}")
    try:
        manifest = json.loads((folder / schema.MANIFEST).read_bytes())
    except (OSError, ValueError, RecursionError):
        raise VecsimError(f"{folder} is not a run: it has no readable manifest. {remedy}") from None
    if not isinstance(manifest, dict) or manifest.get("format") != schema.FORMAT:
        raise VecsimError(f"{folder} is not a run: its manifest is another program's. {remedy}")
    return manifest


def _holds_a_run(folder: Path) -> bool:
    try:
        read_manifest(folder)
    except VecsimError:
        return False
    return True
