"""Features of single columns, through their ranks, so that outliers and skew do not matter."""

import numpy as np

from kernellearn.inference.hsic.features import Features, standardized
from kernellearn.kernels.base import Kernel
from kernellearn.ranks import mid_ranks, normal_scores
from kernellearn.samples import Floats, Indices, Sample

# The priors of a column's level, its spread, and two waves over its ranks.
_PRIORS = np.array([8.0, 4, 1, 1])
# Three kernels that add up over the columns: on their levels, on their spreads, and on all shapes.
_WEIGHTS = np.array([[1.0, 0, 0, 0], [0, 1, 0, 0], [1, 0.8, 0.6, 0.5]])
_SHARES, _RADIUS_SHARE = np.array([0.34, 0.05, 0.07]), 0.13
_MOST_COLUMNS_WITH_WAVES = 12


def column_features(points: Sample, strata: Indices, kernel: Kernel) -> Features:
    """Each column's shapes, and each row's distance from the centre. `kernel` stands for them."""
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
