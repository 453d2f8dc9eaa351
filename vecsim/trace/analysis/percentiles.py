"""Exact percentiles of more values than memory holds, in two passes."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from vecsim.columns import Array, pair_key, run_starts

# Non-negative floats sort as their bits do. The top 20 bits make bins about 0.2% wide.
_BIN_BITS = 20
_BIN_SHIFT, _BIN_MASK = 63 - _BIN_BITS, (1 << _BIN_BITS) - 1
_SIEVE = 65_521  # a prime
_FEW = 1024  # values; to sort so few is quicker than to bin them


class Percentiles:
    """The first pass finds which bins hold the wanted ranks, and the second keeps only those.

    Each value is in a cell, and `groups_of` cells gives rows of the groups that they count in.
    """

    def __init__(self, groups_of: Callable[[Array], Array]) -> None:
        self._groups_of, self._by_cell = groups_of, _Tally(np.int64)

    def add(self, cell: Array, values: Array) -> None:
        """The first pass, over some of the values."""
        self._by_cell.add(_bin(cell, values))

    def find(
        self, again: Iterable[tuple[Array, Array]], groups: int, levels: Sequence[float]
    ) -> Array:
        """Given `again` all that was added: a row of percentiles for each group, as
        `numpy.percentile` would give; NaN if it is empty. Values may be infinite."""
        by_cell, table = self._by_cell, np.full((groups, len(levels)), np.nan)
        if not len(by_cell.keys):
            return table
        group = self._groups_of(by_cell.keys >> _BIN_BITS)
        counts = np.concatenate([by_cell.counts] * len(group))
        sizes = np.bincount(group.ravel(), counts, groups).astype(np.int64)
        filled = sizes.nonzero()[0]
        within = (sizes[filled, None] - 1) * np.array(levels) / 100
        # Ranks count through all groups, one after the other.
        first_rank = (sizes.cumsum() - sizes)[filled, None]
        ranks = first_rank + np.array([np.floor(within), np.ceil(within)]).astype(np.int64)
        if by_cell.counts.sum() <= _FEW:
            keys = np.concatenate([pair_key(*self._in_groups(*each)) for each in again])
            low, high = np.sort(keys).imag[ranks]
        else:
            low, high = self._search_bins(again, group, counts, ranks)
        with np.errstate(invalid="ignore"):
            table[filled] = np.where(high < np.inf, low + (high - low) * (within % 1), np.inf)
        return table

    def _search_bins(
        self, again: Iterable[tuple[Array, Array]], group: Array, counts: Array, ranks: Array
    ) -> Array:
        """The values at `ranks`, given the `group`s and `counts` of each cell's bins."""
        by_cell, bins = self._by_cell, _Tally(np.int64)
        in_groups = (group << _BIN_BITS) + (by_cell.keys & _BIN_MASK)
        bins.add(in_groups.ravel(), counts)
        wanted = np.searchsorted(bins.counts.cumsum(), ranks, "right")
        kept = np.zeros(len(bins.keys), bool)
        kept[wanted] = True
        needed = by_cell.keys[kept[bins.keys.searchsorted(in_groups)].any(axis=0)]
        # A small hash table sifts out nearly all other values far more quickly than a search.
        sieve = np.zeros(_SIEVE, bool)
        sieve[needed % _SIEVE] = True
        kept_keys = bins.keys[kept]
        exact = _Tally(complex)  # complex numbers sort by group, then by value
        for cell, values in again:
            near = sieve[_bin(cell, values) % _SIEVE].nonzero()[0]
            group, values = self._in_groups(cell[near], values[near])
            keys = _bin(group, values)
            keep = kept_keys.take(kept_keys.searchsorted(keys), mode="clip") == keys
            exact.add(pair_key(group[keep], values[keep]))
        passed_over = (bins.counts * ~kept).cumsum()[wanted]
        return exact.keys.imag[np.searchsorted(exact.counts.cumsum(), ranks - passed_over, "right")]

    def _in_groups(self, cell: Array, values: Array) -> tuple[Array, Array]:
        """Each value once for each of its groups, beside that group."""
        group = self._groups_of(cell)
        return group.ravel(), np.concatenate([values] * len(group))


def _bin(group: Array, values: Array) -> Array:
    bins = np.abs(values).view(np.int64) >> _BIN_SHIFT
    return (group.astype(np.int64, copy=False) << _BIN_BITS) + bins


class _Tally:
    """How often each key was seen, in order of key."""

    def __init__(self, key_type: type) -> None:
        self.keys: Array = np.empty(0, key_type)
        self.counts: Array = np.empty(0, np.int64)

    def add(self, keys: Array, counts: Array | None = None) -> None:
        """Count `keys`: each once, or as often as `counts` says."""
        if counts is None:
            keys, counts = np.unique(keys, return_counts=True)
            if not len(self.keys):
                self.keys, self.counts = keys, counts
                return
        keys, counts = np.concatenate([self.keys, keys]), np.concatenate([self.counts, counts])
        order = keys.argsort(kind="stable")  # which merges sorted runs in linear time
        first = run_starts(keys[order]).nonzero()[0]
        self.keys, self.counts = keys[order[first]], np.add.reduceat(counts[order], first)
