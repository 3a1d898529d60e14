"""The likeliest variances of a Gaussian process's parts, by Newton's method.

With P the inverse of the covariance and A = PY, the evidence's slope in the variance of a part K is
half of trace(AᵀKA) - columns·trace(PK). For the curvature between two parts it takes half of
trace(AᵀKPK'A), which needs no product of two matrices (Gilmour, Thompson and Cullis, "Average
information REML"). Each step is then a small least squares problem, in variances of at least 0.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg import cho_solve, lapack, solve_triangular
from scipy.optimize import nnls

from kernellearn.errors import SolverError
from kernellearn.samples import Floats
from kernellearn.solvers.grams import Grams

_MOST_STEPS, _MOST_TRIES = 200, 12
# The noise stays above this share of the kernel, and the kernel above this share of the noise.
_LEAST_SHARE = 1e-8


class GramsWithProducts(Grams, Protocol):
    """Gram matrices that also give their inner products with another."""

    def inner(self, matrix: Floats) -> Floats:
        """Each one's inner product with a symmetric `matrix`."""


class Likeliest(NamedTuple):
    """One iterate.

    Attributes:
        variances: One for each candidate, and then the noise's.
        slope: The evidence's derivative in the covariance.
        at_terms: Its inner product with each Gram matrix.
        gain: What the next step promises.
    """

    variances: Floats
    value: float
    slope: Floats
    at_terms: Floats
    gain: float


def likelier(
    grams: GramsWithProducts,
    candidates: Floats,
    start: Floats,
    noises: Floats,
    outputs: Floats,
    unseen: int = 0,
) -> Iterator[Likeliest]:
    """Ever likelier variances, from a multiple of `start`, until rounding hides the gain.

    Args:
        candidates: The parts, each a row of weights on `grams` that has a mean diagonal of 1.
        noises: Each row's multiple of the noise's variance.
        unseen: So many further rows have outputs of 0, and the last row's variance. Like that row,
            they are independent of all others.
    """
    columns, count = outputs.shape[1], outputs.size + unseen * outputs.shape[1]

    def attempt(variances: Floats) -> tuple[float, Floats, Floats]:
        """The value at the best multiple of the variances, that multiple, and its factor."""
        variances = np.append(
            variances[:-1], max(variances[-1], _LEAST_SHARE * variances[:-1].sum() / noises.mean())
        )
        if variances[:-1].sum() < _LEAST_SHARE * variances[-1]:
            variances[:-1] += _LEAST_SHARE * variances[-1] * start[:-1] / start[:-1].sum()
        covariance = grams.combine(variances[:-1] @ candidates)
        covariance.flat[:: len(noises) + 1] += variances[-1] * noises
        factor, failure = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
        if failure:
            return -math.inf, variances, factor
        scale = (
            np.sum(solve_triangular(factor, outputs, lower=True, check_finite=False) ** 2) / count
        )
        volume = columns * (np.log(factor.diagonal()).sum() + unseen * math.log(factor[-1, -1]))
        factor *= math.sqrt(scale)
        return (
            float(-count / 2 * (math.log(2 * math.pi * scale) + 1) - volume),
            scale * variances,
            factor,
        )

    value, variances, factor = attempt(start)
    if value == -math.inf:
        raise SolverError("The Gram matrix is far from positive definite. Use a true kernel.")
    damping = 1e-3
    for _ in range(_MOST_STEPS):
        coefficients = cho_solve((factor, True), outputs, check_finite=False)
        images = np.tensordot(candidates, grams.multiply(coefficients.T), 1)
        images = np.concatenate([images, [noises * coefficients.T]])
        whitened = solve_triangular(
            factor, images.reshape(-1, len(noises)).T, lower=True, check_finite=False
        )
        whitened = whitened.T.reshape(len(images), -1)
        upper = lapack.dpotri(factor, lower=True, overwrite_c=True)[0].T
        upper[-1, -1] *= 1 + unseen
        upper.flat[:: len(noises) + 1] /= 2
        slope = np.dot(coefficients / 2, coefficients.T)
        upper *= columns / 2
        slope -= upper
        slope -= upper.T
        at_terms = grams.inner(slope)
        slopes = np.append(candidates @ at_terms, slope.diagonal() @ noises)
        model = whitened @ whitened.T / 2, slopes, variances
        yield Likeliest(
            variances, value, slope, at_terms, float(slopes @ (_step(*model, 1e-9) - variances) / 2)
        )
        for _ in range(_MOST_TRIES):
            trial = attempt(_step(*model, damping))
            if trial[0] > value:
                break
            damping = max(10 * damping, 0.1)
        else:
            return
        (value, variances, factor), damping = trial, max(damping / 10, 1e-9)


def _step(curvature: Floats, slopes: Floats, variances: Floats, damping: float) -> Floats:
    """The variances at the top of the quadratic model, whose curvature `damping` raises."""
    sizes = np.sqrt(curvature.diagonal().clip(1e-30 * curvature.max()))
    root = np.linalg.cholesky(curvature / np.outer(sizes, sizes) + damping * np.eye(len(sizes))).T
    # The noise falls at most tenfold in a step, since the model is poor near a singular matrix.
    least = np.append(np.zeros(len(sizes) - 1), variances[-1] / 10)
    aim = root @ ((variances - least) * sizes) + solve_triangular(root, slopes / sizes, trans="T")
    return np.asarray(least + nnls(root, aim, maxiter=50 * len(aim))[0] / sizes)
