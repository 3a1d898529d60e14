"""The dense path: tiles of any kernel's Gram matrix, times the labels."""

from collections.abc import Sequence

import numpy as np

from kernellearn.kernels.base import Kernel
from kernellearn.pairs.labellings import Labellings
from kernellearn.pairs.tiles import grams
from kernellearn.pairs.tiling import Tiling, unpack
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices, Sample

_CELLS_PER_JOB = 1 << 20
_ROWS_PER_JOB = 1 << 11

_Shared = tuple[Sample, Tiling, Labellings, Floats, Sequence[Kernel]]


def dense_sums(
    points: Sample,
    tiling: Tiling,
    tiles: Indices,
    labellings: Labellings,
    coefficients: Floats,
    kernels: Sequence[Kernel],
    runner: Runner,
) -> tuple[Floats, Floats]:
    """Each kernel's sum over the pairs of `tiles` for each labelling, and its sum of sizes.

    `coefficients` has three rows: what each labelling gives a pair with 0, 1 and 2 marked ends.
    """
    jobs = []
    for tile in tiles:
        height, width = tile[1] - tile[0], tile[3] - tile[2]
        lot = max(1, min(_CELLS_PER_JOB // (height * width), _ROWS_PER_JOB // height))
        jobs += [(tile, slice(start, start + lot)) for start in range(0, len(kernels), lot)]
    sums, sizes = np.zeros((len(kernels), len(labellings))), np.zeros(len(kernels))
    shared = (points, tiling, labellings, coefficients, kernels)
    for (_, some), result in zip(jobs, runner.map(_tile_sums, shared, jobs, "pairs"), strict=True):
        sums[some] += result[0]
        sizes[some] += result[1]
    return sums, sizes


def _tile_sums(shared: _Shared, job: tuple[Indices, slice]) -> tuple[Floats, Floats]:
    points, tiling, labellings, (none, one, two), kernels = shared
    (tile,) = unpack(job[0][None])
    ends = (points[tiling.rows[run]] for run in tile)
    values = np.array(list(grams(kernels[job[1]], *ends)))
    values *= np.outer(tiling.weights[tile.left], tiling.weights[tile.right])
    tiling.leave_out(values, tile)

    left, right = (labellings.marks(tiling.units[run], np.float64) for run in tile)
    towards_marked = (values.reshape(-1, len(right)) @ right).reshape(len(values), *left.shape)
    both = np.einsum("kib,ib->kb", towards_marked, left)
    marked_ends = values.sum(axis=2) @ left + values.sum(axis=1) @ right
    total = values.sum(axis=(1, 2))[:, None]
    sums = none * total + (one - none) * marked_ends + (two - 2 * one + none) * both
    return sums, np.abs(values).sum(axis=(1, 2))
