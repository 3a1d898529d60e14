"""The maximum mean discrepancy under one kernel, and its supremum over a family."""

import warnings

from kernellearn import arguments
from kernellearn.discrepancy.embedding import difference
from kernellearn.discrepancy.pictures import label
from kernellearn.discrepancy.results import GeneralizedMMDResult, MMDResult
from kernellearn.families.base import Family, Settings
from kernellearn.families.single import as_family
from kernellearn.kernels.base import Kernel, require_kernel
from kernellearn.pairs.functional import mmd_functional
from kernellearn.runtime.runner import Runner
from kernellearn.samples import SampleLike, pool


def mmd(
    x: SampleLike,
    y: SampleLike,
    kernel: Kernel,
    *,
    estimator: str = "biased",
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> MMDResult:
    """The distance between two samples' mean embeddings under `kernel`.

    Args:
        x: A sample: an (n, d) or 1-D array-like, a data frame, or a list of objects.
        y: Another, of any size, with the same columns.
        kernel: The kernel.
        estimator: "biased" gives the squared distance between the empirical embeddings.
            "unbiased" leaves out each point's pair with itself, and can be negative.
        n_jobs: The number of threads; by default one for each available core.
        progress: Whether to show a bar; by default on a terminal or in a notebook, for long work.
    """
    kernel, runner = require_kernel("kernel", kernel), Runner(n_jobs, progress)
    points, m = pool(x, y)
    value = mmd_functional(points, m, estimator, runner).evaluate([kernel])[0]
    if estimator == "biased" and value < -1e-9:
        warnings.warn(
            f"The biased MMD² is negative, so {kernel!r} is a distance or is indefinite on these "
            "points. Use a kernel; ExpDistance makes one of a distance.",
            stacklevel=2,
        )
    return MMDResult(float(value), kernel, difference(points, m, kernel, runner))


def generalized_mmd(
    x: SampleLike,
    y: SampleLike,
    family: Family | Kernel,
    *,
    estimator: str = "biased",
    solver: str = "auto",
    tol: float = 1e-6,
    rng: arguments.Seed = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> GeneralizedMMDResult:
    """The largest MMD over `family`, the kernel that reaches it, and a certificate.

    Args:
        x: A sample, as in `mmd`.
        y: Another.
        family: The kernels to choose from. A kernel is a family of one.
        estimator: As in `mmd`.
        solver: "auto", or "scs" to hand a hull's problem to that general solver.
        tol: The gap allowed between `mmd2` and `upper_bound`, relative to the largest |MMD²|
            among the members and the optimum.
        rng: A seed or generator, for searches from random starts.
        n_jobs: As in `mmd`.
        progress: As in `mmd`.
    """
    family, runner = as_family(family), Runner(n_jobs, progress)
    settings = Settings(
        arguments.one_of("solver", solver, ("auto", "scs")),
        arguments.probability("tol", tol),
        arguments.generator(rng),
    )
    points, m = pool(x, y)
    # The MMD² is linear in the kernel, and a family knows how to maximise any such functional.
    best = family.select(mmd_functional(points, m, estimator, runner), settings)
    return GeneralizedMMDResult(
        mmd2=best.value,
        kernel=best.kernel,
        witness=difference(points, m, best.kernel, runner),
        weights=best.weights,
        upper_bound=best.upper_bound,
        status=best.verdict(settings.tol),
        solver=best.solver,
        parameters=dict(best.parameters),
        _members=[label(member, points) for member in family.traits.members],
        _bandwidths=family.traits.bandwidths,
        _estimator=estimator,
    )
