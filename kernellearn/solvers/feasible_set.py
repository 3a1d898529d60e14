"""Maximising over an affine hull's weights, by closing in from outside and from inside.

Cuts surround the feasible set, so the LP over them bounds the optimum from above. Infeasible
weights are shrunk towards an interior point until they are feasible, and then bound it from below.
The gap between the two bounds is the certificate, whichever solver proposed the weights.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from kernellearn.errors import SolverError
from kernellearn.samples import Floats
from kernellearn.solvers import conic
from kernellearn.solvers.cones import Cone, Proposal
from kernellearn.solvers.interior_point import Request
from kernellearn.solvers.modelling import contradiction
from kernellearn.solvers.relaxation import Relaxation, dual_bound, upper_bounds

ROUNDS = 1000
# The search gives up when the gap has not shrunk by a tenth in so many rounds.
_PATIENCE = 30
# After so many such rounds, it tries another method as well.
_STALLED = 5
# With more weights than this, earlier searches seldom settle a later one.
_FEW_WEIGHTS = 6


class Bracket(NamedTuple):
    """Feasible weights, their value, and a bound on the value of all feasible weights."""

    weights: Floats
    value: float
    upper_bound: float

    @property
    def gap(self) -> float:
        """How far the optimum can be above `value`."""
        return self.upper_bound - self.value


class _InteriorPoint(NamedTuple):
    """Weights deep inside the feasible set. Margins down to `floor` count as feasible."""

    weights: Floats
    margin: float
    floor: float = 0.0

    def shrink(self, weights: Floats, margin: float) -> Floats:
        """Move `weights` towards this point until, by concavity, their margin reaches `floor`."""
        if margin >= self.floor:
            return weights
        step = (self.margin - self.floor) / (self.margin - margin)
        return self.weights + step * (weights - self.weights)


class FeasibleSet:
    """Weights in a `cone`, with sum 1 and ‖λ‖₁ ≤ `radius`, that meet a user's `condition`.

    Nothing here depends on the gains, so what one maximisation learns serves all the later ones.

    Attributes:
        known: Feasible weights, one set in each row.
        first_known: Those that were known before any search.
        latest: The bracket of the search that is under way.
    """

    def __init__(self, cone: Cone, radius: float, condition: conic.ConicCondition | None) -> None:
        self.cone, self.radius = cone, radius
        self._conditions = [] if condition is None else [condition]
        cuts = cone.first_cuts()
        self.count = cuts.shape[1]
        self._relaxation = Relaxation(self.count)
        self._relaxation.add(cuts)
        self._equal = np.full(self.count, 1 / self.count)
        self._interior = (
            _InteriorPoint(self._equal, 1.0) if condition is None else self._find_interior_point()
        )
        members = np.eye(self.count)[cone.feasible_members & (condition is None)]
        self.known = self.first_known = np.vstack([self._interior.weights, members])
        self.latest = Bracket(self._interior.weights, 0.0, math.inf)

    def maximize(
        self,
        gains: Floats,
        wanted: Callable[[Bracket], float],
        rounds: Iterable[int] = range(ROUNDS),
        propose: Callable[[Floats], Iterator[Proposal]] | None = None,
    ) -> Bracket:
        """Narrow a bracket until its gap is at most `wanted(bracket)`, or it stops narrowing.

        Args:
            propose: Gives weights and cuts for gains of size 1, in place of the built-in methods.
        """
        centre, scale = gains.mean(), np.ptp(gains)
        if scale == 0:
            return Bracket(self._interior.weights, float(gains[0]), float(gains[0]))
        unit = (gains - centre) / scale
        bracket = self._best_known(gains, math.inf)
        record, record_round, bounded = math.inf, 0, False
        proposals = propose(unit) if propose else None
        self.cone.restart()
        for number in rounds:
            if not bounded:
                vertex = self._relaxation.maximize(
                    unit, self.radius, min(wanted(bracket) / scale, 1e-6) / 16, bracket.weights
                )
                bracket = self._improved(bracket, gains, centre + scale * vertex.upper_bound)
            if bracket.gap < 0.9 * record:
                record, record_round = bracket.gap, number
            if bracket.gap <= wanted(bracket) or number > record_round + _PATIENCE:
                break
            gap, precision = bracket.gap / scale, wanted(bracket) / scale
            aim = max(precision, self.cone.stride * min(gap, 3))
            if proposals:
                candidate, bound = self._adopt(next(proposals), unit), math.inf
            elif not self._conditions and number < self.cone.lp_rounds(precision):
                candidate, bound = vertex.weights, math.inf
            else:
                # Once one method has stalled, the two take turns.
                own = number <= record_round + _STALLED or number % 2 == 1
                candidate, bound = self._solve(unit, bracket.weights, gap, aim / 4, own=own)
            # A proposal's own multipliers usually prove all that the LP could.
            bounded = bound <= unit @ candidate + 0.3 * aim
            bracket = self._improved(bracket, gains, centre + scale * bound)
            if bracket.gap > wanted(bracket):
                # Shrinking away a violation of ε loses about ε times the rise over the interior
                # point. That says how large a violation the aim can absorb.
                rise = float(abs(unit @ (candidate - self._interior.weights)) + 1e-9)
                self._examine(candidate, min(0.7 * aim / rise, 0.1))
                bracket = self._improved(bracket, gains)
            if bracket.gap <= wanted(bracket):
                break
        return bracket

    def first_brackets(self, gains: Floats) -> list[Bracket]:
        """For each row of `gains`, the bracket that the cuts and weights known so far give."""
        bounds = np.full(len(gains), np.inf)
        if 1 < self.count <= _FEW_WEIGHTS:
            centres = gains.mean(axis=1)
            bounds = centres + upper_bounds(
                gains - centres[:, None], self._relaxation.cuts, self.radius
            )
        return [self._best_known(*row) for row in zip(gains, bounds, strict=True)]

    def nearest_feasible(self, weights: Floats) -> Floats:
        """`weights`, shrunk towards the interior until they are feasible."""
        self.cone.restart()
        self._examine(weights / weights.sum(), 1e-9)
        return np.asarray(self.known[-1])

    def _adopt(self, proposal: Proposal, gains: Floats) -> Floats:
        """Take in the cuts of a proposal from outside, and give its weights."""
        self._relaxation.add(proposal.cuts)
        if self._conditions:
            # This yields the cut that represents the user's condition in the LP.
            self._solve_locally(gains, proposal.weights)
        return proposal.weights

    def _solve(
        self, gains: Floats, start: Floats, gap: float, accuracy: float, *, own: bool
    ) -> tuple[Floats, float]:
        """Weights from a conic model of the cone, and a bound on the optimum, perhaps infinite.

        The cone's `own` method is much quicker than Clarabel, but it knows no user's conditions
        and needs room inside the ball.
        """
        if own and not self._conditions and self.radius > 1 + 1e-9:
            cuts = self._relaxation.relevant(start, 4 * self.count)
            request = Request(gains, self.radius, cuts, start, gap, accuracy)
            if proposal := self.cone.propose(request):
                self._relaxation.add(proposal.cuts)
                multipliers = np.array([proposal.multiplier])
                bound = dual_bound(gains, proposal.cuts[:1], multipliers, self.radius)
                return proposal.weights, float(bound)
        return self._solve_locally(gains, start).weights, math.inf

    def _improved(self, bracket: Bracket, gains: Floats, bound: float = math.inf) -> Bracket:
        self.latest = self._best_known(gains, min(bracket.upper_bound, bound))
        return self.latest

    def _best_known(self, gains: Floats, upper_bound: float) -> Bracket:
        weights = self.known[(self.known @ gains).argmax()]
        value = float(gains @ weights)
        return Bracket(weights, value, max(float(upper_bound), value))

    def _examine(self, candidate: Floats, share: float) -> None:
        """Cut `candidate` off if it is infeasible, and keep a feasible point close to it."""
        if not abs(candidate.sum() - 1) < 1e-3:
            return
        candidate, interior = self._onto_ball(candidate), self._interior
        harmless = max(share * (interior.margin - interior.floor) - interior.floor, 1e-14)
        separation = self.cone.separate(candidate, harmless)
        self._relaxation.add(separation.cuts)
        if separation.margin > -math.inf:
            feasible = interior.shrink(separation.weights, separation.margin)
            self.known = np.vstack([self.known, feasible])

    def _onto_ball(self, weights: Floats) -> Floats:
        """Remove a solver's rounding from the sum and the norm."""
        above, below = np.maximum(weights, 0), np.maximum(-weights, 0)
        negative_mass = min(below.sum(), (self.radius - 1) / 2)
        return np.asarray(
            above * ((1 + negative_mass) / above.sum())
            - below * (negative_mass / (below.sum() or 1))
        )

    def _solve_locally(
        self, gains: Floats, origin: Floats, margin: float = 0, radius: float | None = None
    ) -> conic.Answer:
        """Solve the cone's local model with the nearest and the newest cuts, and learn from it."""
        model = self.cone.local_model(margin)
        cuts = self._relaxation.relevant(origin, 8 * self.count)
        ball = conic.norm_at_most(radius or self.radius, self.count)
        linear = [conic.non_negative(cuts - margin), ball]
        answer = conic.maximize(gains, [*model, *self._conditions, *linear], origin)
        if not answer.infeasible:
            self._relaxation.add(self.cone.learn(answer.duals[: len(model)]))
            cuts = answer.cuts[len(model) : -len(linear)]
            self._relaxation.add(cuts / (np.abs(cuts).max(initial=0) or 1))
        return answer

    def _find_interior_point(self) -> _InteriorPoint:
        """Weights that meet the user's condition with some margin, or else with none."""
        tolerance, usual = self.cone.tolerance, min(self.radius, 1e3)
        # Weights of norm 1 are not negative: if the condition admits any, they are feasible.
        attempts = [(0.25, usual), (1e-2, usual), (1e-4, usual), (0, 1), (0, self.radius)]
        for aim, radius in attempts:
            self.cone.restart()
            for _ in range(2 * _PATIENCE):
                answer = self._solve_locally(np.zeros(self.count), self._equal, aim, radius)
                if not answer.converged:
                    break
                # A cone proves only margins up to 0. So the weights are moved away from the equal
                # ones until a margin of half the aim becomes 0, and are examined there.
                weights, half = self._onto_ball(answer.weights), aim / 2
                stretched = (weights - half * self._equal) / (1 - half)
                separation = self.cone.separate(stretched, half / 2 or tolerance / 2)
                self._relaxation.add(separation.cuts)
                margin = half + (1 - half) * separation.margin
                if margin > (half / 4 or -tolerance):
                    weights = half * self._equal + (1 - half) * separation.weights
                    return _InteriorPoint(weights, margin, 0 if aim else -tolerance)
        if answer.infeasible:
            raise contradiction()
        raise SolverError(
            "No weights were found that meet constraints and make a positive semidefinite kernel. "
            "If there are any, they leave no room to move: loosen the constraints."
        )
