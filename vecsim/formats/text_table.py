"""CSV as people save it: any separator, titles above the header, comments and totals."""

import csv
import io
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vecsim.columns import Array
from vecsim.errors import ScenarioError
from vecsim.formats.headers import ColumnFinder, Table
from vecsim.formats.known_tables import with_known_layout
from vecsim.formats.opening import MAX_ROWS, open_text, too_many_rows

_SEPARATORS = ",;\t| "
HEAD_LINES = 100  # in which the header must stand
_LONGEST_LINE = 2**17
_CHUNK = 50_000
_TOTALS = {"total", "totals", "grand total", "sum", "average"}
_REMARKS = "lines of titles, comments and totals"

# The separator, the number of lines before the data, the header, and each role's column.
_Start = tuple[str, int, list[str], dict[str, int]]


def read_text(finder: ColumnFinder) -> Table:
    """The columns that `finder` looks for, from a file of text."""
    with open_text(finder.path) as file:
        return read_lines(_lines(file, finder.path), finder)


def read_lines(lines: Iterator[str], finder: ColumnFinder, row_word: str = "line") -> Table:
    """The same from lines of text. `row_word` is what messages call one."""
    path = finder.path
    head = list(islice(lines, HEAD_LINES))
    finder, head = with_known_layout(finder, head)
    separator, skipped, header, places = find_header(head, finder)
    reader = _reader(chain(head[skipped:], lines), separator)
    left_out = {_REMARKS: sum(bool(line.strip(_SEPARATORS + "\r\n")) for line in head[:skipped])}
    first = header or next(_reader(head[skipped:], separator))
    left_out[_REMARKS] -= bool(header)
    rows = _data_rows(reader, header, first, skipped, path, left_out)
    places = finder.to_read(places, len(first))
    chunks: list[list[pa.Array]] = [[] for _ in places]
    numbers: list[Array] = []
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
    header = header or [f"column {each + 1}" for each in range(len(first))]
    signs = {"has_semicolons": semicolons, "has_decimal_commas": commas}
    return finder.cells(header, places, columns, line_numbers, left_out, row_word=row_word, **signs)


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


def find_header(head: list[str], finder: ColumnFinder) -> _Start:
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
    reader: Any,
    header: list[str],
    first: list[str],
    skipped: int,
    path: Path,
    left_out: dict[str, int],
) -> Iterator[list[Any]]:
    """Each as wide as the `first` row, and then given its line's number. Remarks are counted."""
    width = len(first)
    filled = max((place for place, cell in enumerate(first, 1) if cell.strip()), default=0)
    try:
        for row in reader:
            if not (row and "".join(row).strip()) or row == header:
                continue
            if _is_remark(row, filled):
                left_out[_REMARKS] += 1
                continue
            if len(row) != width:
                # SUMO writes a step without vehicles as a lone cell, and no cell of it can shift.
                if 1 < len(row) < filled or "".join(row[width:]).strip():
                    raise ScenarioError(
                        f"{path}, line {skipped + reader.line_num}: {len(row)} cells, and the "
                        f"{'header' if header else 'first row'} has {width}. Give every row all "
                        "its cells, even blank ones, and quote any that holds the separator."
                    )
                row += [""] * (width - len(row))
            row.append(skipped + reader.line_num)
            yield row
    except csv.Error as error:
        raise ScenarioError(
            f"{path}, line {skipped + reader.line_num}: {error}. Check its quotes."
        ) from None
