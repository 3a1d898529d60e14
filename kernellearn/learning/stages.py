"""A kernel and the fit under it, in stages: the smooth members, the trees, and their weights.

Members that have seen y flatter themselves on the rows that they saw, and trees most of all. So the
smooth part and the forest are weighed by what each predicts for rows that it was not fitted to.
"""

import math
from contextlib import AbstractContextManager

import numpy as np

from kernellearn.families.base import Family
from kernellearn.families.convex import ConvexHull
from kernellearn.families.forest import is_split
from kernellearn.families.partitions import Partitions
from kernellearn.kernels.base import Combination, Kernel
from kernellearn.learning.boosting import boost
from kernellearn.learning.choice import ChosenKernel, as_dense_as, choose, plain_members
from kernellearn.objectives.base import Objective
from kernellearn.regression.blend import Blend
from kernellearn.regression.calibration import Calibration
from kernellearn.regression.groups import groups_left_out
from kernellearn.regression.local import LocalFit, local_fit
from kernellearn.regression.losses import Loss, by_class
from kernellearn.regression.model import HeldOut, Model, Rules, Smooth
from kernellearn.regression.ridge import ExactFit, LeftOut, best_ridge, exact_fit
from kernellearn.regression.skew import Skew
from kernellearn.regression.training import Training
from kernellearn.runtime.runner import Runner
from kernellearn.runtime.threads import serial_blas
from kernellearn.samples import Floats, Indices, Sample

# Under max_rank="auto", so many rows are fitted exactly. Beyond, the rank grows with their root.
_EXACT_ROWS, _RANK_BY_ROOT, _LEAST_RANK, _MOST_RANK = 5000, 6, 700, 1200
# On fewer rows, BLAS threads gain less than they cost by spinning beside our own.
_THREADED_ROWS = 1000
# On fewer rows, no fold can tell whether a tree helps.
_LEAST_FOR_TREES = 30
_MOST_HELD_OUT = 20_000
# Where trees see all rows, further ones add too little to the smooth fit to repay its time.
_SMOOTH_ROWS = 200_000
_LEVERAGE, _MOST_LEVERAGE = 0.8, 0.2


def rank_for(count: int, max_rank: int | str | None) -> int | None:
    """The rank of a fit to so many rows, given a checked `max_rank`; None if it is exact."""
    if max_rank is None or count <= (_EXACT_ROWS if isinstance(max_rank, str) else max_rank):
        return None
    if isinstance(max_rank, str):
        return int(np.clip(_RANK_BY_ROOT * math.sqrt(count), _LEAST_RANK, _MOST_RANK))
    return max_rank


def has_trees(family: Kernel | Family) -> bool:
    """Whether `family` is `Partitions`, or a plain hull that lists them."""
    return any(isinstance(member, Partitions) for member in (family, *plain_members(family)))


def learn_in_stages(
    family: Kernel | Family,
    objective: Objective | None,
    training: Training,
    max_rank: int | str | None,
    rng: np.random.Generator,
    runner: Runner,
) -> tuple[Kernel, Floats]:
    """The kernel of `learn_model` and its members' weights. Only trees need the fit itself."""
    if has_trees(family) and training.varies:
        model = learn_model(family, objective, training, max_rank, rng, runner)
        return model.kernel, model.weights
    with _blas_for(training, runner):
        return choose(family, objective, training, rng, runner)[:2]


