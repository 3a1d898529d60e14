"""Kernel ridge regression, with the ridge at which leaving one row out gives the least error."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kernellearn.errors import SolverError
from kernellearn.kernels.base import Kernel
from kernellearn.pairs.gram import gram_product, gram_table
from kernellearn.runtime.memory import require_memory
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices, Sample
from kernellearn.solvers.evidence import inverse_factor

# Ridges are tried at these multiples of the kernel's mean diagonal, this factor apart.
_LEAST_RIDGE, _MOST_RIDGE, _RIDGE_STEP = 1e-9, 1e3, 3.0
# On more rows than this, the walk is made on only so many of them.
_WALKED_ROWS = 1500
_QUERIES_AT_ONCE = 2048


class LeftOut(NamedTuple):
    """For some training rows, the prediction made without that row, and its error's variance."""

    rows: Indices
    predictions: Floats
    variances: Floats


@dataclass(frozen=True, eq=False)
class Expansion:
    """f(x) = Σ coefficientsᵢ (k(x, centresᵢ) + offset): the mean of a Gaussian process.

    Attributes:
        offset: A constant added to the kernel, which fits the intercept.
        ridge: The variance of the noise at a row of weight 1, in the kernel's units.
        root: With v the kernel at the centres, ‖root·v‖² is the variance that the rows explain.
            It is None where nobody will ask for variances.
    """

    kernel: Kernel
    centres: Sample
    coefficients: Floats
    offset: float
    ridge: float
    root: Floats | None

    def __call__(self, points: Sample) -> Floats:
        values = gram_product(self.kernel, points, self.centres, self.coefficients, Runner())
        return np.asarray(values + self.offset * self.coefficients.sum(axis=0))

    def variances(self, points: Sample) -> Floats:
        """The variance of a new observation at each point, in the kernel's units."""
        assert self.root is not None
        unexplained = self.kernel.diag(points) + self.offset
        for start in range(0, len(points), _QUERIES_AT_ONCE):
            rows = slice(start, start + _QUERIES_AT_ONCE)
            gram = gram_table(self.kernel, points[rows], self.centres, Runner()) + self.offset
            unexplained[rows] -= np.sum((gram @ self.root.T) ** 2, axis=1)
        return np.asarray(unexplained.clip(0) + self.ridge)


class Trial(NamedTuple):
    """The fit at one ridge, with the inverse of the Cholesky factor that it took."""

    ridge: float
    coefficients: Floats
    root: Floats
    left_out: LeftOut


def best_trial(
    attempt: Callable[[float], Trial | None],
    loss: Callable[[LeftOut], float],
    start: float,
    size: float,
) -> Trial:
    """Walk downhill from the ridge `start * size`. Too small a ridge gives no trial."""
    best, least = None, math.inf
    for step in _RIDGE_STEP, 1 / _RIDGE_STEP:
        share, moves = (start * step, 1) if best else (start, 0)
        while _LEAST_RIDGE <= share <= _MOST_RIDGE:
            trial = attempt(share * size)
            error = loss(trial.left_out) if trial else math.inf
            # A gain of less than two rows' worth of error may well be chance.
            if best and not error < (1 - 2 / len(best.left_out.rows)) * least:
                break
            best, least, share, moves = trial, error, share * step, moves + 1
        if moves > 1:
            break
    if best is None:
        raise SolverError("The Gram matrix is far from positive definite. Use a true kernel.")
    return best


def exact_fit(
    kernel: Kernel,
    points: Sample,
    outputs: Floats,
    weights: Floats,
    loss: Callable[[LeftOut], float],
    start: float,
) -> tuple[Expansion, LeftOut]:
    """The fit to centred `outputs`, in random order, with every row as a centre."""
    require_memory(
        32.0 * len(points) ** 2, f"An exact fit of {len(points):,} rows", "Lower max_rank."
    )
    gram = gram_table(kernel, points, None, Runner())
    size = float(gram.diagonal().mean()) or 1.0
    gram += size

    def attempt(ridge: float) -> Trial | None:
        if (root := inverse_factor(gram, ridge / weights)) is None:
            return None
        coefficients = root.T @ (root @ outputs)
        # With P the inverse of the matrix, leaving row i out gives the residual (PY)ᵢ / Pᵢᵢ.
        variances = 1 / np.einsum("ij,ij->j", root, root)
        predictions = outputs - coefficients * variances[:, None]
        as_new = (variances - ridge / weights).clip(0) + ridge
        return Trial(ridge, coefficients, root, LeftOut(np.arange(len(gram)), predictions, as_new))

    best = None
    if len(points) > _WALKED_ROWS:
        # The ridge is the noise's variance, which does not depend on the number of rows.
        some = slice(_WALKED_ROWS)
        best = attempt(
            exact_fit(kernel, points[some], outputs[some], weights[some], loss, start)[0].ridge
        )
    best = best or best_trial(attempt, loss, start, size)
    return Expansion(kernel, points, best.coefficients, size, best.ridge, best.root), best.left_out
