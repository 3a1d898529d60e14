"""Targets that were mistyped: so far beyond all others that no tail of theirs reaches there."""

import numpy as np

from kernellearn.columns.for_models import encoding_for_models
from kernellearn.columns.hints import Hints
from kernellearn.columns.sentinels import is_customary
from kernellearn.columns.table import Table
from kernellearn.estimators.reading import Given
from kernellearn.samples import Floats, Indices, Sample

# The tail is judged by so many of the next largest values, and needs at least so many.
_TAIL, _LEAST_TAIL = 20, 9
# A gap is a stray's if the tail gives it this chance, and the value is this many times as far out.
_CHANCE, _LEAST_FACTOR = 1e-3, 4.0
# More values than two and a share of the rows are a part of the data, and no slips. The share is
# larger for those that are absurdly far out, and for codes such as 9999.
_MOST_STRAYS, _ABSURD_FACTOR = 2, 100.0
_USUAL_SHARE, _ABSURD_SHARE, _SHARE_OF_CODES = 0.001, 0.01, 0.05
_ALIKE_BY_CHANCE, _NAMED = 0.01, 5


def without_strays(
    given: Given, outputs: Floats, weights: Floats, hints: Hints
) -> tuple[Floats, list[str]]:
    """The weights, with 0 for each row with a mistyped target, and a note that names those."""
    used, weights, notes = np.flatnonzero(weights), weights.copy(), []
    for column in outputs.T:
        rows = used[far_out(column[used])]
        if not len(rows) or _are_explained(rows, _coded(given, hints)):
            continue
        weights[rows] = 0
        low, high = column[weights > 0].min(), column[weights > 0].max()
        place = given.place if isinstance(given, Table) else "row {}".format
        places = [f"{column[row]:.15g} at {place(row)}" for row in rows[:_NAMED]]
        more = f" and {len(rows) - _NAMED:,} more" if len(rows) > _NAMED else ""
        notes.append(
            f"Left out as mistyped: the target {'; '.join(places)}{more}. The others lie between "
            f"{low:.4g} and {high:.4g}. If such values are true, predict the target's logarithm."
        )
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
    most = _MOST_STRAYS + int(_SHARE_OF_CODES * len(values))
    order = np.argsort(-distances, kind="stable")[: min(most + _TAIL + 1, len(values) // 2 + 1)]
    gaps = -np.diff(np.log(distances[order[distances[order] > 0]]))
    scaled = gaps * np.arange(1, len(gaps) + 1)
    counts = 1 + np.flatnonzero(
        gaps[: min(most, max(len(gaps) - _LEAST_TAIL, 0))] > np.log(_LEAST_FACTOR)
    )
    for count in counts[::-1]:
        tail, rows = scaled[count : count + _TAIL], np.sort(order[:count])
        chance = (1 + scaled[count - 1] / (tail.sum() + 1e-9)) ** -len(tail)
        share = _ABSURD_SHARE if gaps[count - 1] > np.log(_ABSURD_FACTOR) else _USUAL_SHARE
        is_few = count <= _MOST_STRAYS + share * len(values)
        if chance < _CHANCE and (is_few or all(map(is_customary, values[rows]))):
            return rows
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
