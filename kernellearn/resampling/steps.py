"""Steps: a few places at which a series jumps to another level.

A batch of faulty rows makes neighbours alike, as autocorrelation does. But it is the very change
that a test should find, so it must not count towards the series' memory.
"""

import math

import numpy as np

from kernellearn.resampling.series import Series
from kernellearn.resampling.spectrum import Spectrum
from kernellearn.samples import Floats, Indices

_MOST_STRETCHES = 4
# What each step must gain in log likelihood, beside the cost of searching pieces and columns. A
# single step is the commonest of changes, and pays less.
_PRICE, _FIRST, _HOPELESS = 6.5, 3.0, 8


def cut_at_steps(series: Series, level: float) -> Series:
    """`series` with a piece of its own for each stretch whose level or spread stands out."""
    # A tighter clip would make a step of any walk that crosses its median.
    features = series.features(reach=8)
    price = _PRICE + math.log(len(series.starts) * series.values.shape[1]) / 2
    accepted = features
    for _ in range(min(2 * len(features.starts), _MOST_STRETCHES)):
        leaders = (
            columns[0]
            for _, _, columns in features.evidence(level, of_features=True)
            if len(columns)
        )
        if (leader := next(leaders, None)) is None:
            break
        features = features.cut(_clearest_stretch(features, leader)).standardized()
        cost = price * (len(features.starts) - len(accepted.starts))
        cost -= _FIRST * (len(accepted.starts) == len(series.starts))
        stepped, steady, wandering = _accounts(
            accepted.holding(accepted.values[:, [leader]]), features
        )
        if stepped - cost > max(steady, wandering):
            accepted = features
        # One step may hide another, so those that did not pay alone are judged with the next.
        elif steady > max(wandering, stepped - cost + _HOPELESS):
            break
    return series.cut(accepted.starts)


def _clearest_stretch(series: Series, column: int) -> Indices:
    """The start and the stop of the rows whose mean lies furthest from that of all, which is 0."""
    count, sums = len(series), np.append(0, np.cumsum(series.values[:, column]))
    places, bonus = np.arange(count + 1), np.zeros(count + 1)
    # A stretch that ends where a piece does takes one step fewer.
    bonus[series.starts] = bonus[count] = _PRICE

    def score(starts: Indices, stops: Indices) -> Floats:
        widths = np.abs(stops - starts)
        return np.asarray((sums[stops] - sums[starts]) ** 2 / np.maximum(widths, 1))

    widths = sorted({round(2 ** (half / 2)) for half in range(2, 2 * (count - 1).bit_length() - 1)})
    scans = (np.abs(sums[width:] - sums[:-width]) for width in widths)
    _, start, width = max(
        (scan[at := scan.argmax()] ** 2 / w, at, w) for scan, w in zip(scans, widths, strict=True)
    )
    ends = np.array([start, start + width])
    for moved in (0, 1, 0):
        ends[moved] = (score(places, ends[1 - moved]) + bonus).argmax()
    return ends


def _accounts(column: Series, finer: Series) -> tuple[float, float, float]:
    """A column's log likelihood with the `finer` pieces' means; and without, steady or wandering.

    Any random walk is nearly a staircase, so steps must do better than that too.
    """
    both = np.hstack([column.values, finer.holding(column.values).centred().values])
    spectrum = Spectrum.of(column.holding(both)).pooled()
    return spectrum.as_brisk()[0, 1], spectrum.as_steady()[0, 0], spectrum.as_wandering()[0, 0]
