"""The two routes of `learn_kernel` that do not climb an objective on whole Gram matrices."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from kernellearn.errors import InputError
from kernellearn.families.base import Family, Selection, Settings
from kernellearn.families.convex import ConvexHull
from kernellearn.families.definiteness import spot_check
from kernellearn.families.forest import Forest
from kernellearn.families.partitions import Partitions
from kernellearn.families.scaling import scaled
from kernellearn.families.single import Single
from kernellearn.kernels.base import Combination, Kernel
from kernellearn.learning.choice import choose, plain_members
from kernellearn.learning.loop import best_mixture
from kernellearn.learning.models import Roles, learn_predictor
from kernellearn.learning.problem import Problem
from kernellearn.learning.progress import Progress
from kernellearn.learning.shrinkage import Shrunk
from kernellearn.learning.sketch import Reduced, sketch
from kernellearn.learning.stages import has_trees, learn_model
from kernellearn.objectives.evidence import Evidence
from kernellearn.objectives.target import Target
from kernellearn.regression.model import Model
from kernellearn.regression.training import Training
from kernellearn.runtime.memory import DENSE_LIMIT, available_bytes
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample

_USUAL_RANK, _RUNGS, _LADDER_ROWS, _GUIDING_ROWS = 800, 8, 1500, 600
# Under max_rank="auto", a kernel that was learned in stages is valued exactly on so many rows.
_EXACTLY_VALUED = 3000

Fitted = Sequence[Callable[[Sample], Floats]]


def solve(
    problem: Problem,
    family: Family,
    settings: Settings,
    shrinkage: float,
    max_rank: int | str | None,
) -> tuple[Selection, int | None]:
    """The best kernel by the route that suits, and the rank of any approximation."""
    count, objective = len(problem.points), problem.objective
    in_stages = family.traits.reads_tables and bool(plain_members(family)) and not shrinkage
    if in_stages and isinstance(objective, Evidence):
        return _in_stages(problem, family, settings, max_rank)
    if isinstance(max_rank, str):
        exact = problem.bytes_for(family) <= min(DENSE_LIMIT, available_bytes())
        max_rank = None if exact or _obstacle(problem, family) else _USUAL_RANK
    if max_rank is None or count <= max_rank:
        return problem.solve(family, settings, shrinkage), None
    if obstacle := _obstacle(problem, family):
        raise InputError(f"max_rank={max_rank} cannot be kept: {obstacle}. Leave it at 'auto'.")
    objective.check(family, problem.target)
    return _sketched(problem, family, (), settings, shrinkage, max_rank)


def _obstacle(problem: Problem, family: Family) -> str | None:
    """Why there is no sketch of this problem, if there is none."""
    traits = family.traits
    if problem.objective.on_sketch(problem.target) is None:
        return (
            f"{problem.objective!r} needs whole Gram matrices, unlike Ridge, Alignment and Evidence"
        )
    of_kernels = traits.members and all(isinstance(member, Kernel) for member in traits.members)
    if isinstance(family, Single) or plain_members(family) or (of_kernels and not traits.signed):
        return None
    return "only a ConvexHull has a form of low rank, and if restricted only one of kernels"


def _training(problem: Problem, rng: np.random.Generator) -> Training:
    target = problem.target
    y = target.centred / np.abs(target.centred).max() if target.codes is None else target.codes
    return Training.shuffled(problem.points, y, target.weights, rng)


def _in_stages(
    problem: Problem, family: Family, settings: Settings, max_rank: int | str | None
) -> tuple[Selection, int | None]:
    """The estimators' kernel, and the evidence at it."""
    training, runner = _training(problem, settings.rng), problem.runner
    objective = problem.objective if getattr(problem.objective, "steps", None) is not None else None
    fitted: Fitted = ()
    if has_trees(family) or Roles.of(family, training.points).has_processes:
        model = learn_predictor(family, objective, training, max_rank, settings.rng, runner)
        kernel, weights = model.kernel, model.weights
        fitted = [model.rules.__call__] if isinstance(model, Model) and model.rules else []
    else:
        kernel, weights, *_ = choose(family, objective, training, settings.rng, runner)
    alone, hull, rank = replace(problem, objective=Evidence()), ConvexHull([kernel]), None
    if max_rank is None or len(problem.points) <= (
        _EXACTLY_VALUED if max_rank == "auto" else int(max_rank)
    ):
        if len(points := problem.points) <= _EXACTLY_VALUED:
            # In one piece, the rows descend each tree only once.
            hull = ConvexHull([Reduced(kernel.gram(points, points))])
            alone = replace(alone, sample=Sample(np.arange(len(points), dtype=float)[:, None]))
        valued = alone.solve(hull, settings)
    else:
        valued, rank = _sketched(
            alone, hull, fitted, settings, 0, _USUAL_RANK if max_rank == "auto" else int(max_rank)
        )
    solver = "boosting" if has_trees(family) else "multiplicative steps"
    return replace(valued, kernel=kernel, weights=weights, solver=solver), rank


