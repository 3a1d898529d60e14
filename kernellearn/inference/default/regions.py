"""Where in some variables the observed samples differ most. This describes; it tests nothing."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.inference.balance import side_means
from kernellearn.inference.default.banks import DIVISORS
from kernellearn.inference.default.columns import divisors, finest_step
from kernellearn.inference.default.ranks import ByteRanks, cuts_with_tails, even_cuts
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


def locate(
    view: PooledView, kind: str, variables: Sequence[int | Formula], pvalue: float, weights: Floats
) -> Subset:
    """The subset for a finding of this `kind`, in columns numbered as in the `view`."""

    @cache
    def read(label: Hashable) -> Floats:
        return np.asarray(view.read(np.array([view.labels.index(label)]))[0])

    observed = Observed(view.mmd.labellings.labelling(0)[view.tally.units], view.tally.rates)
    names = [v.main_columns() if isinstance(v, Formula) else [view.labels[v]] for v in variables]
    formulas = [own if isinstance(own, Formula) else None for own in variables]
    blanks = [RowCondition(own[0], formula=f) for own, f in zip(names, formulas, strict=True)]
    if kind in ("range", "values"):
        (found,) = conditions = [observed.in_column(blanks[0], read(blanks[0].column))]
        is_rounding = found.step or len(found.values) > MOST_LISTED
        kind = "rounding" if is_rounding else "values" if found.values else "range"
    else:
        values = np.array([one.quantity(read) for one in blanks])
        conditions = observed.in_box(blanks, values, refine=kind != "dependence")[1]
    labels = tuple(dict.fromkeys(label for own in names for label in own))
    shares = side_means(np.all([each.holds(read) for each in conditions], axis=0), weights)
    words = region_words(kind, labels, conditions, read, lambda at: NamedColumn(at, read(at)))
    return Subset(labels, pvalue, with_shares(words, shares), kind, tuple(conditions), shares)


@dataclass(frozen=True)
class Observed:
    """The observed split. A region's gain is a log likelihood ratio, less a cost of its complexity.

    Attributes:
        marked: Whether it marks each row.
        rates: The share of all splits that do. Under strata, that differs from row to row.
    """

    marked: _Rows
    rates: Floats

    def in_column(self, blank: RowCondition, column: Floats) -> RowCondition:
        """The range of a column, or the set of its values, where the samples differ most."""
        gain, (best,) = self.in_box([blank], column[None], refine=False)
        values, places, sizes = np.unique(column, return_inverse=True, return_counts=True)
        totals = np.array([np.bincount(places, terms) for terms in self._terms()], float)
        gains = np.where(sizes > 1, self._gain(totals), 0)
        # One value is the simplest finding, so it wins a tie with the range that holds only it.
        options = [
            (gain - 1e-6, best),
            (gains.max(), replace(blank, values=(values.item(gains.argmax()),))),
        ]
        # A shift also moves repeated values, and a range tells more of it than they do.
        repeated = replace(blank, values=tuple(values[sizes > 1].tolist()))
        options.append((float(self._gain(totals @ (sizes > 1))) / 2 - 1, repeated))
        if step := finest_step(values, sizes):
            greatest = divisors(values, step)
            on_grids = (greatest % DIVISORS[:, None] == 0) & (greatest > 0)
            # A grid has a few values at least, and leaves out many.
            is_grid = (on_grids.sum(axis=1) > 3) & (on_grids.mean(axis=1) < 0.7)
            at = (gains := self._gain(totals @ on_grids.T) * is_grid).argmax()
            chosen = tuple(values[on_grids[at]].tolist())
            options.append(
                (gains[at] - 1, replace(blank, values=chosen, step=step * DIVISORS.item(at)))
            )
        return max(options, key=lambda option: option[0])[1]

    def in_box(
        self, blanks: Sequence[RowCondition], values: Floats, refine: bool
    ) -> tuple[float, list[RowCondition]]:
        """The box in one to three variables where the samples differ most, after its gain."""
        ranks, fine = ByteRanks.of(values), cuts_with_tails(24, len(self.rates))
        coarse = [fine, [0.04, *even_cuts(12), 0.96], [0.1, 0.28, 0.5, 0.72, 0.9]]
        levels = ranks.levels(np.asarray(coarse[len(values) - 1]))
        gain, sides = self._best_sides(levels, np.ones(len(self.marked), bool))
        # One side after another moves on a finer grid, while the others stay where they are.
        for at, own in enumerate(ranks.levels(fine) if refine and len(values) > 1 else ()):
            others = list(map(_within, levels, sides))
            inside = np.logical_and.reduce(others[:at] + others[at + 1 :])
            levels[at], (sides[at],) = own, self._best_sides(own[None], inside)[1]
        conditions = list(map(_condition, blanks, values, levels, sides))
        if len(values) == 1 and 2 * np.count_nonzero(_within(levels[0], sides[0])) > len(values[0]):
            conditions = [conditions[0].negated()]
        return gain, conditions

    def _best_sides(self, levels: NDArray[np.uint8], rows: _Rows) -> tuple[float, list[Indices]]:
        """The best box of some `rows`: its gain, and each side's first level and last plus one."""
        # Only the levels in use count, or else a side would seem to leave something out.
        used = [np.flatnonzero(np.bincount(own)) for own in levels]
        shape = tuple(map(len, used))
        cells = np.ravel_multi_index(tuple(map(np.searchsorted, used, levels[:, rows])), shape)
        counts = [np.bincount(cells, terms, math.prod(shape)) for terms in self._terms()[:, rows]]
        totals, costs, choices = np.array(counts, float).reshape(3, *shape), np.zeros(()), []
        for count, own in zip(shape, used, strict=True):
            low, high = np.triu_indices(count + 1, 1)
            members = (low[:, None] <= np.arange(count)) & (np.arange(count) < high[:, None])
            totals = np.tensordot(totals, members, (1, 1))
            # A side must leave something out, and rather at one end than at both.
            costs = np.add.outer(costs, np.array([1e12, 0, 2])[1 * (low > 0) + (high < count)])
            choices.append(np.column_stack([own[low], own[high - 1] + 1]))
        gains = self._gain(totals) - costs
        best = np.unravel_index(gains.argmax(), gains.shape)
        return float(gains[best]), [own[at] for own, at in zip(choices, best, strict=True)]

    def _terms(self) -> Floats:
        return np.array([np.ones(len(self.rates)), self.marked, self.rates])

    def _gain(self, totals: Floats) -> Floats:
        """The log likelihood ratio of regions, from their sums of the `_terms`."""
        size, rows = totals[0], len(self.rates)
        found, null = (
            np.array([own, size - own, whole - own, rows - size - whole + own])
            for own, whole in zip(totals[1:], (self.marked.sum(), self.rates.sum()), strict=True)
        )
        return np.asarray((found * np.log(found.clip(1e-9) / null.clip(1e-9))).sum(axis=0))


def _within(levels: NDArray[Any], side: Indices) -> _Rows:
    return np.asarray((side[0] <= levels) & (levels < side[1]))


def _condition(
    blank: RowCondition, column: Floats, levels: NDArray[Any], side: Indices
) -> RowCondition:
    low, high = (_value_below(column, int(np.count_nonzero(levels < level))) for level in side)
    return replace(blank, low=low, high=high)


def _value_below(column: Floats, rows: int) -> float:
    """The largest value up to a round number that has about so many `rows` below it."""
    if not 0 < rows < len(column):
        return math.inf if rows else -math.inf
    slack = min(rows, len(column) - rows) // 50
    places = [rows - 1 - slack, rows + slack]
    border = roundest(*np.partition(column, places)[places].tolist())
    return float(column[column <= border].max())
