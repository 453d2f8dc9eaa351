"""A sheet of an Excel workbook, read as the CSV that it would be saved as."""

import csv
import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice, repeat
from typing import Any

import openpyxl
from openpyxl.utils import range_boundaries

from vecsim.errors import ScenarioError, suggest
from vecsim.formats.headers import ColumnFinder, Table
from vecsim.formats.opening import open_bytes
from vecsim.formats.text_table import HEAD_LINES, find_header, read_lines

_UNCOMPUTED = "=..."  # stands for a formula with no stored value


def read_workbook(finder: ColumnFinder) -> Table:
    """From the sheet that `layer` names, or else from the one that has the columns."""
    path, wanted, key = finder.path, finder.spec.layer, finder.request.key
    with open_bytes(path) as file:
        content = io.BytesIO(file.read())
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles that it skips
            book = openpyxl.load_workbook(content, read_only=True, data_only=True)
            sheets = {each.title: _lines(_rows(each, content)) for each in book.worksheets}
            if wanted is not None and wanted not in sheets:
                raise ScenarioError(
                    f"{key}.layer: {path} has no sheet '{wanted}'; {suggest(wanted, sheets)}"
                )
            heads = {
                name: list(islice(sheets[name], HEAD_LINES))
                for name in sheets
                if wanted in (None, name)
            }
            fitting = [name for name, head in heads.items() if _has_columns(head, finder)]
            if len(fitting) > 1:
                raise ScenarioError(
                    f"{path} has several sheets that fit: {', '.join(fitting)}. "
                    f"Name one in {key}.layer."
                )
            name = next(iter(fitting or heads))
            table = read_lines(chain(heads[name], sheets[name]), finder, row_word="row")
    except ScenarioError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise ScenarioError(f"{path} is cut short or damaged ({error}). Save it again.") from None
    for column in table.values():
        remedy = "open the workbook in a spreadsheet program, and save it"
        column.refuse(column.matches("^=[.]{3}$"), "is a formula with no stored value", remedy)
    table.left_out["other sheets"] = len(sheets) - 1
    return table


def _has_columns(head: list[str], finder: ColumnFinder) -> bool:
    try:
        find_header(head, finder)
    except ScenarioError:
        return False
    return True


def _rows(sheet: Any, content: io.BytesIO) -> Iterator[list[Any]]:
    """Its values as a user sees them: a cell that is merged over rows counts in each of them."""
    with zipfile.ZipFile(content) as archive:  # for what openpyxl leaves out when it streams
        xml = archive.read(sheet._worksheet_path)
        is_from_script = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    merged: Any = defaultdict(list)  # by the top row: the column, and the bottom row
    for cells in re.findall(rb'mergeCell ref="([\w:]+)"', xml):
        left, top, _, bottom = range_boundaries(cells.decode())
        merged[top].append((left, bottom))
    written: Any = repeat(())
    if re.search(rb"[<:]f[ >]", xml):
        twin = openpyxl.load_workbook(content, read_only=True)[sheet.title]
        twin.reset_dimensions()
        written = twin.iter_rows()
    sheet.reset_dimensions()  # some programs state a wrong size
    above: dict[int, tuple[int, Any]] = {}  # by column: the last row of a merged cell, its value
    for number, (row, formulas) in enumerate(zip(sheet.iter_rows(), written, strict=False), 1):
        values = dict(enumerate((cell.value for cell in row), 1))
        for column, (cell, formula) in enumerate(zip(row, formulas, strict=False), 1):
            # XlsxWriter stores 0 for each formula, and asks that all be computed on opening.
            lacks_value = cell.value is None or (is_from_script and cell.value == 0)
            if formula.data_type == "f" and cell.data_type == "n" and lacks_value:
                values[column] = _UNCOMPUTED
        above |= {column: (bottom, values.get(column)) for column, bottom in merged[number]}
        values |= {column: value for column, (bottom, value) in above.items() if number <= bottom}
        yield [values.get(column) for column in range(1, max(values, default=0) + 1)]


def _lines(rows: Iterator[list[Any]]) -> Iterator[str]:
    """One for each row, so that messages give the row's number. A row ends at its last value."""
    width = 0
    for row in rows:
        cells = ["" if each is None else " ".join(str(each).split()) for each in row]
        while cells and not cells[-1]:
            cells.pop()
        width = max(width, len(cells))
        line = io.StringIO()
        csv.writer(line, delimiter="\t").writerow(cells + [""] * (width - len(cells)))
        yield line.getvalue()
