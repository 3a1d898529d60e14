"""Gram matrices in blocks, so that a kernel's temporary arrays stay small."""

from collections.abc import Iterator, Sequence

import numpy as np

from kernellearn.kernels.base import Kernel
from kernellearn.pairs.tiles import grams
from kernellearn.pairs.tiling import TILE
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample

_EPSILON = float(np.finfo(np.float64).eps)
_STRIP = 96


def gram_product(
    kernel: Kernel,
    queries: Sample,
    points: Sample,
    weights: Floats,
    runner: Runner,
    *,
    exact_ties: bool = False,
) -> Floats:
    """`kernel(queries, points) @ weights`, without holding the matrix.

    With `exact_ties`, a sum whose terms cancel but for rounding comes out as exactly 0.
    """
    width = max(TILE, TILE**2 // max(len(queries), queries.width))
    jobs = [
        (slice(row, row + TILE), slice(column, column + width))
        for row in range(0, len(queries), TILE)
        for column in range(0, len(points), width)
    ]
    totals = np.zeros((2, len(queries), *weights.shape[1:]))
    results = runner.map(
        _tile_product, (kernel, queries, points, weights, exact_ties), jobs, "pairs"
    )
    for (rows, _), result in zip(jobs, results, strict=True):
        totals[: len(result), rows] += result
    return np.where(np.abs(totals[0]) <= 2 * _EPSILON * totals[1], 0.0, totals[0])


def _tile_product(
    shared: tuple[Kernel, Sample, Sample, Floats, bool], job: tuple[slice, slice]
) -> list[Floats]:
    """A tile's sums and, if asked for, the sums of their terms' sizes."""
    (kernel, queries, points, weights, with_sizes), (rows, columns) = shared, job
    gram, some = kernel(queries[rows], points[columns]), weights[columns]
    return [gram @ some, np.abs(gram) @ np.abs(some)] if with_sizes else [gram @ some]


def gram_strips(
    kernels: Sequence[Kernel], points: Sample, *, upper: bool = False
) -> Iterator[tuple[slice, Floats]]:
    """Consecutive runs of rows, each with those rows of every kernel's Gram matrix.

    With `upper`, a strip starts at the column of its first row, which halves the work.
    """
    step = max(1, 8 * TILE**2 // (max(len(kernels), 4) * len(points)))
    for start in range(0, len(points), step):
        rows, columns = slice(start, start + step), points[start if upper else 0 :]
        yield rows, np.array(list(grams(kernels, points[rows], columns)))


def gram_matrices(kernels: Sequence[Kernel], points: Sample) -> Floats:
    """The kernels' whole Gram matrices, in one array of shape (kernels, points, points)."""
    matrices = np.empty((len(kernels), len(points), len(points)))
    for rows, strip in gram_strips(kernels, points):
        matrices[:, rows] = strip
    return matrices


def gram_matrix(kernel: Kernel, points: Sample) -> Floats:
    """One kernel's whole Gram matrix, of which only the upper half is computed."""
    matrix = np.empty((len(points), len(points)))
    for start in range(0, len(points), _STRIP):
        rows = slice(start, start + _STRIP)
        (strip,) = grams([kernel], points[rows], points[start:])
        matrix[start:, rows], matrix[rows, start:] = strip.T, strip
    return matrix


def gram_table(kernel: Kernel, x: Sample, y: Sample | None, runner: Runner) -> Floats:
    """`kernel(x, y)`, computed by tiles on all cores. Without `y`, only one half is computed."""
    other = x if y is None else y
    table = np.empty((len(x), len(other)))
    jobs = [
        (slice(row, row + 2 * _STRIP), slice(column, column + TILE))
        for row in range(0, len(x), 2 * _STRIP)
        for column in range(row if y is None else 0, len(other), TILE)
    ]

    def fill(_: None, job: tuple[slice, slice]) -> None:
        rows, columns = job
        table[rows, columns] = tile = kernel(x[rows], other[columns])
        if y is None:
            table[columns, rows] = tile.T

    list(runner.local().map(fill, None, jobs, "Gram matrix"))
    return table
