"""Running totals, which only look sorted."""

import math

import numpy as np
from numpy.typing import NDArray

from kernellearn.resampling.series import Series
from kernellearn.samples import Floats, Indices

_LEAST_ROWS, _LEAST_MOVES, _MOST_COMPARED = 30, 25, 8
# In standard errors.
_CLEAR, _REGULAR = 3, 3.3


def running_totals(series: Series) -> NDArray[np.bool_]:
    """Which columns rise by adding up, and not because the rows were sorted by them.

    A total rises as quickly at its ends as in its middle. Of sorted samples only a uniform one does
    that, so it takes one more sign that the column is not such a sample.
    """
    totals = np.zeros(series.values.shape[1], bool)
    if series.lengths.min() < _LEAST_ROWS:
        return totals
    steps = (series.values[1:] - series.values[:-1]).T.compress(series.joined, axis=1)
    moves = (steps > 0).sum(axis=1)
    (rising,) = ((steps.min(axis=1) >= 0) & (moves >= _LEAST_MOVES * len(series.starts))).nonzero()
    steps = steps[rising]
    for column, own in zip(rising.tolist(), steps, strict=True):
        if _adds_up(series, column, own) or (len(rising) > 1 and _is_unrelated(own, steps)):
            totals[column] = _is_steady(own, series.lengths)
    return totals


def _adds_up(series: Series, column: int, steps: Floats) -> bool:
    """Whether a rising column shows something that a sorted uniform sample would not."""
    mean, rows = float(steps.sum()) / len(steps), series.lengths
    spread = math.sqrt(max(float(steps @ steps) / len(steps) - mean**2, 0))
    # The gaps of a sorted sample are exponential, so their spread is as large as their mean.
    if spread < mean * (1 - _REGULAR / math.sqrt(len(steps))):
        return True
    # Where the values are rounded, they may lie apart by their resolution too.
    step = mean + (0 if steps.all() else steps[steps > 0].min() / 6)
    firsts, lasts = series.values[series.starts, column], series.values[rows.cumsum() - 1, column]
    if (np.abs(firsts[1:] - lasts[:-1]) < 8 * step).any():
        # One total goes on from sample to sample.
        return True
    # Totals that start afresh from 0 end apart. If even their paces differ, the samples differ
    # however they are read.
    if firsts.min() < 0 or firsts.max() > 8 * step or np.ptp(lasts) < 6 * step:
        return False
    return bool(np.ptp(lasts / rows) < _CLEAR * spread * math.sqrt(2 / rows.min()))


def _is_unrelated(steps: Floats, others: Floats) -> bool:
    """Two sorted columns are functions of each other, and have their wide gaps in the same rows."""
    own = _ranks(steps)
    return any(own @ _ranks(other) < 0.3 for other in others[:_MOST_COMPARED])


def _is_steady(steps: Floats, lengths: Indices) -> bool:
    """Whether uneven steps are as large at a piece's ends as in its middle."""
    # Even steps make a grid or a counter, which a user has laid out on purpose.
    if np.mean(np.abs(np.diff(steps)) > 0.01 * steps[1:]) <= 0.25:
        return False
    places = np.concatenate([np.linspace(-1, 1, length - 1) for length in lengths])
    correlations = _ranks(steps) @ np.column_stack([_unit(places), _unit(places**2)])
    return bool(np.abs(correlations).max() < _CLEAR / math.sqrt(len(steps)))


def _ranks(steps: Floats) -> Floats:
    return _unit(np.searchsorted(np.sort(steps), steps).astype(np.float64))


def _unit(values: Floats) -> Floats:
    """Centred and of length 1, so that a product of two is their correlation."""
    centred = values - values.mean()
    return np.asarray(centred / (np.linalg.norm(centred) + 1e-12))
