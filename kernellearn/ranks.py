"""Ranks and normal scores, which put columns on a scale that outliers and skew cannot stretch."""

from statistics import NormalDist

import numpy as np

from kernellearn.arrays import Floats, Indices


def mid_ranks(
    values: Floats, strata: Indices | None = None, weights: Floats | None = None
) -> Floats:
    """For each value, the share of its stratum's rows, or of their `weights`, that lies below it.

    Equal values count half, since an order among them could leak their labels. Each column of a
    table is ranked by itself, and NaN lies above all numbers.
    """
    if values.ndim == 2:
        return np.column_stack([mid_ranks(column, strata, weights) for column in values.T])
    places = np.unique(values, return_inverse=True)[1]
    if strata is None:
        strata = np.zeros_like(places)
    else:
        places = np.unique(strata * len(values) + places, return_inverse=True)[1]
    ties, totals = np.bincount(places, weights), np.bincount(strata, weights)
    below = (np.cumsum(ties) - ties / 2)[places] - (np.cumsum(totals) - totals)[strata]
    return np.asarray(below / totals[strata])


def normal_scores(ranks: Floats) -> Floats:
    """The values of a standard normal variable that have these shares of it below them."""
    # SciPy is quicker, but the default test needs only a few scores, and should not wait for it.
    if ranks.size <= 100 and ranks.ndim == 1:
        return np.array([NormalDist().inv_cdf(rank) for rank in ranks])
    from scipy.special import ndtri

    return np.asarray(ndtri(ranks))
