"""`learn_kernel`: the best kernel of any family under any objective."""

from typing import Any

import numpy as np

from kernellearn import arguments
from kernellearn.discrepancy.pictures import label
from kernellearn.errors import InputError
from kernellearn.families.base import Family, Selection, Settings
from kernellearn.families.parameters import place_of
from kernellearn.families.parametric import Parametric
from kernellearn.families.single import as_family
from kernellearn.kernels.base import Kernel
from kernellearn.learning import at_scale
from kernellearn.learning.problem import Problem
from kernellearn.learning.progress import Progress
from kernellearn.learning.result import Bars, LearningResult
from kernellearn.objectives.alignment import Alignment
from kernellearn.objectives.base import Objective
from kernellearn.objectives.target import Target, checked_weights
from kernellearn.runtime.runner import Runner
from kernellearn.runtime.threads import serial_blas
from kernellearn.samples import Sample, SampleLike, as_sample

# On fewer rows, BLAS threads spend longer waiting for each other than they save.
_MANY_ROWS = 1200


def learn_kernel(
    X: SampleLike,
    y: Any,
    family: Family | Kernel,
    *,
    objective: Objective | None = None,
    shrinkage: float = 0.0,
    target: str = "auto",
    sample_weight: Any = None,
    max_rank: int | str | None = "auto",
    solver: str = "auto",
    tol: float = 1e-4,
    rng: arguments.Seed = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> LearningResult:
    """The kernel of `family` that best suits `y`, with a bound wherever one can be proven.

    Args:
        X: An (n, d) or 1-D array-like, a data frame, or a list of objects.
        y: A class or a number for each row. Numbers may have several columns.
        family: The kernels to choose from. A kernel is a family of one.
        objective: One of `kernellearn.objectives`, or your own. None stands for `Alignment()`.
        shrinkage: The share, from 0 to 1, of a hull's weights that is fixed at equal ones. The
            hull's cap and constraints bind only the other share, and not the final weights.
        target: "classes" or "numbers". "auto" takes floating point for numbers.
        sample_weight: A weight for each row. A row of weight 0 is left out.
        max_rank: With more rows than this, a `ConvexHull` under `Ridge`, `Alignment` or `Evidence`
            is weighed on features of this rank. "auto" is exact as far as whole Gram matrices fit
            in 8 GB, about 13,000 rows, and has rank 800 beyond. None is always exact.
        solver: "auto", or "scs" to hand an affine hull's SDPs to that general solver.
        tol: The gap allowed between `value` and `bound`, relative to `value`.
        rng: A seed or generator, for searches from random starts.
        n_jobs: The number of threads; by default the cores that OMP_NUM_THREADS allows.
        progress: Whether to show a bar; by default on a terminal or in a notebook, for long work.
    """
    family, objective = as_family(family), checked_objective(objective)
    if not 0 <= arguments.real("shrinkage", shrinkage) <= 1:
        raise InputError(f"shrinkage must lie between 0 and 1, got {shrinkage!r}.")
    if shrinkage and not family.traits.members:
        raise InputError(
            f"shrinkage pulls a hull's weights towards equal ones, but {family!r} is no hull. "
            "Leave it at 0, or list kernels in a ConvexHull."
        )
    settings = Settings(
        arguments.one_of("solver", solver, ("auto", "scs")),
        arguments.probability("tol", tol),
        arguments.generator(rng),
    )
    points, runner = as_sample(X, "X"), Runner(n_jobs, progress)
    weights = checked_weights(sample_weight, len(points))
    checked, steps = Target.of(y, weights, target), Progress(runner)
    problem = Problem(points[weights > 0], checked, objective, runner, steps)
    with serial_blas(len(problem.points) < _MANY_ROWS or n_jobs == 1):
        best, rank = at_scale.solve(
            problem, family, settings, float(shrinkage), checked_rank(max_rank)
        )
    return LearningResult(
        kernel=best.kernel,
        weights=best.weights,
        value=float(best.value),
        bound=float(best.upper_bound),
        status="approximate" if rank else best.verdict(settings.tol),
        solver=best.solver,
        parameters=dict(best.parameters),
        rank=rank,
        _bars=_bars(family, best, points),
        _history=steps.history,
    )


def checked_objective(objective: object) -> Objective:
    """`objective`, which must be one; or the default, for None."""
    if objective is None:
        return Alignment()
    if not isinstance(objective, Objective):
        raise InputError(
            "objective must be an instance such as kl.objectives.Ridge(0.1), or of your own "
            f"subclass of kl.Objective, got {objective!r}. Wrap a function in objectives.Custom."
        )
    return objective


def checked_rank(max_rank: object) -> int | str | None:
    """`max_rank`, which must be "auto", None or a whole number."""
    if isinstance(max_rank, str) and max_rank != "auto":
        raise InputError(f"max_rank must be 'auto', None or a whole number, got {max_rank!r}.")
    if max_rank is None or isinstance(max_rank, str):
        return max_rank
    return arguments.integer("max_rank", max_rank)


def _bars(family: Family, best: Selection, points: Sample) -> Bars:
    """What says most of the kernel."""
    members = family.traits.members
    if members:
        return Bars([label(member, points) for member in members], best.weights)
    if isinstance(family, Parametric):
        values = best.parameters["values"]
        ranges = enumerate(zip(values, family.bounds, strict=True))
        names = [f"p[{at}] = {v:.3g}, of {a:.3g} to {b:.3g}" for at, (v, (a, b)) in ranges if a < b]
        return Bars(
            names, place_of(family.bounds, values), "Parameters", "place between the bounds"
        )
    if len(relevance := best.parameters.get("relevance", ())) == points.width:
        names = [
            str(name) for name in points.names or (f"column {at}" for at in range(points.width))
        ]
        return Bars(names, relevance, "Relevance of the columns", "share of the squared distance")
    weights, terms = zip(*best.kernel.terms(), strict=True)
    return Bars([label(term, points) for term in terms], np.array(weights))
