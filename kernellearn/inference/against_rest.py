"""A statistic for several samples: each sample is compared with all the others together."""

from dataclasses import dataclass

import numpy as np

from kernellearn.inference.driver import Evaluation, Pooled, Statistic
from kernellearn.inference.fused import LEAST_RESAMPLES, TOLERANCE
from kernellearn.inference.mmd_statistic import MMDEvaluation, mmd_of
from kernellearn.inference.scaling import gaussians_for
from kernellearn.inference.surprisal import pool_surprisals, surprisal
from kernellearn.pairs.labellings import Labellings
from kernellearn.samples import Floats, Indices

# The shares of the two ways to fuse the samples' statistics, and of three Gaussians, widest first.
_SHARES = np.array([0.22, 0.22, 0.24, 0.24, 0.08])


@dataclass(frozen=True)
class AgainstRest(Statistic[list[Labellings], Evaluation]):
    """A two-sample `statistic` for each sample against the rest, fused over the samples.

    Attributes:
        sizes: The units in each sample.
        with_anova: Whether to add the analysis of variance of the samples' embeddings under wide
            Gaussians. It adds up small shifts of many samples, which fusing does less well.
    """

    statistic: Statistic[Labellings, MMDEvaluation]
    sizes: Indices
    with_anova: bool
    least_resamples = LEAST_RESAMPLES

    def evaluate(self, pooled: Pooled, resamples: list[Labellings]) -> Evaluation:
        found = (self.statistic.evaluate(pooled, splits) for splits in resamples)
        rows = np.vstack([surprisal(e.values[None], float(np.min(e.rounding))) for e in found])
        # The first part finds one sample that stands out, and the second several.
        parts = [pool_surprisals(rows), *surprisal(rows.sum(axis=0, keepdims=True))]
        if self.with_anova:
            parts += list(self._anova(pooled, resamples))
        values = pool_surprisals(np.array(parts), _SHARES[: len(parts)])
        return Evaluation(values, TOLERANCE * (1 + np.abs(values)))

    def _anova(self, pooled: Pooled, resamples: list[Labellings]) -> Floats:
        """The surprisal of Σ nₛ ‖μₛ - μ‖² under each Gaussian, where μ is the pooled embedding."""
        median, narrower, *_ = gaussians_for(pooled.points, 4)
        kernels = [median.with_bandwidth(2.0), median, narrower]
        mmd2 = [mmd_of(pooled, splits).evaluate(kernels) for splits in resamples]
        # A sample's distance from the pool is its distance from the rest times the rest's share.
        weights = self.sizes * (1 - self.sizes / self.sizes.sum()) ** 2
        sums = np.tensordot(weights, [each.deviations for each in mmd2], 1)
        return surprisal(sums, weights @ np.array([each.rounding for each in mmd2]))
