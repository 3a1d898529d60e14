"""A series without what would mislead least squares: blanks, a calendar's pattern, spikes, skew."""

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.ndimage import median_filter, uniform_filter1d

from kernellearn.arrays import Floats, Indices
from kernellearn.ranks import mid_ranks, normal_scores

_OUTLYING, _FEWEST_CYCLES = 4, 6
_UNEVEN, _RESTLESS = 1.15, 0.3
# Three standard errors of a difference of medians, in median deviations.
_CLEAR = 8


def bridged(column: Floats) -> Floats:
    """A column over its largest size, with straight lines across its blanks and infinities."""
    known = np.flatnonzero(np.isfinite(column))
    if not len(known):
        return np.zeros(len(column))
    values = column[known] / (np.abs(column[known]).max() or 1)
    return np.asarray(np.interp(np.arange(len(column)), known, values))


def slots_of(times: Floats) -> Indices:
    """Each of some sorted times' place on an even grid with a few gaps, or else just its own."""
    gaps = np.diff(times)
    steps = np.round(gaps / (np.median(gaps) or np.inf))
    is_grid = steps.min() > 0 and steps.mean() < 2
    return np.append(0, np.cumsum(steps)).astype(int) if is_grid else np.arange(len(times))


def deseasoned_at(values: Floats, slots: Indices) -> Floats:
    """As `deseasoned`, for values in these slots. A lost day must not shift the later weekdays."""
    return deseasoned(np.interp(np.arange(slots[-1] + 1), slots, values))[slots]


def deseasoned(values: Floats) -> Floats:
    """A series less any pattern, such as a week's, that its moves repeat after whole rows.

    The pattern may grow with the level, as that of sales does.
    """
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
    whole = len(values) // period * period
    levels = uniform_filter1d(values, period)[:whole].reshape(-1, period)
    cycles = values[:whole].reshape(-1, period) - levels
    pattern = np.median(cycles, axis=0)
    gains = cycles @ pattern / (pattern @ pattern + 1e-300)
    middle, gain, slope = _resistant_line(np.median(levels, axis=1), gains)
    # A value is its level plus the pattern times its gain there. This solves for the level.
    pattern = np.resize(pattern, len(values))
    return np.asarray(middle + (values - middle - gain * pattern) / (1 + slope * pattern).clip(0.1))


def _resistant_line(levels: Floats, gains: Floats) -> tuple[float, float, float]:
    """A level, the gain there, and its slope, by Tukey's medians. An unclear slope counts as 0."""
    order, third = np.argsort(levels), len(levels) // 3
    low, high = np.median(np.c_[levels, gains][[order[:third], order[-third:]]], axis=1)
    (middle, gain), (run, rise) = (low + high) / 2, high - low
    scatter = np.median(np.abs(gains - gain - rise / (run or np.inf) * (levels - middle)))
    if run < 1e-12 or abs(rise) <= _CLEAR * scatter / third**0.5:
        return 0, 1, 0
    return middle, gain, rise / run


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
