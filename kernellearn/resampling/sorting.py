"""Rows that are merely sorted.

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
_MOST_SEGMENTS, _SHARED = 32, 0.7
# Rows that follow a clock may well be a series. They get fewer lines, as many would explain its
# memory away, and are tested at this level.
_BY_A_CLOCK = 0.03
# A column of which the sorted one leaves less than this share of the variance is a function of it.
_DETERMINED = 2e-3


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
    levels, key, categories, cuts = series.clipped(), np.zeros(len(series)), [], []
    for at, (start, values) in enumerate(zip(series.starts, series.pieces(), strict=True)):
        if len(values) > 2:
            keys[at], starts, finest = _keys(values, ~totals)
            categories.append(start + starts)
            if finest is not None:
                rows = slice(start, start + len(values))
                key[rows] = levels.values[rows, finest]
                is_clock = _is_even(values[:, finest])
                level = max(level, _BY_A_CLOCK * is_clock)
                count = len(values) ** (1 / 3) if is_clock else math.sqrt(len(values)) / 2 + 1
                cuts.append(start + _segments(len(values), int(count), starts))
    if not keys.any():
        return Sorting(keys)
    starts = np.concatenate(categories)
    if keys.all():
        return Sorting(keys, starts, True)
    rest = levels.cut(np.concatenate([starts, *cuts])).detrended(key)
    left, whole = (series.means(one.values**2) for one in (rest, levels.centred()))
    is_free = series.spread_out(~keys & (left > _DETERMINED * whole))
    spreads = rest.holding(np.abs(rest.values)).detrended(key)
    smooth = rest.holding(np.hstack([rest.values * is_free, spreads.values * is_free]))
    rests = chain([smooth], _beside_shared_values(series, np.asarray(keys.all(axis=0))))
    explains = any(
        next(one.standardized().evidence(level, of_features=True), None) is None for one in rests
    )
    return Sorting(keys, starts, explains)


def _is_even(key: Floats) -> bool:
    """Whether a sorted column moves in even steps, as a clock does and no random sample would."""
    steps = key[1:] - key[:-1]
    return bool(np.abs(steps - steps[0]).max() < 0.01 * abs(steps[0]))


def _segments(rows: int, count: int, categories: Indices) -> Indices:
    """The rows at which up to `count` segments start, each of which gets a line in the key."""
    count = min(count, _MOST_SEGMENTS)
    cuts = np.arange(1, count) * rows // count
    # A cut close to a category's start would leave a sliver, which a line fits too well.
    room = np.abs(cuts[:, None] - categories).min(axis=1)
    return np.asarray(cuts[room > _ROWS_OF_A_CATEGORY // 2])


def _beside_shared_values(series: Series, keys: NDArray[np.bool_]) -> Iterator[Series]:
    """The features less their mean at each value of the keys, if the pieces share those values.

    What goes with a value in every sample is a trait of the population, however rough it is.
    """
    if len(series.starts) > 1 and keys.any():
        codes = np.unique(series.values[:, keys], axis=0, return_inverse=True)[1].ravel()
        counts, in_first = np.bincount(codes), codes[: series.lengths[0]]
        if np.mean(np.bincount(in_first)[in_first] < counts[in_first]) > _SHARED:
            features = series.features()
            sums = np.zeros((len(counts), features.values.shape[1]))
            np.add.at(sums, codes, features.values)
            yield features.holding(
                (features.values - (sums / counts[:, None])[codes]) * np.tile(~keys, 2)
            )


def _keys(
    values: Floats, allowed: NDArray[np.bool_]
) -> tuple[NDArray[np.bool_], Indices, int | None]:
    """The sorted columns, the rows at which their categories start, and the first finer column.

    A table may be sorted by several columns, each within the ties of those before it.
    """
    keys, starts, finest = np.zeros(len(allowed), bool), np.zeros(1, np.intp), None
    # `moves` holds only those from each of the `tied` rows to the next.
    moves, tied = np.sign(values[1:] - values[:-1]), np.arange(len(values) - 1)
    while len(tied):
        count = np.abs(moves).sum(axis=0)
        found = (count == np.abs(moves.sum(axis=0))) & (count >= _LEAST_MOVES ** keys.any())
        if len(starts) + len(tied) == len(values) and (rare := 4 * count < len(values)).any():
            # Among ties, the indicator of a sorted category rises and falls at most once.
            firsts = np.searchsorted(tied, starts).clip(max=len(tied) - 1)
            is_simple = np.add.reduceat(np.abs(moves), firsts).max(axis=0) <= 2
            by_chance = np.sum(values != np.roll(values, len(values) // 2, axis=0), axis=0)
            found |= rare & is_simple & (count > 0) & (4 * count < by_chance)
        (columns,) = (found & allowed & ~keys).nonzero()
        if not len(columns):
            break
        keys[columns] = True
        for column in columns[count[columns].argsort()].tolist():
            is_tied = moves[:, column] == 0
            moves, tied = moves[is_tied], tied[is_tied]
            if len(values) >= _ROWS_OF_A_CATEGORY * (len(values) - len(tied)):
                starts = np.delete(np.arange(len(values)), tied + 1)
            elif count[column] > 2 and finest is None:
                finest = column
    return keys, starts, finest
