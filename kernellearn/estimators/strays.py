"""Targets that were mistyped: so far beyond all others that no tail of theirs reaches there."""

import numpy as np

from kernellearn.columns.for_models import encoding_for_models
from kernellearn.columns.hints import Hints
from kernellearn.columns.table import Table
from kernellearn.estimators.reading import Given
from kernellearn.samples import Floats, Indices, Sample

# The tail is judged by so many of the next largest values, and needs at least so many.
_TAIL, _LEAST_TAIL = 20, 9
# A gap is a stray's if the tail gives it this chance, and the value is this many times as far out.
_CHANCE, _LEAST_FACTOR = 1e-3, 4.0
# More values than these two, and this share, are a part of the data and no slip.
_MOST_STRAYS, _MOST_SHARE = 2, 0.001
_ALIKE_BY_CHANCE = 0.01


def without_strays(
    given: Given, outputs: Floats, weights: Floats, hints: Hints
) -> tuple[Floats, list[str]]:
    """The weights, with 0 for each row whose target is mistyped, and a note on each such row."""
    used, weights, notes = np.flatnonzero(weights), weights.copy(), []
    for column in outputs.T:
        rows = used[far_out(column[used])]
        if not len(rows) or _are_explained(rows, _coded(given, hints)):
            continue
        weights[rows] = 0
        low, high = column[weights > 0].min(), column[weights > 0].max()
        notes += [
            f"{given.place(row) if isinstance(given, Table) else f'X, row {row}'}: the target "
            f"{column[row]:.15g} was taken for a slip and left out, as the others lie between "
            f"{low:.4g} and {high:.4g}. If it is true, predict the target's logarithm."
            for row in rows
        ]
    return weights, notes


def _coded(given: Given, hints: Hints) -> Floats:
    if isinstance(given, Sample):
        return given.cells if given.is_numeric else np.empty((len(given), 0))
    return encoding_for_models(given, hints)[1]


def far_out(values: Floats) -> Indices:
    """The few values, if any, that a gap parts from the others.

    The tail is taken for Pareto's, the heaviest that is common. Then the k-th gap between the
    logarithms of the largest values, times k, is exponential with one mean for all k (Rényi).
    """
    distances = np.abs(values - np.median(values))
    most = _MOST_STRAYS + int(_MOST_SHARE * len(values))
    order = np.argsort(-distances, kind="stable")[: min(most + _TAIL + 1, len(values) // 2 + 1)]
    gaps = -np.diff(np.log(distances[order[distances[order] > 0]]))
    scaled = gaps * np.arange(1, len(gaps) + 1)
    for count in range(min(most, len(gaps) - _LEAST_TAIL), 0, -1):
        tail = scaled[count : count + _TAIL]
        chance = (1 + scaled[count - 1] / (tail.sum() + 1e-9)) ** -len(tail)
        if chance < _CHANCE and gaps[count - 1] > np.log(_LEAST_FACTOR):
            return np.sort(order[:count])
    return order[:0]


def _are_explained(rows: Indices, coded: Floats) -> bool:
    """Whether some column sets these rows apart too, so that their targets may well be true."""
    for column in coded.T:
        own, others = column[rows], np.delete(column, rows)
        others = others[~np.isnan(others)]
        if np.isnan(own).any() or not len(others):
            continue
        gap = max(own.min() - others.max(), others.min() - own.max())
        between = np.mean((own.min() <= others) & (others <= own.max())) + 1 / len(others)
        chance = coded.shape[1] * len(rows) * between ** (len(rows) - 1)
        if gap > np.ptp(others) / 2 or chance < _ALIKE_BY_CHANCE:
            return True
    return False
