"""Rows that are merely sorted, and running totals, which only look sorted.

Sorting makes neighbours alike in the sorted column and in all that goes with it. But it leaves the
set of rows as it was, and so the exact test holds. Rows in time order are sorted too, by their
time. They differ in that neighbours are still alike once the sorted column has been allowed for.
"""

import math
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.resampling.series import Series
from kernellearn.samples import Floats, Indices

# A value that fills this many rows on average is a category, and may have any effect.
_ROWS_OF_A_CATEGORY = 12
# Among tied rows, a column must move one way this often before it counts as sorted too.
_LEAST_MOVES = 10
_MOST_KNOTS, _SHARED = 40, 0.7
# A column of which the sorted one leaves less than this share of the variance is a function of it.
_DETERMINED = 2e-3
_LEAST_ROWS_OF_A_TOTAL = 30


class Sorting(NamedTuple):
    """How rows are sorted. The defaults stand for not at all.

    Attributes:
        keys: By piece, which columns are sorted.
        categories: The rows at which a sorted column moves on to its next category.
        explains: Whether that is all that makes neighbours alike.
    """

    keys: NDArray[np.bool_]
    categories: Indices = np.zeros(1, np.intp)
    explains: bool = False


def find_sorting(series: Series, totals: NDArray[np.bool_], level: float) -> Sorting:
    """Look for sorted columns, other than the `totals`, and test what they leave at `level`."""
    keys = np.zeros((len(series.starts), len(totals)), bool)
    features = series.features()
    parts, cuts = features.pieces(), [series.starts]
    for at, values in enumerate(series.pieces()):
        if len(values) > 2:
            keys[at], starts, finest = _keys(values, ~totals)
            if keys[at].any():
                rest = _residuals(Series(values, starts), finest)
                is_free = ~keys[at] & (rest.var(axis=0) > _DETERMINED)
                # Features are bounded, and so follow the key's ranks more simply than its values.
                ranks = np.searchsorted(np.sort(finest), finest).astype(np.float64)
                parts[at] = _residuals(Series(parts[at], starts), ranks) * np.tile(is_free, 2)
                cuts.append(series.starts[at] + starts)
    if not keys.any():
        return Sorting(keys)
    smooth = features.holding(np.vstack(parts)).cut(np.concatenate(cuts))
    rests = chain([smooth], _beside_shared_values(series, features, np.asarray(keys.all(axis=0))))
    explains = any(next(rest.standardized().evidence(level), None) is None for rest in rests)
    return Sorting(keys, smooth.starts, explains)


def _beside_shared_values(
    series: Series, features: Series, keys: NDArray[np.bool_]
) -> Iterator[Series]:
    """The features less their mean at each value of the keys, if the pieces share those values.

    What goes with a value in every sample is a trait of the population, however rough it is.
    """
    if len(series.starts) > 1 and keys.any():
        codes = np.unique(series.values[:, keys], axis=0, return_inverse=True)[1].ravel()
        counts, in_first = np.bincount(codes), codes[: series.lengths[0]]
        if np.mean(np.bincount(in_first)[in_first] < counts[in_first]) > _SHARED:
            sums = np.zeros((len(counts), features.values.shape[1]))
            np.add.at(sums, codes, features.values)
            yield features.holding(
                (features.values - (sums / counts[:, None])[codes]) * np.tile(~keys, 2)
            )


