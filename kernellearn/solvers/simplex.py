"""The best weights on the capped simplex: at least 0, at most a cap, and with sum 1."""

import numpy as np

from kernellearn.errors import SolverError
from kernellearn.samples import Floats
from kernellearn.solvers import conic
from kernellearn.solvers.modelling import contradiction


def capped_maximum(gains: Floats, cap: float) -> Floats:
    """The LP's solution for each row of `gains`: fill the largest gains first, each to the cap."""
    rank = np.argsort(np.argsort(-gains, kind="stable"))
    left = 1 - cap * rank
    return np.where(left > 1e-12, np.minimum(left, cap), 0)


def constrained_maximum(
    gains: Floats, cap: float, condition: conic.ConicCondition, tol: float
) -> tuple[Floats, float]:
    """The best weights that also meet `condition`, and an upper bound on their value."""
    count, scale = len(gains), np.abs(gains).max() or 1.0
    box = conic.non_negative(np.vstack([np.eye(count), cap - np.eye(count)]))
    answer = conic.maximize(gains / scale, [box, condition], np.full(count, 1 / count))
    if answer.infeasible:
        raise contradiction()
    weights = np.clip(answer.weights, 0, cap)
    weights /= weights.sum()
    # Adding a cut can only raise the value of feasible weights, and leaves an LP of the easy kind.
    lifted = gains + scale * answer.cuts[1]
    upper_bound = float(lifted @ capped_maximum(lifted, cap))
    gap = (upper_bound - gains @ weights) / scale
    if not (answer.converged and gap <= tol):
        raise SolverError(
            f"The weights could not be certified under these constraints: the gap is {gap:.2g} "
            f"and tol is {tol:g}. Raise tol, or scale the constraints to numbers near 1."
        )
    return weights, max(upper_bound, float(gains @ weights))
