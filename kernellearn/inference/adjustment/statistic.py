"""The statistic of two samples under covariates."""

from dataclasses import dataclass

from kernellearn.inference.by_column.evidence import column_evidence, correlations
from kernellearn.inference.driver import MMDEvaluation, Options, Pooled, Statistic
from kernellearn.inference.fused import (
    LEAST_RESAMPLES,
    FusedComponent,
    fuse,
    pool_surprisals,
    surprisal,
)
from kernellearn.inference.hsic.variable import Variable
from kernellearn.inference.linear_model import LinearModel, means_by
from kernellearn.pairs.labellings import Labellings
from kernellearn.samples import Indices

_SHARE_OF_COLUMNS = 0.45


@dataclass(frozen=True)
class AdjustedMMD(Statistic[Labellings, MMDEvaluation]):
    """MMDs between what a `model` of the units leaves of kernels' features; and the best column."""

    units: Indices
    model: LinearModel
    least_resamples = LEAST_RESAMPLES

    def evaluate(self, pooled: Pooled, resamples: Labellings) -> MMDEvaluation:
        points, runner = pooled.points, pooled.runner.local()
        options = Options(len(resamples), pooled.rng, runner, None)
        features = Variable("x", points, None).features(self.model.strata[self.units], options)
        found = correlations(means_by(self.units, features.values), self.model, resamples)[0]
        each = surprisal(features.weights @ found**2, 1e-7)
        shares = (1 - _SHARE_OF_COLUMNS) * features.shares / features.shares.sum()
        columns = column_evidence(points, self.units, self.model, resamples, runner)
        best = FusedComponent(_SHARE_OF_COLUMNS, pool_surprisals(columns).round(4))
        return fuse([*map(FusedComponent, shares, each, features.kernels), best], columns=columns)
