"""The support vector machine's optimal objective."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.families.base import Family
from kernellearn.objectives.base import Fit, Objective
from kernellearn.objectives.pool import Pool
from kernellearn.objectives.target import Target
from kernellearn.samples import Floats
from kernellearn.solvers.mkl import MKLSolution, solve_mkl
from kernellearn.solvers.svm import solve_svm
from kernellearn.solvers.svm_problem import NARROWEST_MARGIN, SVMProblem


@dataclass(frozen=True)
class Margin(Objective):
    """Minus the least ½‖f‖² + C Σ max(0, 1 - yᵢ(f(xᵢ) + b)): the SVM's optimal objective.

    Every member is scaled to a mean diagonal of 1. Two classes have one machine. More have one for
    each class against the rest, whose objectives are summed. Over hulls this is the problem of
    Lanckriet, Cristianini, Bartlett, El Ghaoui and Jordan, "Learning the Kernel Matrix with
    Semidefinite Programming".

    Attributes:
        C: The price of a point inside the margin. A row's weight multiplies it.
    """

    concave: ClassVar[bool] = True
    unit_diagonal: ClassVar[bool] = True
    cubic_cost: ClassVar[float] = 0.05

    C: float = 1.0

    def __post_init__(self) -> None:
        if not 1e-30 <= arguments.positive("C", self.C) <= 1e30:
            raise InputError(f"C must lie between 1e-30 and 1e30, got {self.C!r}.")

    def check(self, family: Family, target: Target) -> None:
        target.require_classes(self)
        if family.traits.memorizes:
            raise InputError(
                "Over all bandwidths, the widest margin comes from a kernel so narrow that it "
                "memorises the points. Give Bandwidths a low, inside ColumnSubsets too, or select "
                "by another objective."
            )

    def matrices(self, family: Family, target: Target) -> int:
        return 4 + self._problem(target).machines

    def _problem(self, target: Target) -> SVMProblem:
        codes, classes = target.require_classes(self), np.arange(target.centred.shape[1])
        positives = classes[1:] if len(classes) == 2 else classes
        signs = np.where(codes == positives[:, None], 1.0, -1.0)
        return SVMProblem(signs.ravel(), self.C, True, target.weights, len(positives))

    def _train(self, gram: Floats, target: Target) -> tuple[float, Floats]:
        """The value, and each machine's coefficients."""
        from kernellearn.solvers.libsvm import libsvm_start

        whole, machines = self._problem(target), []
        for signs in whole.signs.reshape(whole.machines, -1):
            problem = SVMProblem(signs, whole.cost, whole.fit_intercept, whole.weights)
            machines.append(solve_svm(gram, problem, libsvm_start(gram, problem)))
        return -sum(m.objective for m in machines), np.array([m.coefficients for m in machines])

    def value(self, gram: Floats, target: Target) -> float:
        return self._train(gram, target)[0]

    def slope(self, gram: Floats, target: Target) -> Floats:
        return self.value_and_slope(gram, target)[1]

    def value_and_slope(self, gram: Floats, target: Target) -> tuple[float, Floats]:
        value, coefficients = self._train(gram, target)
        return value, coefficients.T @ coefficients / 2

    def reweigh(self, pool: Pool, target: Target, tol: float) -> Fit:
        def report(step: MKLSolution) -> None:
            pool.report(-step.upper_bound, -step.lower_bound)

        problem = self._problem(target)
        best = solve_mkl(pool.stack, problem, pool.candidates, report)
        coefficients = best.coefficients.reshape(problem.machines, -1)
        slope = pool.functional(coefficients.T @ coefficients / 2, best.gains / 2)
        height = float(best.weights @ pool.candidates @ best.gains) / 2
        if best.upper_bound == math.inf:
            # No hard margin exists so far. If no kernel of the hull gives these coefficients a
            # length, they prove that it has none at all.
            nothing = (NARROWEST_MARGIN * np.abs(coefficients).sum()) ** 2
            return Fit(
                best.weights,
                -math.inf,
                slope,
                height,
                lambda most: 0 if most > nothing else -math.inf,
            )

        def ceiling(most: float) -> float:
            """Feasible coefficients bound the SVM's objective from below under every kernel."""
            return -problem.dual_value(best.coefficients, 2 * most)

        rounding = (1e-9 + 10 * best.rounding) * best.upper_bound
        return Fit(best.weights, -best.upper_bound, slope, height, ceiling, rounding)
