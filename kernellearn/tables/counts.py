"""Rows of two tables counted side by side, as their design weighs them."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernellearn.columns.column import Column
from kernellearn.inference.wording import percentages
from kernellearn.ranks import mid_ranks
from kernellearn.samples import Floats, Indices

# Fewer distinct values than this say too little of how their counts vary.
_FEW_VALUES = 20


class Change(NamedTuple):
    """One way in which a column changed.

    Attributes:
        size: In standard errors, less what the best of so many looks would reach by chance.
        words: What a report says of it.
        share: The share of a table's rows that it concerns, or 0 for a drift of all rows.
    """

    size: float
    words: str
    share: float = 0.0

    def discounted(self, dispersion: float) -> "Change":
        """The same change, among counts that vary `dispersion` times as much as assumed."""
        return self._replace(size=self.size / dispersion**0.5)


NOTHING = Change(0, "")


class Balance(NamedTuple):
    """How the design sets the rows side by side: their `signed_weights`, and their strata."""

    weights: Floats
    strata: Indices

    def among(self, rows: Any) -> "Balance":
        """The same for some `rows` of both sides. Either side's weights again add up to 1."""
        weights = self.weights[rows]
        totals = np.where(weights > 0, weights.clip(0).sum(), (-weights).clip(0).sum())
        return Balance(weights / totals, self.strata[rows])

    def means(self, values: Floats) -> Floats:
        """The mean of `values` in x, and in y."""
        sides = self.weights > 0, self.weights < 0
        return np.array([np.abs(self.weights[side]) @ values[side] for side in sides])

    def rank_shift(self, values: Floats) -> float:
        """By how many standard errors y's mean rank lies above x's, within strata."""
        ranks = mid_ranks(values, self.strata if self.strata.any() else None) - 0.5
        error = np.linalg.norm(self.weights) * ranks.std()
        return float(-self.weights @ ranks / error) if error > 1e-12 else 0.0


class Contingency(NamedTuple):
    """How many rows of x and of y lie in each of some regions, out of `m` and `n`.

    Rows of unequal weights count as so many equal ones as would be just as precise.
    """

    x: NDArray[Any]
    y: NDArray[Any]
    m: float
    n: float

    @classmethod
    def of(cls, codes: NDArray[Any], weights: Floats, count: int = 2) -> "Contingency":
        """A region for each of `count` codes, under signed `weights`."""
        sides = [(sign * weights).clip(0) for sign in (1, -1)]
        x, y = (np.bincount(codes, own / (own @ own), count).round(6) for own in sides)
        return cls(x[:count], y[:count], x.sum(), y.sum())

    @classmethod
    def by_label(cls, column: Column, weights: Floats) -> tuple[Any, "Contingency"]:
        """The column's labels in sorted order, and a region for each."""
        codes, labels = pd.factorize(column.as_categories().values, sort=True)
        return labels, cls.of(np.where(codes < 0, len(labels), codes), weights, len(labels))

    @classmethod
    def by_value(cls, values: Floats, weights: Floats) -> tuple[Floats, "Contingency"]:
        """The distinct values in rising order, and a region for each."""
        distinct, codes = np.unique(values, return_inverse=True)
        # Values that only the rounding of some arithmetic parts, as 0.1 + 0.2 and 0.3, are one.
        is_new = ~(np.diff(distinct, prepend=np.nan) <= np.minimum(1e-15 * np.abs(distinct), 0.5))
        distinct = distinct[is_new & ~np.isnan(distinct)]
        return distinct, cls.of(np.cumsum(is_new)[codes] - 1, weights, len(distinct))

    def quantiles(self, share: float, side: Any = "right") -> list[int]:
        """For x and for y, the region in which this `share` of the rows is passed."""
        sums = np.cumsum(self.x), np.cumsum(self.y)
        return [own.searchsorted(share * own[-1], side) for own in sums]

    def ends(self) -> "Contingency":
        """The rows up to each region but the last, and then those beyond each of these."""
        x, y = (np.r_[np.cumsum(c)[:-1], c.sum() - np.cumsum(c)[:-1]] for c in (self.x, self.y))
        return self._replace(x=x, y=y)

    def join(self, masks: Any) -> "Contingency":
        """The unions of regions that each row of `masks` marks."""
        return self._replace(x=np.array(masks) @ self.x, y=np.array(masks) @ self.y)

    @property
    def gains(self) -> Floats:
        """Each region's share of y, less its share of x."""
        return np.asarray(self.y / self.n - self.x / self.m)

    @property
    def sizes(self) -> Floats:
        """The gains' sizes in standard errors."""
        share = (self.x + self.y) / (self.m + self.n)
        variance = (share * (1 - share)).clip(0) * (1 / self.m + 1 / self.n)
        return np.asarray(np.abs(self.gains) / np.sqrt(variance + 1e-300)).round(9)

    @property
    def repeats(self) -> list[float]:
        """For x and for y, the chance that two rows lie in one region."""
        return [own @ (own - 1.0).clip(0) / max(own.sum(), 1) ** 2 for own in (self.x, self.y)]

    def dispersion(self, among: Any = slice(None)) -> float:
        """By what factor copies of rows raise the variance of the counts of some distinct values.

        It shows in the gaps between neighbours' gains, which a shift leaves alone. The few largest
        gains may be true spikes, and are left out.
        """
        gains, counts = self.gains[among], (self.x + self.y)[among]
        if len(gains) < _FEW_VALUES:
            return 1.0
        kept = np.sort(np.argsort(self.sizes[among], kind="stable")[:-3])
        return max(
            1.0, (np.diff(gains[kept]) ** 2).sum() * self.m * self.n / (2 * counts[kept].sum())
        )

    def change(self, at: Any, what: str, looks: int = 1) -> Change:
        """The change in one region, which was the best of so many `looks`."""
        before, after = percentages(self.x[at] / self.m, self.y[at] / self.n)
        size = np.sqrt(max(self.sizes[at] ** 2 - 2 * np.log(looks), 0))
        return Change(float(size), f"{what} {before} → {after}", float(abs(self.gains[at])))
