"""P-values from a statistic's values on equally likely resamples, the observed one first."""

import numpy as np

from kernellearn.samples import Floats

SMALLEST_PVALUE = 1e-16
"""An approximate law says nothing reliable about rarer events, so p-values stop here."""


def pvalue(values: Floats, rounding: Floats | float = 0.0) -> float:
    """The share of `values` that reach the first. Values within their `rounding` count as tied.

    The observed value is among those counted, which makes the p-value exact and never 0.
    """
    return float(np.mean(values + rounding >= (values - rounding)[0]))


def adjusted_pvalues(observed: Floats, maxima: Floats, tolerance: float = 0.0) -> Floats:
    """For each of several `observed` statistics, the share of resamples in which some reach it.

    `maxima` holds the largest of the statistics in each resample. This is the max-T adjustment of
    Westfall and Young ("Resampling-Based Multiple Testing"). `tolerance` is the relative
    rounding error, within which values count as tied.
    """
    below = np.searchsorted(np.sort(maxima), observed - tolerance * (1 + np.abs(observed)))
    return np.asarray((len(maxima) - below) / len(maxima))
