"""A kernel to predict with, from a family: its members are tuned, and then weighed.

Both take a few steps on some of the rows. That is quicker than the optimum, and predicts better.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kernellearn.families.base import Family, Selection, Settings
from kernellearn.families.convex import ConvexHull
from kernellearn.families.definiteness import spot_check
from kernellearn.families.partitions import Partitions
from kernellearn.families.single import as_family
from kernellearn.families.tuning import Tunable, Tuned, start_of
from kernellearn.kernels.base import Combination, Kernel
from kernellearn.learning.problem import Problem
from kernellearn.learning.progress import Progress
from kernellearn.learning.tuning import TuningRows, tune
from kernellearn.objectives.base import Objective
from kernellearn.objectives.evidence import Evidence
from kernellearn.objectives.target import Target
from kernellearn.pairs.prepared import Prepared
from kernellearn.pairs.tiles import identity
from kernellearn.regression.training import Training
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats

# The most rows from which the blocks for tuning are drawn, on which a hull is weighed by early
# stopping, and on which any other search is made.
_TUNING_ROWS, WEIGHING_ROWS, _SEARCHED_ROWS = 20_000, 1500, 1000
_STEPS_AFTER_TUNING, _FEWEST_STEPS, _MOST_STEPS = 3, 7, 20
_USUAL_RIDGE, _TOL = 0.1, 1e-4
# On more rows than the first number, the second's worth are searched for neighbours.
_DENSE_ROWS, _NEIGHBOUR_ROWS, _NEIGHBOURHOODS = 5000, 100_000, 12


class ChosenKernel(NamedTuple):
    """A kernel and its members' weights.

    Attributes:
        ridge: A first guess at the noise, as a share of the kernel.
        learned: About how many numbers were fitted to y.
    """

    kernel: Kernel
    weights: Floats
    ridge: float = _USUAL_RIDGE
    learned: int = 0


def plain_members(family: Kernel | Family) -> Sequence[Kernel | Family]:
    """A hull's members, unless something restricts its weights."""
    traits = as_family(family).traits
    return () if traits.signed or traits.capped or traits.constrained else traits.members


def choose(
    family: Kernel | Family,
    objective: Objective | None,
    training: Training,
    rng: np.random.Generator,
    runner: Runner,
) -> ChosenKernel:
    """A good kernel of `family`. With no objective, that is the evidence, stopped early."""
    if isinstance(family, Kernel):
        spot_check([family], training.points[:WEIGHING_ROWS])
        return ChosenKernel(family, np.ones(1))
    members = plain_members(family)
    if not training.subsample(_SEARCHED_ROWS).varies:
        return _even(family, training.subsample(WEIGHING_ROWS))
    if members and (objective is None or family.traits.reads_tables):
        return _tuned_and_weighed(members, objective, training, rng, runner)
    best = _learned(
        family, objective or Evidence(), training.subsample(_SEARCHED_ROWS), rng, runner
    )
    return ChosenKernel(best.kernel, best.weights, learned=len(best.weights) - 1)


def _tuned_and_weighed(
    members: Sequence[Kernel | Family],
    objective: Objective | None,
    training: Training,
    rng: np.random.Generator,
    runner: Runner,
) -> ChosenKernel:
    many = training.subsample(_TUNING_ROWS)
    rows, ridge, learned = TuningRows.of(many), _USUAL_RIDGE, len(members) - 1
    starts = [start_of(member, rows.points, rows.outputs) for member in members]
    tuned = {at: start for at, start in enumerate(starts) if isinstance(start, Tunable)}
    if tuned:
        process = tune([*tuned.values()], rows, training.are_classes, rng, runner.local())
        tuned = dict(zip(tuned, process.members, strict=True))
        ridge, learned = min(process.noise / process.size, 10), learned + process.parameters
    listed: list[Sequence[Kernel | Family]] = [
        start.parts() if isinstance(start, Tunable) else [member] if start is None else start
        for member, start in zip(
            members, [tuned.get(*pair) for pair in enumerate(starts)], strict=True
        )
    ]
    if None in starts:
        some, objective = training.subsample(_SEARCHED_ROWS), objective or Evidence()
    else:
        near = [part for one in tuned.values() for part in one.parts()]
        some = (
            as_dense_as(training, Combination(near, [1] * len(near)))
            if near
            else training.subsample(WEIGHING_ROWS)
        )
        # Each output is further evidence on the same weights, so more steps are safe.
        steps = (
            _STEPS_AFTER_TUNING
            if tuned
            else min(_FEWEST_STEPS + rows.outputs.shape[1], _MOST_STEPS)
        )
        objective = objective or Evidence(steps=steps)
    best = _learned(
        ConvexHull([part for parts in listed for part in parts]), objective, some, rng, runner
    )
    owners = np.repeat(np.arange(len(listed)), [len(parts) for parts in listed])
    weights = np.asarray(np.bincount(owners, best.weights), np.float64)
    return ChosenKernel(_regrouped(best.kernel, [*tuned.values()]), weights, ridge, learned)


