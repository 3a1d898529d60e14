"""The largest MMD² over a family of kernels, found anew for every split.

This is the statistic of Sriperumbudur et al. ("Kernel Choice and Classifiability for RKHS
Embeddings of Probability Distributions").
"""

from dataclasses import dataclass

from kernellearn.families.base import Family, Settings
from kernellearn.inference.driver import MMDEvaluation, Pooled, Statistic
from kernellearn.pairs.labellings import Labellings


@dataclass(frozen=True)
class Supremum(Statistic[Labellings, MMDEvaluation]):
    """The supremum over `family` of the "biased" or the "unbiased" MMD²."""

    family: Family
    estimator: str

    def evaluate(self, pooled: Pooled, resamples: Labellings) -> MMDEvaluation:
        mmd, settings = pooled.mmd(resamples, self.estimator), Settings(rng=pooled.rng)
        best = self.family.select(mmd.functional(0), settings)
        maxima = self.family.select_each(mmd, settings)
        return MMDEvaluation(
            maxima.deviations,
            maxima.rounding,
            maxima.offset,
            observed=best.value,
            kernel=best.kernel,
            curve=lambda _: maxima.curve,
        )
