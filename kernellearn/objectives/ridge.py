"""The least penalised error of kernel ridge regression."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kernellearn import arguments
from kernellearn.objectives.base import Fit, Objective
from kernellearn.objectives.pool import Pool
from kernellearn.objectives.target import Target
from kernellearn.samples import Floats
from kernellearn.solvers.ridge import RidgeFit, newton_steps
from kernellearn.solvers.svm_problem import EPSILON

# Newton's method doubles its digits in a step, so a gap far below `tol` costs next to nothing.
_FINER = 1e-3


@dataclass(frozen=True)
class Ridge(Objective):
    """-trace(Yᵀ(K + alpha·I)⁻¹Y), with every member scaled to a mean diagonal of 1.

    That is minus the least ‖f‖² + Σ (yᵢ - f(xᵢ))² / alpha. A row's weight multiplies its error.

    Attributes:
        alpha: The ridge, which is the variance of the noise as a share of the signal's.
    """

    concave: ClassVar[bool] = True
    unit_diagonal: ClassVar[bool] = True

    alpha: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "alpha", arguments.positive("alpha", self.alpha))

    def _fit(self, gram: Floats, target: Target) -> RidgeFit:
        return RidgeFit.of(gram.copy(), self.alpha / target.weights, target.centred)

    def value(self, gram: Floats, target: Target) -> float:
        return self._fit(gram, target).value

    def slope(self, gram: Floats, target: Target) -> Floats:
        return self.value_and_slope(gram, target)[1]

    def value_and_slope(self, gram: Floats, target: Target) -> tuple[float, Floats]:
        fit = self._fit(gram, target)
        coefficients = fit.coefficients()
        return fit.value, coefficients @ coefficients.T

    def on_sketch(self, target: Target) -> Objective:
        return self

    def reweigh(self, pool: Pool, target: Target, tol: float) -> Fit:
        ridges = self.alpha / target.weights
        for step in newton_steps(pool.stack, pool.candidates, pool.shares, ridges, target.centred):
            pool.report(step.value, step.value + step.gap)
            if step.gap <= max(_FINER * tol, 1e-12) * abs(step.value):
                break
        slope = pool.functional(step.coefficients @ step.coefficients.T, step.slopes)
        weights = step.shares @ pool.candidates
        # Rounding moves K's eigenvalues, which matters where alpha is hardly larger than they move.
        moved = EPSILON * len(ridges) ** 0.5 * float(np.abs(weights) @ np.abs(pool.term_sizes()))
        error = moved * float(np.sum(step.coefficients**2))
        height, rounding = float(weights @ step.slopes), 1e-12 * abs(step.value) + 3 * error
        return Fit.under_tangent(step.shares, step.value, slope, height - error, rounding)
