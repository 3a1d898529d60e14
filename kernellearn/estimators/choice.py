"""The kernel that an estimator uses: the default or the caller's, learned by `learn_kernel`."""

from typing import NamedTuple

import numpy as np

from kernellearn.estimators.mixture import MEMBERS, Mixture
from kernellearn.estimators.relevance import Rows, learn_measures
from kernellearn.estimators.training import Training
from kernellearn.families.base import Family
from kernellearn.families.convex import ConvexHull
from kernellearn.families.definiteness import spot_check
from kernellearn.families.single import as_family
from kernellearn.kernels.base import Combination, Kernel
from kernellearn.learning.learn import learn_kernel
from kernellearn.objectives.base import Objective
from kernellearn.objectives.evidence import Evidence
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample

# The most rows from which the default's blocks are drawn, on which a hull is weighed by early
# stopping, and on which any other search is made.
_MEASURED_ROWS, _LEARNING_ROWS, _SEARCHED_ROWS = 20_000, 1500, 1000
_DEFAULT_STEPS, _FEWEST_STEPS, _MOST_STEPS = 3, 7, 20
_RUNGS = 6
_USUAL_RIDGE = 0.1


class Choice(NamedTuple):
    """A kernel on the training points, its members' weights, and a first guess at the ridge."""

    kernel: Kernel
    weights: Floats
    ridge: float = _USUAL_RIDGE


def choose(
    family: Kernel | Family | None,
    objective: Objective | None,
    training: Training,
    rng: np.random.Generator,
) -> Choice:
    """The best kernel of `family`, or of the default hull."""
    if family is None:
        return _default(objective, training, rng)
    some = training.subsample(_LEARNING_ROWS)
    if isinstance(family, Kernel):
        spot_check([family], some.points)
        return Choice(family, np.ones(1))
    if not np.ptp(some.y, axis=0).any():
        return _even(family, some)
    if objective is None and (listed := _listed(family, some.points)):
        hull = ConvexHull([kernel for kernels in listed for kernel in kernels])
        # Each output is further evidence on the same weights, so more steps are safe.
        steps = min(_FEWEST_STEPS + some.outputs.shape[1], _MOST_STEPS)
        best = _learned(hull, Evidence(steps=steps), some, rng)
        owners = np.repeat(np.arange(len(listed)), [len(kernels) for kernels in listed])
        return best._replace(weights=np.asarray(np.bincount(owners, best.weights), np.float64))
    return _learned(family, objective or Evidence(), training.subsample(_SEARCHED_ROWS), rng)


def _listed(family: Family, points: Sample) -> list[list[Kernel]] | None:
    """The kernels that stand for each member of a plain hull, if a few can.

    Early stopping needs all kernels from the start. A ladder of bandwidths gives them.
    """
    traits, listed = family.traits, []
    if traits.signed or traits.capped or traits.constrained:
        return None
    for member in traits.members:
        if isinstance(member, Kernel):
            listed.append([member])
        elif member.traits.bandwidths is not None:
            # The narrowest rung is nearly the identity, for which the ridge already stands.
            ladder = member.representatives(points, _RUNGS)
            listed.append(ladder[1:] or ladder)
        else:
            return None
    return listed


def _default(objective: Objective | None, training: Training, rng: np.random.Generator) -> Choice:
    many = training.subsample(_MEASURED_ROWS)
    rows = Rows(many.points.numbers, many.outputs - many.mean, many.weights)
    measures = learn_measures(rows, training.are_classes, rng, Runner())
    hull = ConvexHull([Mixture(measures, corner) for corner in np.eye(len(MEMBERS))])
    objective = objective or Evidence(steps=_DEFAULT_STEPS)
    best = _learned(hull, objective, training.subsample(_LEARNING_ROWS), rng)
    # One mixture is quicker than a sum of members, each of which would measure its own distances.
    terms = [w * term.weights for w, term in best.kernel.terms() if isinstance(term, Mixture)]
    return Choice(Mixture(measures, np.sum(terms, axis=0)), best.weights, min(measures.noise, 10))


def _learned(
    family: Family, objective: Objective, training: Training, rng: np.random.Generator
) -> Choice:
    if not np.ptp(training.y, axis=0).any():
        return _even(family, training)
    best = learn_kernel(
        training.points,
        training.y,
        family,
        objective=objective,
        target="classes" if training.are_classes else "numbers",
        sample_weight=training.weights,
        rng=rng,
    )
    return Choice(best.kernel, best.weights)


def _even(family: Family, training: Training) -> Choice:
    """With nothing to learn from: a hull at equal weights, or a family's middle kernel."""
    if members := family.traits.members:
        weights = np.full(len(members), 1 / len(members))
        kernels = [_even(as_family(member), training).kernel for member in members]
        return Choice(Combination(kernels, weights.tolist()), weights)
    kernels = family.representatives(training.points, 9)
    return Choice(kernels[len(kernels) // 2], np.ones(1))
