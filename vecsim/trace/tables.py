"""Reading the Parquet tables of a run folder."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from vecsim.columns import Columns
from vecsim.errors import VecsimError
from vecsim.model.codes import LOCAL, OUTCOMES
from vecsim.trace import schema
from vecsim.trace.arrow import arrow_schema, to_codes, to_numpy


def read_files(
    folder: Path, table: str, columns: Sequence[str] | None = None, as_codes: Sequence[str] = ()
) -> Iterator[pa.Table]:
    """A table, file by file. The text columns in `as_codes` stay dictionaries."""
    for path in sorted((folder / table).glob("part-*.parquet")):
        try:
            with pq.ParquetFile(path, read_dictionary=as_codes) as file:
                piece = file.read(columns, use_threads=False)
            if piece.column_names != list(columns or schema.TABLES[table]):
                raise ValueError("its columns are not a run's")
        except (OSError, ValueError, KeyError, pa.ArrowException) as error:
            raise VecsimError(
                f"{path} is damaged ({error}). Restore it, or repeat the run."
            ) from None
        yield piece


def read_table(folder: Path, table: str) -> pa.Table:
    pieces = list(read_files(folder, table))
    return pa.concat_tables(pieces) if pieces else arrow_schema(schema.TABLES[table]).empty_table()


def summary_chunks(folder: Path, classes: Sequence[str]) -> Iterator[Columns]:
    """The columns that the summary needs, in the engine's codes."""
    plain, words = ["created", "settled", "latency", "energy", "cost"], ["class", "outcome", "target"]
    for piece in read_files(folder, "tasks", [*plain, *words, "server"], words):
        server = to_numpy(piece["server"])
        place = to_codes(piece["target"], schema.TARGETS).clip(min=0) + LOCAL
        yield Columns(
            **{name: to_numpy(piece[name]) for name in plain},
            task_class=to_codes(piece["class"], classes),
            outcome=to_codes(piece["outcome"], OUTCOMES),
            target=np.where(server >= 0, server, place),
        )
