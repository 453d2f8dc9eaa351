"""Exact percentiles of more values than memory holds, in two passes."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from vecsim.columns import Array

# Non-negative floats sort as their bits do. The top 18 bits make bins about 1% wide.
_BIN_SHIFT = 45
_BINS = 1 << 18


class Percentiles:
    """The first pass finds which bins hold the wanted ranks, and the second keeps only those.

    Each value is in a cell, and `groups_of` cells gives rows of the groups that they count in.
    """

    def __init__(self, groups_of: Callable[[Array], Array]) -> None:
        self._groups_of, self._by_cell = groups_of, _Tally(np.empty(0, np.int64))

    def add(self, cell: Array, values: Array) -> None:
        self._by_cell.add(*np.unique(_bin(cell, values), return_counts=True))

    def find(
        self, again: Iterable[tuple[Array, Array]], groups: int, levels: Sequence[float]
    ) -> Array:
        """Given `again` all that was added: a row of percentiles for each group, as
        `numpy.percentile` would give; NaN if it is empty."""
        by_cell, bins = self._by_cell, _Tally(np.empty(0, np.int64))
        in_groups = self._groups_of(by_cell.keys // _BINS) * _BINS + by_cell.keys % _BINS
        bins.add(in_groups.ravel(), np.tile(by_cell.counts, len(in_groups)))
        sizes = np.bincount(bins.keys // _BINS, bins.counts, groups).astype(np.int64)
        table = np.full((groups, len(levels)), np.nan)
        filled = sizes.nonzero()[0]
        if not len(filled):
            return table
        within = (sizes[filled, None] - 1) * np.array(levels) / 100
        first_rank = (sizes.cumsum() - sizes)[filled, None]
        ranks = first_rank + np.array([np.floor(within), np.ceil(within)]).astype(np.int64)
        wanted = np.searchsorted(bins.counts.cumsum(), ranks, "right")

        kept = np.zeros(len(bins.keys), bool)
        kept[wanted] = True
        exact = _Tally(np.empty(0, complex))  # complex numbers sort by group, then by value
        needed = by_cell.keys[kept[bins.keys.searchsorted(in_groups)].any(axis=0)]
        for cell, values in again:
            near = np.isin(_bin(cell, values), needed)
            group, values = np.broadcast_arrays(self._groups_of(cell[near]), values[near])
            keep = kept[bins.keys.searchsorted(_bin(group, values))]
            exact.add(group[keep] + 1j * values[keep], np.ones(np.count_nonzero(keep)))
        passed_over = (bins.counts * ~kept).cumsum()[wanted]
        low, high = exact.keys.imag[
            np.searchsorted(exact.counts.cumsum(), ranks - passed_over, "right")
        ]
        table[filled] = low + (high - low) * (within % 1)
        return table


def _bin(group: Array, values: Array) -> Array:
    return group.astype(np.int64) * _BINS + (np.abs(values).view(np.int64) >> _BIN_SHIFT)


class _Tally:
    """How often each key was seen, in order of key."""

    def __init__(self, keys: Array) -> None:
        self.keys, self.counts = keys, np.empty(0, np.int64)

    def add(self, keys: Array, counts: Array) -> None:
        self.keys, where = np.unique(np.append(self.keys, keys), return_inverse=True)
        self.counts = np.bincount(where, np.append(self.counts, counts)).astype(np.int64)
