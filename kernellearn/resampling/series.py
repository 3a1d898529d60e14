"""Columns of numbers in the order of their rows, and whether neighbours resemble each other."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from kernellearn.samples import Floats, Indices

_BATCH, _LEAST_BATCHES = 4, 24
_TINY = np.finfo(np.float64).tiny


@dataclass(frozen=True)
class Series:
    """Rows by columns, in pieces such as one for each sample. Each piece has a mean of its own.

    Attributes:
        starts: The first row of each piece.
    """

    values: Floats
    starts: Indices

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def lengths(self) -> Indices:
        """The rows in each piece."""
        return np.diff(self.starts, append=len(self))

    @cached_property
    def joined(self) -> NDArray[np.bool_]:
        """For each row but the last, whether the next one is in its piece."""
        joined = np.ones(len(self) - 1, bool)
        joined[self.starts[1:] - 1] = False
        return joined

    def pieces(self) -> list[Floats]:
        """The values of each piece."""
        return np.split(self.values, self.starts[1:])

    def means(self, values: Floats) -> Floats:
        """The mean in each piece of `values`, which have these rows."""
        return np.asarray(np.add.reduceat(values, self.starts) / self.lengths[:, None])

    def holding(self, values: Floats) -> "Series":
        """The same pieces with other values."""
        return Series(values, self.starts)

    def cut(self, rows: Indices) -> "Series":
        """This series with further pieces, which start at `rows`."""
        return Series(self.values, np.union1d(self.starts, rows[rows < len(self)]))

    def centred(self) -> "Series":
        """With a mean of 0 in each piece."""
        return self.holding(self.values - np.repeat(self.means(self.values), self.lengths, axis=0))

    def standardized(self) -> "Series":
        """With a mean of 0 in each piece and a variance of 1. What does not vary becomes 0."""
        values = self.centred().values
        spread = np.sqrt(_dot(values, values) / len(self))
        rounding = 1e-13 * np.abs(self.values[self.starts]).max(axis=0)
        return self.holding(values / np.where(spread > rounding, spread, np.inf))

    def features(self, reach: float = 1) -> "Series":
        """Each column's level, and then each column's spread, standardized.

        A soft clip, from `reach` median deviations on, keeps outliers from drowning the other rows.
        """
        values = self.values - _middle(self.values)
        sizes = np.abs(values)
        values /= np.maximum(sizes + reach * _middle(sizes), _TINY)
        return self.holding(np.hstack([values, np.abs(values)])).standardized()

    def batched(self, size: int) -> "Series":
        """The means of `size` rows at a time. The last batch of a piece may be shorter."""
        counts = -(-self.lengths // size)
        starts = np.cumsum(counts) - counts
        firsts = np.repeat(self.starts - size * starts, counts) + size * np.arange(counts.sum())
        return Series(self.cut(firsts).means(self.values), starts)

    def scales(self) -> Iterator[tuple[int, "Series"]]:
        """This series and ever coarser ones, each with the number of rows that one of its holds.

        Batches reveal a slow drift that noise hides from one row to the next.
        """
        step, series = 1, self
        yield step, series
        while len(series) >= _BATCH * max(_LEAST_BATCHES, 3 * len(self.starts)):
            step, series = _BATCH * step, series.batched(_BATCH).standardized()
            yield step, series

    def scores(self) -> tuple[Floats, float]:
        """The correlation of neighbours in standard errors: in each column, and in all together.

        The series must be standardized.
        """
        values = self.values
        products = values[1:] * values[:-1]
        products[self.starts[1:] - 1] = 0
        # Taking away a piece's own mean has lowered its sum of products by its mean square.
        sums = products.sum(axis=0) + self.means(values * values).sum(axis=0)
        # Dividing by the products' own size keeps two rare values that happen to be neighbours from
        # counting as strong evidence.
        sizes = np.sqrt(_dot(products, products) + 1)
        return sums / sizes, float(sums.sum() / np.sqrt(np.sum(products.sum(axis=1) ** 2) + 1))

    def resemblance(self, level: float) -> tuple[bool, Indices]:
        """Whether neighbours are alike at this `level`, and in which columns, strongest first."""
        each, together = self.scores()
        columns = np.flatnonzero(each > critical(level / 2 / len(each)))
        found = len(columns) > 0 or together > critical(level / 2)
        return bool(found), columns[np.argsort(-each[columns])]

    def evidence(self, level: float) -> Iterator[tuple[int, "Series", Indices]]:
        """The `scales` at which neighbours are alike, each with the columns in which they are.

        Independent rows have any such scale with a chance of about `level`.
        """
        for step, series in self.scales():
            found, columns = series.resemblance(level * (0.7 if step == 1 else 0.1))
            if found:
                yield step, series, columns

    def is_dependent(self, level: float) -> bool:
        """Whether the `features` of neighbours are alike at any scale."""
        return next(self.features().evidence(level), None) is not None


def critical(level: float) -> float:
    """What a standard normal exceeds with this chance."""
    return -NormalDist().inv_cdf(level)


def _dot(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", left, right))


def _middle(values: Floats) -> Floats:
    """Each column's median, from at most a few hundred rows."""
    some = values[:: 1 + len(values) // 256]
    return np.asarray(np.sort(some, axis=0)[len(some) // 2])
