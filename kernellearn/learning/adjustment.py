"""A first guess at what the other columns do to a series, before anything is known of its course.

Trends and slow seasons cancel in the differences between neighbours in time. So a regression of the
differences finds the columns' effects, and its errors tell the warp (Yatchew, "An elementary
estimator of the partial linear model").
"""

from typing import NamedTuple

import numpy as np

from kernellearn.families.standardised import Values
from kernellearn.objectives.warp import Warp
from kernellearn.samples import Floats, Indices, Sample

_POWERS = 1, 0.75, 0.5, 0.25, 0
# What a power must add to the log likelihood to be preferred to none.
_WARP_COST = 2.0
_MOST_PAIRS, _MOST_CURVED = 10_000, 50
_RIDGES = np.logspace(-6, 3, 19)


class Adjustment(NamedTuple):
    """The `outputs` under the best `warp`, and about what the other columns add to each."""

    warp: Warp | None
    outputs: Floats
    effects: Floats

    @classmethod
    def of(
        cls, others: Sample | None, y: Floats, times: Floats, series: Indices, warp: Warp | None
    ) -> "Adjustment":
        """For rows in random order, each of which belongs to one of the `series`."""
        order = np.lexsort([times, series])
        pairs = np.c_[order[:-1], order[1:]]
        pairs = pairs[(np.diff(series[order]) == 0) & ~np.isnan(times[order[1:]])]
        first, second = pairs[np.argsort(pairs[:, 0])[:_MOST_PAIRS]].T
        warps = [None, *(warp._replace(power=power) for power in _POWERS[1:] if warp)]
        tried = [one(y) if one else y for one in warps]
        changes = np.stack([outputs[second] - outputs[first] for outputs in tried])
        effects, errors = np.zeros_like(y), np.sum(changes**2, axis=(1, 2))
        if others is not None:
            values = Values.of(others[: 2 * _MOST_PAIRS])
            steps = _features(values, others[second]) - _features(values, others[first])
            slopes, errors = _ridge(steps, changes)
        costs = len(first) / 2 * np.log(errors + 1e-300) + _WARP_COST * (np.arange(len(warps)) > 0)
        best = int(costs.argmin())
        for rows, block in () if others is None else others.blocks():
            effects[rows] = _features(values, block) @ slopes[best]
        return cls(warps[best], tried[best], effects - effects.mean(axis=0))


def _features(values: Values, points: Sample) -> Floats:
    """Indicators of the categories, and a cubic in each number."""
    features = values(points).numbers
    features = features * np.sqrt(2 * features.shape[1])
    numbers = features[:, : len(values.numbers) * (len(values.numbers) <= _MOST_CURVED)]
    return np.hstack([features, numbers**2 / 2, numbers**3 / 6])


def _ridge(features: Floats, outputs: Floats) -> tuple[Floats, Floats]:
    """For each of a stack of `outputs`, the slopes and the generalised cross-validation error."""
    left, sizes, right = np.linalg.svd(features, full_matrices=False)
    seen, ridges = left.T @ outputs, _RIDGES[:, None] * len(features)
    kept, energies = sizes**2 / (sizes**2 + ridges), np.sum(seen**2, axis=2)
    unseen = np.sum((outputs - left @ seen) ** 2, axis=(1, 2))
    errors = unseen[:, None] + energies @ (1 - kept.T) ** 2
    errors /= np.maximum(1 - 1.4 * kept.sum(axis=1) / len(features), 1e-6) ** 2
    factors = (sizes / (sizes**2 + ridges))[errors.argmin(axis=1)]
    return right.T @ (factors[:, :, None] * seen), errors.min(axis=1)
