"""Steps: a few places at which a series jumps to another level.

A batch of faulty rows makes neighbours alike, as autocorrelation does. But it is the very change
that a test should find, so it must not count towards the series' memory.
"""

import math

import numpy as np

from kernellearn.resampling.series import Series
from kernellearn.samples import Floats, Indices

_MOST_STRETCHES = 4
# Noise seldom gives a stretch a squared score this far above twice the log of the places searched.
_MARGIN = 9
_BATCHES = 48


def cut_at_steps(series: Series, level: float) -> Series:
    """`series` with a piece of its own for each stretch whose level or spread stands out."""
    # A tighter clip would make a step of any walk that crosses its median.
    features = series.features(reach=8)
    threshold = 2 * math.log(features.values.size) + _MARGIN
    accepted, count = features, 0
    for _ in range(min(2 * len(features.starts), _MOST_STRETCHES)):
        leaders = [columns[0] for _, _, columns in features.evidence(level) if len(columns)]
        if not leaders:
            break
        features = features.cut(_clearest_stretch(features.values[:, leaders[0]])).standardized()
        # One step may hide another, so those that did not pay alone are judged with the next.
        count += 1
        if _gain(accepted.holding(accepted.values[:, leaders[:1]]), features) > count * threshold:
            accepted, count = features, 0
    return series.cut(accepted.starts)


def _clearest_stretch(values: Floats) -> Indices:
    """The start and the stop of the rows whose mean lies furthest from that of all, which is 0."""
    count, sums = len(values), np.append(0, np.cumsum(values))
    places = np.arange(count + 1)

    def score(starts: Indices, stops: Indices) -> Floats:
        widths = np.abs(stops - starts)
        return np.asarray((sums[stops] - sums[starts]) ** 2 / np.maximum(widths, 1))

    widths = np.unique(np.geomspace(2, count - 1, 2 * count.bit_length()).astype(np.intp))
    scans = (score(places[:-width], places[width:]) for width in widths)
    best = max((scan.max(), scan.argmax(), w) for scan, w in zip(scans, widths, strict=True))
    ends = np.array([best[1], best[1] + best[2]])
    for moved in (0, 1, 0):
        ends[moved] = score(places, ends[1 - moved]).argmax()
    return ends


def _gain(column: Series, finer: Series) -> float:
    """Twice the log of how much likelier a column is with the `finer` pieces' means than without.

    Both ways it may be autocorrelated. Any random walk is nearly a staircase, but its own past
    predicts it as well as the stairs do. Under noise that shows only in batches, which are asked
    for half as much.
    """
    both = column.holding(np.hstack([column.values, finer.holding(column.values).centred().values]))
    gains = []
    for size, weight in ((1, 1), (max(len(column) // _BATCHES, 1), 2)):
        batches = both.batched(size)
        before, after = batches.values[:-1][batches.joined], batches.values[1:][batches.joined]
        slopes = np.sum(before * after, axis=0) / (np.sum(before**2, axis=0) + 1e-9)
        plain, stepped = np.log(np.sum((after - slopes.clip(0) * before) ** 2, axis=0) + 1e-9)
        gains.append(weight * len(after) * (plain - stepped))
    return float(min(gains))
