"""Ridge regression on many rows: exact within cells of alike rows, and of low rank between them.

The Gram matrix is taken as ΦΦᵀ + B. Here Φ holds Nyström features, and B what they miss within
each cell, plus the noise (Snelson and Ghahramani, "Local and global sparse Gaussian process
approximations"). With B = LLᵀ, W = L⁻¹Φ and z = L⁻¹Y, the features' coefficients solve
(I + WᵀW) β = Wᵀz. So one pass over the cells finds β, and a second one each cell's correction.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import get_blas_funcs

from kernellearn.errors import SolverError
from kernellearn.kernels.base import Kernel
from kernellearn.pairs.nystroem import Nystroem
from kernellearn.pairs.prepared import Described, Prepared
from kernellearn.regression.cells import CellTree
from kernellearn.regression.ridge import LeftOut, WithCaches, allows_single_precision
from kernellearn.runtime.memory import require_memory
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices, Sample
from kernellearn.solvers.evidence import inverse_factor

Array = NDArray[Any]

_CELL_ROWS, _CELLS_IN_A_JOB = 700, 4
# So many of the landmarks tell the cells apart.
_SIGNPOSTS = 96
# In single precision, a landmark must add this share of the kernel.
_ROUGH_REDUNDANCY = 1e-4
# Up to this size, the first pass's factors are kept for the second.
_KEPT_BYTES = 6e8
# Cells' rows stay described up to this many numbers of the table.
_DESCRIBED_NUMBERS = 2e7


class Factored(NamedTuple):
    """One cell: L⁻¹, and W = L⁻¹Φ."""

    root: Array
    whitened: Array


@dataclass(frozen=True, eq=False)
class BlockCovariance(WithCaches):
    """The approximate covariance of some `points`, which are lined up by cell.

    Attributes:
        basis: The features. One more is a constant, of variance `offset`, for the intercept.
        ridge: The variance of the noise at a row whose one of the `weights` is 1.
        order: The place that each of the points had before they were lined up.
    """

    basis: Nystroem
    offset: float
    ridge: float
    cells: CellTree
    points: Sample
    weights: Floats
    order: Indices

    @cached_property
    def prepared(self) -> Prepared:
        """The kernel, taken apart."""
        return _prepared(self.basis)

    @cached_property
    def landmarks(self) -> Described:
        """The landmarks, as its parts see them."""
        return self.prepared.describe(self.basis.landmarks)

    @cached_property
    def described(self) -> Callable[[int], Described]:
        """Gives a cell's rows, as its parts see them."""
        prepared, points, cells = self.prepared, self.points, self.cells
        most = int(_DESCRIBED_NUMBERS / _CELL_ROWS / max(points.width, 10)) + 1
        return lru_cache(most)(lambda at: prepared.describe(points[cells.rows(at)]))

    def features(self, gram: Array) -> Array:
        """Φ, from the kernel between some rows and the landmarks."""
        constant = np.full((len(gram), 1), np.sqrt(self.offset), gram.dtype)
        return np.concatenate([self.basis.of_gram(gram), constant], axis=1)

    def factored(self, cell: int) -> Factored:
        """The factors of one cell."""
        rows = self.described(cell)
        features = self.features(self.prepared.gram(rows, self.landmarks))
        missed = self.prepared.gram(rows)
        missed += self.offset
        missed -= features @ features.T
        for factor in 10.0 ** np.arange(6):
            noises = factor * self.ridge / self.weights[self.cells.rows(cell)]
            if (root := inverse_factor(missed, noises)) is not None:
                (trmm,) = get_blas_funcs(("trmm",), (root,))
                product = trmm(1, root, features.T, side=1, lower=1, trans_a=1, overwrite_b=1)
                return Factored(root, product.T)
        raise SolverError("The Gram matrix is far from positive definite. Use a true kernel.")

    def visits(self, queries: Described) -> Iterator[tuple[int, Indices, Array, Array]]:
        """Each cell with queries: those, and their kernel to the landmarks and to its rows."""
        gram = self.prepared.gram(queries, self.landmarks)
        homes = self.cells.of_rows(gram[:, _signposts(gram.shape[1])])
        for cell in set(homes.tolist()):
            (rows,) = np.nonzero(homes == cell)
            some = queries if len(rows) == len(homes) else queries[rows]
            yield cell, rows, gram[rows], self.prepared.gram(some, self.described(cell))


@dataclass(frozen=True, eq=False)
class LocalFit:
    """A sum over the landmarks, whose coefficients differ by cell, plus one over the cell's rows.

    Attributes:
        shared: For each cell, the coefficients of the landmarks and then the intercept.
        own: The coefficient of each row, for the queries in its cell.
        root: R, with RᵀR = (I + WᵀW)⁻¹, the covariance of β. Variances need it.
    """

    layout: BlockCovariance
    shared: Floats
    own: Floats
    root: Array

    def __call__(self, queries: Sample) -> Floats:
        layout, values = self.layout, np.empty((len(queries), self.own.shape[1]))
        for cell, rows, far, near in layout.visits(layout.prepared.describe(queries)):
            shared = self.shared[cell]
            values[rows] = far @ shared[:-1] + shared[-1] + near @ self.own[layout.cells.rows(cell)]
        return values


