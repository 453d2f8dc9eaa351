"""A table of equally long NumPy arrays: the form in which all bulk data moves."""

from collections.abc import Iterator, KeysView, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Columns:
    """Named arrays of one length. Read a column as `table.size` or `table["size"]`.

    `len(table)` counts rows, and `dict(table)` gives the columns.
    """

    def __init__(self, **columns: Array) -> None:
        self.__dict__ = columns

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Array: ...
        def __setattr__(self, name: str, value: Any) -> None: ...

    def __getitem__(self, name: str) -> Array:
        return self.__dict__[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.__dict__)

    def __len__(self) -> int:
        return len(next(iter(self.__dict__.values())))

    def __repr__(self) -> str:
        return f"Columns({len(self)} rows: {', '.join(self)})"

    def keys(self) -> KeysView[str]:
        return self.__dict__.keys()

    def take(self, rows: Array | slice) -> "Columns":
        """The rows picked by indices, a mask or a slice."""
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            rows = rows.nonzero()[0]  # search the mask once, not once per column
        return Columns(**{name: column[rows] for name, column in self.__dict__.items()})

    def where(self, mask: Array) -> "Columns":
        """Like `take`, but with no copy if the mask leaves nothing out."""
        return self if mask.all() else self.take(mask)

    def select(self, *names: str) -> "Columns":
        return Columns(**{name: self.__dict__[name] for name in names})

    def extended(self, **columns: Array) -> "Columns":
        """A table with these columns added or replaced."""
        return Columns(**self.__dict__ | columns)

    def rows(self, *names: str) -> list[tuple[Any, ...]]:
        """The named columns as tuples of Python numbers, which loops read faster than arrays."""
        return list(zip(*(self.__dict__[name].tolist() for name in names), strict=True))

    def read_only(self) -> "Columns":
        for column in self.__dict__.values():
            column.setflags(False)  # not writeable; by keyword it takes twice as long
        return self


def concat(tables: Sequence[Columns]) -> Columns:
    if len(tables) == 1:
        return tables[0]
    plain = [table.__dict__ for table in tables]
    return Columns(**{name: np.concatenate([each[name] for each in plain]) for name in plain[0]})


def take_from(tables: Sequence[Columns], rows: Array) -> Columns:
    """`concat(tables).take(rows)`, a column at a time, so that the whole is never in memory."""
    return Columns(**{name: np.concatenate([t[name] for t in tables])[rows] for name in tables[0]})


def pair_key(major: Array, minor: Array | float) -> Array:
    """A key that sorts and searches by `major`, then `minor`: NumPy orders complex numbers so."""
    key = major.astype(complex)
    key.imag = minor
    return key


def run_starts(values: Array) -> Array:
    """A mask of the elements that differ from the one before."""
    starts = np.empty(len(values), bool)
    starts[:1], starts[1:] = True, values[1:] != values[:-1]
    return starts


def grown(values: Array, length: int, fill: float) -> Array:
    """`values`, padded to at least `length`; doubling keeps repeated growth cheap."""
    if length <= len(values):
        return values
    return np.concatenate([values, np.full(max(length, len(values)), fill, values.dtype)])
