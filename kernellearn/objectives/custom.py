"""Any concave objective of a hull's weights, written in cvxpy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from kernellearn.errors import InputError
from kernellearn.families.base import Family
from kernellearn.kernels.base import Kernel, require_kernels
from kernellearn.objectives.base import Fit, Objective
from kernellearn.objectives.pool import Pool
from kernellearn.objectives.target import Target
from kernellearn.pairs.functional import LinearFunctional
from kernellearn.pairs.gram import gram_matrices
from kernellearn.pairs.slope import ByMember
from kernellearn.samples import Floats
from kernellearn.solvers.concave import ConcaveProgram

# cvxpy holds several sparse copies of the Gram matrices, with their indices.
_COPIES_IN_CVXPY = 12


@dataclass(frozen=True)
class Custom(Objective):
    """`function(weights, grams, y)`, over a convex or an affine hull of kernels.

    The bound rests on the dual variables that cvxpy's solver returns. They are checked against the
    expression itself, and any error that shows is added to the bound.

    Attributes:
        function: It gets the cvxpy variable of the weights, the members' Gram matrices as they
            are, in an array of shape (members, rows, rows), and y as a NumPy array. It returns a
            concave cvxpy expression.
    """

    concave: ClassVar[bool] = True

    function: Callable[[Any, Floats, Any], Any]

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError(
                "function must map (weights, grams, y) to a concave cvxpy expression, got "
                f"{self.function!r}."
            )

    def check(self, family: Family, target: Target) -> None:
        members = family.traits.members
        if not members or not all(isinstance(member, Kernel) for member in members):
            raise InputError(
                "Custom is a function of a fixed list of weights, so it needs a ConvexHull or an "
                f"AffineHull of kernels, got {family!r}. For other families, subclass kl.Objective."
            )
        if np.any(target.weights != 1):
            raise InputError(
                "Custom's function is not given sample_weight. Leave that argument out, and use "
                "the weights inside the function."
            )

    def matrices(self, family: Family, target: Target) -> int:
        return _COPIES_IN_CVXPY * len(family.traits.members)

    def value(self, gram: Floats, target: Target) -> float:
        raise InputError(
            "Custom depends on a hull's weights, not on one Gram matrix. Use learn_kernel."
        )

    def slope(self, gram: Floats, target: Target) -> Floats:
        return np.asarray(self.value(gram, target))

    def first_questions(self, pool: Pool, target: Target) -> list[LinearFunctional]:
        # With some weight on every member, mixtures lie within the domain of log, sqrt and so on.
        count, stack = len(pool.members), pool.stack
        gains = np.zeros((1, count)) if pool.complete else np.eye(count + 1, count)
        return [ByMember.of(stack.points, row, stack.runner) for row in gains]

    def reweigh(self, pool: Pool, target: Target, tol: float) -> Fit:
        points, members = pool.stack.points, require_kernels("members", pool.members)

        def prepare() -> ConcaveProgram:
            grams = gram_matrices(members, points)
            return ConcaveProgram(lambda w: self.function(w, grams, target.y), len(members))

        best = pool.stack.remember(id(self), prepare).maximize(pool.member_weights, tol)
        weights = best.shares @ pool.member_weights
        slope = ByMember.of(points, best.slope, pool.stack.runner)
        height = float(weights @ best.slope) - best.error
        return Fit.under_tangent(best.shares, best.value, slope, height, best.rounding)
