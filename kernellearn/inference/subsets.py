"""What the default test reports of a difference: which columns it lies in, and where."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.samples import Floats, Indices

CLIP = 6.0
"""A formula takes values beyond this many spreads from the centre as if they lay there."""


@dataclass(frozen=True, eq=False)
class Formula:
    """A weighted sum of standardised columns, and of products of two of them.

    Attributes:
        terms: For each term, two places in `columns`. The second is -1 if the term is linear.
        factors: Each term's weight.
    """

    columns: tuple[Hashable, ...]
    centre: Floats = field(repr=False)
    spread: Floats = field(repr=False)
    terms: Indices = field(repr=False)
    factors: Floats = field(repr=False)

    def __call__(self, read: Callable[[Hashable], Floats]) -> Floats:
        """The formula's value in each row. `read` gives a column's values."""
        values = np.column_stack([read(column) for column in self.columns])
        runs = np.array_split(values, 1 + len(values) // 4096)
        # Rounded, so that equal rows get equal values wherever they lie.
        return np.concatenate([(self.features(run) @ self.factors).round(5) for run in runs])

    def features(self, values: Floats) -> Floats:
        """The terms, from a (rows, columns) array of raw values."""
        scores = np.ones((len(self.columns) + 1, len(values)))
        scores[:-1] = ((values - self.centre) / self.spread).clip(-CLIP, CLIP).T
        return np.asarray((scores[self.terms[:, 0]] * scores[self.terms[:, 1]]).T)

    def main_columns(self, without: int = -1, least: float = 0.1) -> list[int]:
        """The places of the columns with this share of the heaviest one's weight, falling."""
        weights = np.zeros(len(self.columns) + 1)
        np.add.at(weights, self.terms, self.factors[:, None] ** 2)
        weights[[without, -1]] = 0
        order = np.argsort(-weights, kind="stable")
        return [at for at in order.tolist() if weights[at] > least * weights.max()]


@dataclass(frozen=True)
class RowCondition:
    """A condition on a column's value, or on a formula's.

    Attributes:
        column: A name, or a position if the samples have no names.
        low: The value is above this, which is the largest that occurs below the range.
        high: The value is at most this, which is the largest that occurs in the range.
        values: If there are any, the value is one of these, and the bounds are not used.
        outside: Whether the condition is negated.
        formula: If there is one, the condition is on its value, and `column` is its main column.
        step: The step of the coarse grid that the `values` make up, if they do.
        feature: If the test saw the column as several numbers, such as a category's indicators or
            a text's components, the one that the condition is on.
    """

    column: Hashable
    low: float = -math.inf
    high: float = math.inf
    values: tuple[float, ...] = ()
    outside: bool = False
    formula: Formula | None = None
    step: float | None = None
    feature: Hashable = None

    def holds(self, read: Callable[[Hashable], Floats]) -> NDArray[np.bool_]:
        """Which rows meet the condition. `read` gives a column's values."""
        label = self.column if self.feature is None else self.feature
        quantity = np.asarray(self.formula(read) if self.formula else read(label))
        if self.values:
            return np.asarray(np.isin(quantity, self.values) != self.outside)
        return np.asarray(((quantity > self.low) & (quantity <= self.high)) != self.outside)


@dataclass(frozen=True)
class Subset:
    """Columns that differ together, and the region of them where the samples differ most.

    Attributes:
        columns: Names, or positions if the samples have no names.
        pvalue: Adjusted for the whole search, and never below the test's own.
        description: The finding in words, in the columns' own units.
        kind: What was found. "range": a range or a tail of one column. "values": one exact value.
            "rounding": values on a coarser grid, or repeated ones. "box": a range of each of two
            or three columns. "dependence": columns that depend on each other differently, most
            clearly in the box given. "relation": the first column follows the others less or
            more closely. "direction": a combination of the columns.
        conditions: The region holds the rows that meet all of these.
        shares: The share of x's rows, and of y's, that lie in the region. A group counts once,
            and both samples are taken at one mix of any strata. The region was chosen for their
            gap, so the gap in new data tends to be smaller.
    """

    columns: tuple[Hashable, ...]
    pvalue: float
    description: str
    kind: str = field(repr=False)
    conditions: tuple[RowCondition, ...] = field(repr=False)
    shares: tuple[float, float] = field(repr=False)
    _encode: Callable[[Any, Hashable], Floats] | None = field(
        default=None, repr=False, compare=False
    )

    def contains(self, read: Callable[[Hashable], Any]) -> NDArray[np.bool_]:
        """Which rows lie in the region. `read` gives a column's values."""
        read = partial(self._encode, read) if self._encode else read
        return np.asarray(np.all([condition.holds(read) for condition in self.conditions], axis=0))
