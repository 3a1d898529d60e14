"""Describes one variable by a few features a row, from which its kernels can be rebuilt.

Nothing here looks at the other variable, so an approximation may cost power but never exactness.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kernellearn.inference.linear_model import LinearModel, means_by
from kernellearn.kernels.base import Combination, Kernel
from kernellearn.pairs.functional import diagonal_of
from kernellearn.pairs.gram import gram_matrices
from kernellearn.pairs.nystroem import Nystroem
from kernellearn.ranks import mid_ranks, normal_scores
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices, Sample

_LANDMARKS = 256
# The priors of a column's level, its spread, and two waves over its ranks.
_PRIORS = np.array([8.0, 4, 1, 1])
# Three kernels that add up over the columns: on their levels, on their spreads, and on all shapes.
_WEIGHTS = np.array([[1.0, 0, 0, 0], [0, 1, 0, 0], [1, 0.8, 0.6, 0.5]])
_SHARES, _RADIUS_SHARE = np.array([0.34, 0.05, 0.07]), 0.13
_MOST_COLUMNS_WITH_WAVES = 12


@dataclass(frozen=True)
class Features:
    """Features F, and several kernels whose centred Gram matrices are about F diag(weights) Fᵀ.

    Attributes:
        values: A column for each feature, with variance 1, and mean 0 within each stratum.
        weights: A row for each kernel, with a weight for each feature.
        shares: Each kernel's share of the test.
        kernels: For each kernel, one on the raw data that shows what it sees.
        priors: Each feature's share of the search for one pair of features that correlate.
        columns: The column that each feature is made from, or -1 if it is made from all.
        lost: The share of the kernels' variance that the features miss.
        notes: What was left out of the kernels, in sentences.
    """

    values: Floats
    weights: Floats
    shares: Floats
    kernels: Sequence[Kernel]
    priors: Floats
    columns: Indices
    lost: float = 0.0
    notes: tuple[str, ...] = ()

    @classmethod
    def joined(cls, parts: Sequence["Features"]) -> "Features":
        """The features and kernels of several `parts`, side by side."""
        from scipy.linalg import block_diag

        return cls(
            np.hstack([part.values for part in parts]),
            block_diag(*(part.weights for part in parts)),
            np.concatenate([part.shares for part in parts]),
            [kernel for part in parts for kernel in part.kernels],
            np.concatenate([part.priors for part in parts]) / len(parts),
            np.concatenate([part.columns for part in parts]),
            float(np.mean([part.lost for part in parts])),
        )

    def without(self, model: LinearModel) -> "Features":
        """What a regression leaves of these features."""
        left = model.residuals(self.values)
        values, variances = standardized(left * (left.std(axis=0) > 1e-6), model.strata)
        return replace(self, values=values, weights=self.weights * variances)


def principal_features(
    points: Sample,
    kernels: Sequence[Kernel],
    rank: int,
    strata: Indices,
    rng: np.random.Generator,
    runner: Runner,
) -> Features:
    """The leading principal components under the sum of `kernels`, by Nyström's method.

    One kernel is rebuilt exactly if `rank` is enough. Of several, each keeps its diagonal in the
    common basis, which suits kernels that differ only in bandwidth.
    """
    # Each variable draws its own landmarks. Were the same rows singled out for both, that alone
    # would make their features dependent.
    landmarks = points[rng.permutation(len(points))[: max(_LANDMARKS, rank)]]
    grams = gram_matrices(kernels, landmarks)
    means, rounding = grams.mean(axis=1), 1e-13 * len(landmarks) * np.abs(grams).max(axis=(1, 2))
    grams -= means[:, None] + means[:, :, None] - means.mean(axis=1)[:, None, None]
    traces = np.trace(grams, axis1=1, axis2=2)
    mix = 1 / np.where(traces > rounding, traces, np.inf)
    mixture = Combination(kernels, mix.tolist())
    features = Nystroem.principal(mixture, landmarks, rank)
    if not features.rank:
        # One feature of zeros stands for a variable in which the kernels see no change.
        features = Nystroem(mixture, landmarks, np.zeros((len(landmarks), 1)), np.zeros(1))

    # A last feature is the kernel to the landmarks' centre, which gives a row's distance from it.
    axes = np.column_stack([features.axes, np.full(len(landmarks), 1 / len(landmarks))])
    products = Nystroem(mixture, landmarks, axes, mix @ means @ axes)(points, runner)
    scores, to_centre = products[:, :-1], products[:, -1]
    whole = (diagonal_of(mixture, points) - 2 * to_centre - mix @ means.mean(axis=1)).sum()
    lost = 1 - (scores**2).sum() / whole if scores.any() else 0.0

    values, variances = standardized(scores, strata)
    weights = np.einsum("ij,kij->kj", features.axes, grams @ features.axes) * variances
    priors = 1 / (1 + np.arange(len(variances)))
    shares = np.full(len(kernels), 1 / len(kernels))
    whole_row = np.full(len(variances), -1)
    return Features(values, weights, shares, kernels, priors / priors.sum(), whole_row, lost)


def standardized(values: Floats, strata: Indices) -> tuple[Floats, Floats]:
    """Each column centred within each stratum and scaled to variance 1, and the variance it had.

    A column of which only rounding error is left becomes 0.
    """
    centred = values - means_by(strata, values)[strata]
    variances = np.einsum("ij,ij->j", centred, centred) / len(values)
    variances *= variances > 1e-20 * np.einsum("ij,ij->j", values, values) / len(values)
    centred /= np.sqrt(np.where(variances > 0, variances, np.inf))
    return centred, variances


def clearest_pair(x: Features, y: Features) -> tuple[int, int]:
    """The places of the feature of x and the feature of y that correlate most clearly."""
    evidence = (x.values.T @ y.values) ** 2 / (2 * len(x.values))
    return divmod(int((evidence + np.log(np.outer(x.priors, y.priors))).argmax()), len(y.priors))


def column_features(points: Sample, strata: Indices, kernel: Kernel) -> Features:
    """The shapes of each column's ranks, and each row's distance from the centre.

    The one `kernel` stands for them all.
    """
    width = points.width
    count = len(_PRIORS) if width <= _MOST_COLUMNS_WITH_WAVES else 2
    shapes = _shapes(points.numbers, strata, count)
    # Rounding lets rows at equal distances tie.
    radius = _shapes((shapes[0] ** 2).sum(axis=1, keepdims=True).round(9), strata, 1)
    values = np.hstack([*shapes, *radius])
    weights = np.zeros((len(_WEIGHTS) + 1, values.shape[1]))
    weights[:-1, :-1], weights[-1, -1] = np.repeat(_WEIGHTS[:, :count], width, axis=1), 1
    priors = np.append(np.repeat(_PRIORS[:count], width) / width, 1)
    columns = np.append(np.tile(np.arange(width), count), -1)
    shares = np.append(_SHARES, _RADIUS_SHARE)
    return Features(values, weights, shares, [kernel] * len(shares), priors / priors.sum(), columns)


def _shapes(numbers: Floats, strata: Indices, count: int) -> list[Floats]:
    """The first `count` shapes of each column, each uncorrelated with those before it."""
    ranks = mid_ranks(numbers, strata)
    scores = normal_scores(ranks)
    raw = [scores, scores**2, *(np.cos(np.pi * k * ranks) for k in range(3, count + 1))]
    shapes: list[Floats] = []
    for values in raw[:count]:
        values = standardized(values, strata)[0]
        for earlier in shapes:
            values -= earlier * (values * earlier).mean(axis=0)
        # A column of two values has a level and nothing more.
        values *= (values**2).mean(axis=0) > 1e-12
        shapes.append(standardized(values, strata)[0])
    return shapes
