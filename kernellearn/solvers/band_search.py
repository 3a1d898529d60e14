"""The maximum of a sum of cosines over a band of frequencies, with a bound, by branch and bound.

Between two frequencies h apart, a function exceeds the larger of its two values by at most h²/8
times its largest second derivative. That derivative is itself a trigonometric polynomial, so by
Bernstein's inequality its values on the FFT's grid bound it everywhere.
"""

import math
from typing import NamedTuple

import numpy as np

from kernellearn.samples import Floats

_OVERSAMPLING = 4
_PEAKS_LISTED = 12
_CELLS_AT_ONCE = 1 << 21


class Peaks(NamedTuple):
    """The highest peak, then some lower ones, and what no frequency of the band exceeds."""

    frequencies: Floats
    values: Floats
    upper_bound: float


def cosine_sums(weights: Floats, frequencies: Floats) -> Floats:
    """Σⱼ weightsⱼ cos(2πfj) at each frequency f."""
    lags = np.flatnonzero(weights)
    runs = np.array_split(frequencies, 1 + len(frequencies) * len(lags) // _CELLS_AT_ONCE)
    return np.concatenate([np.cos(2 * np.pi * np.outer(run, lags)) @ weights[lags] for run in runs])


def maximize_over_band(weights: Floats, low: float, high: float, tol: float) -> Peaks:
    """The largest of the `cosine_sums` from `low` to `high`, to a share `tol` of their size."""
    from scipy import fft

    size = 2 * fft.next_fast_len(_OVERSAMPLING * len(weights) // 2, real=True)
    bends = fft.rfft(weights * (2 * np.pi * np.arange(len(weights))) ** 2, size).real
    bend = np.abs(bends).max() / math.cos(math.pi * len(weights) / size)

    # The sums repeat with period 1, so a wider band holds nothing new.
    high = min(high, low + 1)
    nodes = np.arange(math.floor(low * size) + 1, math.ceil(high * size))
    inner = fft.rfft(weights, size).real[np.minimum(nodes % size, -nodes % size)]
    grid = np.concatenate([[low], nodes / size, [high]])
    values = np.insert(cosine_sums(weights, grid[[0, -1]]), 1, inner)

    best, most, upper_bound = grid[values.argmax()], values.max(), -math.inf
    rounding = 1e-14 * np.abs(weights).sum()
    # Each interval that may still hold a better frequency is a column: its ends, and their values.
    live = np.array([grid[:-1], grid[1:], values[:-1], values[1:]])
    while live.size:
        bounds = live[2:].max(axis=0) + bend * (live[1] - live[0]) ** 2 / 8
        settled = bounds <= most + tol * abs(most) / 2 + rounding
        upper_bound = max(upper_bound, bounds[settled].max(initial=most))
        start, stop, first, last = live[:, ~settled]
        middles = (start + stop) / 2
        found = cosine_sums(weights, middles)
        if found.max(initial=most) > most:
            best, most = middles[found.argmax()], found.max()
        live = np.hstack([[start, middles, first, found], [middles, stop, found, last]])

    others = _other_peaks(grid, values, best)
    listed = np.append(most, cosine_sums(weights, others))
    return Peaks(np.append(best, others), listed, float(upper_bound + rounding))


def _other_peaks(grid: Floats, values: Floats, best: float) -> Floats:
    """The highest peaks of the grid beside `best`, each at the top of a parabola."""
    rise, fall = values[1:-1] - values[:-2], values[1:-1] - values[2:]
    at = np.flatnonzero((rise > 0) & (fall >= 0) & ((best < grid[:-2]) | (best > grid[2:])))
    at = at[np.argsort(-values[at + 1])[:_PEAKS_LISTED]]
    shifts = (rise[at] - fall[at]) / (rise[at] + fall[at]) * (grid[at + 2] - grid[at]) / 4
    return np.asarray(np.clip(grid[at + 1] + shifts, grid[0], grid[-1]))
