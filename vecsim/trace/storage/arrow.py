"""Between NumPy columns and Arrow tables.

`pyarrow.array` and `to_numpy` import pandas wherever it is installed, which would double the
start-up of a short run. Going through buffers does not, and copies nothing.
"""

from collections.abc import Mapping, Sequence
from keyword import iskeyword

import numpy as np
import pyarrow as pa

from vecsim.columns import Array, Table
from vecsim.errors import VecsimError
from vecsim.trace.storage.schema import Column, layout


def arrow_schema(columns: Mapping[str, Column], text_as_codes: bool = False) -> pa.Schema:
    text = pa.dictionary(pa.int32(), pa.string()) if text_as_codes else pa.string()
    return pa.schema(
        (name, text if column.type == "string" else pa.type_for_alias(column.type))
        for name, column in columns.items()
    )


def numbers(values: Array, valid: Array | np.bool_ | None = None) -> pa.Array:
    """An Arrow array that is null where `valid` is false or, by default, at NaN."""
    if valid is None and values.dtype.kind == "f":
        valid = ~np.isnan(values)
    mask = None if valid is None or valid.all() else _bits(valid)
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [mask, data])


def texts(words: Sequence[str]) -> pa.Array:
    encoded = [word.encode() for word in words]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(words), buffers)


def labels(codes: Array, words: Sequence[str], valid: Array | None = None) -> pa.Array:
    """`words[code]` for each code, kept as a dictionary."""
    indices = numbers(codes.astype(np.int32), valid)
    return pa.DictionaryArray.from_arrays(indices, texts(words))


def to_arrow(table: Table) -> pa.Table:
    """One of the schema's tables, each of whose columns is a NumPy array or already Arrow's.

    In a NumPy array, NaN becomes null if the column may have nulls.
    """
    fields, arrays = [], []
    kind: type = type(table)
    for name, column in layout(kind).items():
        values = table[f"{name}_" if iskeyword(name) else name]
        if isinstance(values, np.ndarray):
            values = numbers(
                values.astype(column.type, copy=False), None if column.null else np.True_
            )
        fields.append(pa.field(name, values.type, column.null))
        arrays.append(values)
    return pa.Table.from_arrays(arrays, schema=pa.schema(fields))


def widened(table: pa.Table, types: pa.Schema) -> pa.Table:
    """`table` with floats for whole numbers wherever `types` has them, rounded if they must be."""
    return table if table.schema == types else table.cast(types, safe=False)


def to_numpy(column: pa.ChunkedArray | pa.Array) -> Array:
    """Numbers, with NaN (or -1 in whole numbers, and False in flags) where Arrow has none."""
    if not len(column):
        return np.empty(0, str(column.type).replace("double", "float64"))
    array = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    window = slice(array.offset, array.offset + len(array))
    validity, data = array.buffers()
    if pa.types.is_boolean(array.type):
        flags = _unpack(data)[window]
        return flags & _unpack(validity)[window] if array.null_count else flags
    kind = "f" if pa.types.is_floating(array.type) else "i"
    values = np.frombuffer(data or b"", f"{kind}{array.type.byte_width}", window.stop)[window]
    if not array.null_count:
        return values
    return np.where(_unpack(validity)[window], values, np.nan if kind == "f" else -1)


def words_of(column: pa.ChunkedArray) -> tuple[Array, list[str]]:
    """A dictionary column's codes (-1 where it is null), and the words that they stand for."""
    if not len(column):
        return np.empty(0, int), []
    array = column.combine_chunks()
    return to_numpy(array.indices), array.dictionary.to_pylist()


def to_codes(column: pa.ChunkedArray, words: Sequence[str]) -> Array:
    """The inverse of `labels`; -1 where it is null."""
    codes, stored = words_of(column)
    if strange := set(stored) - set(words):
        raise VecsimError(f"the run's tables and its manifest disagree about '{min(strange)}'.")
    first = {word: code for code, word in reversed(list(enumerate(words)))}
    return np.array([*map(first.__getitem__, stored), -1])[codes]


def _bits(flags: Array | np.bool_) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def _unpack(bits: pa.Buffer | None) -> Array:
    return np.unpackbits(np.frombuffer(bits or b"", np.uint8), bitorder="little").view(bool)
