"""Whether a stored run is whole, so that no answer comes from a part of it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from vecsim.columns import concat
from vecsim.errors import VecsimError
from vecsim.model.codes import OUTCOMES
from vecsim.model.tolerance import INSTANT
from vecsim.scenario.scenario import Scenario
from vecsim.trace.analysis.handoffs import count_handoffs
from vecsim.trace.storage import schema
from vecsim.trace.storage.arrow import to_numpy
from vecsim.trace.storage.rows import coded
from vecsim.trace.storage.tables import (
    REMEDY,
    feature_tables,
    files_of,
    is_as_written,
    part_name,
    read_files,
    rows_in,
)

_NUMBER, _OPTIONAL = (int, float), (int, float, type(None))
_FIGURES = {
    "tasks": dict.fromkeys(["generated", *OUTCOMES], int),
    "latency": dict.fromkeys(["mean", "p50", "p95", "p99"], _OPTIONAL),
    **{name: {"total": _NUMBER, "mean": _OPTIONAL} for name in ("energy", "cost")},
    **dict.fromkeys(["on_time_rate", "offloaded_share"], _OPTIONAL),
}
_SUMMARY = {
    **_FIGURES,
    **dict.fromkeys(["status", "scenario", "policy"], str),
    **dict.fromkeys(["seed", "vehicles", "handoffs"], int),
    **dict.fromkeys(["duration", "warmup"], _NUMBER),
    **dict.fromkeys(["terminated", "backlog_growing"], bool),
    **dict.fromkeys(["classes", "servers"], dict),
}


def stored_summary(folder: Path) -> dict[str, Any] | None:
    """The run's summary, or None if that file is missing or damaged."""
    try:
        summary = json.loads((folder / schema.SUMMARY).read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    if not _fits(summary, _SUMMARY):
        return None
    features = summary.get("features", {})  # format 1 has none, and no charges and no price
    if not (
        _all_fit(summary.get("charges", {}), _NUMBER)
        and _all_fit(features, dict)
        and all(_all_fit(figures, _OPTIONAL) for figures in features.values())
        and ("price" not in summary or _fits(summary["price"], _FIGURES["cost"]))
    ):
        return None
    groups = [*summary["classes"].values(), *summary["servers"].values()]
    return summary if all(_fits(group, _FIGURES) for group in groups) else None


def _all_fit(values: Any, shape: Any) -> bool:
    return isinstance(values, dict) and all(_fits(each, shape) for each in values.values())


def _fits(value: Any, shape: Any) -> bool:
    if not isinstance(shape, dict):
        return isinstance(value, shape)
    return isinstance(value, dict) and all(
        key in value and _fits(value[key], each) for key, each in shape.items()
    )


def tables_of(folder: Path, manifest: Mapping[str, Any]) -> list[str]:
    """The names of a run's tables: those that every run has, and then its features'."""
    if listed := manifest.get("rows"):
        prefix = f"{schema.FEATURES}/"
        logged = [
            name
            for name in listed
            if name.startswith(prefix) and name.removeprefix(prefix).isidentifier() and listed[name]
        ]
    else:
        logged = feature_tables(folder) if manifest["version"] > 1 else []
    return [*schema.TABLES, *sorted(logged)]


def check_tables(folder: Path, manifest: Mapping[str, Any], scenario: Scenario) -> None:
    """Raise if a file of a table is missing, cut short, or not this run's.

    Damage inside a file is found by its checksums, when that part of the file is read.
    """
    closed, listed = manifest["status"] != "incomplete", manifest.get("rows")
    # Tasks are listed first, since a run that is still going writes them last.
    files = {table: files_of(folder, table) for table in tables_of(folder, manifest)}
    for table, paths in files.items():
        layout = schema.TABLES.get(table)
        if layout and all(column.since > manifest["version"] for column in layout.values()):
            continue  # a later format added this table
        rows = listed.get(table, []) if listed else None
        needed = max(len(paths), closed) if rows is None else len(rows)
        if rows is None and table == "parts":  # a file of parts goes with each file of tasks
            needed = max(needed, len(files["tasks"]))
        if rows is None and table == "tasks" and closed:
            needed = max(needed, len(files["parts"]))
        expected = [folder / table / part_name(index) for index in range(needed)]
        if strange := [path for path in paths if not path.stem[5:].isdigit()]:
            raise _not_of_the_run(strange[0])
        if missing := sorted(set(expected) - set(paths)):
            raise VecsimError(f"{missing[0]} is missing, so {folder} is not whole. {REMEDY}")
        if extra := sorted(set(paths) - set(expected)):
            raise _not_of_the_run(extra[0])
        for index, path in enumerate(paths):
            if (found := rows_in(path)) != (found if rows is None else rows[index]):
                raise VecsimError(f"{path} is damaged: it does not have the run's rows. {REMEDY}")
    if closed and not listed:
        _check_legs(folder, scenario)
        if summary := stored_summary(folder):
            _check_counts(folder, summary, scenario, manifest["stopped_at"])


def _not_of_the_run(path: Path) -> VecsimError:
    return VecsimError(f"{path} is not a file of this run, but would be read as one; move it away.")


def _check_counts(folder: Path, summary: Mapping[str, Any], scenario: Scenario, end: float) -> None:
    """Format 1 has no list of its files, so only its summary can show that a last one is lost."""
    tasks = sum(
        int((to_numpy(piece["created"]) >= scenario.warmup).sum())
        for piece in read_files(folder, "tasks", ["created"])
    )
    handoffs = sum(
        count_handoffs(coded(piece, scenario), min(end, summary["duration"]))
        for piece in read_files(folder, "world/serving")
    )
    for table, what, found, stated in (
        ("tasks", "tasks", tasks, summary["tasks"]["generated"]),
        ("world/serving", "handoffs", handoffs, summary["handoffs"]),
    ):
        if found != stated:
            raise VecsimError(
                f"{folder / table} holds {found:,} {what}, but the summary counts {stated:,}, so "
                f"{folder} is not whole. {REMEDY}"
            )


def _check_legs(folder: Path, scenario: Scenario) -> None:
    """A vehicle's movement must be stored up to the last time that an RSU took it on."""
    legs, changes = (
        concat([coded(piece, scenario) for piece in read_files(folder, table, columns)])
        for table, columns in (("world/legs", ["vehicle", "end"]), ("world/serving", None))
    )
    served = changes.take(changes.rsu >= 0)
    known_until = np.full(np.append(legs.vehicle, served.vehicle).max(initial=0) + 1, -np.inf)
    np.maximum.at(known_until, legs.vehicle, legs.end)
    if (served.time > known_until[served.vehicle] + INSTANT).any():
        raise VecsimError(f"{folder / 'world/legs'} ends early, so {folder} is not whole. {REMEDY}")


def unrecorded_files(folder: Path) -> list[Path]:
    """Of a run that has no record of its files, those whose content shows that they are its own."""
    paths = [folder / schema.MANIFEST, *([folder / schema.SUMMARY] * bool(stored_summary(folder)))]
    for table in schema.TABLES:
        paths += [
            path
            for index, path in enumerate(files_of(folder, table))
            if path.name == part_name(index) and is_as_written(path, table)
        ]
    return paths
