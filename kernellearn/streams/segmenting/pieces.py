"""The flat or sloping pieces that a plot shows, by dynamic programming. This is no test."""

import numpy as np

from kernellearn.arrays import Floats

# What a cut and a slope must explain, in variances of the whole series times the log of its length.
VISIBLE, SLOPING = 2.0, 1.0
_SHORTEST = 3


def visible_cuts(values: Floats) -> list[int]:
    """The first row of each piece but the first. All columns are cut at the same rows."""
    (count, width), times = values.shape, np.arange(len(values))[:, None]
    values = (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-300)
    sums, moments = (
        np.cumsum(np.vstack([0 * own[0], own]), axis=0) for own in (values, times * values)
    )
    price = np.log(count)
    best, previous = np.append(0, np.full(count, -np.inf)), np.zeros(count + 1, int)
    for stop in range(_SHORTEST, count + 1):
        starts = times[: stop - _SHORTEST + 1]
        total, lengths = sums[stop] - sums[: len(starts)], stop - starts
        moment = moments[stop] - moments[: len(starts)] - total * (starts + stop - 1) / 2
        slope = moment**2 * 12 / (lengths**3 - lengths)
        explained = total**2 / lengths + np.maximum(slope - SLOPING * price, 0)
        gains = best[: len(starts)] + explained.sum(axis=1)
        previous[stop], best[stop] = (
            gains.argmax(),
            gains.max() - (VISIBLE + (width - 1) / 2) * price,
        )
    cuts = [count]
    while previous[cuts[0]]:
        cuts.insert(0, int(previous[cuts[0]]))
    return cuts[:-1]