def local_fit(
    kernel: Kernel,
    points: Sample,
    outputs: Floats,
    weights: Floats,
    ridge: float,
    landmarks: Indices,
    probes: Indices,
    runner: Runner,
) -> tuple[LocalFit, LeftOut]:
    """The fit to centred `outputs`, and what it predicts when each of the `probes` is left out."""
    rank = len(landmarks)
    needed = 8.0 * rank * (6 * rank + 3 * _CELL_ROWS * runner.workers) + 4.0 * _SIGNPOSTS * len(
        points
    )
    require_memory(needed, f"A fit of rank {rank:,} to {len(points):,} rows", "Lower max_rank.")
    layout, order = _laid_out(kernel, points, weights, ridge, landmarks, runner)
    outputs, cells = outputs[order], layout.cells
    jobs = np.array_split(np.arange(len(cells)), -(-len(cells) // _CELLS_IN_A_JOB))
    size = layout.basis.axes.itemsize * len(points) * (rank + _CELL_ROWS)
    kept: dict[int, Factored] | None = {} if size <= _KEPT_BYTES and not runner.executor else None

    moments = np.zeros((layout.basis.rank + 1, layout.basis.rank + 1 + outputs.shape[1]))
    for part in runner.map(_moments, (layout, outputs, kept), jobs, "cells"):
        moments += part
    squares, targets = np.split(moments, [len(moments)], axis=1)
    # Rounding in the sums may leave a little less than nothing along some direction.
    for prior in 10.0 ** np.arange(9):
        if (root := inverse_factor(squares, prior)) is not None:
            break
    assert root is not None
    beta, root = root.T @ (root @ targets), root.astype(layout.basis.axes.dtype)

    is_probe = np.isin(order, probes)
    shared = layout, outputs, kept, beta, root, is_probe
    results = [one for part in runner.map(_corrections, shared, jobs, "cells") for one in part]
    by_cell, own, precisions = zip(*results, strict=True)
    fit = LocalFit(layout, np.array(by_cell), np.concatenate(own), root)
    left_out = LeftOut.of(
        outputs[is_probe],
        fit.own[is_probe],
        np.concatenate(precisions),
        layout.weights[is_probe],
        ridge,
    )
    back = np.argsort(order[is_probe])
    return fit, LeftOut(*(part[back] for part in left_out))


def _prepared(basis: Nystroem) -> Prepared:
    return Prepared(basis.kernel, basis.landmarks, rough=basis.axes.dtype == np.float32)


def _signposts(landmarks: int) -> slice:
    return slice(None, None, -(-landmarks // _SIGNPOSTS))


def _laid_out(
    kernel: Kernel,
    points: Sample,
    weights: Floats,
    ridge: float,
    landmarks: Indices,
    runner: Runner,
) -> tuple[BlockCovariance, Indices]:
    """The layout, and the order in which it has the points."""
    size = float(kernel.diag(points[landmarks]).mean()) or 1.0
    if allows_single_precision(ridge / weights.max(), size):
        basis = Nystroem.spanning(kernel, points[landmarks], runner, _ROUGH_REDUNDANCY)
        basis = replace(basis, axes=basis.axes.astype(np.float32, order="F"))
    else:
        basis = Nystroem.spanning(kernel, points[landmarks], runner)
    prepared = _prepared(basis)
    posts = prepared.describe(basis.landmarks[_signposts(basis.rank)])
    gram = np.empty((len(points), len(posts)), np.float32)

    def fill(_: None, rows: slice) -> None:
        gram[rows] = prepared.gram(prepared.describe(points[rows]), posts) / size

    runs = [slice(start, start + 4096) for start in range(0, len(points), 4096)]
    list(runner.local().map(fill, None, runs, "landmarks"))
    among = prepared.gram(posts).astype(np.float64) / size
    cells, order = CellTree.of(gram, among, -(-len(points) // _CELL_ROWS))
    cells = replace(cells, thresholds=size * cells.thresholds)
    return BlockCovariance(basis, size, ridge, cells, points[order], weights[order], order), order


def _moments(
    shared: tuple[BlockCovariance, Floats, dict[int, Factored] | None], cells: Indices
) -> Array:
    """WᵀW beside Wᵀz, summed over some cells."""
    layout, outputs, kept = shared
    found = {cell: layout.factored(cell) for cell in cells.tolist()}
    if kept is not None:
        kept |= found
    whitened = np.concatenate([one.whitened for one in found.values()])
    targets = np.concatenate(
        [one.root @ outputs[layout.cells.rows(at)] for at, one in found.items()]
    )
    return np.hstack([whitened.T @ whitened, whitened.T @ targets.astype(whitened.dtype)])


def _corrections(shared: tuple[Any, ...], cells: Indices) -> list[tuple[Floats, Floats, Floats]]:
    """For each cell: `LocalFit.shared`, `LocalFit.own`, and the precision at its probes."""
    layout, outputs, kept, beta, beta_root, is_probe = shared
    results = []
    for cell in cells.tolist():
        root, whitened = layout.factored(cell) if kept is None else kept.pop(cell)
        rows, dtype = layout.cells.rows(cell), root.dtype
        residuals = root @ outputs[rows].astype(dtype) - whitened @ beta.astype(dtype)
        # Within its own cell a query meets the whole kernel, so the features' part is taken out.
        rest = beta - whitened.T @ residuals
        own = root.T @ residuals
        intercept = np.sqrt(layout.offset) * rest[-1:] + layout.offset * own.sum(
            axis=0, dtype=float
        )
        columns = root[:, is_probe[rows]]
        (trmm,) = get_blas_funcs(("trmm",), (root,))
        reach = (
            trmm(1, beta_root, (columns.T @ whitened).T, lower=1, overwrite_b=1)
            if columns.size
            else columns
        )
        squares = np.einsum("ij,ij->j", columns, columns, dtype=float)
        precisions = (squares - np.einsum("ij,ij->j", reach, reach, dtype=float)).clip(
            1e-6 * squares
        )
        of_landmarks = layout.basis.axes @ rest[:-1].astype(dtype)
        results.append((np.vstack([of_landmarks, intercept]), own.astype(float), precisions))
    return results
