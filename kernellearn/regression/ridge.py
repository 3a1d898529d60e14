"""Kernel ridge regression, with the ridge at which leaving one row out gives the least error."""

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from kernellearn.errors import SolverError
from kernellearn.kernels.base import Kernel
from kernellearn.pairs.prepared import Described, Prepared
from kernellearn.runtime.memory import require_memory
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample
from kernellearn.solvers.evidence import inverse_factor

# Ridges are tried at these multiples of the kernel's mean diagonal, this factor apart.
_LEAST_RIDGE, _MOST_RIDGE, _RIDGE_STEP = 1e-9, 1e3, 3.0
_CELLS_AT_ONCE = 1 << 20
# Single precision halves the time, which matters from so many rows on.
_ROUGH_RIDGE, _ROUGH_ROWS = 1e-3, 1000


def allows_single_precision(noise: float, size: float) -> bool:
    """Whether this much noise hides the rounding of a kernel with this mean diagonal."""
    return noise >= _ROUGH_RIDGE * size and 1e-15 < size < 1e15


class LeftOut(NamedTuple):
    """For some training rows, the prediction made without that row, and its error's variance."""

    predictions: Floats
    variances: Floats

    @classmethod
    def of(
        cls,
        outputs: Floats,
        coefficients: Floats,
        precisions: Floats,
        weights: Floats,
        ridge: float,
    ) -> "LeftOut":
        """With P the covariance's inverse, leaving row i out gives the residual (PY)ᵢ / Pᵢᵢ.

        The variances are those of a new row, whose weight is 1.
        """
        variances = (1 / precisions - ridge / weights).clip(0) + ridge
        return cls(outputs - coefficients / precisions[:, None], variances)


class WithCaches:
    """For a frozen dataclass whose cached properties are to be worked out anew after pickling."""

    def __getstate__(self) -> dict[str, Any]:
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class ExactFit(WithCaches):
    """f(x) = Σ coefficientsᵢ (k(x, pointsᵢ) + offset): the mean of a Gaussian process.

    Attributes:
        offset: A constant added to the kernel, which fits the intercept.
        ridge: The variance of the noise at a row whose one of the `weights` is 1.
        rough: Whether the kernel is evaluated in single precision.
    """

    kernel: Kernel
    points: Sample
    weights: Floats
    coefficients: Floats
    offset: float
    ridge: float
    rough: bool = False

    @cached_property
    def prepared(self) -> Prepared:
        """The kernel, taken apart."""
        return Prepared(self.kernel, self.points, rough=self.rough)

    @cached_property
    def described(self) -> Described:
        """The `points`, as its parts see them."""
        return self.prepared.describe(self.points)

    def covariances(self, queries: Described) -> Floats:
        """The prior's covariance between the `queries` and the `points`."""
        return np.asarray(self.prepared.gram(queries, self.described) + self.offset)

    def __call__(self, queries: Sample) -> Floats:
        described, rows = self.prepared.describe(queries), self.rows_at_once
        if len(queries) <= rows:
            return self.covariances(described) @ self.coefficients
        runs = (described[start : start + rows] for start in range(0, len(queries), rows))
        return np.concatenate([self.covariances(run) @ self.coefficients for run in runs])

    @property
    def rows_at_once(self) -> int:
        """So many queries' covariances take little memory, however many threads ask for them."""
        return max(_CELLS_AT_ONCE // len(self.points), 1)


def _solved(
    gram: Floats, outputs: Floats, weights: Floats, ridge: float
) -> tuple[Floats, LeftOut] | None:
    """The coefficients, and the rows left out in turn. Too small a ridge gives none."""
    if (root := inverse_factor(gram, ridge / weights)) is None:
        return None
    coefficients, precisions = root.T @ (root @ outputs), np.einsum("ij,ij->j", root, root)
    return coefficients, LeftOut.of(outputs, coefficients, precisions, weights, ridge)


def _with_offset(kernel: Kernel, points: Sample, runner: Runner) -> tuple[Floats, float]:
    prepared = Prepared(kernel, points)
    gram = prepared.gram(prepared.describe(points), runner=runner)
    size = float(gram.diagonal().mean()) or 1.0
    gram += size
    return gram, size


def best_ridge(
    kernel: Kernel, points: Sample, outputs: Floats, weights: Floats, start: float, runner: Runner
) -> float:
    """The ridge that is reached by walking downhill from `start` times the mean diagonal."""
    gram, size = _with_offset(kernel, points, runner)
    best, least = None, math.inf
    for step in _RIDGE_STEP, 1 / _RIDGE_STEP:
        share, moves = (start * step, 1) if best else (start, 0)
        while _LEAST_RIDGE <= share <= _MOST_RIDGE:
            found = _solved(gram, outputs, weights, share * size)
            error = (
                weights @ np.sum((found[1].predictions - outputs) ** 2, 1) if found else math.inf
            )
            # A gain of less than two rows' worth of error may well be chance.
            if best and not error < (1 - 2 / len(gram)) * least:
                break
            best, least, share, moves = found and share, error, share * step, moves + 1
        if moves > 1:
            break
    if best is None:
        raise SolverError("The Gram matrix is far from positive definite. Use a true kernel.")
    return best * size


def exact_fit(
    kernel: Kernel, points: Sample, outputs: Floats, weights: Floats, ridge: float, runner: Runner
) -> tuple[ExactFit, LeftOut]:
    """The fit to centred `outputs`, at `ridge` or the next one that rounding allows."""
    task = f"An exact fit of {len(points):,} rows"
    require_memory(24.0 * len(points) ** 2, task, "Lower max_rank.")
    gram, size = _with_offset(kernel, points, runner)
    while (found := _solved(gram, outputs, weights, ridge)) is None:
        if (ridge := ridge * _RIDGE_STEP) > _MOST_RIDGE * size:
            raise SolverError("The Gram matrix is far from positive definite. Use a true kernel.")
    rough = len(points) > _ROUGH_ROWS and allows_single_precision(ridge / weights.max(), size)
    return ExactFit(kernel, points, weights, found[0], size, ridge, rough), found[1]
