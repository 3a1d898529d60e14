"""Multiple kernel learning: the mixture of Gram matrices with the least SVM objective.

This is the quadratically constrained program of Lanckriet, Cristianini, Bartlett, El Ghaoui and
Jordan, "Learning the Kernel Matrix with Semidefinite Programming":

    maximise Σαᵢ - t   subject to   ½ βᵀKₖβ ≤ t for each k,   with β = yα as in the SVM's dual.

The multipliers of these constraints are the kernels' weights. A conic solver needs a factor of
every Kₖ and an n × n block for each. In Newton's equations they appear only in their weighted
sum, so an interior-point method made for the problem needs one Cholesky factor a step.
Several machines that share the kernel add up in each constraint, and need one factor each.

A hard margin is solved with Σαᵢ = 1 instead, which stays bounded if the classes are inseparable.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from kernellearn.samples import Floats
from kernellearn.solvers.cholesky import ridged_cholesky, solve_factored
from kernellearn.solvers.grams import Grams, HeldGrams
from kernellearn.solvers.svm_problem import EPSILON, NARROWEST_MARGIN, SVMProblem

_TARGET_GAP = 1e-9
# That of the narrowest margin. Early steps at a huge C have more, which must not excuse their gap.
_MOST_ROUNDING = EPSILON / NARROWEST_MARGIN**2
_MOST_STEPS = 150
_TO_BOUNDARY = 0.99


@dataclass(frozen=True)
class MKLSolution:
    """The best weights, and the bracket around the least objective that certifies them.

    Attributes:
        weights: One for each candidate: at least 0, with sum 1.
        coefficients: A feasible β. No kernel's objective is below its dual value there.
        intercept: The b that goes with them, in the first machine.
        gains: βᵀKβ for each of the Gram matrices.
        lower_bound: No mixture of the candidates has a smaller objective.
        upper_bound: The objective at `weights` is no larger. Infinite if no hard margin exists.
        rounding: The relative error with which βᵀKβ can be computed.
    """

    weights: Floats
    coefficients: Floats
    intercept: float
    gains: Floats
    lower_bound: float
    upper_bound: float
    rounding: float

    @property
    def gap(self) -> float:
        """The duality gap, as a share of the objective."""
        return 1 - self.lower_bound / self.upper_bound


def solve_mkl(
    grams: Grams | Floats,
    problem: SVMProblem,
    candidates: Floats | None = None,
    report: Callable[[MKLSolution], None] = lambda _: None,
) -> MKLSolution:
    """The best mixture of some kernels.

    Args:
        grams: Gram matrices; as an array, of shape (terms, n, n).
        problem: The SVM whose optimal objective is to be least.
        candidates: The kernels to mix, each a row of weights on `grams` whose sum is positive
            semidefinite, with a diagonal of about 1. By default they are the `grams` themselves.
        report: Is told the best mixture after each step.
    """
    grams = HeldGrams(grams) if isinstance(grams, np.ndarray) else grams
    path = _CentralPath(grams, np.eye(len(grams)) if candidates is None else candidates, problem)
    best = path.mixture()
    for _ in range(_MOST_STEPS):
        path.advance()
        mixture = path.mixture()
        if mixture.gap <= best.gap:
            best = mixture
        report(best)
        if problem.is_hard and path.gains.max() <= NARROWEST_MARGIN**2:
            return replace(mixture, lower_bound=0.0, upper_bound=math.inf)
        if best.gap <= _TARGET_GAP + best.rounding or path.is_exhausted():
            break
    return best


class _CentralPath:
    """Mehrotra's predictor-corrector method.

    Every inequality has a slack and a multiplier, both positive, whose product goes to 0. They
    are kept in two vectors, in the order: the kernels' constraints, α ≥ 0, and α ≤ C if C < ∞.
    """

    def __init__(self, grams: Grams, candidates: Floats, problem: SVMProblem) -> None:
        self.grams, self.candidates, self.problem = grams, candidates, problem
        signs, count = problem.signs, len(candidates)
        self.kernels, self.points = slice(count), slice(count, count + len(signs))
        self.caps = slice(self.points.stop, None)
        # Equalities, as rows e with eᵀβ constant: Σβ = 0 for an intercept, Σα = 1 if hard.
        machine = np.repeat(np.arange(problem.machines), len(signs) // problem.machines)
        self.members = machine == np.arange(problem.machines)[:, None]
        wanted = [problem.fit_intercept] * problem.machines + [problem.is_hard]
        self.equalities = np.vstack([self.members, signs])[wanted]
        self.totals = np.append(np.zeros(problem.machines), 1.0)[wanted]
        self.prices = np.zeros(len(self.equalities))

        # The start gives both classes of a machine the same total, and no α more than half its cap.
        caps, group = (
            np.ones(len(signs)) if problem.is_hard else problem.costs,
            2 * machine + (signs > 0),
        )
        class_caps = np.bincount(group, caps)
        totals = np.ones(1) if problem.is_hard else class_caps.reshape(-1, 2).min(axis=1)
        alpha, total = totals[machine] / 2 * caps / class_caps[group], totals.sum()
        self._measure(signs * alpha)
        self.level = max(self.gains.max(), total * (EPSILON if problem.is_hard else 1))
        room = np.empty(0) if problem.is_hard else problem.costs - alpha
        self.slacks = np.concatenate([self.level - self.gains / 2, alpha, room])
        # A kernel's constraint weighs as much in the barrier as its share of all the points.
        self.emphasis = np.ones(len(self.slacks))
        self.emphasis[self.kernels] = len(signs) / count
        self.multipliers = self.emphasis / self.slacks
        self.multipliers /= self.multipliers[self.kernels].sum()

    def _measure(self, coefficients: Floats) -> None:
        self.coefficients = coefficients
        by_machine = self.grams.multiply(coefficients.reshape(self.problem.machines, -1))
        self.term_images = by_machine.reshape(len(by_machine), -1)
        self.images = self.candidates @ self.term_images  # Kₖβ
        self.gains = self.images @ coefficients  # βᵀKₖβ

    def is_exhausted(self) -> bool:
        """Whether the products are so small that further steps would be rounding noise."""
        objective = self.level if self.problem.is_hard else self.slacks[self.points].sum()
        return bool(self.slacks @ self.multipliers <= 1e-13 * objective)

    def mixture(self) -> MKLSolution:
        """The current weights, with bounds that rest on feasibility alone."""
        weights = self.multipliers[self.kernels].copy()
        # Interior points never reach 0. A weight far below its slack is on its way there.
        weights[weights < 1e-4 * np.minimum(self.slacks[self.kernels] / self.level, 1e-2)] = 0
        weights /= weights.sum()
        machines = self.problem.machines
        intercepts = self.prices[:machines] if self.problem.fit_intercept else np.zeros(machines)
        decisions = weights @ self.images + intercepts @ self.members
        upper = self.problem.primal_value(decisions, float(weights @ self.gains))
        gain = max(self.gains.max(), NARROWEST_MARGIN**2 if self.problem.is_hard else 0)
        scale = 1 / gain if self.problem.is_hard else 1.0
        coefficients = scale * self.coefficients
        lower = self.problem.dual_value(coefficients, scale**2 * gain)
        total = np.abs(coefficients).sum()
        rounding = EPSILON * total * np.abs(weights @ self.candidates).sum()
        return MKLSolution(
            weights,
            coefficients,
            scale * intercepts[0],
            scale * self.term_images @ coefficients,
            lower,
            upper,
            min(float(rounding), _MOST_ROUNDING),
        )

    def advance(self) -> None:
        """One step: predict how far the products can fall, then aim there and correct."""
        newton = _NewtonSystem(self)
        products = self.slacks * self.multipliers
        slacks, multipliers, _ = newton.solve(-products)
        length = self._longest_step(slacks, multipliers)
        reached = (self.slacks + length * slacks) @ (self.multipliers + length * multipliers)
        centring = max((reached / products.sum()) ** 3, 1e-3)
        target = centring * products.sum() * self.emphasis / self.emphasis.sum()
        slacks, multipliers, free = newton.solve(target - products - length * slacks * multipliers)
        length = _TO_BOUNDARY * self._longest_step(slacks, multipliers)
        self.slacks += length * slacks
        self.multipliers += length * multipliers
        self.prices += length * free[:-1]
        self.level += length * free[-1]
        self._measure(self.problem.signs * self.slacks[self.points])

    def _longest_step(self, slacks: Floats, multipliers: Floats) -> float:
        shrinking = max((-slacks / self.slacks).max(), (-multipliers / self.multipliers).max())
        return float(1 / max(shrinking, 1))


class _NewtonSystem:
    """The linearised optimality conditions at one point, factored once for both solves."""

    def __init__(self, path: _CentralPath) -> None:
        self.path = path
        signs, weights = path.problem.signs, path.multipliers[path.kernels]
        gram = path.grams.combine(weights @ path.candidates)
        diagonal, self.factors = gram.diagonal().copy(), []
        for barrier in self._per_point(path.multipliers / path.slacks, 1).reshape(-1, len(gram)):
            np.fill_diagonal(gram, diagonal + barrier)
            self.factors.append(ridged_cholesky(gram, np.abs(diagonal) + 1)[0])

        reward = 0 if path.problem.is_hard else signs
        self.stationarity = (
            reward
            - weights @ path.images
            - path.prices @ path.equalities
            + signs * self._per_point(path.multipliers, -1)
        )
        self.feasibility = path.level - path.gains / 2 - path.slacks[path.kernels]

        # Eliminating β leaves a small system in the weights, the prices and the level t.
        self.border = np.vstack([path.images, path.equalities])
        self.eliminated = self._divide(self.border.T)
        count, size = len(weights), len(self.border)
        self.reduced = np.zeros((size + 1, size + 1))
        self.reduced[:size, :size] = self.border @ self.eliminated
        self.reduced[:count, :count] += np.diag(path.slacks[path.kernels] / weights)
        self.reduced[:count, -1] = self.reduced[-1, :count] = 1

    def _divide(self, right: Floats) -> Floats:
        """Solve with the Hessian in β, which has one block for each machine."""
        parts = zip(self.factors, np.split(right, len(self.factors)), strict=True)
        return np.concatenate([solve_factored(factor, part) for factor, part in parts])

    def _per_point(self, values: Floats, cap_sign: int) -> Floats:
        """For each point, the value of its lower bound plus or minus that of its cap."""
        path = self.path
        return values[path.points] + (0 if path.problem.is_hard else cap_sign * values[path.caps])

    def solve(self, change: Floats) -> tuple[Floats, Floats, Floats]:
        """Steps in the slacks, the multipliers and (prices, level) that so change the products."""
        path, signs = self.path, self.path.problem.signs
        pull = self.stationarity + signs * self._per_point(change / path.slacks, -1)
        unconstrained = self._divide(pull)
        right = np.append(self.border @ unconstrained, 0.0)
        right[path.kernels] += (change / path.multipliers)[path.kernels] - self.feasibility
        # Long early steps leave rounding errors in the equalities.
        right[path.kernels.stop : -1] += path.equalities @ path.coefficients - path.totals
        small = np.linalg.solve(self.reduced, right)
        beta = unconstrained - self.eliminated @ small[:-1]
        weights = small[path.kernels]
        gaps = (change[path.kernels] - path.slacks[path.kernels] * weights) / (
            path.multipliers[path.kernels]
        )
        room = np.empty(0) if path.problem.is_hard else -signs * beta
        slacks = np.concatenate([gaps, signs * beta, room])
        return slacks, (change - path.multipliers * slacks) / path.slacks, small[len(weights) :]
