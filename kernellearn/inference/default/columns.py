"""Subtests of one column at a time: smooth kernels on its ranks, its tails, its exact values."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from kernellearn.inference.default.ranks import CODE_SCORES, SPIKE, ByteRanks, Ties, tail_cuts
from kernellearn.inference.default.search import Search, box_evidence, chi_square_evidence
from kernellearn.inference.default.view import PooledView
from kernellearn.inference.fused import FusedComponent, pool_surprisals, surprisal
from kernellearn.kernels.classic import Gaussian
from kernellearn.pairs.boxes import Singles
from kernellearn.pairs.cells import Grid
from kernellearn.pairs.marginals import level_sums
from kernellearn.pairs.resampled import ResampledFunctional
from kernellearn.samples import Floats, Indices

SCORES = np.linspace(-2.5, 2.5, 32)
"""The normal score of each level that smooth kernels tell apart."""

LEVELS_BY_CODE = np.abs(CODE_SCORES[:, None] - SCORES).argmin(axis=1).astype(np.uint8)
_COMMON_VALUES = 127
# What people and programs round to, in units of a column's finest step.
_MULTIPLES = (2, 4, 5, 10, 15, 20, 25, 50, 60, 100, 500, 1000)
# How many times as common as its neighbours a value is, at the borders between levels.
_HEAPS = np.array([0.6, 1.3, 1.9, 3.0, 6.0])
_NEIGHBOURS = 4


def gaussian_features(bandwidth: float) -> Floats:
    """Features of the levels whose inner product is nearly a Gaussian kernel on their scores."""
    gram = Gaussian().profile(np.subtract.outer(SCORES, SCORES) / bandwidth)
    eigenvalues, vectors = np.linalg.eigh(gram)
    kept = eigenvalues > 1e-3 * eigenvalues[-1]
    return np.asarray(vectors[:, kept] * np.sqrt(eigenvalues[kept]))


# Three Gaussians, for bumps, shape and location, and the squared score, for spread.
_TABLES = [*map(gaussian_features, (0.35, 1.05, 3.5)), SCORES[:, None] ** 2 / 4]
_SHARES = np.array([1, 1.5, 1.5, 1])
_TOGETHER_SHARES = np.array([0.0, 2, 3, 0])


def smooth_kernels(view: PooledView) -> list[FusedComponent | Search]:
    """A search for a change in few columns, and a component for a small change in many."""
    parts = view.in_batches(partial(_examine, view), view.width, 16, "columns")
    by_column, shares = (np.concatenate(part) for part in zip(*parts, strict=True))
    wanted = _TOGETHER_SHARES > 0
    added = pool_surprisals(surprisal(shares.sum(axis=0)[wanted]), _TOGETHER_SHARES[wanted])
    return [
        Search.of_columns(0.45, "range", np.arange(view.width), by_column),
        FusedComponent(0.55, added),
    ]


def _examine(view: PooledView, columns: Indices) -> tuple[Floats, Floats]:
    """Each column's surprisal, and the sum over the columns of each table's statistic."""
    levels = LEVELS_BY_CODE[view.ranks.codes[columns]]
    squares = level_sums(view.mmd, view.tally, levels, np.hstack(_TABLES)) ** 2
    ends = np.cumsum([table.shape[1] for table in _TABLES])[:-1]
    values = np.stack([part.sum(axis=1) for part in np.split(squares, ends, axis=1)])
    shares = relative(values, view.mmd)
    by_table = surprisal(shares.reshape(-1, len(view.mmd)), 1e-4)
    pooled = pool_surprisals(by_table.reshape(len(_TABLES), -1), _SHARES).reshape(values.shape[1:])
    return pooled, shares.sum(axis=1)[None]


def relative(squares: Floats, resampled: ResampledFunctional) -> Floats:
    """Squared sums of features of size 1, over their mean; 0 if they are only rounding error."""
    means = squares.mean(axis=-1, keepdims=True)
    rounding = 1e-10 * resampled.labellings.labelling(0).sum()
    return np.asarray(squares / np.where(means > rounding**2, means, np.inf))


def tails(view: PooledView) -> list[Search]:
    """A search of all columns for a changed tail, down to a handful of rows."""

    def examine(columns: Indices) -> Singles:
        return tail_evidence(view, view.ranks[columns], view.ranks[columns].folded(), 0.12)

    evidence = np.concatenate(view.in_batches(examine, view.width, 64, "tails"))
    return [Search.of_columns(1, "range", np.arange(view.width), evidence)]


def tail_evidence(
    view: PooledView, ranks: ByteRanks, sizes: ByteRanks, widest: float = 0.3
) -> Singles:
    """For each column, the evidence of its best tail: the lower, the upper, or both at once.

    Both at once are the upper tail of its `sizes`. A tail holds at most the share `widest` of the
    rows.
    """
    upper, each = tail_cuts(view.rows, widest), np.arange(len(ranks))[:, None]
    cuts = np.concatenate([-upper[::-1], upper])
    either = Grid(ranks.levels(cuts), len(cuts) + 1, ends=True)
    both = Grid(sizes.levels(upper), len(upper) + 1, ends=True)
    return box_evidence(np.maximum(*(view.tally.scan(grid, each)[1] for grid in (either, both))))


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