def _sketched(
    problem: Problem,
    family: Family,
    fitted: Fitted,
    settings: Settings,
    shrinkage: float,
    rank: int,
) -> tuple[Selection, int]:
    """The best mixture on a sketch. A member that is a family is stood for by a few kernels."""
    points, target, runner, rng = problem.points, problem.target, problem.runner, settings.rng
    members = [family.kernel] if isinstance(family, Single) else family.traits.members
    listed, fitted = [], list(fitted)
    for member in members:
        if isinstance(member, Kernel):
            spot_check([member], points)
            listed.append([member])
        elif member.traits.bandwidths is not None:
            listed.append(
                member.representatives(points[rng.permutation(len(points))[:_LADDER_ROWS]], _RUNGS)
            )
        elif isinstance(member, Partitions):
            model = learn_model(member, None, _training(problem, rng), None, rng, runner)
            listed.append([model.kernel])
            fitted.append(model)
        else:
            listed.append(
                [choose(ConvexHull([member]), None, _training(problem, rng), rng, runner).kernel]
            )
    kernels = [kernel for some in listed for kernel in some]
    if problem.objective.unit_diagonal:
        kernels = [scaled(kernel, points, target.weights) for kernel in kernels]
    small = sketch(
        kernels, _guides(problem, kernels, settings), fitted, points, target, rank, rng, runner
    )
    rebuilt = family.traits.with_members or ConvexHull
    hull = rebuilt(small.members)
    objective = problem.objective.on_sketch(target)
    assert objective is not None
    best = best_mixture(
        Shrunk(hull, shrinkage) if shrinkage else hull, small.points, small.target, objective,
        settings, runner, lambda value, _: problem.progress.record(value),
    )  # fmt: skip
    owners = np.repeat(np.arange(len(listed)), [len(some) for some in listed])
    kernel, weights = Combination(kernels, best.weights.tolist()), np.bincount(owners, best.weights)
    return replace(
        best, kernel=kernel, weights=weights.astype(float), upper_bound=math.inf
    ), small.rank


def _guides(problem: Problem, kernels: list[Kernel], settings: Settings) -> list[Kernel]:
    """The kernels whose features make the basis: the best mixture on a few rows, and the even one.

    The first resolves what matters most. The second gives every member its chance.
    """
    rows, target = settings.rng.permutation(len(problem.points))[:_GUIDING_ROWS], problem.target
    terms = [term for kernel in kernels for term in kernel.terms() if term[0]]
    # Trees have their own fit in the basis.
    terms = [term for term in terms if not isinstance(term[1], Forest)] or terms
    if len(kernels) == 1:
        return [Combination([term for _, term in terms], [weight for weight, _ in terms])]
    even = [scaled(term, problem.points[rows], target.weights[rows]) for _, term in terms]
    guides: list[Kernel] = [Combination(even, [1] * len(even))]
    if np.ptp(target.centred[rows], axis=0).any():
        few = Target.of(target.centred[rows], target.weights[rows], "numbers")
        quick = replace(
            problem, sample=problem.points[rows], target=few, progress=Progress(Runner(1, False))
        )
        guides.insert(0, quick.best_in(ConvexHull(even), replace(settings, tol=1e-2)).kernel)
    return guides
