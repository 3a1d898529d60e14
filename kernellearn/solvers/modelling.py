"""Where hulls meet cvxpy: a user's constraints coming in, and plain problems going out."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from kernellearn.errors import InputError, SolverError
from kernellearn.samples import Floats
from kernellearn.solvers.conic import ConicCondition

Constraints: TypeAlias = Callable[[Any], Iterable[Any]]
"""A function from the cvxpy variable of the weights to a list of convex constraints."""

_EXAMPLE = "as in constraints=lambda w: [w[0] >= 0.1]"


def require_constraints(constraints: object) -> None:
    """Refuse `constraints` unless it is None or a function."""
    if constraints is not None and not callable(constraints):
        raise InputError(
            f"constraints must be a function of the weights, {_EXAMPLE}, got {constraints!r}."
        )


def contradiction() -> InputError:
    """The error for constraints that no weights meet."""
    return InputError(
        "constraints leave no feasible weights: they contradict each other, or the hull's own "
        "conditions (the weights sum to 1 and make a positive semidefinite kernel). Loosen them."
    )


def standard_form(constraints: Constraints, count: int) -> ConicCondition:
    """A user's constraints on `count` weights as a conic condition, which needs cvxpy no more."""
    import cvxpy as cp

    weights = cp.Variable(count, name="weights")
    # The costs 1, 2, ... mark where cvxpy puts each weight among its own variables.
    marks = np.arange(1, count + 1)
    listed = [cp.sum(weights) >= 0, *stated(constraints, weights)]
    for constraint in listed:
        # cvxpy counts a finite set as convex, and Clarabel would relax it without a word.
        whole = any(
            v.attributes["integer"] or v.attributes["boolean"] for v in constraint.variables()
        )
        if whole or isinstance(constraint, cp.FiniteSet):
            raise InputError(
                f"constraints must be convex, and {constraint} is not: it allows only separate "
                "values. Use no finite sets and no integer variables, or solve hull.problem(x, y) "
                "with a mixed-integer solver."
            )
    try:
        data = cp.Problem(cp.Minimize(marks @ weights), listed).get_problem_data(cp.CLARABEL)[0]
    except (cp.SolverError, cp.error.ParameterError, ValueError) as error:
        raise InputError(
            f"constraints cannot be solved as a continuous conic program: {error} Use finite "
            "numbers."
        ) from error
    matrix, sizes = -data["A"].toarray(), data["dims"]
    if not (np.isfinite(matrix).all() and (data["b"] > -np.inf).all()):
        raise InputError("constraints hold NaN or infinity; use finite numbers.")
    cones: list[tuple[str, tuple[Any, ...]]] = [
        ("ZeroConeT", (sizes.zero,)),
        ("NonnegativeConeT", (sizes.nonneg,)),
        *(("SecondOrderConeT", (size,)) for size in sizes.soc),
        *(("PSDTriangleConeT", (size,)) for size in sizes.psd),
        *(("ExponentialConeT", ()) for _ in range(sizes.exp)),
        *(("PowerConeT", (power,)) for power in sizes.p3d),
        *(("GenPowerConeT", (powers, 1)) for powers in getattr(sizes, "pnd", ())),
    ]
    rows = matrix[:, np.argsort(data["c"])[-count:]] + data["b"][:, None]
    helpers = matrix[:, data["c"] == 0]
    # An infinite bound always holds.
    idle = np.isinf(data["b"])
    rows[idle], helpers[idle] = 1, 0
    return ConicCondition(rows, helpers, cones)


def convex_problem(gains: Floats, max_weight: float, constraints: Constraints | None) -> Any:
    """The LP of a convex hull."""
    # Declared so, the weights come back without the slightly negative ones that a solver leaves.
    return _problem(gains, lambda w: [w >= 0, w <= max_weight], constraints, nonneg=True)


def affine_problem(
    gains: Floats, blocks: Sequence[Floats], max_norm: float, constraints: Constraints | None
) -> Any:
    """The SDP or LP of an affine hull. A block holds the members' matrices, or rows of spectra."""
    import cvxpy as cp

    def conditions(weights: Any) -> list[Any]:
        cones = [combine(b, weights) >> 0 if b.ndim == 3 else b @ weights >= 0 for b in blocks]
        return [cp.norm1(weights) <= max_norm, *cones]

    return _problem(gains, conditions, constraints)


def combine(matrices: Floats, weights: Any) -> Any:
    """Σ weightsᵢ matricesᵢ, as a cvxpy expression."""
    columns = matrices.reshape(len(matrices), -1).T
    return (columns @ weights).reshape(matrices.shape[1:], order="C")


def _problem(
    gains: Floats, conditions: Constraints, constraints: Constraints | None, nonneg: bool = False
) -> Any:
    import cvxpy as cp

    weights = cp.Variable(len(gains), name="weights", nonneg=nonneg)
    further = stated(constraints, weights)
    return cp.Problem(
        cp.Maximize(gains @ weights), [cp.sum(weights) == 1, *conditions(weights), *further]
    )


def stated(constraints: Constraints | None, weights: Any) -> list[Any]:
    """What a user's `constraints` say of the cvxpy variable `weights`, checked."""
    import cvxpy as cp

    if constraints is None:
        return []
    try:
        given = constraints(weights)
        listed = list(given) if isinstance(given, Iterable) else [given]
    except Exception as error:
        raise InputError(
            f"constraints raised {error!r} on a cvxpy variable of {weights.size} weights. It must "
            f"return a list of cvxpy constraints, {_EXAMPLE}."
        ) from error
    for constraint in listed:
        if not isinstance(constraint, cp.Constraint):
            raise InputError(
                f"constraints must return a list of cvxpy constraints, {_EXAMPLE}, got {given!r}."
            )
        if not constraint.is_dcp():
            raise InputError(
                f"constraints must be convex by cvxpy's rules, and {constraint} is not. Rewrite it."
            )
    return [finite for constraint in listed for finite in _without_infinite_bounds(constraint)]


def _without_infinite_bounds(constraint: Any) -> list[Any]:
    """The entries of an inequality that say anything. SCS fails on a bound such as w <= inf."""
    import cvxpy as cp

    if isinstance(constraint, cp.constraints.Inequality):
        for side, infinity in zip(constraint.args, (-np.inf, np.inf), strict=True):
            if side.is_constant() and np.any(idle := side.value == infinity):
                binding = ~np.broadcast_to(idle, constraint.shape)
                return [constraint.expr[binding] <= 0] if binding.any() else []
    return [constraint]


def minimise_over_unit_ball(gram: Floats, costs: Floats) -> Floats:
    """The values at the points of the f with ‖f‖ ≤ 1 for which Σ costsᵢ f(xᵢ) is least.

    The minimiser has a closed form. A conic solver finds it here, as a check on that formula.
    """
    import cvxpy as cp

    # The columns are an orthonormal basis of the functions that matter, evaluated at the points.
    eigenvalues, eigenvectors = np.linalg.eigh(gram)
    basis = eigenvectors * np.sqrt(np.maximum(eigenvalues, 0))
    slopes = costs @ basis
    coordinates = cp.Variable(len(gram))
    objective = cp.Minimize(slopes / (np.abs(slopes).max() or 1.0) @ coordinates)
    problem = cp.Problem(objective, [cp.norm(coordinates) <= 1])
    problem.solve(solver="CLARABEL")
    if problem.status != "optimal":
        raise SolverError(f"Minimising the risk ended as {problem.status!r}. Rescale the points.")
    return np.asarray(basis @ coordinates.value / max(np.linalg.norm(coordinates.value), 1))