def _regrouped(kernel: Kernel, tuned: list[Tunable]) -> Kernel:
    """`kernel`, with each tuned member's parts joined again, so that they share their work."""
    if not tuned:
        return kernel
    terms = kernel.terms()
    left = np.array([weight for weight, _ in terms])
    keys, joined = [identity(term) for _, term in terms], []
    for member in tuned:
        amounts = []
        for part in member.parts():
            own = np.array([key == identity(part) for key in keys])
            amounts.append(left[own].sum())
            left[own] = 0
        joined += member.mixed(np.array(amounts)).terms()
    rest = [(weight, term) for weight, (_, term) in zip(left.tolist(), terms, strict=True)]
    weights, kernels = zip(*(term for term in joined + rest if term[0]), strict=True)
    return Combination(kernels, weights)


def as_dense_as(training: Training, kernel: Kernel) -> Training:
    """Some rows on which a kernel behaves as on all: whole neighbourhoods, if the rows are many.

    In a thin sample, fine detail that the whole table would resolve passes for noise.
    """
    if len(training.y) <= _DENSE_ROWS:
        return training.subsample(WEIGHING_ROWS)
    points, prepared = (
        training.points[:_NEIGHBOUR_ROWS],
        Prepared(kernel, training.points, rough=True),
    )
    seeds = training.priority[:_NEIGHBOURHOODS]
    centres, parts = prepared.describe(training.points[seeds]), []
    for _, block in points.blocks():
        rows = prepared.describe(block)
        parts.append(prepared.diagonal(rows) - 2 * prepared.gram(centres, rows))
    distances, each = np.hstack(parts), WEIGHING_ROWS // (_NEIGHBOURHOODS + 3)
    near = np.unique(np.argpartition(distances, each, axis=1)[:, :each])
    others = training.priority[: 2 * WEIGHING_ROWS]
    some = training.take(np.append(near, others[~np.isin(others, near)])[:WEIGHING_ROWS])
    return some if some.varies else training.subsample(WEIGHING_ROWS)


def _learned(
    family: Family,
    objective: Objective,
    training: Training,
    rng: np.random.Generator,
    runner: Runner,
) -> Selection:
    target = Target.of(
        training.y, training.weights, "classes" if training.are_classes else "numbers"
    )
    problem = Problem(training.points, target, objective, runner.local(), Progress(runner))
    return problem.solve(family, Settings(tol=_TOL, rng=rng))


def _even(family: Family, training: Training) -> ChosenKernel:
    """With nothing to learn from: a hull at equal weights, or a family's middle kernel."""
    if members := family.traits.members:
        # Trees have nothing to be grown on.
        weights = np.array([not isinstance(member, Partitions) for member in members], float)
        weights = weights / weights.sum() if weights.any() else weights + 1 / len(members)
        kernels = [_even(as_family(member), training).kernel for member in members]
        return ChosenKernel(Combination(kernels, weights.tolist()), weights)
    start = start_of(family, training.points, training.outputs) if isinstance(family, Tuned) else 0
    if isinstance(start, Tunable):
        return ChosenKernel(
            start.mixed(np.full(count := len(start.parts()), 1 / count)), np.ones(1)
        )
    kernels = family.representatives(training.points, 9)
    return ChosenKernel(kernels[len(kernels) // 2], np.ones(1))
