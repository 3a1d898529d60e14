"""Multiplicative steps on a Gaussian process's evidence, after MacKay, "Bayesian interpolation".

With P the inverse of the covariance and a = Py, the evidence's slope along a change D of the
covariance is half of aᵀDa - trace(PD): what D explains, less the degrees of freedom that it spends.
A step multiplies a parameter by a power of the ratio of the two, which needs no step length.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.errors import SolverError
from kernellearn.runtime.threads import serial_blas
from kernellearn.samples import Floats

# The noise spends the most degrees of freedom and so moves slowest. It gets a longer step.
_NOISE_POWER = 1.5
# OpenBLAS's threaded Cholesky factorisation is sound at this size, but can crash at 20,000 rows.
_MOST_THREADED_ROWS = 12_000


def growth(explained: Any, spent: Any, power: Any = 1.0, damping: Any = 0.0) -> Floats:
    """The factor on a parameter. `damping` is added to both sides, and so pulls it towards 1."""
    sides = [np.maximum(side, 0) + damping + 1e-6 for side in (explained, spent)]
    return np.asarray(np.clip(sides[0] / sides[1], 0.1, 10) ** power)


def turn(explained: Floats, spent: Floats, power: float = 0.75, damping: float = 0.5) -> Floats:
    """`growth` for a matrix: the map that stretches each direction by the root of its own ratio."""
    costs, axes = np.linalg.eigh(spent)
    whitening = axes / np.sqrt(costs.clip(0) + damping) @ axes.T
    excess, axes = np.linalg.eigh(whitening @ (explained - spent) @ whitening)
    return np.asarray(axes * (1 + excess).clip(0.2, 5) ** (power / 2) @ axes.T)


def next_noise(noise: float, explained: Any, spent: Any) -> float:
    """The noise's variance after a step."""
    return noise * float(growth(explained, spent, _NOISE_POWER))


def inverse_factor(gram: NDArray[Any], noises: Any, overwrite: bool = False) -> NDArray[Any] | None:
    """The lower triangular R with RᵀR = (gram + diag(noises))⁻¹; None if that is indefinite."""
    from scipy.linalg import get_lapack_funcs

    potrf, trtri = get_lapack_funcs(("potrf", "trtri"), (gram,))
    matrix = np.array(gram, order="C", copy=None if overwrite else True)
    matrix.flat[:: len(gram) + 1] += noises
    with serial_blas(len(gram) > _MOST_THREADED_ROWS):
        factor, failure = potrf(matrix.T, lower=True, overwrite_a=True)
    return None if failure else np.asarray(trtri(factor, lower=True, overwrite_c=True)[0])


def precision_of(gram: NDArray[Any], noises: Any) -> NDArray[Any]:
    """(gram + diag(noises))⁻¹ in the precision of `gram`, with more noise if rounding needs it."""
    from scipy.linalg import get_lapack_funcs

    for factor in 10.0 ** np.arange(6):
        if (root := inverse_factor(gram, factor * noises)) is not None:
            (lauum,) = get_lapack_funcs(("lauum",), (root,))
            upper = lauum(root, lower=True, overwrite_c=True)[0].T
            precision: NDArray[Any] = np.add(upper, upper.T, order="C")
            np.fill_diagonal(precision, upper.diagonal())
            return precision
    raise SolverError("The Gram matrix is far from positive definite. Use a true kernel.")
