"""Writing a run in formats that other programs read."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa

from vecsim.arguments import checked
from vecsim.errors import VecsimError, suggest
from vecsim.ownership import claim_output, writing
from vecsim.replacing import all_or_nothing
from vecsim.report.geojson import LAYERS, frame_of, write_geojson
from vecsim.report.perfetto import write_perfetto
from vecsim.report.text_files import write_csv, write_json_lines
from vecsim.trace.analysis.query import Query
from vecsim.trace.reader import Period, Trace
from vecsim.trace.run_like import RunLike, as_trace
from vecsim.trace.storage import schema
from vecsim.trace.storage.arrow import numbers, to_numpy

_SUFFIXES = {"csv": ".csv", "jsonl": ".jsonl", "perfetto": ".json", "geojson": ".geojson"}
_TABLES = "tasks", "parts", "events"
_MAP = "map"  # both layers in one file


@checked
def export(
    run: RunLike,
    out: str | os.PathLike[str] | None = None,
    formats: Sequence[str] | str = (),
    tables: Sequence[str] | str = (),
    *,
    since: float | None = None,
    until: float | None = None,
    force: bool = False,
) -> list[Path]:
    """Write a run's tables for other programs, and return the paths of the files.

    :param run: A `Result`, a `Trace`, or the path of a run's folder.
    :param out: A folder, by default `export` in the run's folder. It may also be one file, whose
        suffix then gives the format.
    :param formats: Any of `csv` (the default), `jsonl`, `perfetto` and `geojson`.
    :param tables: Any of `tasks`, `parts`, `events`, `charges` and `features/<name>`; for GeoJSON,
        `sites` and `misses`. By default all are written.
    :param since: Leave out the tasks that were settled before this time (s), and earlier rows of
        the other tables.
    :param until: Leave out the tasks that were made after this time (s), and later rows of the
        other tables.
    :param force: Whether files that vecsim wrote there before may be replaced.
    """
    trace = as_trace(run)
    during = -math.inf if since is None else since, math.inf if until is None else until
    target = trace.folder / schema.EXPORT if out is None else Path(out)
    logged = [name for name in trace.table_names if name not in schema.TABLES]
    chosen = _known("table", tables, [*_TABLES, "charges", *logged, *LAYERS])
    charged = any(map(len, trace.table_pieces("charges")))
    usual = [*_TABLES, *["charges"] * charged, *logged]
    plan = _plan(target, _known("format", formats, [*_SUFFIXES]), chosen, usual)
    for format, table in plan.values():
        if format == "geojson":
            frame_of(trace)
        if format != "perfetto" and (format == "geojson") != (table in (*LAYERS, _MAP)):
            raise VecsimError(
                f"the table {table} cannot be written as {format}; geojson takes sites and misses, "
                "and csv and jsonl take the others."
            )
    for path in plan:
        claim_output(path, force, named=path == target)
    with all_or_nothing(), ExitStack() as renames:
        for path, (format, table) in plan.items():
            scratch = renames.enter_context(writing(path, path != target or trace.holds(path)))
            if format == "perfetto":
                write_perfetto(trace, during, scratch)
            elif format == "geojson":
                write_geojson(trace, LAYERS if table == _MAP else [table], during, scratch)
            else:
                pieces = _pieces(trace, table, during)
                (write_csv if format == "csv" else write_json_lines)(pieces, scratch)
    return list(plan)


def _known(what: str, given: Sequence[str] | str, known: Sequence[str]) -> list[str]:
    names = [
        name if name in known else name.lower()
        for name in ([given] if isinstance(given, str) else given)
    ]
    for name in names:
        if name not in known:
            raise VecsimError(f"unknown {what} '{name}'; {suggest(name, known)}")
    return names


def _plan(
    out: Path, formats: list[str], tables: list[str], usual: list[str]
) -> dict[Path, tuple[str, str]]:
    for format, suffix in _SUFFIXES.items():
        if out.suffix.lower() == suffix and not out.is_dir():
            if len(formats) > 1 or len(tables) > 1:
                raise VecsimError(f"{out} can hold one table in one format; give `out` a folder.")
            format = (formats or [format])[0]
            return {out: (format, (tables or [_MAP if format == "geojson" else "tasks"])[0])}
    return {
        out / f"{table.replace('/', '-')}{_SUFFIXES[format]}": (format, table)
        for format in formats or ["csv"]
        for table in (
            [format]
            if format == "perfetto"
            else tables or (LAYERS if format == "geojson" else usual)
        )
    }


def _pieces(trace: Trace, table: str, during: Period) -> Iterator[pa.Table]:
    if table == "tasks":
        return _tasks(trace, during)
    if table == "parts":
        return _parts(trace, during)
    return trace.event_pieces(during) if table == "events" else _logged(trace, table, during)


def _logged(trace: Trace, table: str, during: Period) -> Iterator[pa.Table]:
    for piece in trace.table_pieces(table):
        time = to_numpy(piece["time"])
        yield piece.filter(numbers((time >= during[0]) & (time <= during[1])))


def _parts(trace: Trace, during: Period) -> Iterator[pa.Table]:
    tasks = trace.columns("tasks", ["task", "created", "settled"])
    was_open = tasks.task[(tasks.created <= during[1]) & (tasks.settled >= during[0])]
    for piece in trace.table_pieces("parts"):
        yield piece.filter(numbers(np.isin(to_numpy(piece["task"]), was_open)))


def _tasks(trace: Trace, during: Period) -> Iterator[pa.Table]:
    for piece in trace.search(Query(until=during[1])).pieces():
        yield piece.filter(numbers(to_numpy(piece["settled"]) >= during[0]))
