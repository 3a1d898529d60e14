"""How long a series remembers: the gap that makes blocks independent."""

import math

import numpy as np

from kernellearn.resampling.series import Series
from kernellearn.samples import Floats

_FORGOTTEN = 0.15


def needed_gap(features: Series, level: float) -> int | None:
    """How many rows must lie between two blocks to make them nearly independent.

    None means that the rows show no sign of dependence.
    """
    gaps = []
    for step, series, columns in features.evidence(level, of_features=True):
        if not len(columns):
            gaps.append(step // 2)
            continue
        leader = series.values[:, columns[0]]
        # What is left of each feature's dependence adds up, so many need a longer gap.
        gap = _reach(leader) * (0.5 + 0.15 * math.log(len(columns)))
        gaps.append(
            int(step * (max(gap, _fading(leader, len(series.starts))) if step == 1 else gap))
        )
    return max(gaps, default=None)


def _fading(values: Floats, pieces: int) -> float:
    """The lag at which an autoregression like this one has all but forgotten.

    In a short series the autocorrelation sinks into its noise well before that.
    """
    correlation = float(values[1:] @ values[:-1] / (values @ values))
    # Kendall's correction, for the mean that each piece has lost.
    correlation += (1 + 3 * correlation) * min(pieces / len(values), 0.05)
    # A gap that is too short does more harm than one too long, so this errs by a standard error.
    correlation += math.sqrt(max(1 - correlation**2, 0) / len(values))
    return math.log(_FORGOTTEN) / math.log(min(max(correlation, 0.01), 0.99))


def _reach(values: Floats) -> int:
    """The first lag after which the autocorrelation stays within its noise for as long again.

    This follows Politis ("Adaptive bandwidth choice"), with Bartlett's standard error.
    """
    count = len(values)
    covariances = np.fft.irfft(np.abs(np.fft.rfft(values, 2 * count)) ** 2)[:count]
    correlations = np.abs(covariances / covariances[0])
    noise = 2 * np.sqrt((2 * np.cumsum(correlations**2) - 1) / count)
    quiet = (
        lag
        for lag in range(1, count // 2)
        if correlations[lag + 1 : 2 * lag + 2].max() < noise[lag]
    )
    return next(quiet, count // 2)
