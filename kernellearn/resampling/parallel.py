"""Samples that run in parallel: they rise and fall at the same shares of their lengths.

So do two years of one season, and two arms that were picked out of one ordered table. What the
samples share is no noise, and a test that sets them side by side need not weigh it.
"""

import math

import numpy as np

from kernellearn.resampling.series import Series
from kernellearn.samples import Floats

_BATCHES, _LEAST_ROWS_OF_A_BATCH = (8, 16, 32), 4
# Unrelated series pass this score, at any of those numbers of batches, about once in 300 times.
_CLEAR = 3.2


def run_in_parallel(series: Series) -> bool:
    """Whether every piece moves as the first one does."""
    moves = np.diff(series.values, axis=0)[series.joined]
    # Sorted columns and running totals would rise together in any two samples.
    turns = (moves > 0).any(axis=0) & (moves < 0).any(axis=0)
    standard = series.holding(series.values * turns).standardized()
    first, *others = standard.holding(standard.values.clip(-3, 3)).pieces()
    counts = [n for n in _BATCHES if n * _LEAST_ROWS_OF_A_BATCH <= series.lengths.min()]
    return all(
        any(_score(_moves(first, count), _moves(other, count)) > _CLEAR for count in counts)
        for other in others
    )


def _moves(values: Floats, count: int) -> Floats:
    """From each of `count` batches to the next. Unlike levels, these seldom agree by chance."""
    batches = Series(values, np.arange(count) * len(values) // count)
    moves = np.diff(batches.means(values), axis=0)
    # Two walks that drift the same way share nothing but that.
    return np.asarray(moves - moves.mean(axis=0))


def _score(first: Floats, second: Floats) -> float:
    """Fisher's z of the correlation over all columns, in standard errors."""
    products = first @ second.T / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-12)
    # Neighbouring moves share a batch, which raises the variance by up to a half.
    error = math.sqrt(1.5 * np.sum(products**2) / len(products))
    return math.atanh(np.clip(np.trace(products), 0, 0.9999)) / max(error, 1e-12)
