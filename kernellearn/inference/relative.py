"""The test of which of two samples is closer to a third.

It follows Bounliphone et al. ("A Test of Relative Similarity for Model Selection in Generative
Models"), with a variance that also holds for close samples and for samples of unequal size.
"""

import math
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from kernellearn import arguments, plots
from kernellearn.columns.hints import Hints, Missing, Types
from kernellearn.discrepancy.interval import ConfidenceInterval, Estimate, degrees_of_freedom
from kernellearn.discrepancy.variance import LEAST_POINTS, Moments
from kernellearn.families.base import Family, Settings
from kernellearn.families.single import as_family
from kernellearn.inference.clusters import Clusters
from kernellearn.inference.driver import SMALLEST_PVALUE, Options
from kernellearn.inference.inputs import read_samples
from kernellearn.inference.printing import paragraph
from kernellearn.inference.representatives import few_representatives
from kernellearn.inference.scaling import multiscale_gaussian
from kernellearn.kernels.base import Kernel
from kernellearn.pairs.functional import mmd_functional
from kernellearn.resampling.blocks import Blocks
from kernellearn.samples import Floats, SampleLike

# The contrasts of (reference, a, b) that give the MMD² from the reference to a and to b.
_TO_A, _TO_B = (np.outer(signs, signs) for signs in ([1.0, -1, 0], [1.0, 0, -1]))
_REPRESENTATIVES = 12


@dataclass(frozen=True, eq=False)
class RelativeResult:
    """The outcome of `relative_test`.

    Attributes:
        statistic: `mmd2_b - mmd2_a`, which is positive if a seems closer.
        pvalue: Small if a is closer to the reference than b is; near 1 if b is closer.
        mmd2_a: The unbiased MMD² between the reference and a, on the rows that were tested.
        mmd2_b: The same for b.
        kernel: The kernel under which the distances are compared. It takes the raw data.
        interval_a: The 95% confidence interval for the true MMD² to a.
        interval_b: The same for b.
        null_distribution: Draws of `statistic` as it would vary if both were equally close.
        notes: What was approximated or left out, in sentences.
    """

    statistic: float
    pvalue: float
    mmd2_a: float
    mmd2_b: float
    kernel: Kernel = field(repr=False)
    interval_a: ConfidenceInterval = field(repr=False)
    interval_b: ConfidenceInterval = field(repr=False)
    null_distribution: Floats = field(repr=False)
    notes: tuple[str, ...] = field(repr=False)

    @property
    def _distances(self) -> dict[str, tuple[float, float, float]]:
        return {"a": (self.mmd2_a, *self.interval_a), "b": (self.mmd2_b, *self.interval_b)}

    def __str__(self) -> str:
        verdict = "is closer" if self.pvalue <= 0.05 else "is not shown to be closer"
        return paragraph(
            f"Sample a {verdict} to the reference than b (p = {self.pvalue:.3g}).",
            *(
                f"MMD² to {name}: {value:.3g} (95% interval {low:.3g} to {high:.3g})"
                for name, (value, low, high) in self._distances.items()
            ),
            kernels={"Kernel": self.kernel},
            notes=self.notes,
        )

    def plot(self) -> "plots.Figure":
        """Draw both distances with their intervals, and the null. Needs the `plot` extra."""
        words: dict[str, Any] = {"label": "MMD² to the reference", "title": "95% intervals"}
        null = partial(plots.null_distribution, self.null_distribution, self.statistic, self.pvalue)
        return plots.draw([partial(plots.intervals, self._distances, **words), null])


