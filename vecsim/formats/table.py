"""The one reader of tables, CSV or Parquet: it finds the header and the columns asked for."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vecsim.columns import Array
from vecsim.errors import ScenarioError, suggest
from vecsim.formats.cells import Cells
from vecsim.formats.opening import MAX_ROWS, format_of, open_bytes, open_text, too_many_rows
from vecsim.scenario.tables import TableFile

_SEPARATORS = ",;\t| "
_HEAD_LINES = 100  # in which the header must stand
_LONGEST_LINE = 2**17
_CHUNK = 50_000
_UNIT_IN_BRACKETS = re.compile(r"(.*?)\s*[(\[]([^()\[\]]*)[)\]]\s*", re.DOTALL)
_UNIT_AS_ENDING = re.compile(r"(.+)[_ ](s|ms|m|km|kmh|[kmg]?hz|[kmg]?bits?|bytes)", re.IGNORECASE)
_TOTALS = {"total", "totals", "grand total", "sum", "average"}
NO_COLUMN = "none"

# The separator, the number of lines before the data, the header if any, and each role's column.
_Start = tuple[str, int, list[str], dict[str, int]]


@dataclass(frozen=True)
class Request:
    """What to look for in a table."""

    key: str  # of the section that names the file
    names: Mapping[str, Sequence[str]]  # for each role, its usual headers, the likeliest first
    needs: Sequence[Sequence[str]]  # any one of these groups of roles


def read_table(path: Path, spec: TableFile, request: Request) -> dict[str, Cells]:
    """By role, the columns that were found. Blank rows, comments and totals are passed over."""
    finder = _Finder(path, spec, request)
    if format_of(path, ("text", "parquet"), "a CSV or Parquet table") == "parquet":
        return _read_parquet(finder)
    return _read_text(finder)


def _split_unit(header: str) -> tuple[str, str]:
    match = _UNIT_IN_BRACKETS.fullmatch(header) or _UNIT_AS_ENDING.fullmatch(header.strip())
    return (match[1], match[2].strip()) if match else (header, "")


def _folded(header: str) -> str:
    return re.sub(r"[\W_]", "", header).lower()


class _Finder:
    def __init__(self, path: Path, spec: TableFile, request: Request) -> None:
        self.path, self.spec, self.request = path, spec, request
        given = {role: name for role, name in spec.columns if name is not None}
        self.mapped = {role: name for role, name in given.items() if name.lower() != NO_COLUMN}
        self.usual = {role: each for role, each in request.names.items() if role not in given}
        self.by_position = bool(self.mapped) and all(map(str.isdecimal, self.mapped.values()))

    def places(self, row: Sequence[str]) -> dict[str, int]:
        """Each role's column, if this row is the header."""
        whole, bare = (
            [_folded(each) for each in row],
            [_folded(_split_unit(each)[0]) for each in row],
        )

        def find(name: str) -> int | None:
            return next((each.index(name) for each in (whole, bare) if name in each), None)

        found = {
            role: int(name) - 1 if name.isdecimal() else find(_folded(name))
            for role, name in self.mapped.items()
        }
        for role, names in self.usual.items():
            free = (each for each in map(find, names) if each not in (None, *found.values()))
            found[role] = next(free, None)
        return {role: each for role, each in found.items() if each is not None and each < len(row)}

    def suffices(self, places: Mapping[str, int]) -> bool:
        has = places.keys()
        return has >= self.mapped.keys() and any(has >= set(group) for group in self.request.needs)

    def is_data(self, row: Sequence[str], places: Mapping[str, int]) -> bool:
        """Whether the cells that must hold numbers or times do."""
        needed = [
            row[places[role]] for group in self.request.needs for role in group if role in places
        ]
        return all(
            re.fullmatch(r"\s*[-+]?\.?\d[\d\s:./TZ+-]*([,eE][-+\d]+)?\s*", cell) for cell in needed
        )

    def refusal(self, row: Sequence[str]) -> ScenarioError:
        key, names = f"{self.request.key}.columns", [each.strip()[:30] for each in row[:20]]
        if missing := sorted(self.mapped.keys() - self.places(row).keys()):
            name = self.mapped[missing[0]]
            return ScenarioError(
                f"{self.path} has no column '{name}' ({key}.{missing[0]}); {suggest(name, names)}"
            )
        needs = ", or for ".join(map(" and ".join, self.request.needs))
        role = self.request.needs[0][-1]
        return ScenarioError(
            f"{self.path}: found no columns for {needs} among {', '.join(names)}. Name them under "
            f"{key}, like {{{role}: NAME}}, or by position from 1 if there is no header."
        )

    def cells(
        self,
        header: Sequence[str],
        places: Mapping[str, int],
        columns: Any,
        lines: Array,
        **more: Any,
    ) -> dict[str, Cells]:
        if not len(lines):
            raise ScenarioError(f"{self.path} has no rows below its header; add some.")
        folded, units = list(map(_folded, header)), dict(self.spec.units)
        cells = {}
        for (role, place), values in zip(places.items(), columns, strict=True):
            name = header[place].strip() if header else f"column {place + 1}"
            if (
                header
                and folded.count(folded[place]) > 1
                and not self.mapped.get(role, "").isdecimal()
            ):
                raise ScenarioError(f"{self.path} has two columns named '{name}'; rename one.")
            unit = units.get(role) or _split_unit(name)[1]
            cells[role] = Cells(
                self.path, self.request.key, role, name, unit, values, lines, **more
            )
        return cells


