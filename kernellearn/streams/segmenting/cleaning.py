"""A series without what would mislead least squares: blanks, a calendar's pattern, spikes, skew."""

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.ndimage import median_filter, uniform_filter1d

from kernellearn.arrays import Floats
from kernellearn.ranks import mid_ranks, normal_scores

_OUTLYING, _FEWEST_CYCLES = 4, 6
_UNEVEN, _RESTLESS = 1.15, 0.3


def bridged(column: Floats) -> Floats:
    """A column over its largest size, with straight lines across its blanks and infinities."""
    known = np.flatnonzero(np.isfinite(column))
    if not len(known):
        return np.zeros(len(column))
    values = column[known] / (np.abs(column[known]).max() or 1)
    return np.asarray(np.interp(np.arange(len(column)), known, values - np.median(values)))


def deseasoned(values: Floats) -> Floats:
    """A series less any pattern, such as a week's, that its moves repeat after whole rows."""
    moves, longest = np.diff(values), len(values) // _FEWEST_CYCLES
    moves = moves.clip(*np.quantile(moves, [0.02, 0.98]))
    if longest < 2 or moves.std() < 1e-12:
        return values
    size = next_fast_len(len(moves) + longest, real=True)
    products = irfft(np.abs(rfft(moves - moves.mean(), size)) ** 2, size)[: longest + 1]
    # A smooth series resembles itself at every short lag, so a period must rise from a trough.
    rises = products - np.minimum.accumulate(products).clip(min=0)
    period = int(rises.argmax())
    if rises[period] / products[0] < max(0.25, 5 / len(moves) ** 0.5):
        return values
    cycles = (values - uniform_filter1d(values, period))[: len(values) // period * period]
    return np.asarray(
        values - np.resize(np.median(cycles.reshape(-1, period), axis=0), len(values))
    )


def despiked(values: Floats) -> Floats:
    """A series with its lone outliers replaced by their neighbours' median. Steps stay."""
    medians = median_filter(values, 5, mode="mirror")
    usual = np.quantile(np.abs(np.diff(values)), 0.68) / 2**0.5
    return np.where(np.abs(values - medians) > _OUTLYING * usual, medians, values)


def evened(values: Floats) -> Floats:
    """A skewed series with a short memory as its normal scores, in which a burst is no step."""
    scores = normal_scores(mid_ranks(values))
    moves = np.abs(np.diff([values, scores]))
    raw, even = moves.mean(axis=1) / (np.quantile(moves, 0.6, axis=1) + 1e-12)
    return scores if raw > _UNEVEN * even and np.mean(moves[1] ** 2) > _RESTLESS else values
