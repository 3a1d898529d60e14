"""Groups that must lose rows, as a test can only swap like with like, or has a budget."""

import math

import numpy as np

from kernellearn.messages import counted
from kernellearn.resampling.study import Study
from kernellearn.samples import Indices

_GROUPS_OF_A_SIZE, _GROUPS_MET = 6, 16
# This covers every pair of 200,000 rows in ten columns.
_PAIRS_TIMES_COLUMNS = 200_000_000_000
_MOST_NEEDED = 2_000_000_000


def sizes_differ(study: Study) -> bool:
    """Whether a sample has more rows, or fewer, than all but 1% of the design's swaps give it."""
    sizes, strata, counts = np.bincount(study.units), study.strata, np.bincount(study.strata)
    deviations = sizes - (np.bincount(strata, sizes) / counts)[strata]
    variances = np.bincount(strata, deviations**2) / np.maximum(counts - 1, 1)
    for side in range(study.sides.max() + 1 if deviations.any() else 0):
        own = np.bincount(strata, study.sides == side)
        if deviations[study.sides == side].sum() ** 2 > 6.6 * variances @ (own - own**2 / counts):
            return True
    return False


def with_even_sides(study: Study) -> Study:
    """`study`, with groups that are as large in one sample as in another.

    Otherwise their sizes alone would tell the samples apart, whatever their rows hold.
    """
    if study.has_single_rows or np.bincount(study.sides).min() < 2 or not sizes_differ(study):
        return study
    sizes = np.bincount(study.units)
    order = np.lexsort((sizes, study.strata))
    targets = sizes.copy()
    for units in np.split(order, np.cumsum(np.bincount(study.strata))[:-1]):
        each = [units[study.sides[units] == side] for side in np.unique(study.sides[units])]
        for own in each:
            # A group shrinks to the size that stands at its rank in any other sample.
            ranks = (np.arange(len(own)) + 0.5) / len(own)
            targets[own] = np.min([sizes[o[(ranks * len(o)).astype(int)]] for o in each], axis=0)
    return _trimmed(study, targets, "Groups are larger in one sample, and evening them out")


def in_common_sizes(study: Study) -> Study:
    """`study` without groups of a rare size, which could trade their rows with hardly any other."""
    sizes = np.bincount(study.units)
    targets, waiting = sizes.copy(), np.zeros(len(sizes), bool)
    for size in np.unique(sizes)[::-1]:
        waiting |= sizes == size
        smaller = np.sum(sizes < size)
        if not smaller or min(waiting.sum(), smaller) >= _GROUPS_OF_A_SIZE:
            targets[waiting], waiting = size, np.zeros_like(waiting)
    return _trimmed(study, targets, "Only groups of one size can trade rows, which")


def automatic_pairs(study: Study, cost: int = 1) -> int:
    """The default test's budget: what takes some seconds, if a pair costs so many distances.

    On many rows or columns, it is no less than 8 times the rows to the power 1.5.
    """
    rows, sizes = len(study.rows), np.bincount(study.units)
    # Groups must meet as many other groups as rows would, and a small side must meet itself.
    needed = max(8 * rows**0.5 * (sizes @ sizes), 20 * (rows / np.bincount(study.sides).min()) ** 2)
    quick = _PAIRS_TIMES_COLUMNS // (max(study.points.width, 10) * cost)
    return max(quick, min(int(needed), _MOST_NEEDED))


def within_budget(study: Study, max_pairs: int | None) -> Study:
    """`study`, with groups so small that `max_pairs` lets each meet many others."""
    if max_pairs is None or math.comb(len(study.rows), 2) <= max_pairs:
        return study
    # Each row meets 2 max_pairs / rows others, and thinning also makes the rows fewer.
    share, sizes = 2 * max_pairs // _GROUPS_MET, np.bincount(study.units)
    most = max(share // len(study.rows), math.isqrt(share // len(sizes)), 1)
    return _trimmed(study, np.minimum(sizes, most), "Thinning the groups to the budget of pairs")


def thinned(study: Study, step: int, reason: str) -> Study:
    """`study` with rows that lie at least `step` apart in their unit, and at least one of each."""
    return _trimmed(study, np.maximum(np.bincount(study.units) // step, 1), reason)


def _trimmed(study: Study, targets: Indices, reason: str) -> Study:
    """Keep so many rows of each unit, spread evenly over it."""
    sizes, units = np.bincount(study.units), study.units
    if (sizes == targets).all():
        return study
    places = np.argsort(units, kind="stable").argsort() - (np.cumsum(sizes) - sizes)[units]
    kept = places * targets[units] % sizes[units] < targets[units]
    note = f"{reason} leaves out {counted(int(np.sum(~kept)), 'row')}."
    return study.regrouped(np.where(kept, units, -1)).noting(note)
