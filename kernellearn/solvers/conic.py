"""Small conic programs over weights that sum to 1, handed straight to Clarabel.

Because the weights sum to 1, a constant is a linear function of them. So every condition here is
homogeneous, and a *cut* is just a row c with c · weights ≥ 0 for all feasible weights.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kernellearn.samples import Floats

_ACCURACY = 1e-11


class ConicCondition(NamedTuple):
    """`rows @ weights + auxiliary @ h` lies in a product of cones, for some auxiliary variables h.

    Attributes:
        cones: For each cone, the name of its class in Clarabel and that class's arguments.
    """

    rows: Floats
    auxiliary: Floats
    cones: Sequence[tuple[str, tuple[float, ...]]]


class Answer(NamedTuple):
    """What Clarabel found. It proves nothing until a cut or a check says so.

    Attributes:
        duals: For each condition, its multipliers.
        cuts: For each condition, the cut that its multipliers make of it.
        infeasible: Whether the conditions were found to contradict each other.
    """

    weights: Floats
    duals: list[Floats]
    cuts: Floats
    converged: bool
    infeasible: bool


def non_negative(rows: Floats) -> ConicCondition:
    """`rows @ weights` ≥ 0."""
    return ConicCondition(rows, np.zeros((len(rows), 0)), [("NonnegativeConeT", (len(rows),))])


def norm_at_most(radius: float, count: int) -> ConicCondition:
    """‖weights‖₁ ≤ `radius`. Auxiliary variables bound the negative parts, over the radius."""
    identity, total = np.eye(count), np.ones((1, count))
    rows = np.vstack([identity / radius, 0 * identity, total * (1 - 1 / radius) / 2])
    auxiliary = np.vstack([identity, identity, -total])
    return ConicCondition(rows, auxiliary, [("NonnegativeConeT", (len(rows),))])


def semidefinite(matrices: Floats) -> ConicCondition:
    """Σ weightsᵢ matricesᵢ ⪰ 0."""
    size = matrices.shape[1]
    i, j = np.tril_indices(size)
    rows = (matrices[:, i, j] * np.where(i == j, 1, np.sqrt(2))).T
    return ConicCondition(rows, np.zeros((len(rows), 0)), [("PSDTriangleConeT", (size,))])


def dual_matrix(dual: Floats) -> Floats:
    """The multipliers of a `semidefinite` condition, as a symmetric matrix."""
    size = int(np.sqrt(2 * len(dual)))
    i, j = np.tril_indices(size)
    matrix = np.empty((size, size))
    matrix[i, j] = matrix[j, i] = dual / np.where(i == j, 1, np.sqrt(2))
    return matrix


def maximize(gains: Floats, conditions: Sequence[ConicCondition], origin: Floats) -> Answer:
    """Maximise `gains @ weights`, which should be of size 1, from weights `origin`."""
    import clarabel
    from scipy import linalg, sparse

    rows = np.vstack([condition.rows for condition in conditions])
    steps = balanced_steps(rows)
    # One unused variable is added, since a program over a single weight would otherwise have none.
    auxiliary = linalg.block_diag(
        *(condition.auxiliary for condition in conditions), np.zeros((0, 1))
    )
    costs = np.concatenate([-(gains - gains.mean()) @ steps, np.zeros(auxiliary.shape[1])])
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.max_threads = 1
    settings.chordal_decomposition_enable = False
    settings.tol_feas = settings.tol_gap_abs = settings.tol_gap_rel = _ACCURACY
    solution = clarabel.DefaultSolver(
        sparse.csc_matrix((len(costs), len(costs))),
        costs,
        sparse.csc_matrix(-np.hstack([rows @ steps, auxiliary])),
        rows @ origin,
        [getattr(clarabel, name)(*sizes) for each in conditions for name, sizes in each.cones],
        settings,
    ).solve()
    step, auxiliary_values = np.split(np.nan_to_num(solution.x), [steps.shape[1]])
    ends = np.cumsum([len(condition.rows) for condition in conditions])[:-1]
    duals = np.split(np.nan_to_num(solution.z), ends)
    # Exact multipliers would cancel the auxiliary variables. Each cut is loosened by the most that
    # the remainder could contribute.
    reach = 1 + np.abs(auxiliary_values).max()
    cuts = [
        dual @ condition.rows + reach * np.abs(dual @ condition.auxiliary).sum()
        for dual, condition in zip(duals, conditions, strict=True)
    ]
    status = str(solution.status)
    return Answer(
        origin + steps @ step,
        duals,
        np.array(cuts),
        converged=status.endswith("Solved"),
        infeasible=status.endswith("PrimalInfeasible"),
    )


def balanced_steps(rows: Floats) -> Floats:
    """A basis of the steps that keep the weights' sum, each of which moves `rows` equally far.

    Nearly dependent kernels make the natural basis too ill-conditioned for a conic solver.
    """
    count = rows.shape[1]
    level = np.linalg.qr(np.ones((count, 1)), mode="complete").Q[:, 1:]
    _, lengths, directions = np.linalg.svd(np.linalg.qr(rows @ level, "r"), full_matrices=False)
    return np.asarray(level @ directions.T / lengths)
