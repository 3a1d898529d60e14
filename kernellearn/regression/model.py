"""A fitted function: a part in the smooth kernels' space, plus a part in the forest's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.families.forest import Forest
from kernellearn.kernels.base import Kernel
from kernellearn.regression.blend import Blend
from kernellearn.regression.calibration import Calibration
from kernellearn.regression.local import LocalFit
from kernellearn.regression.losses import as_scores, by_class, log_probabilities
from kernellearn.regression.ridge import ExactFit, WithCaches
from kernellearn.regression.skew import Skew
from kernellearn.regression.variance import covariance_of, variance_of
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices, Sample

_BATCH_ROWS = 2048


class Rules(NamedTuple):
    """A function that is constant on the cells of a `forest`: a sum of `values`, one a tree."""

    forest: Forest
    values: NDArray[Any]

    def __call__(self, points: Sample) -> Floats:
        return self.forest.function(points, self.values)


@dataclass(frozen=True, eq=False)
class Smooth(WithCaches):
    """A ridge regression of centred outputs, as what it adds to the `constant` scores.

    Attributes:
        calibration: For classes, it turns the fitted shares into probabilities.
        skew: For a skewed target, it joins the fits of that and of its logarithm.
    """

    fit: ExactFit | LocalFit
    mean: Floats
    constant: Floats
    calibration: Calibration | None
    skew: Skew | None = None

    def __call__(self, points: Sample) -> Floats:
        return self.scores(self.fit(points))

    def scores(self, fitted: Floats) -> Floats:
        """The same, from the fit's own values."""
        if self.skew is not None:
            return self.skew(self.mean + fitted) - self.constant
        if self.calibration is None:
            return fitted
        return as_scores(self.calibration(by_class(self.mean + fitted))) - self.constant

    @cached_property
    def variances(self) -> Callable[[Sample], Floats]:
        """Gives the variance of a new observation at some points, in the kernel's units."""
        return variance_of(self.fit)

    def covariance(self, points: Sample) -> Floats:
        """The covariance between such observations."""
        return covariance_of(self.fit, points)


class HeldOut(NamedTuple):
    """A model's scores and `variances` at some training `rows`, as if it had not seen them."""

    rows: Indices
    scores: Floats
    variances: Floats


@dataclass(frozen=True, eq=False)
class Model:
    """Gives the outputs at new rows, or the classes' probabilities.

    Attributes:
        kernel: The learned kernel, in whose space the fit lies.
        weights: One for each member of the hull; a single 1 for other families.
        smooth, rules: The fits under the smooth kernels and under the trees, if the hull has such.
        rank: That of the approximation, or None if the smooth fit is exact.
    """

    kernel: Kernel
    weights: Floats
    smooth: Smooth | None
    rules: Rules | None
    blend: Blend
    rank: int | None
    held_out: HeldOut
    are_classes: bool

    def __call__(self, points: Sample) -> Floats:
        scores = self.scores(points, Runner())
        return np.exp(log_probabilities(scores)) if self.are_classes else scores

    def scores(self, points: Sample, runner: Runner) -> Floats:
        """The outputs themselves, or the logits of `regression.losses`."""
        return _in_batches(Model._scores, self, points, runner)

    def variances(self, points: Sample, runner: Runner) -> Floats:
        """The variance of a new observation, up to a factor that `held_out` can tell."""
        if self.smooth is None:
            return np.ones(len(points))
        return _in_batches(lambda f, some: f(some), self.smooth.variances, points, runner)

    def correlations(self, points: Sample, runner: Runner) -> Floats:
        """Those between new observations, under the smooth kernels' process."""
        if self.smooth is None:
            return np.eye(len(points))
        roots = np.sqrt((covariance := self.smooth.covariance(points)).diagonal().clip(1e-300))
        return np.asarray(covariance / np.outer(roots, roots))

    def _scores(self, points: Sample) -> Floats:
        return self.blend([part(points) for part in (self.smooth, self.rules) if part])


def _in_batches(
    function: Callable[[Any, Sample], Floats], shared: Any, points: Sample, runner: Runner
) -> Floats:
    if len(points) <= _BATCH_ROWS:
        return function(shared, points)
    count = -(-len(points) // _BATCH_ROWS)
    ends = np.arange(count + 1) * len(points) // count
    batches = [points[start:stop] for start, stop in pairwise(ends)]
    return np.concatenate(list(runner.local().map(function, shared, batches, "predictions")))
