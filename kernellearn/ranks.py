"""Ranks and normal scores, which put columns on a scale that outliers and skew cannot stretch."""

from statistics import NormalDist

import numpy as np

from kernellearn.arrays import Floats, Indices

_CELLS_AT_ONCE = 1024


def mid_ranks(
    values: Floats, strata: Indices | None = None, weights: Floats | None = None
) -> Floats:
    """For each value, the share of its stratum's rows, or of their `weights`, that lies below it.

    Equal values count half, since an order among them could leak their labels. Each column of a
    table is ranked by itself, and NaN lies above all numbers.
    """
    if values.ndim == 2:
        step = max(_CELLS_AT_ONCE // max(len(values), 1), 1)
        runs = (values.T[start : start + step] for start in range(0, values.shape[1], step))
        return np.column_stack([_of_columns(run, strata, weights) for run in runs])
    places = np.unique(values, return_inverse=True)[1]
    if strata is None:
        strata = np.zeros_like(places)
    else:
        places = np.unique(strata * len(values) + places, return_inverse=True)[1]
    ties, totals = np.bincount(places, weights), np.bincount(strata, weights)
    below = (np.cumsum(ties) - ties / 2)[places] - (np.cumsum(totals) - totals)[strata]
    return np.asarray(below / totals[strata])


def _of_columns(columns: Floats, strata: Indices | None, weights: Floats | None) -> Floats:
    """Short columns are ranked in one go, as if they were further strata of one long column."""
    count, rows = columns.shape
    if count > 1:
        own = np.zeros(rows, np.intp) if strata is None else strata
        strata = (own + (own.max(initial=0) + 1) * np.arange(count)[:, None]).ravel()
        weights = None if weights is None else np.tile(weights, count)
    return mid_ranks(columns.ravel(), strata, weights).reshape(count, rows).T


def normal_scores(ranks: Floats) -> Floats:
    """The values of a standard normal variable that have these shares of it below them."""
    # SciPy is quicker, but the default test needs only a few scores, and should not wait for it.
    if ranks.size <= 100 and ranks.ndim == 1:
        return np.array([NormalDist().inv_cdf(rank) for rank in ranks])
    from scipy.special import ndtri

    return np.asarray(ndtri(ranks))
