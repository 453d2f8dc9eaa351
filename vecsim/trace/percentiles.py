"""Exact percentiles of more values than memory holds, in two passes."""

from collections.abc import Iterable, Sequence

import numpy as np

from vecsim.columns import Array

# Non-negative floats sort as their bits do. The top 18 bits make bins about 1% wide.
_BIN_SHIFT = 45
_BINS = 1 << 18


class Percentiles:
    """The first pass finds which bins hold the wanted ranks, and the second keeps only those."""

    def __init__(self) -> None:
        self._bins = _Tally(np.empty(0, np.int64))

    def add(self, group: Array, values: Array) -> None:
        self._bins.add(_bin(group, values))

    def find(
        self, again: Iterable[tuple[Array, Array]], groups: int, levels: Sequence[float]
    ) -> Array:
        """Given `again` all that was added: a row of percentiles for each group, as
        `numpy.percentile` would give; NaN if it is empty."""
        bins = self._bins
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
        for group, values in again:
            keep = np.isin(_bin(group, values), bins.keys[kept])
            exact.add(group[keep] + 1j * values[keep])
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

    def add(self, keys: Array) -> None:
        keys, counts = np.unique(keys, return_counts=True)
        self.keys, where = np.unique(np.append(self.keys, keys), return_inverse=True)
        self.counts = np.bincount(where, np.append(self.counts, counts)).astype(np.int64)
