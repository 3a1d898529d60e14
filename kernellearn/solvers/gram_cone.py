"""The constraint Σ λᵢKᵢ + τI ⪰ 0, in memory that does not grow with the number of kernels.

The optimum's matrix is singular in a few directions only, so the constraint on a subspace that
holds them is as good as the whole. Each round does three things:

1. The SDP on the subspace proposes weights. It is a relaxation, so its dual bounds the optimum.
2. Their matrix A is compared with the matrix B = LLᵀ of weights that are known to be feasible, the
   *anchor*. The eigenvalues of L⁻¹AL⁻ᵀ are negative only where the subspace missed something, so a
   few Lanczos steps find those directions, and they join the subspace.
3. Once the lowest eigenvalue allows a long step, the anchor moves towards the proposal. Its new
   Cholesky factor proves that it is feasible, and serves the next rounds.

The first proposals are wild, and a part of the points is enough to refute them. So the first rounds
are spent on a subsample, whose constraint is a relaxation too.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.errors import SolverError
from kernellearn.runtime.threads import serial_blas
from kernellearn.samples import Floats, Indices
from kernellearn.solvers import conic
from kernellearn.solvers.cones import Cone, Proposal, Separation
from kernellearn.solvers.dense_cone import DenseCone
from kernellearn.solvers.interior_point import Request
from kernellearn.solvers.subspace import Members, Subspace
from kernellearn.solvers.triangles import Factor, Symmetric

# An anchor that can go less than this share of the way stays where it is. It would only come
# nearer to the boundary, and no nearer to the optimum.
_SHORTEST_STEP = 1 / 30
_STRIDE = 0.02
# From about this many points on, a factorisation costs more than the rest of a round.
_DEAR = 6000
# The anchor then waits for a step that leaves no more than the stride. For each round that it
# has waited, it puts up with so many times more.
_IMPATIENCE = 2
# From this many points on, the first rounds take one point in so many.
_MANY_POINTS, _THINNING = 1500, 4
# The subsample has served when it finds no violation above this, or after so many rounds.
_SLIGHT, _SUBSAMPLE_ROUNDS = 0.03, 10


class _Anchor(NamedTuple):
    """Weights whose `matrix` is positive definite, as its `factor` proves.

    They are a mixture: `proposals`, which is a weighted sum of the proposals so far, and the share
    of equal weights that is `left` from the start.
    """

    proposals: Floats
    left: float
    matrix: Symmetric
    factor: Factor


class _Subsample(NamedTuple):
    """Some `rows` of the points, the `members` on them, and the `factor` of their mean."""

    rows: Indices
    members: Members
    factor: Factor


class GramCone(Cone):
    """The weights λ at which Σ λᵢKᵢ + τI ⪰ 0, for matrices that are too large to hold."""

    name = "subspace"

    def __init__(
        self, members: Members, feasible_members: NDArray[np.bool_], tolerance: float
    ) -> None:
        self._members, self.feasible_members, self.tolerance = members, feasible_members, tolerance
        self._count = len(feasible_members)
        equal = np.full(self._count, 1 / self._count)
        # These are all the large arrays. They are reused, since freed ones would litter the heap.
        self._mean = members.combine(equal).copy()
        self._anchor_matrix, self._work = Symmetric(members.layout), Symmetric(members.layout)
        self._subspace = Subspace(self._mean, members, self._count)
        self._subsample: _Subsample | None = None
        if members.layout.size >= _MANY_POINTS:
            rows = np.arange(0, members.layout.size, _THINNING)
            few = members.on(rows)
            mean = few.combine(equal).copy()
            self._subspace = Subspace(mean, few, self._count)
            self._subsample = _Subsample(rows, few, _factor_of_mean(mean.copy()))
        self._anchor: _Anchor | None = None
        self._restricted: DenseCone | None = None
        # The latest weights that were proposed, checked on the whole sample, and explored.
        self._proposed = np.full(self._count, np.nan)
        self._checked: Floats | None = None
        self._explored: Floats | None = None
        self._waited = 0

    @property
    def stride(self) -> float:
        return 0 if self._is_trusted else _STRIDE

    @property
    def _is_trusted(self) -> bool:
        """Whether there is a subspace from earlier searches that has not failed in this one."""
        return self._anchor is None and self._explored is not None

    def first_cuts(self) -> Floats:
        return np.ones((1, self._count))

    def restart(self) -> None:
        self._subspace.restart(self._checked if self._restriction() else None)
        self._anchor, self._checked, self._waited = None, None, 0

    def lp_rounds(self, precision: float) -> float:
        restricted = self._restriction() if self._is_trusted else None
        # The very first weights only have to give the search for directions a start.
        return restricted.lp_rounds(precision) if restricted else int(self._explored is None)

    def propose(self, request: Request) -> Proposal | None:
        with serial_blas():
            proposal = restricted.propose(request) if (restricted := self._restriction()) else None
        if proposal:
            self._proposed = proposal.weights
        return proposal

    def local_model(self, margin: float) -> list[conic.ConicCondition]:
        restricted = self._restriction()
        return restricted.local_model(margin) if restricted else []

    def learn(self, duals: list[Floats]) -> Floats:
        return self._restricted.learn(duals) if self._restricted else super().learn(duals)

    def separate(self, weights: Floats, harmless: float) -> Separation:
        seen = Separation(weights, 0.0, np.zeros((0, self._count)))
        restricted = self._restriction()
        # The subspace can refute weights at little cost, unless it proposed them itself.
        if restricted and not np.abs(weights - self._proposed).max() < 1e-11:
            seen = restricted.separate(weights, harmless)
            if seen.margin < -0.75 * harmless:
                return seen._replace(margin=-math.inf)
        if self._subsample and self._is_refuted(weights, self._subsample):
            return seen._replace(margin=-math.inf)
        matrix, self._checked = self._members.combine(weights), weights
        if self._is_trusted:
            # A subspace that served earlier searches is often right, so the proof is tried at once.
            shift = harmless / 4 - min(seen.margin, 0)
            if self._work.mix(matrix, self._mean, shift / (1 + shift)).factor():
                return seen._replace(margin=-shift)
        proposals, left = self._approach(weights, matrix, harmless)[:2]
        if left == 1:
            return seen._replace(margin=-math.inf)
        return Separation(proposals / proposals.sum(), -left / (1 - left), seen.cuts)

    def _is_refuted(self, weights: Floats, subsample: _Subsample) -> bool:
        """Explore `weights` on the subsample. If that is not worth a round, move to all points."""
        rows, members, factor = subsample
        self._anchor = self._anchor or self._first_anchor()
        if (
            self._explore(weights, members.combine(weights), factor) > _SLIGHT
            and self._subspace.rounds < _SUBSAMPLE_ROUNDS
        ):
            return True
        self._subspace = self._subspace.extended(rows, self._mean, self._members)
        self._subsample = None
        return False

    def _explore(self, weights: Floats, matrix: Symmetric, factor: Factor) -> float:
        """Find the directions in which `matrix` falls short, and estimate by how much."""
        violation = -self._subspace.explore(weights, matrix, factor)
        self._explored, self._restricted, self._proposed = weights, None, np.nan * weights
        return violation

    def _approach(self, weights: Floats, matrix: Symmetric, harmless: float) -> _Anchor:
        """Explore `weights`, and move the anchor towards them if that is worth its cost."""
        self._anchor = self._anchor or self._first_anchor()
        violation = self._explore(weights, matrix, self._anchor.factor)
        if violation > 1 / _SHORTEST_STEP:
            return self._anchor
        # matrix + shift · old is definite just when the shift exceeds the true violation, which
        # Lanczos underestimates. The dearer a failure, the larger the allowance for that.
        cost = min(self._work.layout.size / _DEAR, 1)
        shift = max(1.5 * violation + 0.002 + 0.013 * cost, 0)
        is_enough = shift * self._anchor.left <= harmless
        if not is_enough and shift * cost**2 > _STRIDE * _IMPATIENCE**self._waited:
            self._waited += 1
            return self._anchor
        # The new factor overwrites the old one.
        (proposals, left, old), self._anchor, self._waited = self._anchor[:3], None, 0
        while not (factor := self._work.mix(matrix, old, back := shift / (1 + shift)).factor()):
            shift = 4 * shift + 0.05
            if shift > 1e6:
                raise spoilt_by_rounding(weights)
        matrix = self._anchor_matrix.mix(matrix, old, back)
        self._anchor = _Anchor(back * proposals + (1 - back) * weights, back * left, matrix, factor)
        return self._anchor

    def _first_anchor(self) -> _Anchor:
        self._work.cells[:] = self._mean.cells
        return _Anchor(np.zeros(self._count), 1.0, self._mean, _factor_of_mean(self._work))

    def _restriction(self) -> DenseCone | None:
        """The constraint on the subspace, once there is one."""
        if self._restricted is None and self._explored is not None:
            with serial_blas():
                matrices = self._subspace.matrices()
            if matrices is None:
                raise spoilt_by_rounding(self._explored)
            self._restricted = DenseCone(
                [matrices], self.feasible_members, self.tolerance, self._explored
            )
        return self._restricted


def _factor_of_mean(mean: Symmetric) -> Factor:
    if (factor := mean.factor()) is None:
        raise spoilt_by_rounding(np.ones(1))
    return factor


def spoilt_by_rounding(weights: Floats) -> SolverError:
    """The error for weights whose matrix is not known well enough to be called definite."""
    return SolverError(
        f"The best weights have norm {np.abs(weights).sum():.3g}, at which rounding decides "
        "whether their kernel is positive semidefinite. Lower max_norm, or leave out nearly "
        "dependent kernels."
    )
