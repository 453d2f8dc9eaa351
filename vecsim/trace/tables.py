"""Reading the Parquet tables of a run folder."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from vecsim.columns import Columns
from vecsim.errors import VecsimError
from vecsim.trace import schema
from vecsim.trace.arrow import arrow_schema
from vecsim.trace.rows import coded

_FOR_SUMMARY = (
    "created",
    "settled",
    "latency",
    "energy",
    "cost",
    "class",
    "outcome",
    "target",
    "server",
)


def read_files(
    folder: Path, table: str, columns: Sequence[str] | None = None
) -> Iterator[pa.Table]:
    """A table file by file, with its text as dictionaries; at least one piece, even if empty."""
    layout = schema.TABLES[table]
    columns = list(columns or layout)
    words = [name for name in columns if layout[name].type == "string"]
    paths = sorted((folder / table).glob("part-*.parquet"))
    if not paths:
        yield arrow_schema(layout).empty_table().select(columns)
    for path in paths:
        try:
            with pq.ParquetFile(path, read_dictionary=words) as file:
                piece = file.read(columns, use_threads=False)
            if piece.column_names != columns:
                raise ValueError("its columns are not a run's")
        except (OSError, ValueError, KeyError, pa.ArrowException) as error:
            raise VecsimError(
                f"{path} is damaged ({error}). Restore it, or repeat the run."
            ) from None
        yield piece


def read_table(folder: Path, table: str) -> pa.Table:
    plain = arrow_schema(schema.TABLES[table])
    return pa.concat_tables([piece.cast(plain) for piece in read_files(folder, table)])


def summary_chunks(folder: Path, classes: Sequence[str]) -> Iterator[Columns]:
    return (coded(piece, classes) for piece in read_files(folder, "tasks", _FOR_SUMMARY))
