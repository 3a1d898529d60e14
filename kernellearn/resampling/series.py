"""Columns of numbers in the order of their rows, and whether neighbours resemble each other."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.samples import Floats, Indices

_BATCH, _LEAST_BATCHES = 4, 24
# A memory in the level is commoner than one in the spread alone, and does more harm.
_SHARES = 0.8, 0.2
_TINY = np.finfo(np.float64).tiny


class Series:
    """Rows by columns, in pieces such as one for each sample. Each piece has a mean of its own.

    Attributes:
        starts: The first row of each piece.
        lengths: The rows in each piece.
    """

    def __init__(self, values: Floats, starts: Indices, lengths: Indices | None = None) -> None:
        self.values, self.starts = values, starts
        if lengths is None:
            lengths = np.concatenate([starts[1:], [len(values)]]) - starts
        self.lengths = lengths

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def joined(self) -> NDArray[np.bool_]:
        """For each row but the last, whether the next one is in its piece."""
        joined = np.ones(len(self) - 1, bool)
        joined[self.starts[1:] - 1] = False
        return joined

    def pieces(self) -> list[Floats]:
        """The values of each piece."""
        bounds = zip(self.starts.tolist(), self.lengths.tolist(), strict=True)
        return [self.values[start : start + length] for start, length in bounds]

    def means(self, values: Floats) -> Floats:
        """The mean in each piece of `values`, which have these rows."""
        return np.asarray(np.add.reduceat(values, self.starts) / self.lengths[:, None])

    def spread_out(self, by_piece: NDArray[Any]) -> NDArray[Any]:
        """For each row, the entries that `by_piece` has for its piece."""
        return by_piece.T.repeat(self.lengths, axis=-1).T

    def holding(self, values: Floats) -> "Series":
        """The same pieces with other values."""
        return Series(values, self.starts, self.lengths)

    def cut(self, rows: Indices) -> "Series":
        """This series with further pieces, which start at `rows`."""
        is_start = np.zeros(len(self) + 1, bool)
        is_start[self.starts] = is_start[rows] = True
        return Series(self.values, is_start[:-1].nonzero()[0])

    def centred(self) -> "Series":
        """With a mean of 0 in each piece."""
        return self.holding(self.values - self.spread_out(self.means(self.values)))

    def detrended(self, along: Floats | None = None) -> "Series":
        """Less each piece's own line `along` a column, or else along the rows' numbers."""
        along = np.arange(len(self), dtype=np.float64) if along is None else along
        key, values = self.holding(along[:, None]).centred().values, self.centred().values
        slopes = self.means(values * key) / (self.means(key * key) + 1e-20)
        return self.holding(values - self.spread_out(slopes) * key)

    def standardized(self) -> "Series":
        """With a mean of 0 in each piece and a variance of 1. What does not vary becomes 0."""
        means = self.means(self.values)
        values = self.values - self.spread_out(means)
        spread = np.sqrt(_dot(values, values) / len(values))
        spread[spread <= 1e-13 * np.abs(means).max(axis=0)] = np.inf
        values *= 1 / spread
        return self.holding(values)

    def clipped(self, reach: float = 1) -> "Series":
        """About the median, within ±1. The clip is soft, from `reach` median deviations on.

        That keeps outliers from drowning the other rows.
        """
        # NumPy is far quicker along the columns of a tall table if each lies in one stretch.
        values = np.array(self.values, np.float64, order="F")
        values -= _middle(values)
        sizes = np.abs(values)
        sizes += np.maximum(reach * _middle(sizes), _TINY)
        values /= sizes
        return self.holding(values)

    def features(self, reach: float = 1) -> "Series":
        """Each column's `clipped` level, and then each column's spread, standardized."""
        levels = self.clipped(reach).values
        return self.holding(np.concatenate([levels.T, np.abs(levels.T)]).T).standardized()

    def batched(self, size: int) -> "Series":
        """The means of `size` rows at a time. The last batch of a piece may be shorter."""
        counts = -(-self.lengths // size)
        starts = counts.cumsum() - counts
        firsts = (self.starts - size * starts).repeat(counts)
        firsts += np.arange(0, size * len(firsts), size)
        return Series(Series(self.values, firsts).means(self.values), starts, counts)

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
        by_row = products.sum(axis=1)
        together = float(sums.sum()) / (float(by_row @ by_row) + 1) ** 0.5
        return sums / np.sqrt(_dot(products, products) + 1), together

    def resemblance(self, level: float, *, of_features: bool = False) -> tuple[bool, Indices]:
        """Whether neighbours are alike at this `level`, and in which columns, strongest first."""
        each, together = self.scores()
        bars = [
            critical(level * share / len(each)) for share in (_SHARES if of_features else [0.5])
        ]
        (columns,) = (each > np.array(bars).repeat(len(each) // len(bars))).nonzero()
        found = len(columns) > 0 or together > critical(level / 2)
        return found, columns[(-each[columns]).argsort()]

    def evidence(
        self, level: float, *, of_features: bool = False
    ) -> Iterator[tuple[int, "Series", Indices]]:
        """The `scales` at which neighbours are alike, each with the columns in which they are.

        Independent rows have any such scale with a chance of about `level`.
        """
        for step, series in self.scales():
            found, columns = series.resemblance(
                level * (0.7 if step == 1 else 0.1), of_features=of_features
            )
            if found:
                yield step, series, columns

    def is_dependent(self, level: float) -> bool:
        """Whether the `features` of neighbours are alike at any scale."""
        return next(self.features().evidence(level, of_features=True), None) is not None


@lru_cache(maxsize=256)
def critical(level: float) -> float:
    """What a standard normal exceeds with this chance."""
    return -NormalDist().inv_cdf(level)


def _dot(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", left, right))


def _middle(values: Floats) -> Floats:
    """Each column's median, from a few dozen rows."""
    some = values[:: 1 + len(values) // 64]
    return np.asarray(np.sort(some, axis=0)[len(some) // 2])