def _read_parquet(finder: _Finder) -> dict[str, Cells]:
    from pyarrow import parquet

    path = finder.path
    with open_bytes(path) as file:
        source = pa.BufferReader(file.read())
    try:
        stored = parquet.ParquetFile(source)
        if stored.metadata.num_rows > MAX_ROWS:
            raise too_many_rows(path)
        header = stored.schema_arrow.names
        if not finder.suffices(places := finder.places(header)):
            raise finder.refusal(header)
        table = stored.read([header[place] for place in places.values()])
        table.validate(full=True)
        columns = [table[header[place]] for place in places.values()]
    except (pa.ArrowException, OSError, UnicodeError, KeyError) as error:
        reason = str(error).splitlines()[0][:80]
        raise ScenarioError(f"{path} is cut short or damaged ({reason}). Write it again.") from None
    return finder.cells(header, places, columns, np.arange(len(table)) + 1, row_word="row")


def _read_text(finder: _Finder) -> dict[str, Cells]:
    path = finder.path
    with open_text(path) as file:
        lines = _lines(file, path)
        head = list(islice(lines, _HEAD_LINES))
        separator, skipped, header, places = _find_header(head, finder)
        reader = _reader(chain(head[skipped:], lines), separator)
        chunks: list[list[pa.Array]] = [[] for _ in places]
        numbers: list[Array] = []
        rows = _data_rows(reader, header, max(places.values()) + 1, skipped, path)
        while chunk := list(islice(rows, _CHUNK)):
            if len(numbers) * _CHUNK > MAX_ROWS:
                raise too_many_rows(path)
            numbers.append(np.array([row[-1] for row in chunk], np.int32))
            for column, place in zip(chunks, places.values(), strict=True):
                column.append(pa.array([row[place] for row in chunk], pa.string()))
    columns = [pa.chunked_array(each, pa.string()) for each in chunks]
    line_numbers = np.concatenate(numbers or [np.empty(0, int)])
    semicolons = separator == ";"
    commas = semicolons and any(
        pc.any(pc.match_substring_regex(each, r"^[-\d.\pZ]+,\d+\s*$")).as_py() for each in columns
    )
    return finder.cells(
        header, places, columns, line_numbers, has_semicolons=semicolons, has_decimal_commas=commas
    )


def _lines(file: io.TextIOWrapper, path: Path) -> Iterator[str]:
    while line := file.readline(_LONGEST_LINE):
        if len(line) == _LONGEST_LINE:
            raise ScenarioError(
                f"{path} has a line of over {_LONGEST_LINE:,} letters; is it a table?"
            )
        yield line


def _reader(lines: Any, separator: str) -> Any:
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _find_header(head: list[str], finder: _Finder) -> _Start:
    """A title may have a usual name in it too, so the row that best fits the data below wins."""
    candidates: list[tuple[tuple[bool, int], _Start]] = []
    near_misses = [((0, 0), list[str]())]
    for number, line in enumerate(head):
        for separator, row in _readings(line):
            places = finder.places(row)
            if not finder.suffices(places):
                near_misses += [((len(places), len(row)), row)] * (separator != " ")
            elif finder.by_position and finder.is_data(row, places) and line[0] != "#":
                if not any(fits for (fits, _), _ in candidates):
                    return separator, number, [], places
            else:
                below = (
                    each for each in _reader(head[number + 1 :], separator) if "".join(each).strip()
                )
                following: list[str] = next(below, [])
                fits = len(following) > max(places.values()) and finder.is_data(following, places)
                if fits or separator != " ":
                    candidates.append(((fits, len(places)), (separator, number + 1, row, places)))
    if not candidates:
        raise finder.refusal(max(near_misses, key=lambda each: each[0])[1])
    return max(candidates, key=lambda each: each[0])[1]


def _readings(line: str) -> list[tuple[str, list[str]]]:
    """The line as each separator would split it, the likeliest first."""
    rows: dict[str, list[str]] = {
        each: next(_reader([line.lstrip("#")], each), []) for each in _SEPARATORS
    }
    if any(len(rows[each]) > 1 for each in _SEPARATORS[:-1]):
        del rows[" "]
    # Decimal commas must not outvote the semicolons or tabs between them.
    return sorted(rows.items(), key=lambda each: (len(each[1]) == 1, each[0] == ","))


def _is_remark(row: list[str], width: int) -> bool:
    """A comment, or a spreadsheet's row of totals."""
    first = row[0]
    if first[:1] == "#":
        return len(row) < width or first[1:2] in " #"
    return first.lower().rstrip(": ") in _TOTALS


def _data_rows(
    reader: Any, header: list[str], width: int, skipped: int, path: Path
) -> Iterator[list[Any]]:
    """Each padded to `width`, and then given its line's number."""
    try:
        for row in reader:
            if not (row and "".join(row).strip()) or row == header or _is_remark(row, width):
                continue
            if header and len(row) > len(header) and "".join(row[len(header) :]).strip():
                raise ScenarioError(
                    f"{path}, line {skipped + reader.line_num}: {len(row)} cells, and the header "
                    f"has {len(header)}. Put quotes round a cell that holds the separator."
                )
            if len(row) < width:
                row += [""] * (width - len(row))
            row.append(skipped + reader.line_num)
            yield row
    except csv.Error as error:
        raise ScenarioError(
            f"{path}, line {skipped + reader.line_num}: {error}. Check its quotes."
        ) from None
