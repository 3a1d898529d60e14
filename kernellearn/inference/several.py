"""Several samples: each against all the others together, and pair by pair."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TypeVar

import numpy as np

from kernellearn.errors import InputError
from kernellearn.inference.driver import Evaluation, MMDEvaluation, Pooled, Statistic
from kernellearn.inference.fused import (
    LEAST_RESAMPLES,
    TOLERANCE,
    FusedComponent,
    fuse,
    pool_surprisals,
    surprisal,
)
from kernellearn.inference.hsic.features import Features
from kernellearn.inference.result import TwoSampleResult
from kernellearn.inference.scaling import gaussians_for
from kernellearn.pairs.labellings import Labellings
from kernellearn.pairs.marginals import feature_sums, relative
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices

# The shares of the two ways to fuse the samples' statistics, and of three Gaussians, widest first.
_SHARES = np.array([0.22, 0.22, 0.24, 0.24, 0.08])
Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True, kw_only=True)
class EachEvaluation(Evaluation):
    """The fused statistic in every resample, and the observed surprisal of `each` sample."""

    each: Floats


@dataclass(frozen=True)
class AgainstRest(Statistic[list[Labellings], EachEvaluation]):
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

    def evaluate(self, pooled: Pooled, resamples: list[Labellings]) -> EachEvaluation:
        found = (self.statistic.evaluate(pooled, splits) for splits in resamples)
        rows = np.vstack([surprisal(e.values[None], float(np.min(e.rounding))) for e in found])
        # The first part finds one sample that stands out, and the second several.
        parts = [pool_surprisals(rows), *surprisal(rows.sum(axis=0, keepdims=True))]
        if self.with_anova:
            parts += list(self._anova(pooled, resamples))
        values = pool_surprisals(np.array(parts), _SHARES[: len(parts)])
        return EachEvaluation(values, TOLERANCE * (1 + np.abs(values)), each=rows[:, 0])

    def _anova(self, pooled: Pooled, resamples: list[Labellings]) -> Floats:
        """The surprisal of Σ nₛ ‖μₛ - μ‖² under each Gaussian, where μ is the pooled embedding."""
        median, narrower, *_ = gaussians_for(pooled.points, 4)
        kernels = [median.with_bandwidth(2.0), median, narrower]
        mmd2 = [replace(pooled.mmd(splits), rough=True).evaluate(kernels) for splits in resamples]
        # A sample's distance from the pool is its distance from the rest times the rest's share.
        weights = self.sizes * (1 - self.sizes / self.sizes.sum()) ** 2
        sums = np.tensordot(weights, [each.deviations for each in mmd2], 1)
        return surprisal(sums, weights @ np.array([each.rounding for each in mmd2]))


@dataclass(frozen=True)
class Screen(Statistic[Labellings, MMDEvaluation]):
    """The MMD² under low-rank kernels, fused with the best single feature. It visits no pairs.

    Attributes:
        features: Of the rows of all samples, so that every pair of samples can share them.
        rows: Which of these rows are tested.
    """

    features: Features
    rows: Indices
    least_resamples = LEAST_RESAMPLES

    def evaluate(self, pooled: Pooled, resamples: Labellings) -> MMDEvaluation:
        own, mmd = self.features, pooled.mmd(resamples)
        squares = feature_sums(mmd, own.values[self.rows].__getitem__, Runner(1, False)) ** 2
        best = (relative(squares, mmd) / 2 + np.log(own.priors)[:, None]).max(axis=0)
        surprisals = surprisal(np.vstack([own.weights @ squares, best]), 1e-9)
        kernels = [*own.kernels, own.kernels[0]]
        return fuse(list(map(FusedComponent, [*own.shares, 0.3], surprisals, kernels)))


def pairs_of(keys: Sequence[Key], control: Key | None = None) -> list[tuple[Key, Key]]:
    """All pairs of `keys` in their order, or `control` with each of the others."""
    if control is None:
        return list(combinations(keys, 2))
    if not isinstance(control, Hashable) or control not in keys:
        raise InputError(
            f"control={control!r} names none of the samples; choose from {list(keys)}."
        )
    return [(keys[keys.index(control)], key) for key in keys if key != control]


def adjust_over_pairs(tests: Sequence[TwoSampleResult], most_true: int | None = None) -> Floats:
    """The tests' p-values, adjusted so that the chance of any false rejection is at most the level.

    This is Holm's step-down procedure with one change. Where he multiplies a p-value by the number
    of tests, this adds up each test's chance of a statistic as strong, read from that test's own
    resamples. The least p-value then stays 1 / (n_resamples + 1), however many pairs there are.

    Args:
        tests: One for each pair, each from permutations within that pair.
        most_true: The most null hypotheses that can hold together, if that is known (Shaffer,
            "Modified sequentially rejective multiple test procedures").
    """
    scaled = [surprisal(np.append(t.statistic, t.null_distribution)[None])[0] for t in tests]
    observed, own = np.array([row[0] for row in scaled]), np.array([t.pvalue for t in tests])
    # chances[i, j] is test i's chance of reaching what test j observed, ties included.
    lowered = observed - 1e-5 * (1 + observed)
    chances = np.array(
        [1 - np.searchsorted(np.sort(row[1:]), lowered) / (len(row) - 1) for row in scaled]
    )
    order, adjusted = np.lexsort((-observed, own)), np.empty(len(tests))
    for place, at in enumerate(order):
        weaker = np.sort(chances[order[place + 1 :], at])[::-1]
        adjusted[at] = own[at] + weaker[: (most_true or len(tests)) - 1].sum()
    adjusted[order] = np.maximum.accumulate(adjusted[order])
    return np.minimum(adjusted, 1.0)
