"""Columns as ranks among the pooled rows, and the levels that those are cut into."""

from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.samples import Floats, Indices

CODE_SCORES = np.linspace(-127.5, 127.5, 256) / 31
"""The normal score of each code. Equal steps of the score resolve the tails finely."""
_CODE_RANKS = np.array([NormalDist().cdf(score) for score in CODE_SCORES])


class ByteRanks(NamedTuple):
    """Some columns' ranks, each coded in a byte.

    Attributes:
        codes: Shape (columns, rows). Ties get that of their mean rank: an order would leak labels.
        ties: For each column, the pairs of rows that are equal in it.
    """

    codes: NDArray[np.uint8]
    ties: Indices

    @classmethod
    def of(cls, columns: NDArray[np.floating]) -> "ByteRanks":
        """Rank a (columns, rows) array."""
        rows, codes = columns.shape[1], np.empty(columns.shape, np.uint8)
        places = np.argsort(columns, axis=1) + rows * np.arange(len(columns))[:, None]
        ordered, rises = columns.take(places), np.ones(columns.shape, bool)
        rises[:, 1:] = ordered[:, 1:] > ordered[:, :-1]
        starts = np.flatnonzero(rises)
        sizes = np.diff(starts, append=columns.size)
        codes.put(places, _codes_by_rank(rows)[2 * (starts % rows) + sizes].repeat(sizes))
        return cls(codes, np.bincount(starts // rows, sizes * (sizes - 1) // 2).astype(np.intp))

    def levels(self, cuts: Floats) -> NDArray[np.uint8]:
        """Each row's level, when the columns are cut where these shares of the rows lie below.

        A column with no more distinct values than levels gets a level for each, evenly spread.
        """
        count, rows = len(cuts) + 1, self.codes.shape[1]
        levels = np.searchsorted(cuts, _CODE_RANKS).astype(np.uint8).take(self.codes)
        # Few values make many ties, so only such columns need a look.
        for at in np.flatnonzero(2 * self.ties >= rows * (rows // count - 1)):
            places = np.cumsum(np.bincount(self.codes[at]) > 0)
            if places[-1] <= count:
                levels[at] = ((places - 0.5) / places[-1] * count)[self.codes[at]]
        return np.asarray(levels)


@lru_cache(1)
def _codes_by_rank(rows: int) -> NDArray[np.uint8]:
    """The code of each rank, in steps of a half."""
    borders = (_CODE_RANKS[1:] + _CODE_RANKS[:-1]) / 2
    return np.searchsorted(borders, np.arange(2 * rows) / (2 * rows)).astype(np.uint8)


def as_written(columns: Floats) -> Floats:
    """A (columns, rows) array, rounded to float32 wherever that is fine enough for the column.

    Otherwise every value would differ between a sample stored as float32 and one as float64.
    """
    low, high = np.sort(columns)[:, [columns.shape[1] // 4, -1 - columns.shape[1] // 4]].T
    sizes, spread = np.abs(columns), np.where(high > low, high - low, np.ptp(columns, axis=1))
    fits = (sizes > 1e-30) & (sizes < np.minimum(1000 * spread, 1e30)[:, None])
    return np.where(fits, (columns * fits).astype(np.float32), columns)


def even_cuts(levels: int) -> Floats:
    """The cuts that make so many levels of equal size."""
    return np.arange(1, levels) / levels


def cuts_with_tails(levels: int, rows: int) -> Floats:
    """`even_cuts`, and more in the two outer levels, which leave ever fewer rows, down to four."""
    shares = 0.72 ** np.arange(1, 24) / levels
    shares = shares[shares * rows >= 4]
    return np.concatenate([shares[::-1], even_cuts(levels), 1 - shares])
