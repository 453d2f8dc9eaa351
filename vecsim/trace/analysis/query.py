"""Picking stored tasks by their columns, reading no more than it takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from vecsim.columns import Array, Columns, concat
from vecsim.errors import VecsimError, suggest
from vecsim.model.codes import OUTCOMES
from vecsim.trace.storage import schema
from vecsim.trace.storage.arrow import numbers, to_numpy, words_of
from vecsim.trace.storage.tables import as_plain_text, files_of, read_file

Values = str | int | Sequence[str | int] | None


@dataclass(frozen=True)
class Query:
    """Tasks that match every filter given. A filter of several values matches any of them."""

    outcome: Values = None
    task_class: Values = None
    vehicle: Values = None  # by number, or by its name in a replayed trace
    server: Values = None
    target: Values = None
    since: float | None = None  # by the time of creation
    until: float | None = None
    sort: str = "task"  # a column; nulls come last either way
    descending: bool = False
    limit: int | None = None


@dataclass(frozen=True)
class Matches:
    count: int  # before the limit
    folder: Path
    places: Columns  # the file and row of each, in order

    def pieces(self) -> Iterator[pa.Table]:
        """The rows in order; a long list in the order of the files is never all in memory."""
        paths, places = files_of(self.folder, "tasks"), self.places
        order = np.argsort(places.file, kind="stable")
        files, first = np.unique(places.file[order], return_index=True)
        pieces = (
            read_file(paths[file], "tasks").take(numbers(rows))
            for file, rows in zip(files, np.split(places.row[order], first[1:]), strict=False)
        )
        if not len(places):
            yield read_file(None, "tasks")
        elif (np.diff(places.file) >= 0).all():
            yield from pieces
        else:
            yield pa.concat_tables(pieces).take(numbers(np.argsort(order)))

    def table(self) -> pa.Table:
        return pa.concat_tables([as_plain_text(piece, "tasks") for piece in self.pieces()])


def search(folder: Path, query: Query, classes: Sequence[str], named_vehicles: bool) -> Matches:
    if query.sort not in schema.TASKS:
        raise VecsimError(f"cannot sort by '{query.sort}'; {suggest(query.sort, schema.TASKS)}")
    if query.limit is not None and query.limit < 0:
        raise VecsimError(f"`limit` must be at least 0, but is {query.limit}.")
    filters = _filters(query, classes, named_vehicles)
    needed = list(dict.fromkeys(["task", "created", query.sort, *filters]))
    none = np.empty(0, int)
    best, count = [Columns(file=none, row=none, task=none, key=np.empty(0))], 0
    sort_words: dict[str, int] = {}
    for file, path in enumerate(files_of(folder, "tasks")):
        piece = read_file(path, "tasks", needed)
        created = to_numpy(piece["created"])
        keep = created >= (query.since or 0)
        if query.until is not None:
            keep &= created <= query.until
        for name, values in filters.items():
            keep &= _is_among(piece[name], values)
        row = keep.nonzero()[0]
        count += len(row)
        key = _sort_key(piece[query.sort], sort_words)[row]
        best.append(
            Columns(file=0 * row + file, row=row, task=to_numpy(piece["task"])[row], key=key)
        )
        if query.limit is not None:
            best = [_first(concat(best), query, list(sort_words))]
    return Matches(count, folder, _first(concat(best), query, list(sort_words)))


def _first(found: Columns, query: Query, words: list[str]) -> Columns:
    key = found.key
    if words:  # the key numbers the words as they were met, so rank them
        ranks = np.append(np.argsort(np.argsort(words)), np.nan)
        key = ranks[np.nan_to_num(key, nan=-1).astype(int)]
    key = -key if query.descending else key
    if query.limit and query.limit < len(found):
        near = ~(key > np.partition(key, query.limit)[query.limit])  # far quicker than sorting all
        found, key = found.take(near), key[near]
    return found.take(np.lexsort((found.task, key))[: query.limit])


def _sort_key(column: pa.ChunkedArray, met: dict[str, int]) -> Array:
    if pa.types.is_dictionary(column.type):
        codes, words = words_of(column)
        return np.array([*(met.setdefault(word, len(met)) for word in words), np.nan])[codes]
    values = to_numpy(column)
    return np.where(values < 0, np.nan, values) if values.dtype.kind == "i" else values


def _is_among(column: pa.ChunkedArray, values: list[str | int]) -> Array:
    if not pa.types.is_dictionary(column.type):
        return np.isin(to_numpy(column), values)
    codes, words = words_of(column)
    return np.array([*(word in values for word in words), False])[codes]


def _filters(query: Query, classes: Sequence[str], named: bool) -> dict[str, list[str | int]]:
    filters: dict[str, list[str | int]] = {}
    for name, given, known in (
        ("outcome", query.outcome, OUTCOMES),
        ("class", query.task_class, classes),
        ("target", query.target, schema.TARGETS),
    ):
        if values := _listed(given):
            filters[name] = [_known(name, str(value), known) for value in values]
    vehicles = _listed(query.vehicle)
    if named and any(isinstance(each, str) for each in vehicles):
        filters["vehicle_name"], vehicles = list(map(str, vehicles)), []
    for name, values in ("vehicle", vehicles), ("server", _listed(query.server)):
        for value in values:
            if not str(value).isdecimal():
                raise VecsimError(f"this run's {name}s have numbers, and '{value}' is not one.")
            filters.setdefault(name, []).append(int(value))
    return filters


def _listed(given: Values) -> list[str | int]:
    return [] if given is None else np.atleast_1d(np.array(given, object)).tolist()


def _known(name: str, value: str, known: Sequence[str]) -> str:
    folded = {word.lower(): word for word in known}
    if found := value if value in known else folded.get(value.lower().replace("-", "_")):
        return found
    raise VecsimError(f"this run has no {name} '{value}'; {suggest(value, known)}")
