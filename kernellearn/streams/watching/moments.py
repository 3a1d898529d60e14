"""Summaries of a batch that pass over its blanks. Each variable is a row."""

import numpy as np
from scipy.special import xlogy

from kernellearn.arrays import Floats, Mask


def centred(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Each row about its mean, with 0 for NaN; those means; and the number of values in each."""
    blanks = np.isnan(values)
    if not blanks.any():
        means = values.mean(axis=1)
        return values - means[:, None], means, np.full(len(values), float(values.shape[1]))
    counts = values.shape[1] - blanks.sum(axis=1, dtype=float)
    means = np.where(blanks, 0, values).sum(axis=1) / np.where(counts, counts, np.nan)
    return np.where(blanks, 0, values - means[:, None]), means, counts


def equal_pairs(values: Floats) -> Floats:
    """How many pairs of each row's values are equal. Their share does not depend on its length."""
    ordered, places = np.sort(values, axis=1), np.arange(1, values.shape[1])
    firsts = np.maximum.accumulate((ordered[:, 1:] != ordered[:, :-1]) * places, axis=1)
    return np.asarray(np.sum(places - firsts, axis=1), float)


def correlations(offsets: Floats, is_known: Mask) -> tuple[Floats, Floats]:
    """Those of the rows, each pair's over the places that both know; and how many those are."""
    known = is_known.astype(float)
    squares = offsets**2 @ known.T
    sizes = np.sqrt(squares * squares.T)
    return offsets @ offsets.T / np.where(sizes > 1e-9, sizes, np.nan), known @ known.T


def root_deviance(share: Floats, rows: Floats, usual: Floats, others: Floats) -> Floats:
    """The signed root of the likelihood ratio between two shares, for each of the first one's rows.

    Unlike a difference over its standard error, it stays honest for a share that was 0.
    """

    def fit(part: Floats) -> Floats:
        return np.asarray(xlogy(part, part) + xlogy(1 - part, 1 - part))

    pooled = ((share * rows + usual * others) / (rows + others)).clip(0, 1)
    gain = rows * fit(share) + others * fit(usual) - (rows + others) * fit(pooled)
    return np.asarray(np.sign(share - usual) * np.sqrt(2 * np.maximum(gain, 0) / rows))
