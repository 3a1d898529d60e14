"""The MMD² of many splits at once, as a functional of the kernel."""

from itertools import pairwise

import numpy as np

from kernellearn.pairs.functional import mmd_shares
from kernellearn.pairs.labellings import Labellings
from kernellearn.pairs.resampled import ResampledFunctional
from kernellearn.pairs.tiling import Tiling
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample


def resampled_mmd(
    points: Sample, tiling: Tiling, splits: Labellings, estimator: str, runner: Runner
) -> ResampledFunctional:
    """The MMD² between each split's marked units and the rest.

    Splits may mark different numbers of units, and each is averaged over its own pairs. Only the
    biased estimator's share for the diagonal is common to all: it is that of the mean sizes.
    """
    pairs, marked = _count_pairs(tiling, splits)
    sides = [round(size) for size in (splits.unit_count - marked.mean(), marked.mean())]
    x_is_marked = splits.labelling(0)[tiling.units[tiling.rows.argmin()]]
    sizes = dict(zip("yx" if x_is_marked else "xy", sides, strict=True))
    totals, diagonal = mmd_shares(sizes, estimator, "group" if tiling.grouped else "row")
    if (2 * marked == splits.unit_count).all():
        # With sides of equal size, pairs within either can share one coefficient. The sweep then
        # needs to count only the pairs across.
        pairs[[0, 2]] = (pairs[0] + pairs[2]) / 2
    # If a budget misses one kind of pair altogether, the mean of all visited pairs stands in.
    stand_in = totals @ (pairs == 0) / pairs.sum(axis=0)
    coefficients = totals[:, None] / np.where(pairs > 0, pairs, np.inf) + stand_in
    return ResampledFunctional(points, tiling, splits, coefficients, diagonal, runner)


def _count_pairs(tiling: Tiling, splits: Labellings) -> tuple[Floats, Floats]:
    """For each split, the visited pairs of units with 0, 1 and 2 marked ends; the marked units."""
    pairs, all_marked = np.zeros((3, len(splits))), np.zeros(len(splits))
    for start, stop in pairwise(tiling.blocks):
        # The rows of a unit are adjacent.
        units = tiling.units[start:stop][np.diff(tiling.units[start:stop], prepend=-1) != 0]
        marked = splits.tally(units)
        unmarked = len(units) - marked
        pairs += [unmarked * (unmarked - 1) / 2, unmarked * marked, marked * (marked - 1) / 2]
        all_marked += marked
    return pairs, all_marked
