"""Theorems 1 and 2: the distance between two samples is how well they can be classified.

Both are from Sriperumbudur, Fukumizu, Gretton, Lanckriet and Schölkopf, "Kernel Choice and
Classifiability for RKHS Embeddings of Probability Distributions".
"""

import math
from dataclasses import dataclass

import numpy as np

from kernellearn.discrepancy.mmd import mmd
from kernellearn.errors import InputError
from kernellearn.families.definiteness import definite_gram
from kernellearn.kernels.base import Kernel, require_kernel
from kernellearn.runtime.memory import require_memory
from kernellearn.samples import SampleLike, pool
from kernellearn.solvers.modelling import minimise_over_unit_ball
from kernellearn.solvers.svm_problem import SVMProblem

_MOST_POINTS = 5000
# The Gram matrix, its eigenvectors, and the copies that factoring it makes.
_MATRICES_HELD = 4
# The square root of a sum that cancels keeps only half of float64's digits. This is relative to
# the length of a point in the kernel's space.
_ROUNDING = 1e-7


@dataclass(frozen=True)
class RiskIdentity:
    """The two sides of Theorem 1.

    Attributes:
        lhs: γ, the biased MMD.
        rhs: Minus the least linear risk of a function of norm at most 1.
        holds: Whether they agree, to a millionth.
    """

    lhs: float
    rhs: float
    holds: bool


@dataclass(frozen=True)
class MarginBound:
    """The two sides of Theorem 2.

    Attributes:
        lhs: The hard margin 1 / ‖f‖, or 0 if there is none.
        rhs: γ / 2.
        holds: Whether `lhs <= rhs`, up to rounding.
        separable: Whether there is a hard margin, as `HardMarginSVM` judges it.
    """

    lhs: float
    rhs: float
    holds: bool
    separable: bool


def risk_identity(x: SampleLike, y: SampleLike, kernel: Kernel) -> RiskIdentity:
    """Check that the MMD is minus the optimal risk of telling `x` from `y`.

    With ε the share of x's points, the loss is -f/ε on x and f/(1 - ε) on y. The MMD is a sum
    over pairs; the risk is minimised by a conic solver that knows nothing of it.

    Raises:
        InputError: If `kernel` is indefinite on the points, or there are over 5,000 of them.
    """
    require_kernel("kernel", kernel)
    points, m = pool(x, y)
    if len(points) > _MOST_POINTS:
        raise InputError(
            f"x and y have {len(points):,} points together, and minimising the risk takes at most "
            f"{_MOST_POINTS:,}. Check a subsample; mmd gives the value itself at any size."
        )
    require_memory(
        _MATRICES_HELD * 8 * len(points) ** 2, "Minimising the risk", "Check a subsample."
    )
    gram, prior = definite_gram(kernel, points), m / len(points)
    loss_slopes = np.where(np.arange(len(points)) < m, -1 / prior, 1 / (1 - prior))
    risk = float(np.mean(loss_slopes * minimise_over_unit_ball(gram, loss_slopes)))
    gamma = mmd(points[:m], points[m:], kernel).mmd
    rounding = _ROUNDING * math.sqrt(np.abs(gram).max())
    return RiskIdentity(
        gamma, 0.0 - risk, math.isclose(gamma, -risk, rel_tol=1e-6, abs_tol=rounding)
    )


def margin_bound(
    x: SampleLike, y: SampleLike, kernel: Kernel, *, fit_intercept: bool = False
) -> MarginBound:
    """Check that the hard margin between `x` and `y` is at most half their MMD.

    The theorem is stated without an intercept, and holds with one too.

    Raises:
        InputError: If `kernel` is indefinite on the points.
    """
    from kernellearn.classifiers.machine import train

    require_kernel("kernel", kernel)
    points, m = pool(x, y)
    signs = np.where(np.arange(len(points)) < m, 1.0, -1.0)
    machine = train(kernel, points, SVMProblem(signs, math.inf, bool(fit_intercept)))
    bound = mmd(points[:m], points[m:], kernel).mmd / 2
    rounding = _ROUNDING * math.sqrt(np.abs(kernel.diag(points)).max())
    holds = machine.margin <= math.hypot(bound * (1 + 1e-8), rounding)
    return MarginBound(machine.margin, bound, holds, machine.separable)
