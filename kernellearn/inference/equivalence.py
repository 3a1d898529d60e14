"""The test that can show two samples to agree."""

import math
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from kernellearn import arguments, plots
from kernellearn.columns.hints import Hints, Missing, Types
from kernellearn.discrepancy.interval import ConfidenceInterval, Estimate
from kernellearn.discrepancy.variance import LEAST_POINTS, MMD2
from kernellearn.errors import InputError
from kernellearn.families.base import Family, Settings
from kernellearn.families.single import as_family
from kernellearn.inference.clusters import Clusters
from kernellearn.inference.driver import SMALLEST_PVALUE, Options
from kernellearn.inference.inputs import read_samples
from kernellearn.inference.printing import paragraph
from kernellearn.inference.representatives import few_representatives
from kernellearn.kernels.base import Kernel
from kernellearn.pairs.functional import mmd_functional
from kernellearn.resampling.blocks import Blocks
from kernellearn.samples import Floats, SampleLike

_REPRESENTATIVES = 8
# The estimate's third moment would overflow under a larger margin.
_LARGEST_MARGIN = 1e50


@dataclass(frozen=True, eq=False)
class EquivalenceResult:
    """The outcome of `equivalence_test`.

    Attributes:
        pvalue: Small if the true MMD is below `margin`.
        mmd2: The unbiased estimate of MMD², which can be negative.
        margin: The largest MMD, not squared, that counts as agreement.
        kernel: The kernel; of a family, the member under which agreement is most in doubt.
        null_distribution: Draws of `mmd2` as it would vary if the MMD were exactly `margin`.
        notes: What was approximated or left out, in sentences.
    """

    pvalue: float
    mmd2: float
    margin: float
    kernel: Kernel
    null_distribution: Floats = field(repr=False)
    notes: tuple[str, ...] = field(repr=False)
    _estimate: Estimate = field(repr=False)

    @property
    def mmd(self) -> float:
        """The root of `mmd2`, or 0 if that is negative."""
        return math.sqrt(max(self.mmd2, 0))

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """The interval for the true MMD². At 0.9 it ends below `margin`² just when p < 0.05."""
        return self._estimate.interval(confidence_level)

    def __str__(self) -> str:
        verdict = "is below" if self.pvalue <= 0.05 else "is not shown to be below"
        bound = math.sqrt(self.confidence_interval(0.9).high)
        return paragraph(
            f"The MMD {verdict} the margin of {self.margin:g} (p = {self.pvalue:.3g}).",
            f"It is about {self.mmd:.3g}, and at most {bound:.3g} with 95% confidence.",
            kernels={"Kernel": self.kernel},
            notes=self.notes,
        )

    def plot(self) -> "plots.Figure":
        """Draw the interval against the margin, and the null. Needs the `plot` extra."""
        low, high = map(math.sqrt, self.confidence_interval(0.9))
        words: dict[str, Any] = {"label": "MMD", "title": "90% interval", "margin": self.margin}
        interval = partial(plots.intervals, {"x and y": (self.mmd, low, high)}, **words)
        null = partial(plots.null_distribution, self.null_distribution, self.mmd2, self.pvalue)
        return plots.draw([interval, null])


def equivalence_test(
    x: SampleLike,
    y: SampleLike,
    kernel: Kernel | Family,
    margin: float,
    *,
    n_resamples: int = 999,
    groups: Any = None,
    strata: Any = None,
    blocks: Blocks = None,
    types: Types = None,
    missing: Missing = None,
    dayfirst: bool | None = None,
    rng: arguments.Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> EquivalenceResult:
    """Test whether the MMD between the distributions of `x` and `y` is below `margin`.

    A small p-value shows that they agree. It comes from the approximate law of the estimate,
    since no permutation imitates a difference of exactly `margin`.

    Args:
        x: A sample, as in `two_sample_test`.
        y: Another.
        kernel: The kernel, fixed before the data were seen. Of a family, the member with the
            largest MMD is learned on a third of the rows. On the other rows, that member and the
            family's representatives must then all be below the margin.
        margin: The largest MMD, not squared, that counts as agreement.
        n_resamples: The size of the result's `null_distribution`. The p-value does not use it.
        groups: As in `two_sample_test`.
        strata: A label for each pooled row. The samples are compared at one mix of the strata.
        blocks: As in `two_sample_test`.
        types: As in `compare`.
        missing: As in `compare`.
        dayfirst: As in `compare`.
        rng: A seed or generator.
        n_jobs: As in `two_sample_test`.
        progress: As in `two_sample_test`.
    """
    family, margin = as_family(kernel, "kernel"), arguments.positive("margin", margin)
    if margin > _LARGEST_MARGIN:
        raise InputError(f"margin must be at most {_LARGEST_MARGIN:g}; scale the kernel down.")
    given = read_samples(
        {"x": x, "y": y}, family, Hints.of(types, missing, dayfirst), groups, strata
    )
    points, m = given.points, given.sizes["x"]
    options = Options.of(
        len(points), n_resamples=n_resamples, rng=rng, n_jobs=n_jobs, progress=progress
    )
    study = given.study(blocks, family, least=2 * LEAST_POINTS)
    if isinstance(kernel, Kernel):
        clusters, kernels, notes = Clusters.of(study), [kernel], study.notes
    else:
        training, clusters = Clusters.of(study, 2 * LEAST_POINTS).split(options.rng)
        some, in_x = training.study.points, int((training.study.rows < m).sum())
        mmd = mmd_functional(some, in_x, "unbiased", options.runner)
        learned = family.select(mmd, Settings(rng=options.rng)).kernel
        # The learned kernel alone may have missed the difference, and would then show agreement.
        others, thinned = few_representatives(family, some, _REPRESENTATIVES)
        kernels, notes = [learned, *others], (*clusters.study.notes, *thinned)

    estimates = [Estimate.of(*clusters.moments(k, [MMD2], options.runner)[0]) for k in kernels]
    worst, estimate = max(enumerate(estimates), key=lambda entry: entry[1].below(margin**2))
    pvalue = max(estimate.below(margin**2), SMALLEST_PVALUE)
    null = estimate.draws(margin**2, options.n_resamples, options.rng)
    return EquivalenceResult(pvalue, estimate.value, margin, kernels[worst], null, notes, estimate)
