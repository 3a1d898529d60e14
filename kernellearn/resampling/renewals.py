"""Levels that start afresh now and then, as those of a few subjects in noisy runs do.

Their spectrum is much like a walk's. But they rest between their jumps, and all columns jump at the
same rows. The likelihood shows that even where no single border is clear, as it sums over all
places that the borders could have (Barry and Hartigan, "Product Partition Models for Change Point
Problems").
"""

import numpy as np

from kernellearn.resampling.series import Series
from kernellearn.samples import Floats

_MOST_ROWS, _CLEAR = 100, 2
# The least correlation between neighbours that counts as a memory.
_MEMORY = 0.3
# The grid of each model: the noise's share of the variance, by the times that a piece forgets.
_NOISES, _TURNOVERS = np.reshape(
    np.meshgrid([0.005, 0.03, 0.08, 0.16, 0.3, 0.5], [3, 6, 12]), (2, -1, 1)
)


def renews(series: Series) -> bool:
    """Whether runs account for all these columns clearly better than a series that moves on."""
    if series.lengths.min() < 2 * _TURNOVERS.max():
        return False
    if not (pieces := _components(series.batched(-(-series.lengths.max() // _MOST_ROWS)))):
        return False
    rates = np.minimum(_TURNOVERS / np.mean(list(map(len, pieces))), 0.5)
    runs = sum(_as_runs(values, rates) for values in pieces)
    smooth = sum(_as_autoregression(values, rates) for values in pieces)
    # Without noise the borders are plain to see, and `find_runs` has judged them.
    is_noisy = _NOISES[np.argmax(runs), 0] > _NOISES.min()
    return bool(is_noisy and np.max(runs) > max(np.max(smooth), _as_leaping_walk(pieces)) + _CLEAR)


def _components(series: Series) -> list[Floats]:
    """Each piece's principal components that have a memory, at variance 1; or no pieces.

    The models take columns for independent, so a walk that many share would seem to be runs.
    """
    scores, sizes, _ = np.linalg.svd(series.standardized().values, full_matrices=False)
    kept = (sizes > 1e-6 * sizes[0]) & (np.sum(scores[1:] * scores[:-1], axis=0) > _MEMORY)
    pieces = series.holding(scores[:, kept]).pieces()
    spreads = np.array([values.std(axis=0) for values in pieces])
    return list(map(np.divide, pieces, spreads)) if spreads.size and spreads.min() > 1e-6 else []


def _as_runs(values: Floats, rates: Floats) -> Floats:
    """The log likelihoods if a new run starts at these `rates`. All leave out the terms in 2π."""
    rows, columns = values.shape
    sums = np.vstack([np.zeros(columns), values.cumsum(axis=0)])
    squares = np.append(0, np.sum(values**2, axis=1).cumsum())
    # `logs` holds, for each number of rows, the likelihood of those and of a border after them.
    logs, lengths = np.zeros((len(rates), rows + 1)), np.arange(rows, 0, -1)
    variances = _NOISES + lengths * (1 - _NOISES)
    costs = columns / 2 * np.log(variances / _NOISES) - np.log(rates / (1 - rates))
    shrinkage = (1 - _NOISES) / variances
    for stop in range(1, rows + 1):
        between = np.sum((sums[stop] - sums[:stop]) ** 2, axis=1) * shrinkage[:, -stop:]
        terms = (
            logs[:, :stop]
            - (squares[stop] - squares[:stop] - between) / (2 * _NOISES)
            - costs[:, -stop:]
        )
        largest = terms.max(axis=1)
        logs[:, stop] = largest + np.log(np.exp(terms - largest[:, None]).sum(axis=1))
    shared = rows * np.log(1 - rates) - np.log(rates) - values.size / 2 * np.log(_NOISES)
    return np.asarray(logs[:, -1] + shared[:, 0])


def _as_autoregression(values: Floats, rates: Floats) -> Floats:
    """The same for a normal series with the runs' autocorrelations, by a Kalman filter."""
    means, variances = np.zeros((len(rates), values.shape[1])), 1 - _NOISES
    logs = np.zeros(len(rates))
    for row in values:
        errors, totals = row - means, variances + _NOISES
        logs -= np.sum(errors**2 / totals + np.log(totals), axis=1) / 2
        means = (1 - rates) * (means + variances / totals * errors)
        variances = 1 - _NOISES - (1 - rates) ** 2 * (1 - _NOISES - variances * _NOISES / totals)
    return logs


def _as_leaping_walk(pieces: list[Floats]) -> float:
    """The same for a walk whose steps have heavy tails: those of Student's t with 2 degrees."""
    moves = np.vstack([np.diff(values, axis=0) for values in pieces])
    scales = 1.2 * np.median(np.abs(moves), axis=0) + np.sqrt(_NOISES.min())
    logs = np.log(np.sqrt(2 * np.pi) / scales) - 1.5 * np.log(2 + (moves / scales) ** 2)
    return float(logs.sum() - sum(values[0] @ values[0] for values in pieces) / 2)
