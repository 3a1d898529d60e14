"""What the default test reports of a difference: which columns it lies in, and where."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.samples import Floats, Indices


@dataclass(frozen=True, eq=False)
class Formula:
    """A weighted sum of the scores of columns, and of products of two of them.

    Attributes:
        knots: For each column, some of its values and their scores. Between them the score is
            linear, and beyond them constant.
        terms: For each term, two places in `columns`. The second is -1 if the term is linear.
        factors: Each term's weight.
        target: If the formula is a residual, the place of the column that the others predict.
    """

    columns: tuple[Hashable, ...]
    knots: Sequence[tuple[Floats, Floats]] = field(repr=False)
    terms: Indices = field(repr=False)
    factors: Floats = field(repr=False)
    target: int | None = field(default=None, repr=False)

    def __call__(self, read: Callable[[Hashable], Floats]) -> Floats:
        """The formula's value in each row. `read` gives a column's values."""
        values = np.array([read(column) for column in self.columns], float)
        runs = np.array_split(values, 1 + values.shape[1] // 4096, axis=1)
        # Rounded, so that equal rows get equal values wherever they lie.
        return np.concatenate([(self.factors @ self.features(run)).round(5) for run in runs])

    def features(self, values: Floats) -> Floats:
        """The terms as a (terms, rows) array, from a (columns, rows) array of raw values."""
        scores = np.ones((len(self.columns) + 1, values.shape[1]))
        for own, column, knots in zip(scores, values, self.knots, strict=False):
            own[:] = np.interp(column, *knots)
        return np.asarray(scores[self.terms[:, 0]] * scores[self.terms[:, 1]])

    def main_columns(self, least: float = 0.1) -> list[Hashable]:
        """Any target, and the columns with this share of the heaviest other's weight, falling."""
        first = [] if self.target is None else [self.target]
        weights = np.zeros(len(self.columns) + 1)
        np.add.at(weights, self.terms, self.factors[:, None] ** 2)
        weights[[*first, -1]] = 0
        order = np.argsort(-weights, kind="stable")
        heavy = order[weights[order] > least * weights.max()].tolist()
        # A relation is named by a few of its predictors.
        return [self.columns[at] for at in first + heavy[: 3 if first and least else None]]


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
        quantity = self.quantity(read)
        if self.values:
            return np.asarray(np.isin(quantity, self.values) != self.outside)
        return np.asarray(((quantity > self.low) & (quantity <= self.high)) != self.outside)

    def quantity(self, read: Callable[[Hashable], Floats]) -> Floats:
        """What the condition is on, in each row."""
        label = self.column if self.feature is None else self.feature
        return np.asarray(self.formula(read) if self.formula else read(label))

    def negated(self) -> "RowCondition":
        """What a range leaves out, as a range again if it can be."""
        if math.isinf(self.low):
            return replace(self, low=self.high, high=math.inf)
        if math.isinf(self.high):
            return replace(self, low=-math.inf, high=self.low)
        return replace(self, outside=not self.outside)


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
            clearly in the box given. "relation": the first column follows the others
            differently, perhaps only in a range of one column. "direction": a combination of the
            columns.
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
