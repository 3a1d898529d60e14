"""The one loop that learns over a hull: take the slope, ask for the best member, weigh anew."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kernellearn.errors import SolverError
from kernellearn.families.base import Family, Selection, Settings
from kernellearn.objectives.base import Fit, Objective
from kernellearn.objectives.pool import Pool
from kernellearn.objectives.target import Target
from kernellearn.pairs.functional import LinearFunctional
from kernellearn.pairs.stack import GramStack
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Sample

MOST_ROUNDS = 500
# The loop gives up after this many rounds in which neither the value nor the slope has improved.
_PATIENCE = 25
# So many kernels may join the pool in a round. Past so many terms, idle kernels leave it.
_NEWCOMERS, _MOST_TERMS = 12, 40
# The hull's answers must be more precise than the gap that they are to close.
_COARSEST_ANSWER, _FINEST_ANSWER = 1e-6, 1e-8


def best_mixture(
    hull: Family,
    points: Sample,
    target: Target,
    objective: Objective,
    settings: Settings,
    runner: Runner,
    report: Callable[[float, float], None],
) -> Selection:
    """The kernel of `hull` with the largest objective, to the relative gap `settings.tol`.

    This is column generation, also known as the fully corrective Frank-Wolfe method. `report` is
    told the value and the bound after each step.
    """
    mixer = objective.own_mixer(hull, points, target, runner)
    if mixer is None:
        stack = GramStack(points, runner, objective.matrices(hull, target))
        mixer = _Pooled(objective, Pool(hull.traits, stack, report), target)
    oracle = _Oracle(hull, settings)
    for question in mixer.first_questions():
        answer = oracle.ask(question)
        mixer.add([*answer.alternatives, answer])

    bound, stall = math.inf, _Stall()
    for _ in range(MOST_ROUNDS):
        fit = mixer.reweigh(settings.tol)
        if fit.slope is None:
            return mixer.answer(fit, math.inf, settings.tol)

        # The value is minus infinity as long as no kernel of the pool has a hard margin.
        allowed = max(settings.tol * abs(fit.value), fit.rounding) if fit.value > -math.inf else 0.0
        rival = oracle.challenge(fit, fit.slope, fit.value + allowed, in_full=stall.is_near)
        if objective.certifies and rival.upper_bound < math.inf:
            bound = min(bound, fit.ceiling(rival.upper_bound))
        bound = _reconciled(bound, fit.value, allowed)
        report(fit.value, bound)
        if bound <= fit.value + allowed:
            return mixer.answer(fit, bound, settings.tol)

        rise = rival.value - fit.height
        nothing_to_gain = rise <= 0 or fit.ceiling(rival.value) <= fit.value + allowed
        if nothing_to_gain or stall.is_reached(fit.value, rise, allowed):
            break
        if not mixer.add(_newcomers(rival, fit.height)):
            stall.hurry()

    # A concave objective over a hull that gives bounds has promised a certificate.
    if objective.concave and bound < math.inf:
        gap = (bound - fit.value) / abs(fit.value) if -math.inf < fit.value != 0 else math.inf
        raise SolverError(
            f"The best value over {hull!r:.200} is known only to a share of {gap:.1g}. Raise tol, "
            "use fewer members, or regularise more, by a smaller C or a larger alpha. For an "
            "objective of your own, scale its numbers to near 1, and check its slope."
        )
    return mixer.answer(fit, math.inf, settings.tol)


def _reconciled(bound: float, value: float, allowed: float) -> float:
    """`bound`, raised to a `value` that is hardly above it. One that is well above refutes it."""
    if bound < value - allowed:
        raise SolverError(
            f"A kernel has the value {value:.6g}, above the bound {bound:.6g} on all of them, so "
            "rounding decides the answer. Centre and scale the columns, or raise tol. For an "
            "objective of your own, check that it is concave."
        )
    return max(bound, value)


class _Oracle:
    """Puts the loop's questions to the hull, each with no more effort than it needs."""

    def __init__(self, hull: Family, settings: Settings) -> None:
        tol = float(np.clip(settings.tol / 100, _FINEST_ANSWER, _COARSEST_ANSWER))
        self.hull, self.settings = hull, replace(settings, tol=tol, cache={}, allow_unbounded=True)

    def ask(self, slope: LinearFunctional, *, quick: bool = False) -> Selection:
        return self.hull.select(slope, replace(self.settings, quick=quick))

    def challenge(
        self, fit: Fit, slope: LinearFunctional, enough: float, *, in_full: bool
    ) -> Selection:
        """A kernel that may raise the objective above `enough`; or else the hull's best answer."""
        rival = self.ask(slope, quick=not in_full)
        if fit.ceiling(rival.value) <= enough and rival.upper_bound == math.inf and not in_full:
            rival = self.ask(slope)
        # If only the hull's own gap stands in the way of a proof, it is asked to close that.
        only_gap = fit.ceiling(rival.value) <= enough < fit.ceiling(rival.upper_bound)
        if only_gap and rival.upper_bound < math.inf and self.settings.tol > _FINEST_ANSWER:
            self.settings = replace(self.settings, tol=_FINEST_ANSWER)
            rival = self.ask(slope)
        return rival


