"""Arrow tables as CSV and JSON."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from vecsim.trace.storage.arrow import labels, words_of

_FORMULA_STARTS = "=", "+", "-", "@", "\t", "\r"


def write_csv(pieces: Iterable[pa.Table], path: Path) -> None:
    with path.open("wb") as file:
        for index, piece in enumerate(pieces):
            csv.write_csv(
                _with_text(piece, _inert), file, csv.WriteOptions(include_header=not index)
            )


def write_json_lines(pieces: Iterable[pa.Table], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for piece in pieces:
            file.writelines(f"{line}\n" for line in json_objects(piece))


def json_objects(table: pa.Table) -> list[str]:
    """Each row as JSON. Arrow joins the columns ten times as fast as `json` dumps the rows."""
    fields: list[object] = []
    for name, column in zip(table.column_names, _with_text(table, json.dumps), strict=True):
        if pa.types.is_floating(column.type):  # JSON has no infinity
            column = pc.if_else(pc.is_finite(column), column, pa.nulls(len(column), column.type))
        fields += [f"{', ' if fields else '{'}{json.dumps(name)}: ", column.cast(pa.string())]
    joined = pc.binary_join_element_wise(
        *fields, "}", "", null_handling="replace", null_replacement="null"
    )
    return joined.to_pylist()


def _inert(text: str) -> str:
    """A spreadsheet would run text that begins like a formula, unless an apostrophe leads it."""
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) else text


def _with_text(table: pa.Table, change: Callable[[str], str]) -> pa.Table:
    for index, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
        if pa.types.is_string(column.type) or pa.types.is_dictionary(column.type):
            codes, words = words_of(column.dictionary_encode())
            changed = labels(codes, list(map(change, words)), codes >= 0)
            table = table.set_column(index, name, changed.cast(pa.string()))
    return table
