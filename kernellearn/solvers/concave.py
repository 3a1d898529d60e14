"""A user's concave cvxpy expression of a hull's weights, maximised over a pool's mixtures."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from kernellearn.errors import InputError, SolverError
from kernellearn.samples import Floats

_EXAMPLE = "as in lambda weights, grams, y: -cp.sum_squares(weights)"
# Clarabel is the more accurate, but holds the square of a semidefinite cone's number of entries.
_LARGEST_CONE = 48
# The solvers stop at about this error, relative to the expression's size.
_SOLVER_ERROR = 1e-7
# The tangent is checked at these parts of the way to each candidate.
_PROBES = (0.5, 0.05, 0.005, 5e-4)
_REFINEMENTS = 3


class ConcaveMaximum(NamedTuple):
    """The best mixture.

    Attributes:
        value: The expression, evaluated at the mixture.
        slope: A supergradient there, with one entry for each weight.
        error: How far the tangent must be raised to lie above the expression.
        gap: How far the raised tangent rises above `value` among the candidates.
        rounding: The gap that the solver cannot be expected to close.
    """

    shares: Floats
    value: float
    slope: Floats
    error: float
    gap: float
    rounding: float


class ConcaveProgram:
    """The expression that `build` makes of a cvxpy variable of `count` weights, checked."""

    def __init__(self, build: Callable[[Any], Any], count: int) -> None:
        import cvxpy as cp

        self.weights = cp.Variable(count, name="weights")
        try:
            self.expression = build(self.weights)
        except Exception as error:
            raise InputError(
                f"Custom's function raised {error!r}. It gets a cvxpy variable of {count} weights, "
                f"the members' Gram matrices and y, and returns a cvxpy expression, {_EXAMPLE}."
            ) from error
        if not isinstance(self.expression, cp.Expression) or self.expression.size != 1:
            raise InputError(
                f"Custom's function must return one number as a cvxpy expression, {_EXAMPLE}, got "
                f"{repr(self.expression)[:80]}."
            )
        if not self.expression.is_concave():
            raise InputError(
                f"Custom's expression must be concave in the weights, since it is maximised, but "
                f"cvxpy finds it {self.expression.curvature.lower()}. Negate a loss, or rewrite it "
                "by cvxpy's rules; for anything else, subclass kl.Objective."
            )
        if any(
            v.attributes["integer"] or v.attributes["boolean"] for v in self.expression.variables()
        ):
            raise InputError("Custom's expression is not concave: drop its integer variables.")

    def maximize(self, candidates: Floats, tol: float) -> ConcaveMaximum:
        """The best mixture of the rows of `candidates`, if possible to the relative gap `tol`."""
        centre = candidates.mean(axis=0)
        typical = np.abs([self._value_at((centre + corner) / 2) for corner in candidates])
        typical = typical[np.isfinite(typical) & (typical > 0)]
        size = float(np.median(typical)) if len(typical) else 1.0
        best = self._at_size(candidates, size)
        # A steep penalty makes typical values far larger than the best, which their error swamps.
        for _ in range(_REFINEMENTS):
            if best.rounding <= tol * abs(best.value):
                break
            size = max(abs(best.value), 1e-4 * size)
            with suppress(SolverError):
                best = min(best, self._at_size(candidates, size), key=lambda found: found.gap)
        return best

    def _at_size(self, candidates: Floats, size: float) -> ConcaveMaximum:
        shares, reported, slope = self._solve(candidates, size)
        best = shares @ candidates
        if not np.isfinite(value := self._value_at(best)):
            raise SolverError(
                "Custom's expression is largest at the very edge of its domain, where it cannot be "
                "evaluated. Add a small positive number inside its logarithm or inverse."
            )
        # A solver's status is no proof, so its tangent is compared with the expression itself.
        excess = max(reported - value, 0.0)
        for step in (length * (corner - best) for corner in candidates for length in _PROBES):
            above = self._value_at(best + step) - value - slope @ step
            if above > excess and all(np.all(c.violation() <= 0) for c in self.expression.domain):
                excess = float(above)
        error = _SOLVER_ERROR * max(size, abs(value))
        gap = float(np.max((candidates - best) @ slope)) + excess + error
        return ConcaveMaximum(shares, value, slope, excess + error, gap, 3 * error)

    def _value_at(self, weights: Floats) -> float:
        """The expression at these weights; NaN if it cannot be evaluated there."""
        self.weights.value = weights
        try:
            with np.errstate(all="ignore"):
                return float(np.asarray(self.expression.value, float).item())
        except np.linalg.LinAlgError:
            return np.nan

    def _solve(self, candidates: Floats, size: float) -> tuple[Floats, float, Floats]:
        """The solver's shares, value and slope. Its thresholds are absolute, hence the `size`."""
        import cvxpy as cp

        shares = cp.Variable(len(candidates), nonneg=True)
        link = self.weights == candidates.T @ shares
        problem = cp.Problem(cp.Maximize(self.expression / size), [link, cp.sum(shares) == 1])
        try:
            options: dict[str, Any] = {}
            data, chain, inverse = problem.get_problem_data(cp.CLARABEL, solver_opts=options)
            if max(data["dims"].psd, default=0) > _LARGEST_CONE:
                options = {"eps": 1e-8}
                data, chain, inverse = problem.get_problem_data(cp.SCS, solver_opts=options)
            # Unlike `solve`, these steps give no warning of an inaccuracy that is checked anyway.
            found = chain.invert(chain.solve_via_data(problem, data, solver_opts=options), inverse)
        except (cp.SolverError, ValueError) as error:
            raise InputError(f"cvxpy cannot take Custom's expression: {error}") from error
        if found.status not in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE):
            raise SolverError(
                f"cvxpy's solver ended with the status {found.status!r}. Make sure that Custom's "
                "expression is finite somewhere on the hull, and scale its numbers to near 1."
            )
        problem.unpack(found)
        best = np.where(shares.value > 1e-10, shares.value, 0)
        return best / best.sum(), size * float(found.opt_val), size * np.ravel(link.dual_value)
