"""Naming the folder of a run, and its JSON files."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from vecsim.errors import VecsimError
from vecsim.files import atomic, file_name, make_folder
from vecsim.ownership import Record
from vecsim.replacing import remove_if_empty
from vecsim.trace.storage import schema


@contextmanager
def new_folder(parent: Path, *words: str) -> Iterator[Path]:
    """Create a folder named for the time and these words, which no other process has taken.

    If it is left empty, it is removed again.
    """
    made_parent = [] if parent.exists() else [parent]
    name = file_name(f"{datetime.now():%Y%m%d-%H%M%S}", *words)
    make_folder(parent)
    for attempt in count(1):
        folder = parent / (name if attempt == 1 else f"{name}-{attempt}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        except OSError as error:
            raise VecsimError(f"cannot create {folder}: {error.strerror}. Use `out`.") from error
        break
    try:
        yield folder
    finally:
        remove_if_empty(folder, *made_parent)


def write_json(path: Path, data: Any, record: Record | None = None) -> None:
    """Write the file whole or not at all, and through `record` if one is given."""
    with record.writing(path) if record else atomic(path) as scratch:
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


def holds_a_run(folder: Path) -> bool:
    """Whether `folder` has the manifest of a run."""
    try:
        read_manifest(folder)
    except VecsimError:
        return False
    return True