def _keys(values: Floats, allowed: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], Indices, Floats]:
    """The sorted columns, the rows at which their categories start, and the first finer column.

    A table may be sorted by several columns, each within the ties of those before it.
    """
    moves = np.sign(np.diff(values, axis=0))
    keys, tied = np.zeros_like(allowed), np.ones(len(moves), bool)
    starts, finest = np.zeros(1, np.intp), np.zeros(len(values))
    by_chance = np.sum(values != np.roll(values, len(values) // 2, axis=0), axis=0)
    while True:
        count, net = np.abs(moves[tied]).sum(axis=0), np.abs(moves[tied].sum(axis=0))
        found = (count == net) & (count >= (_LEAST_MOVES if keys.any() else 1))
        if len(starts) == 1 + np.sum(~tied):
            # Among ties, the indicator of a sorted category rises and falls at most once.
            each = np.add.reduceat(np.abs(moves) * tied[:, None], starts.clip(max=len(moves) - 1))
            found |= (each.max(axis=0) <= 2) & (count > 0) & (4 * count < by_chance)
        if not (found := found & allowed & ~keys).any():
            return keys, starts, finest
        keys |= found
        for column in np.flatnonzero(found)[np.argsort(count[found])]:
            tied &= moves[:, column] == 0
            if len(values) >= _ROWS_OF_A_CATEGORY * (1 + np.sum(~tied)):
                starts = np.flatnonzero(np.append(True, ~tied))
            elif count[column] > 2 and not finest.any():
                finest = values[:, column]


def _residuals(categories: Series, key: Floats) -> Floats:
    """What is left of each column beside its categories' means and a broken line in `key`."""
    values = categories.standardized().values
    if key.any():
        count = min(math.isqrt(len(key)) + 1, _MOST_KNOTS)
        knots = np.unique(np.quantile(key, np.linspace(0, 1, count)))
        hats = np.column_stack([np.interp(key, knots, hat) for hat in np.eye(len(knots))])
        hats = categories.holding(hats).standardized().values
        values = values - hats @ np.linalg.lstsq(hats.T @ hats, hats.T @ values, rcond=1e-10)[0]
    return np.asarray(values)


def running_totals(series: Series) -> NDArray[np.bool_]:
    """Which columns rise by adding up, and not because the rows were sorted by them.

    A total rises as quickly at its ends as in its middle. Of sorted samples only a uniform one does
    that, so it takes one more sign that the column is not such a sample.
    """
    totals = np.zeros(series.values.shape[1], bool)
    if series.lengths.min() < _LEAST_ROWS_OF_A_TOTAL:
        return totals
    steps = np.diff(series.values, axis=0)[series.joined]
    rising = (steps >= 0).all(axis=0) & ((steps > 0).mean(axis=0) > 0.5)
    # Even steps make a grid or a counter, which a user has laid out on purpose.
    uneven = np.mean(np.abs(np.diff(steps, axis=0)) > 0.01 * np.abs(steps[1:]), axis=0) > 0.25
    columns = np.flatnonzero(rising & uneven)
    if not len(columns):
        return totals
    steps = steps[:, columns]
    ranks = np.column_stack([np.searchsorted(np.sort(step), step) for step in steps.T])
    places = np.concatenate([np.linspace(-1, 1, length - 1) for length in series.lengths])
    shapes = np.column_stack([places, places**2])
    correlations = np.corrcoef(np.hstack([shapes, ranks]).T)[2:]
    steady = (np.abs(correlations[:, :2]) < 3 / math.sqrt(len(steps))).all(axis=1)

    # The gaps of a sorted sample are exponential, so their spread is as large as their mean.
    step = steps.mean(axis=0)
    regular = steps.std(axis=0) < 0.7 * step
    # Two sorted columns are functions of each other, and have their wide gaps in the same rows.
    unrelated = correlations[:, 2:].min(axis=1) < 0.3
    firsts = series.values[series.starts][:, columns]
    lasts = series.values[series.starts + series.lengths - 1][:, columns]
    restarts = (np.ptp(firsts, axis=0) < 8 * step) & (np.ptp(lasts, axis=0) > 6 * step)
    # Totals of one kind rise equally fast. If these do not, they differ however they are read.
    paces = (lasts - firsts) / (series.lengths[:, None] - 1)
    restarts &= np.ptp(paces, axis=0) < 5 * steps.std(axis=0) * math.sqrt(2 / series.lengths.min())
    goes_on = (np.abs(firsts[1:] - lasts[:-1]) < 8 * step).any(axis=0)
    totals[columns] = steady & (regular | unrelated | restarts | goes_on)
    return totals
