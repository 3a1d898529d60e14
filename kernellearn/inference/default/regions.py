"""Where in some columns the observed samples differ most. This describes; it tests nothing."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.inference.balance import side_means
from kernellearn.inference.default.columns import heaps, on_coarse_grid
from kernellearn.inference.default.ranks import ByteRanks, Ties, cuts_at, tail_cuts
from kernellearn.inference.default.view import PooledView
from kernellearn.inference.subsets import Formula, RowCondition, Subset
from kernellearn.inference.wording import (
    MOST_LISTED,
    NamedColumn,
    region_words,
    roundest,
    with_shares,
)
from kernellearn.samples import Floats, Indices

_Rows = NDArray[np.bool_]

# What a more complicated region must gain, as a log likelihood ratio, to be preferred.
_SECOND_BOUND, _GRID, _HEAPS = 2.0, 1.0, 1.0
_COARSE_CUTS = {
    2: cuts_at(0.04, *np.arange(1, 12) / 12, 0.96),
    3: cuts_at(0.1, 0.28, 0.5, 0.72, 0.9),
}


def locate(
    view: PooledView,
    kind: str,
    columns: Sequence[int],
    formula: Formula | None,
    pvalue: float,
    weights: Floats,
) -> Subset:
    """The subset for a finding of this `kind`, in columns numbered as in the `view`."""
    observed = Observed(view.mmd.labellings.labelling(0)[view.tally.units], view.tally.rates)
    labels = tuple(view.labels[at] for at in columns)
    wanted = sorted(view.places[label] for label in (formula.columns if formula else labels))
    values = dict(zip((view.labels[at] for at in wanted), view.read(np.array(wanted)), strict=True))
    read = values.__getitem__
    if formula:
        conditions = [replace(observed.best_range(labels[0], formula(read))[1], formula=formula)]
    elif len(labels) > 1:
        conditions = observed.in_box({label: read(label) for label in labels}, kind == "box")
    else:
        (found,) = conditions = [observed.in_column(labels[0], read(labels[0]))]
        is_rounding = found.step or len(found.values) > MOST_LISTED
        kind = "rounding" if is_rounding else "values" if found.values else "range"
    shares = side_means(np.all([each.holds(read) for each in conditions], axis=0), weights)
    words = region_words(kind, labels, conditions, read, lambda at: NamedColumn(at, read(at)))
    return Subset(labels, pvalue, with_shares(words, shares), kind, tuple(conditions), shares)


@dataclass(frozen=True)
class Observed:
    """The observed split.

    Attributes:
        marked: Whether it marks each row.
        rates: The share of all splits that do. Under strata, that differs from row to row.
    """

    marked: _Rows
    rates: Floats

    def in_column(self, label: Hashable, column: Floats) -> RowCondition:
        """The range of a column, or the set of its values, where the samples differ most."""
        gain, best = self.best_range(label, column)
        ties = Ties.of(column)
        totals = np.add.reduceat(self._terms()[:, ties.order], ties.starts, axis=1)
        gains = np.where(ties.sizes > 1, self._gain(totals), 0)
        # One value is the simplest finding, so it wins a tie with the range that holds only it.
        one = RowCondition(label, values=(float(ties.values[gains.argmax()]),))
        options = [(gain - 1e-6, best), (gains.max(), one)]
        levels = heaps(ties)
        for chosen in (on_coarse_grid(ties), *(levels >= at for at in np.unique(levels) if at > 1)):
            values = _with_rest_of_grid(label, ties.values, chosen)
            gain = float(self._gain(totals @ chosen))
            # A shift also moves repeated values, and a range tells more of it than they do.
            options.append((gain - _GRID if values.step else gain / 2 - _HEAPS, values))
        return max(options, key=lambda option: option[0])[1]

    def in_box(self, columns: dict[Hashable, Floats], refine: bool) -> list[RowCondition]:
        """The box in two or three columns where the samples differ most."""
        ranks = ByteRanks.of(np.array(list(columns.values())))
        levels = ranks.levels(_COARSE_CUTS[len(columns)])
        sides = self._best_sides(levels, np.ones(len(self.marked), bool))[1]
        if refine:
            # One side after another moves on a finer grid, while the others stay where they are.
            for at, fine in enumerate(ranks.levels(self._fine_cuts())):
                others = [_within(*pair) for pair in zip(levels, sides, strict=True)]
                inside = np.logical_and.reduce(others[:at] + others[at + 1 :])
                levels[at], (sides[at],) = fine, self._best_sides(fine[None], inside)[1]
        return [
            RowCondition(label, *_bounds(columns[label], own, side))
            for label, own, side in zip(columns, levels, sides, strict=True)
        ]

    def best_range(self, label: Hashable, column: Floats) -> tuple[float, RowCondition]:
        """The best range, or what it leaves out if that is the smaller part."""
        levels = ByteRanks.of(column[None]).levels(self._fine_cuts())
        gain, (side,) = self._best_sides(levels, np.ones(len(column), bool))
        low, high = _bounds(column, levels[0], side)
        if 2 * np.count_nonzero(_within(levels[0], side)) <= len(column):
            return gain, RowCondition(label, low, high)
        if math.isinf(low) or math.isinf(high):
            return gain, RowCondition(label, high, math.inf) if math.isinf(low) else RowCondition(
                label, -math.inf, low
            )
        return gain, RowCondition(label, low, high, outside=True)

    def _fine_cuts(self) -> Floats:
        upper = np.concatenate(
            [cuts_at(*np.arange(0.54, 0.89, 0.04)), tail_cuts(len(self.rates), 0.1)]
        )
        return np.concatenate([-upper[::-1], [0], upper])

    def _best_sides(self, levels: NDArray[np.uint8], rows: _Rows) -> tuple[float, list[Indices]]:
        """The best box of some `rows`: its gain, and each side's first level and last plus one."""
        shape = levels.max(axis=1).astype(int) + 1
        cells = np.ravel_multi_index(tuple(levels[:, rows]), tuple(shape))
        counts = [np.bincount(cells, terms, shape.prod()) for terms in self._terms()[:, rows]]
        totals, costs, choices = np.reshape(counts, (3, *shape)), np.zeros(()), []
        for count in shape:
            low, high = np.triu_indices(count + 1, 1)
            members = (low[:, None] <= np.arange(count)) & (np.arange(count) < high[:, None])
            totals = np.tensordot(totals, members, (1, 1))
            # A side must leave something out, and rather at one end than at both.
            bounds = (low > 0).astype(int) + (high < count)
            costs = np.add.outer(costs, np.array([1e12, 0, _SECOND_BOUND])[bounds])
            choices.append(np.column_stack([low, high]))
        gains = self._gain(totals) - costs
        best = np.unravel_index(gains.argmax(), gains.shape)
        return float(gains[best]), [own[at] for own, at in zip(choices, best, strict=True)]

    def _terms(self) -> Floats:
        return np.array([np.ones(len(self.rates)), self.marked, self.rates])

    def _gain(self, totals: Floats) -> Floats:
        """The log likelihood ratio of regions, from their sums of the `_terms`."""
        size, marked, expected = totals

        def table(inside: Floats, overall: float) -> Floats:
            outside = overall - inside
            return np.array([inside, size - inside, outside, len(self.rates) - size - outside])

        found, null = table(marked, self.marked.sum()), table(expected, self.rates.sum())
        return np.asarray((found * np.log(found.clip(1e-9) / null.clip(1e-9))).sum(axis=0))