class _Stall:
    """Notices when rounding, or a kink in the objective, has brought the loop to a halt."""

    def __init__(self) -> None:
        self.value, self.rise, self.idle = -math.inf, math.inf, 0

    @property
    def is_near(self) -> bool:
        """Whether the next round may be the last."""
        return self.idle >= _PATIENCE

    def is_reached(self, value: float, rise: float, allowed: float) -> bool:
        """Take in one round's value, and by how much the slope rises towards its rival."""
        if value > self.value + allowed / 10 or rise < 0.9 * self.rise:
            self.value, self.rise, self.idle = max(value, self.value), min(rise, self.rise), 0
        self.idle += 1
        return self.idle > _PATIENCE

    def hurry(self) -> None:
        """The round brought no new kernel, so few more can be of use."""
        self.idle += _PATIENCE // 2


def _newcomers(rival: Selection, height: float) -> list[Selection]:
    """The hull's answer, and the best of its alternatives towards which the slope rises."""
    rising = [other for other in rival.alternatives if other.value > height]
    return [rival, *sorted(rising, key=lambda other: -other.value)[:_NEWCOMERS]]


@dataclass
class _Pooled:
    """The usual `Mixer`: the objective weighs a pool of Gram matrices."""

    objective: Objective
    pool: Pool
    target: Target
    is_weighed: bool = False

    def first_questions(self) -> list[LinearFunctional]:
        return self.objective.first_questions(self.pool, self.target)

    def add(self, selections: Sequence[Selection]) -> int:
        if self.is_weighed and not self.pool.finite and len(self.pool.stack) > _MOST_TERMS:
            self.pool.drop_idle()
        return self.pool.add(selections)

    def reweigh(self, tol: float) -> Fit:
        fit = self.objective.reweigh(self.pool, self.target, tol)
        self.pool.shares, self.is_weighed = fit.shares, True
        return fit

    def answer(self, fit: Fit, bound: float, tol: float) -> Selection:
        pool, shares = self.pool, fit.shares
        heaviest = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
        mixture = [{"weight": float(shares[at]), **pool.found[at].parameters} for at in heaviest]
        found: dict[str, Any] = {}
        if any(len(entry) > 1 for entry in mixture):
            found = {**pool.found[heaviest[0]].parameters, "mixture": mixture}
        found |= fit.described or self.objective.describe(lambda: pool.gram(shares), self.target)
        solver = "reweighing" if pool.complete else "column generation"
        kernel, weights = pool.kernel(shares), shares @ pool.member_weights
        # No gap is small beside a value of 0. Only there does rounding excuse one, up to tol.
        slack = min(fit.rounding, tol) if abs(fit.value) <= fit.rounding else 0.0
        return Selection(kernel, fit.value, weights, bound, "interior", solver, found, slack=slack)
