"""Columns as ranks among the pooled rows, and the levels that those are cut into."""

from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.ranks import normal_scores
from kernellearn.samples import Floats, Indices

CODES, CODES_PER_SPREAD = 256, 31
CODE_SCORES = (np.arange(CODES) - (CODES - 1) / 2) / CODES_PER_SPREAD
"""The normal score of each code. Equal steps of the score resolve the tails finely."""

_RANKS_BETWEEN_CODES = np.array(
    [NormalDist().cdf(z) for z in CODE_SCORES[1:] - 0.5 / CODES_PER_SPREAD]
)

# The chance that two rows are equal if half of the rows are rounded to 1/7,000 of the spread.
_COARSE = 1e-5
SPIKE = 6
"""This many equal values are worth a look in any column."""


class Ties(NamedTuple):
    """One column's rows, sorted into runs of equal values.

    Attributes:
        order: The rows, from the least value up.
        values: The distinct values, rising.
        starts: Where in `order` each one's rows start.
        sizes: How many rows have each.
    """

    order: Indices
    values: Floats
    starts: Indices
    sizes: Indices

    @classmethod
    def of(cls, column: Floats) -> "Ties":
        """Sort `column`. Values are equal if float32 holds them so and is fine enough for them.

        Otherwise every value would differ between a sample stored as float32 and one as float64.
        """
        order = np.argsort(column)
        ordered = column[order]
        rises = ordered[1:] > ordered[:-1]
        size, quarter = max(-ordered[0], ordered[-1]), len(column) // 4
        spread = (ordered[-1 - quarter] - ordered[quarter]) or (ordered[-1] - ordered[0])
        if 1e-30 < size < 1e30:
            single = ordered.astype(np.float32)
            rises &= (single[1:] > single[:-1]) | (np.abs(ordered[1:]) > 1000 * spread)
        firsts = np.flatnonzero(np.concatenate([[True], rises, [True]]))
        return cls(order, ordered[firsts[:-1]], firsts[:-1], np.diff(firsts))

    @property
    def coarse(self) -> bool:
        """Whether values repeat more often than those of a continuous column written to a file.

        Six digits are no loss of precision. The few most common values do not count here.
        """
        others = np.sort(self.sizes[self.sizes > 1])[:-3]
        rows = others.sum() + np.count_nonzero(self.sizes == 1)
        return bool(others @ (others - 1) > _COARSE * rows**2)

    def by_row(self, by_value: NDArray[np.integer | np.bool_]) -> NDArray[np.uint8]:
        """Each row's level, given each distinct value's."""
        levels = np.empty(len(self.order), np.uint8)
        levels[self.order] = np.repeat(by_value.astype(np.uint8), self.sizes)
        return levels

    def codes(self) -> NDArray[np.uint8]:
        """Each row's code. Ties share that of their mean rank: their order would leak labels."""
        return self.by_row(_codes_by_rank(len(self.order))[2 * self.starts + self.sizes])


@lru_cache(1)
def _codes_by_rank(rows: int) -> NDArray[np.uint8]:
    """The code of each rank, in steps of a half."""
    ranks = np.arange(2 * rows) / (2 * rows)
    return np.searchsorted(_RANKS_BETWEEN_CODES, ranks).astype(np.uint8)


@dataclass(frozen=True)
class ByteRanks:
    """Some columns' ranks, each coded in a byte.

    Attributes:
        codes: Shape (columns, rows).
        sizes: Shape (columns, codes): how many rows have each.
        repeats: For each column, whether it is coarse or has a spike.
    """

    codes: NDArray[np.uint8]
    sizes: Indices
    repeats: NDArray[np.bool_]

    @classmethod
    def of(cls, columns: Floats) -> "ByteRanks":
        """Rank a (columns, rows) array."""
        codes, repeats = np.empty(columns.shape, np.uint8), np.empty(len(columns), bool)
        for at, column in enumerate(columns):
            ties = Ties.of(column)
            codes[at], repeats[at] = ties.codes(), ties.sizes.max() >= SPIKE or ties.coarse
        return cls(codes, np.array([np.bincount(own, minlength=CODES) for own in codes]), repeats)

    @classmethod
    def joined(cls, parts: list["ByteRanks"]) -> "ByteRanks":
        """The columns of all `parts`."""
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, columns: slice | Indices) -> "ByteRanks":
        return ByteRanks(self.codes[columns], self.sizes[columns], self.repeats[columns])

    def folded(self) -> "ByteRanks":
        """The same with the lower half mirrored onto the upper, so that both tails become one."""
        codes = np.maximum(self.codes, CODES - 1 - self.codes)
        sizes = (self.sizes + self.sizes[:, ::-1]) * (CODE_SCORES > 0)
        return ByteRanks(codes, sizes, self.repeats)

    def levels(self, cuts: Floats) -> NDArray[np.uint8]:
        """Each row's level, when the columns are cut at these normal scores."""
        levels = np.empty_like(self.codes)
        for own, codes, table in zip(levels, self.codes, self._levels_by_code(cuts), strict=True):
            table.take(codes, out=own, mode="clip")
        return levels

    def level_shares(self, cuts: Floats) -> Floats:
        """The share of the rows in each of the `levels`, with shape (columns, levels)."""
        members = self._levels_by_code(cuts)[:, None] == np.arange(len(cuts) + 1)[:, None]
        return np.asarray((members * self.sizes[:, None]).sum(axis=2) / self.codes.shape[1])

    def _levels_by_code(self, cuts: Floats) -> NDArray[np.uint8]:
        """A column with no more distinct values than levels gets a level for each."""
        own = np.cumsum(self.sizes > 0, axis=1) - 1
        few = own[:, -1:] <= len(cuts)
        return np.where(few, own.clip(0), np.searchsorted(cuts, CODE_SCORES)).astype(np.uint8)


def cuts_at(*shares: float) -> Floats:
    """The normal scores that have these shares of the rows below them."""
    return normal_scores(np.array(shares))


def tail_cuts(rows: int, start: float) -> Floats:
    """Cuts that leave the share `start` of the rows above them, then ever fewer, down to five."""
    shares = start * 0.78 ** np.arange(36)
    return cuts_at(*(1 - shares[(shares * rows >= 5) | (shares == start)]))