def _within(levels: NDArray[Any], side: Sequence[int] | Indices) -> _Rows:
    return np.asarray((side[0] <= levels) & (levels < side[1]))


def _bounds(column: Floats, levels: NDArray[Any], side: Indices) -> tuple[float, float]:
    low, high = (_value_below(column, int(np.count_nonzero(levels < level))) for level in side)
    return low, high


def _value_below(column: Floats, rows: int) -> float:
    """The largest value up to a round number that has about so many `rows` below it."""
    if not 0 < rows < len(column):
        return math.inf if rows else -math.inf
    slack = min(rows, len(column) - rows) // 50
    places = [rows - 1 - slack, rows + slack]
    border = roundest(*np.partition(column, places)[places].tolist())
    return float(column[column <= border].max())


def _common_step(values: Floats) -> float | None:
    """The step of the even grid on which some rising values lie, if there is one."""
    if len(values) < 4:
        return None
    gaps = np.diff(values)
    for least in (1, 2, 3):
        steps = least * gaps / gaps.min()
        if np.abs(steps - np.rint(steps)).max() < 0.01:
            return float(gaps.sum() / np.rint(steps).sum())
    return None


def _with_rest_of_grid(label: Hashable, values: Floats, chosen: _Rows) -> RowCondition:
    """The `chosen` values; and if they lie on a coarse grid, the other values on it."""
    if step := _common_step(values[chosen]):
        places = (values - values[chosen][0]) / step
        on_grid = chosen | (np.abs(places - np.rint(places)) < 1e-4)
        # The grid that most values lie on is the column's own, and no sign of rounding.
        if on_grid.mean() < 0.7:
            return RowCondition(label, values=tuple(values[on_grid].tolist()), step=step)
    return RowCondition(label, values=tuple(values[chosen].tolist()))