def relative_test(
    reference: SampleLike,
    a: SampleLike,
    b: SampleLike,
    family: Family | Kernel | None = None,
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
) -> RelativeResult:
    """Test whether the distribution of `a` is closer to that of `reference` than that of `b` is.

    The p-value comes from the approximate law of the difference of the two MMD². The kernel is
    chosen symmetrically: with one seed, swapping `a` and `b` turns p into 1 - p.

    Args:
        reference: A sample, as in `two_sample_test`, such as the real data.
        a: Another, such as one model's output.
        b: A third.
        family: A kernel; or a family, whose most decisive member is learned on a third of the rows
            and tested on the rest. Without one, Gaussians of several widths on the scaled columns
            are added up.
        n_resamples: The size of the result's `null_distribution`. The p-value does not use it.
        groups: A label for each pooled row: those of the reference, then of a, then of b.
        strata: The same. The samples are compared at one mix of the strata.
        blocks: As in `two_sample_test`.
        types: As in `compare`.
        missing: As in `compare`.
        dayfirst: As in `compare`.
        rng: A seed or generator.
        n_jobs: As in `two_sample_test`.
        progress: As in `two_sample_test`.
    """
    from scipy.special import stdtr

    named = {"reference": reference, "a": a, "b": b}
    given = read_samples(named, family, Hints.of(types, missing, dayfirst), groups, strata)
    points = given.points
    options = Options.of(
        len(points), n_resamples=n_resamples, rng=rng, n_jobs=n_jobs, progress=progress
    )
    study = given.study(blocks, family, least=2 * LEAST_POINTS, has_reference=True)
    if family is None or isinstance(family, Kernel):
        clusters = Clusters.of(study)
        kernel = multiscale_gaussian(study.points) if family is None else family
    else:
        training, clusters = Clusters.of(study, 2 * LEAST_POINTS).split(options.rng)
        kernel = _most_decisive(as_family(family), training, options)

    lead, *distances = clusters.moments(kernel, [_TO_B - _TO_A, _TO_A, _TO_B], options.runner)
    to_a, to_b = (Estimate.of(*distance) for distance in distances)
    statistic, error = to_b.value - to_a.value, _error_if_equally_close(*lead)
    freedom = degrees_of_freedom(*lead)
    pvalue = max(float(stdtr(freedom, -statistic / error)), SMALLEST_PVALUE)
    null = error * options.rng.standard_t(freedom, options.n_resamples)
    intervals = to_a.interval(0.95), to_b.interval(0.95)
    kernel, notes = given.on_raw_data(kernel), clusters.study.notes
    return RelativeResult(
        statistic, pvalue, to_a.value, to_b.value, kernel, *intervals, null, notes
    )


def _error_if_equally_close(moments: Moments, contrast: Floats) -> float:
    """The standard error of the lead, at the nearest distributions that are equally close.

    A sample that seems close by luck also seems to have a small variance. To undo the lead, the
    noisier of a and b has to move further, and its variance grows as it moves away.
    """
    of_a, of_b = (moments.spectrum(sign * contrast.diagonal()).max() for sign in (-1, 1))
    moved = 4 * max(moments.value(contrast) * (of_a - of_b), 0.0)
    rounding = 1e-10 * float(np.abs(moments.means).max()) or 1e-100
    return max(math.sqrt(sum(moments.variances(contrast)) + moved), rounding)


def _most_decisive(family: Family, training: Clusters, options: Options) -> Kernel:
    """The member under which either of a and b leads most clearly, beside the noise."""
    points, sides = training.study.points, training.study.sides[training.study.units]
    between = mmd_functional(points[sides > 0], int((sides == 1).sum()), "unbiased", options.runner)
    candidates, _ = few_representatives(family, points[sides == 0], _REPRESENTATIVES)
    # The member that best tells a from b stands for all that the representatives leave out.
    candidates = [*candidates, family.select(between, Settings(rng=options.rng)).kernel]

    leads, noises = np.zeros((2, len(candidates)))
    for at, kernel in enumerate(candidates):
        ((moments, contrast),) = training.moments(kernel, [_TO_B - _TO_A], options.runner)
        size = float(np.abs(kernel.diag(points)).mean()) or 1.0
        leads[at] = abs(moments.value(contrast)) / size
        noises[at] = moments.variances(contrast)[1] / size**2
    # Narrow kernels have little noise, and one of them would often win by luck. So the quieter
    # kernels must lead by more, up to three times as much.
    noises = np.minimum(noises + 0.3 * noises.max(), 9 * noises) + 1e-20
    return candidates[int((leads / np.sqrt(noises)).argmax())]
