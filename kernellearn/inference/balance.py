"""Weights under which two samples can be set side by side, as their design compares them."""

import numpy as np
from numpy.typing import ArrayLike

from kernellearn.resampling.design import Design
from kernellearn.samples import Floats, Indices


def signed_weights(design: Design, rows: Indices | slice = slice(None)) -> Floats:
    """A weight for each of some `rows`. Those of x add up to 1, and those of y to -1.

    Each unit counts once, and both sides weigh the same within every stratum. A stratum of m and n
    units counts as mn / (m + n), its share of the information, so one with a single side as 0.
    """
    units, places, sizes = np.unique(design.units[rows], return_inverse=True, return_counts=True)
    strata, in_x = design.strata[units], design.in_x[units]
    weights = in_x - np.bincount(strata, in_x)[strata] / np.bincount(strata)[strata]
    return np.asarray((2 * weights / (np.abs(weights).sum() or 1) / sizes)[places])


def side_means(values: ArrayLike, weights: Floats) -> tuple[float, float]:
    """The mean of `values` in x and in y, under signed `weights`."""
    x, y = (float((sign * weights).clip(0) @ values) for sign in (1, -1))
    return round(x, 12), round(y, 12)
