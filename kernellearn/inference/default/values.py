"""The subtest that looks at a column's exact values: spikes, new values and lost precision."""

import numpy as np
from numpy.typing import NDArray

from kernellearn.inference.default.ranks import SPIKE, Ties
from kernellearn.inference.default.search import Search, box_evidence, chi_square_evidence
from kernellearn.inference.default.view import PooledView
from kernellearn.pairs.boxes import Singles
from kernellearn.pairs.cells import Grid
from kernellearn.samples import Indices

_COMMON_VALUES = 127
# What people and programs round to, in units of a column's finest step.
_MULTIPLES = (2, 4, 5, 10, 15, 20, 25, 50, 60, 100, 500, 1000)
# How many times as common as its neighbours a value is, at the borders between levels.
_HEAPS = np.array([0.6, 1.3, 1.9, 3.0, 6.0])
_NEIGHBOURS = 4


def exact_values(view: PooledView) -> list[Search]:
    """Searches of the columns that repeat values: for one value, for many, and for rounding."""
    columns = np.flatnonzero(view.ranks.repeats)
    if not len(columns):
        return []

    def examine(some: Indices) -> Singles:
        levels = np.empty((3, len(some), view.rows), np.uint8)
        for at, ties in enumerate(map(Ties.of, view.read(columns[some]))):
            levels[:, at] = [ties.by_row(rule(ties)) for rule in (_common, heaps, on_coarse_grid)]
        each = np.arange(len(some))[:, None]
        many, one = view.tally.scan(Grid(levels[0], int(levels[0].max()) + 1, singles=True), each)
        heaped = view.tally.scan(Grid(levels[1], len(_HEAPS) + 1, ends=True), each)[1]
        coarse = view.tally.scan(Grid(levels[2], 2, ends=True), each)[1]
        rounding = box_evidence(np.maximum(heaped, coarse))
        return np.stack([box_evidence(one), chi_square_evidence(many), rounding])

    one, many, rounding = np.concatenate(
        view.in_batches(examine, len(columns), 16, "values"), axis=1
    )
    return [
        Search.of_columns(weight, "values", columns, evidence)
        for weight, evidence in ((0.35, one), (0.15, many), (0.5, rounding))
    ]


def _common(ties: Ties) -> Indices:
    """A level for each of the most common values that repeat, and level 0 for all others."""
    common = np.argsort(-ties.sizes, kind="stable")[:_COMMON_VALUES]
    common = common[ties.sizes[common] >= (2 if ties.coarse else SPIKE)]
    levels = np.zeros(len(ties.sizes), np.intp)
    levels[common] = 1 + np.arange(len(common))
    return levels


def heaps(ties: Ties) -> Indices:
    """A level for each value, by how much more common it is than the values around it."""
    if not ties.coarse:
        return (ties.sizes >= SPIKE) * len(_HEAPS)
    logs, window = np.log(ties.sizes), np.ones(2 * _NEIGHBOURS + 1)
    window[_NEIGHBOURS] = 0
    total, count = (
        np.convolve(terms, window)[_NEIGHBOURS:-_NEIGHBOURS] for terms in (logs, np.ones(len(logs)))
    )
    return np.searchsorted(np.log(_HEAPS), logs - total / np.maximum(count, 1))


def on_coarse_grid(ties: Ties) -> NDArray[np.bool_]:
    """Which values lie on the coarser grid that the pooled rows favour most, if they favour any.

    The grid comes from the gaps between values, not from their digits, so units do not matter.
    """
    best, chosen = 3.0, np.zeros(len(ties.values), bool)
    gaps = np.diff(ties.values)
    if len(gaps) < 8 or not ties.coarse:
        return chosen
    # The least gap is itself a little off, by rounding. The mean of all such gaps is not.
    finest = gaps[gaps < 1.5 * gaps.min()].mean()
    places = np.append(0, np.cumsum(np.rint(np.minimum(gaps / finest, 1e9)).astype(np.int64)))
    # One very common value, such as zero, must not choose the grid.
    sizes = np.minimum(ties.sizes, np.partition(ties.sizes, -3)[-3])
    for multiple in _MULTIPLES:
        if 3 * multiple <= places[-1]:
            totals = np.bincount(places % multiple, sizes, multiple)
            z = 2 * (np.sqrt(totals.max()) - np.sqrt(totals.mean()))
            # A grid that holds nearly all rows is the column's own.
            if z > best and totals.max() < 0.9 * totals.sum():
                best, chosen = z, places % multiple == totals.argmax()
    return chosen
