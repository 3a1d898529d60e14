"""How the monitor sees one column: as numbers on a normal scale, as labels, or as both."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr

from kernellearn.arrays import Floats, Indices
from kernellearn.columns.column import Column
from kernellearn.columns.text import TextFeatures
from kernellearn.ranks import normal_scores

BLANK, RARE, NEW = -1, -2, -3
"""The codes of the labels that have no share of their own."""
FEW_VALUES = 12

_QUANTILES = ndtr(np.linspace(-2.5, 2.5, 21))
# Past the last quantile, scores grow ever more slowly, so that one wild value cannot rule a batch.
_FURTHER, _GROWTH = np.array([1, 3, 10, 100, 1e4]), np.array([0.95, 2.2, 3.5, 4.5, 5.5])
_MOST_SHARES, _FEWEST_ROWS, _FEWEST_BATCHES = 100, 10, 3
_DIRECTIONS, _TEXT_COMPONENTS, _FITTED_TEXTS = 16, 12, 2000


@dataclass(frozen=True, eq=False)
class NormalScale:
    """A rising map from values to roughly normal scores, by a few of their quantiles."""

    knots: Floats
    scores: Floats

    @classmethod
    def of(cls, values: Floats) -> "NormalScale":
        """Fit it to the finite `values`."""
        finite = values[np.isfinite(values)].clip(-1e300, 1e300)
        ordered = np.sort(finite) if len(finite) else np.zeros(1)
        knots = np.unique(ordered[(_QUANTILES * len(ordered)).astype(int)])
        below = ordered.searchsorted(knots) + ordered.searchsorted(knots, "right")
        scores, middle = normal_scores(below / (2 * len(ordered))), len(knots) // 2
        if len(knots) > 2:
            down, up = (
                (knots[at] - knots[middle]) / (scores[at] - scores[middle]) for at in (0, -1)
            )
        else:
            down = up = np.ptp(knots) / 2 or np.ptp(ordered) / 4 or abs(knots[0]) / 100 or 1.0
        knots = np.r_[knots[0] - down * _FURTHER[::-1], knots, knots[-1] + up * _FURTHER]
        scores = np.r_[scores[0] - _GROWTH[::-1], scores, scores[-1] + _GROWTH]
        spread = np.interp(ordered[:: 1 + len(ordered) // 2000], knots, scores).std()
        return cls(knots, scores / max(spread, 0.5))

    def __call__(self, values: Floats) -> Floats:
        return np.interp(values, self.knots, self.scores)

    @property
    def plausible(self) -> Floats:
        """The scores that lie ten deviations beyond the outermost quantiles."""
        return self.scores[[2, -3]]

    def value_at(self, scores: Floats) -> Floats:
        """The values that have these scores."""
        return np.interp(scores, self.scores, self.knots)


@dataclass(frozen=True, eq=False)
class Labels:
    """The categories of a column, or its few numbers.

    Attributes:
        known: All that are not new. Numbers are sorted.
        codes: For each of those, its place among the common ones, or `RARE`; and lastly `NEW`.
        is_open: Whether the reference kept bringing new ones. Only those of its first fifth are
            known then, so that its other batches can show how many unknown ones are ordinary.
    """

    known: pd.Index
    codes: Indices
    is_open: bool

    @classmethod
    def of(cls, values: NDArray[Any], batches: Indices) -> "tuple[Labels, NDArray[np.bool_]]":
        """The labels, and which rows have one that no other of the `batches` has."""
        codes, known = pd.factorize(values, sort=True)
        count, present = batches[-1] + 1, codes >= 0
        meetings = np.unique(codes[present] * count + batches[present])
        _, firsts, reach = np.unique(meetings // count, return_index=True, return_counts=True)
        debuts = meetings[firsts] % count
        is_open = len(np.unique(debuts[debuts >= count // 2])) >= max(3, 0.03 * count)
        rows = np.bincount(codes[present]) * (reach >= _FEWEST_BATCHES)
        kept = debuts < count // 5 if is_open else np.ones(len(known), bool)
        common = np.argsort(-rows[kept], kind="stable")[:_MOST_SHARES]
        common = common[rows[kept][common] >= _FEWEST_ROWS]
        places = np.append(np.full(kept.sum(), RARE), NEW)
        places[common] = np.arange(len(common))
        labels = cls(pd.Index(known[kept], values.dtype), places, bool(is_open))
        return labels, np.append(reach == 1, False)[codes]

    @property
    def count(self) -> int:
        """How many labels are common."""
        return max(int(self.codes.max()) + 1, 0)

    def common(self, code: int) -> Any:
        """The label that has this code."""
        return self.known[int(np.argmax(self.codes == code))]

    def __call__(self, column: Column) -> Indices:
        if column.values.dtype == object or not len(self.known):
            places = self.known.get_indexer(column.values)
        else:
            # A number that has been through float32 is still the same.
            known = self.known.to_numpy()
            places = np.searchsorted(known[1:] / 2 + known[:-1] / 2, column.values)
            with np.errstate(invalid="ignore"):
                is_near = np.abs(column.values - known[places]) <= 1e-7 * np.abs(known[places])
            places[~is_near & (column.values != known[places])] = -1
        return np.where(column.missing, BLANK, self.codes[places])


@dataclass(frozen=True, eq=False)
class Gauge:
    """One column's numbers and labels. With neither, only its blanks are watched.

    Attributes:
        scales: One for each of its numbers. A text or a list has several.
        text: What turns texts into numbers.
        directions: What turns a long list into a short one.
    """

    name: str
    kind: str
    scales: tuple[NormalScale, ...] = ()
    labels: Labels | None = None
    text: TextFeatures | None = None
    directions: Floats | None = None

    @classmethod
    def of(
        cls, name: str, column: Column, batches: Indices
    ) -> "tuple[Gauge, Floats, Indices | None]":
        """The gauge, and the reference's `numbers` and codes as if its batches came later."""
        labels, codes, text, directions = None, None, None, None
        spent = np.zeros(len(batches), bool)
        if is_discrete(column):
            labels, is_alone = Labels.of(column.values, batches)
            codes = labels(column) if labels.is_open else np.where(is_alone, NEW, labels(column))
        elif column.kind == "text":
            # Texts lie further out on components that were fitted to them, so these rows are spent.
            spent[:: max(4, len(spent) // _FITTED_TEXTS)] = True
            text = TextFeatures.of(column.take(spent), _TEXT_COMPONENTS)
        elif column.kind == "embedding" and (width := column.values.shape[1]) > _DIRECTIONS:
            directions = np.random.default_rng(0).normal(size=(width, _DIRECTIONS))
        numbers = cls(name, column.kind, (), labels, text, directions).numbers(column)
        if spent.any():
            numbers[spent] = np.nan
        scales = tuple(map(NormalScale.of, numbers.T))
        return cls(name, column.kind, scales, labels, text, directions), numbers, codes

    def numbers(self, column: Column) -> Floats:
        """A row of numbers for each cell, with NaN for a blank."""
        if self.text:
            return self.text(column).values
        if column.values.dtype == object or self.kind == "boolean":
            return np.empty((len(column.values), 0))
        if self.directions is None:
            return column.values.reshape(len(column.values), -1)
        entries = np.nan_to_num(column.values).clip(-1e100, 1e100)
        numbers = np.column_stack([np.linalg.norm(entries, axis=1), entries @ self.directions])
        return np.where(column.missing[:, None], np.nan, numbers)


def is_discrete(column: Column) -> bool:
    """Whether a column holds categories, or so few numbers that they may be codes."""
    if column.kind not in ("number", "boolean"):
        return column.kind == "category"
    values = column.values[~column.missing]
    return all(len(pd.unique(some)) <= FEW_VALUES for some in (values[:100], values))
