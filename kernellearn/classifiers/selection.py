"""Choosing a classifier's kernel from a family, by the MMD or by the margin."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from kernellearn.classifiers.machine import not_separable
from kernellearn.classifiers.rule import Choice, Pair
from kernellearn.families.base import Family, Settings, map_members
from kernellearn.kernels.base import Kernel
from kernellearn.learning.problem import Problem
from kernellearn.learning.progress import Progress
from kernellearn.objectives.margin import Margin
from kernellearn.objectives.target import Target
from kernellearn.pairs.functional import LinearFunctional, mmd_functional
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Sample
from kernellearn.solvers.svm_problem import SVMProblem

_REPRESENTATIVES = 32
_GLANCE = 256
_MOST_REPEATED = 20_000
_HULL_GAP, _SEARCH_TOL = 1e-5, 1e-3


def by_mmd(family: Kernel | Family, pair: Pair) -> Choice:
    """The kernel with the largest unbiased MMD; the biased one would reward memorising.

    A limit of the bandwidth says nothing about new points, and a class of one point has no
    unbiased MMD. In both cases each continuum of kernels gives way to one ordinary member.
    """
    if isinstance(family, Kernel):
        return Choice(family, np.ones(1))
    objective, estimable = _mmd_between(pair)
    points = objective.points
    best = family.select(objective, Settings()) if estimable else None
    if best is None or _is_limit(best.kernel, points):
        mmd2 = objective if best is not None and best.value > 0 else None
        ordinary = map_members(family, lambda member: _ordinary(member, points, mmd2))
        if isinstance(ordinary, Kernel):
            return Choice(ordinary, np.ones(1))
        best = ordinary.select(objective, Settings())
    return Choice(best.kernel, best.weights)


def by_margin(family: Kernel | Family, pair: Pair, problem: SVMProblem) -> Choice:
    """The kernel, scaled to a mean k(x, x) of 1, whose SVM has the least objective."""
    if isinstance(family, Kernel):
        return Choice(family, np.ones(1))
    target, runner = Target.of(pair.signs, pair.weights, "classes"), Runner()
    learning = Problem(
        pair.points, target, _MachineMargin(problem=problem), runner, Progress(runner)
    )
    is_hull = bool(family.traits.members)
    best = learning.solve(family, Settings(tol=_HULL_GAP if is_hull else _SEARCH_TOL))
    if not is_hull:
        return Choice(best.kernel, best.weights)
    if best.value == -math.inf:
        raise not_separable(family, problem)
    gap = 1 - best.upper_bound / best.value if best.upper_bound < math.inf else math.inf
    return Choice(best.kernel, best.weights, gap)


@dataclass(frozen=True, kw_only=True)
class _MachineMargin(Margin):
    """The margin of one given machine, which may be hard, and may have no intercept."""

    problem: SVMProblem = field(compare=False, repr=False)

    def _problem(self, target: Target) -> SVMProblem:
        return self.problem


def _mmd_between(pair: Pair) -> tuple[LinearFunctional, bool]:
    """The MMD² between the classes, and whether they have enough rows for the unbiased one."""
    rows = np.argsort(-pair.signs, kind="stable")
    repeats = not np.any(pair.weights % 1) and pair.weights.sum() <= max(len(rows), _MOST_REPEATED)
    if repeats:
        # scikit-learn's convention is that a whole weight stands for so many copies of the row.
        rows = np.repeat(rows, pair.weights[rows].astype(np.intp))
    positives = int(np.sum(pair.signs[rows] > 0))
    estimable = min(positives, len(rows) - positives) > 1
    plain = mmd_functional(pair.points[rows], positives, "unbiased" if estimable else "biased")
    if repeats:
        return plain, estimable
    # Otherwise a pair of rows counts with the product of their weights, and the pairs of each
    # kind keep their total.
    side = (pair.signs[rows] < 0).astype(np.intp)
    shares = pair.weights[rows] / np.bincount(side, pair.weights[rows])[side]
    left_out = np.bincount(side, shares**2) if estimable else np.zeros(2)
    within = 2 / np.maximum(1 - left_out, 1e-12)
    kinds = np.array([[within[0], -2], [-2, within[1]]])
    left, right = shares[:, None] * kinds[side], shares[:, None] * np.eye(2)[side]
    return replace(plain, left=left, right=right, diagonal=shares**2 * (not estimable)), estimable


def _is_limit(kernel: Kernel, points: Sample) -> bool:
    """Whether `kernel` is only ever 0 or 1, as at a bandwidth of 0 or infinity."""
    gram = kernel(points[:: 1 + len(points) // _GLANCE])
    return bool(np.minimum(np.abs(gram), np.abs(gram - 1)).max() < 1e-6)


def _ordinary(member: Kernel | Family, points: Sample, mmd2: LinearFunctional | None) -> Kernel:
    """A representative that is no limit: the best by its `mmd2`, or else the middle one."""
    if isinstance(member, Kernel):
        return member
    kernels = member.representatives(points, _REPRESENTATIVES)
    kernels = [kernel for kernel in kernels if not _is_limit(kernel, points)] or kernels
    return kernels[len(kernels) // 2 if mmd2 is None else mmd2.evaluate(kernels).argmax()]
