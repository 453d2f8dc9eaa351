"""A sheet of an Excel workbook, read as the CSV that it would be saved as."""

import csv
import io
import warnings
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import openpyxl

from vecsim.errors import ScenarioError, suggest
from vecsim.formats.headers import ColumnFinder, Table
from vecsim.formats.opening import open_bytes
from vecsim.formats.text_table import HEAD_LINES, find_header, read_lines


def read_workbook(finder: ColumnFinder) -> Table:
    """From the sheet that `layer` names, or else from the one that has the columns."""
    path, wanted, key = finder.path, finder.spec.layer, finder.request.key
    with open_bytes(path) as file:
        content = io.BytesIO(file.read())
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles that it skips
            book = openpyxl.load_workbook(content, read_only=True, data_only=True)
            sheets = {each.title: _lines(each) for each in book.worksheets}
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
    table.left_out["other sheets"] = len(sheets) - 1
    return table


def _has_columns(head: list[str], finder: ColumnFinder) -> bool:
    try:
        find_header(head, finder)
    except ScenarioError:
        return False
    return True


def _lines(sheet: Any) -> Iterator[str]:
    """One for each row, so that messages give the row's number. A row ends at its last value."""
    sheet.reset_dimensions()  # some programs state a wrong size
    width = 0
    for row in sheet.iter_rows(values_only=True):
        cells = ["" if each is None else " ".join(str(each).split()) for each in row]
        while cells and not cells[-1]:
            cells.pop()
        width = max(width, len(cells))
        line = io.StringIO()
        csv.writer(line, delimiter="\t").writerow(cells + [""] * (width - len(cells)))
        yield line.getvalue()
