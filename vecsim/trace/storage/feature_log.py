"""The table that a feature logs. Its columns are known only from its rows."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import pyarrow as pa

from vecsim.errors import VecsimError
from vecsim.files import make_folder
from vecsim.trace.storage.arrow import numbers, texts, widened
from vecsim.trace.storage.table_files import TableFiles
from vecsim.trace.storage.tables import read_logged_file

# In order, since a bool is also a whole number, and a whole number is also a real one.
_TYPES = (bool | np.bool_, "bool"), (Integral, "int64"), (Real, "float64"), (str, "string")
_IN_WORDS = {"bool": "booleans", "int64": "numbers", "float64": "numbers", "string": "text"}


class FeatureLog:
    """The rows that `feature` has logged, on their way to `files`."""

    def __init__(self, feature: str, files: TableFiles) -> None:
        self._feature, self.files = feature, files
        self._types: dict[str, str] = {}  # by column, with `time` first
        self._waiting: list[pa.Table] = []
        self._stored_as: pa.Schema | None = None
        self.rows = 0  # that wait to be written

    def add(self, rows: Sequence[dict[str, Any]]) -> None:
        """Take in one or more rows; or, if any does not fit the table, refuse them all."""
        names = list(self._types or dict.fromkeys(["time", *rows[0]]))
        keys = set(names)
        for row in rows:
            if row.keys() != keys:
                raise self._refused(
                    f"a row with the keys {list(row)}, but its table has {names}",
                    "Give every row the same keys",
                )
        known = self._types or {"time": "float64"}
        columns = {name: [row[name] for row in rows] for name in names}
        types = {name: self._type(name, each, known.get(name)) for name, each in columns.items()}
        arrays = [self._array(name, each, types[name]) for name, each in columns.items()]
        self._waiting.append(pa.Table.from_arrays(arrays, names))
        self._types, self.rows = types, self.rows + len(rows)

    def flush(self) -> None:
        """Write the rows that wait, if there are any."""
        if not self._waiting:
            return
        layout = self._waiting[-1].schema  # a type only ever widens
        table = pa.concat_tables([widened(piece, layout) for piece in self._waiting])
        make_folder(self.files.folder)
        if layout != self._stored_as:
            # Whole numbers have become floats, and other programs need one type in all files.
            for path in self.files.paths:
                self.files.write(path, widened(read_logged_file(path), layout))
        self.files.append(table)
        self._waiting, self._stored_as, self.rows = [], layout, 0

    def _type(self, name: str, values: list[Any], so_far: str | None) -> str:
        found = {so_far} if so_far else set()
        for given in set(map(type, values)):
            stored = next((alias for kind, alias in _TYPES if issubclass(given, kind)), None)
            if stored is None:
                raise self._refused(
                    f"a {given.__name__} as '{name}'", "Log only numbers, booleans and text"
                )
            found.add(stored)
        if len(kinds := sorted({_IN_WORDS[each] for each in found})) > 1:
            raise self._refused(
                f"{' and '.join(kinds)} as '{name}'", "Log one kind of value under each key"
            )
        return "float64" if "float64" in found else found.pop()

    def _array(self, name: str, values: list[Any], stored: str) -> pa.Array:
        try:
            return texts(values) if stored == "string" else numbers(np.array(values, stored))
        except OverflowError:
            raise self._refused(
                f"a whole number of over 64 bits as '{name}'", "Log it as text"
            ) from None

    def _refused(self, what: str, remedy: str) -> VecsimError:
        return VecsimError(f"the feature '{self._feature}' logged {what}. {remedy}.")