def learn_model(
    family: Kernel | Family,
    objective: Objective | None,
    training: Training,
    max_rank: int | str | None,
    rng: np.random.Generator,
    runner: Runner,
) -> Model:
    """Learn a kernel of `family`, and fit the outputs under it."""
    members = plain_members(family) or [family]
    depths = np.array([m.max_depth if isinstance(m, Partitions) else 0 for m in members])
    depths *= training.varies
    others = [member for member, depth in zip(members, depths, strict=True) if not depth]
    folds, loss = training.folds(), Loss.of(training)
    places = np.argsort(np.concatenate(folds))[:_MOST_HELD_OUT]
    rows, choice, smooth, rules = np.concatenate(folds)[places], None, None, None
    parts, variances, rank = [], np.ones(len(rows)), None
    if others:
        hull, some = ConvexHull(others) if depths.any() else family, training
        if depths.any() and max_rank == "auto" and len(training.y) > _SMOOTH_ROWS:
            some = training.take(np.arange(max(_SMOOTH_ROWS, rows.max() + 1)))
        rank = rank_for(len(some.y), max_rank)
        # Like the trees, the logarithm takes the fit out of the smooth kernels' own space.
        skew = Skew.of(some) if depths.any() else None
        guide = skew.logged(some) if skew else some
        with _blas_for(training, runner):
            choice = choose(hull, objective, guide, rng, runner)
            smooth, (scores, variances) = _smooth(choice, some, skew, rank, rows, runner)
        parts.append(scores)
    blend, share = Blend(np.ones(1), loss.constant), 0.0
    if depths.any() and (len(training.y) >= _LEAST_FOR_TREES or not others):
        rival = loss.on(rows)(loss.constant + parts[0]) / len(rows) if parts else math.inf
        with serial_blas():
            rules, scores = boost(int(depths.max()), training, folds, rival, rng, runner)
            # Trees without a split know nothing but the means of their folds.
            parts.append(scores[places] * is_split(rules.forest.nodes).any())
            blend = Blend.of(parts, loss.on(rows), loss.constant)
        # The two parts share the kernel as they share the fit's variation.
        spreads = blend.weights * [part.std(axis=0).mean() for part in parts]
        share = float(spreads[-1] / (spreads.sum() or 1)) if others else 1.0
    kernel, weights = _joined(choice, rules, share, depths, training.points)
    held_out = HeldOut(rows, blend(parts), variances)
    if choice and not share:
        rules, blend = None, blend._replace(weights=blend.weights[:1])
    return Model(kernel, weights, smooth, rules, blend, rank, held_out, training.are_classes)


def _blas_for(training: Training, runner: Runner) -> AbstractContextManager[None]:
    return serial_blas(len(training.y) <= _THREADED_ROWS or runner.local().workers == 1)


def _joined(
    choice: ChosenKernel | None, rules: Rules | None, share: float, depths: Indices, points: Sample
) -> tuple[Kernel, Floats]:
    """The whole kernel and the members' weights, if the forest has this `share` of the diagonal."""
    if choice and not depths.any():
        return choice.kernel, choice.weights
    # The deepest of the `Partitions` holds the trees of all.
    weights, terms = share * np.eye(len(depths))[depths.argmax()], []
    if choice:
        size = float(choice.kernel.diag(points[:1000]).mean()) or 1.0
        weights[depths == 0] = (1 - share) * choice.weights
        terms += [(weight * (1 - share) / size, term) for weight, term in choice.kernel.terms()]
    if rules and share:
        terms.append((share, rules.forest))
    return Combination([term for _, term in terms], [weight for weight, _ in terms]), weights


def _smooth(
    choice: ChosenKernel,
    training: Training,
    skew: Skew | None,
    rank: int | None,
    rows: Indices,
    runner: Runner,
) -> tuple[Smooth, LeftOut]:
    """The ridge regression, and what it adds to the scores of each of the `rows` left out."""
    kernel, loss = choice.kernel, Loss.of(training)
    guide = skew.logged(training) if skew else training
    # The ridge is the noise's variance, which some of the rows tell as well as all.
    some = as_dense_as(guide, kernel)
    ridge = best_ridge(
        kernel, some.points, some.outputs - guide.mean, some.weights, choice.ridge, runner
    )
    training = training._replace(y=np.hstack([training.y, guide.y])) if skew else training
    mean = training.mean
    problem = kernel, training.points, (outputs := training.outputs - mean), training.weights, ridge
    fit: ExactFit | LocalFit
    if rank is None:
        fit, everyone = exact_fit(*problem, runner)
        left_out = LeftOut(*(part[rows] for part in everyone))
    else:
        fit, left_out = local_fit(*problem, training.priority[:rank], rows, runner)
    if training.groups is not None:
        left_out = groups_left_out(fit, training, rows, runner)
    # The kernel has seen the rows that were left out, which flatters their predictions. As in
    # Akaike's criterion, each number that it learned adds to every row's leverage.
    leverage = min(_LEVERAGE * choice.learned / guide.outputs.size, _MOST_LEVERAGE)
    fitted = left_out.predictions - leverage * (outputs[rows] - left_out.predictions)
    calibration = None
    if training.are_classes:
        calibration = Calibration.of(
            by_class(mean + fitted), training.y[rows], training.weights[rows]
        )
    skew = skew and skew.weighed(mean + fitted, loss.on(rows))
    smooth = Smooth(fit, mean, loss.constant, calibration, skew)
    return smooth, left_out._replace(predictions=smooth.scores(fitted))
