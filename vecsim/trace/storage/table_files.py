"""Writing one table of a run, as a folder of Parquet files."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from vecsim.trace.storage.destination import Destination
from vecsim.trace.storage.tables import part_name

_INCOMPRESSIBLE = "x", "y"  # repeats in these make compression slow, and save little
_SEARCHED = "task", "created", "settled"  # readers skip files by these ranges


class TableFiles:
    """The files of the table `name`. `rows` has the number of rows in each."""

    def __init__(self, destination: Destination, name: str) -> None:
        self._destination, self.name = destination, name
        self.folder = destination.folder / name
        self.rows: list[int] = []

    @property
    def paths(self) -> list[Path]:
        """The files so far, in order."""
        return [self.folder / part_name(index) for index in range(len(self.rows))]

    def append(self, table: pa.Table) -> None:
        """Write `table` as the next file."""
        self.write(self.folder / part_name(len(self.rows)), table)
        self.rows.append(table.num_rows)

    def write(self, path: Path, table: pa.Table) -> None:
        """Write or replace one file, whole or not at all."""
        fields = table.schema
        words = [field.name for field in fields if pa.types.is_dictionary(field.type)]
        whole = [field.name for field in fields if pa.types.is_integer(field.type)]
        plain = {*whole, *_INCOMPRESSIBLE}
        with self._destination.record.writing(path) as scratch:
            pq.write_table(
                table,
                scratch,
                compression={name: "none" if name in plain else "lz4" for name in fields.names},
                write_batch_size=max(table.num_rows, 1),
                use_dictionary=words,
                # Ids and indices take under a byte each this way, in half the time of compression.
                column_encoding=dict.fromkeys(whole, "DELTA_BINARY_PACKED"),
                write_statistics=[name for name in _SEARCHED if name in table.column_names],
                write_page_checksum=True,
                store_schema=False,  # so that dictionaries read back as plain text
            )
