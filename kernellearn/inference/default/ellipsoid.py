"""The subtest that compares the samples as ellipsoids: their centres, shapes and sizes.

A Gaussian kernel hardly notices a change along a direction of little variance. These components
whiten the data first, so every direction counts alike.
"""

import numpy as np

from kernellearn.inference.default.columns import (
    LEVELS_BY_CODE,
    SCORES,
    gaussian_features,
    relative,
)
from kernellearn.inference.default.ranks import Ranks
from kernellearn.inference.default.view import PooledView
from kernellearn.inference.fused import FusedComponent
from kernellearn.inference.subsets import CLIP
from kernellearn.inference.surprisal import surprisal
from kernellearn.pairs.marginals import feature_sums, level_sums
from kernellearn.samples import Floats, Indices

# Products of pairs of directions cost their number times the rows, so directions are limited.
_MOST_DIRECTIONS, _MOST_PRODUCTS = 50, 3e8
_RIDGE = 0.05
# The shares of the centre, the shape, the size and the shells.
_SHARES = (0.55, 0.25, 0.1, 0.1)
_OF_RADII = np.column_stack([SCORES, gaussian_features(1.05)])


def ellipsoid(view: PooledView) -> list[FusedComponent]:
    """Components for the mean, the covariance and the radius."""
    if view.width < 2:
        return []
    resampled, scaling, rng = view.mmd, view.scaling, view.rng
    reference = scaling.standardize(scaling.reference).clip(-CLIP, CLIP)
    mean = reference.mean(axis=0)
    affordable = max(10, int((2 * _MOST_PRODUCTS / len(resampled.points)) ** 0.5))
    whitening = _whitening(reference - mean, min(_MOST_DIRECTIONS, affordable), rng)
    first, second = np.triu_indices(whitening.shape[1])
    radii = np.empty((2, view.rows), np.float32)

    def features(rows: Indices) -> Floats:
        centred = scaling.standardize(rows).clip(-CLIP, CLIP) - mean
        white = centred @ whitening
        # The radii are kept on the way, since reading the rows again would cost as much as this.
        radii[:, rows] = [np.einsum("ij,ij->i", u, u) for u in (centred, white)]
        directions = np.ascontiguousarray(white.T, np.float32)
        return np.asarray(np.concatenate([directions, directions[first] * directions[second]]).T)

    centre, shape = np.split(
        feature_sums(resampled, features, resampled.runner.local()), [-len(first)]
    )
    levels = LEVELS_BY_CODE[Ranks.of(radii.astype(np.float64)).codes]
    plain, whitened = level_sums(resampled, view.tally, levels, _OF_RADII)
    totals = np.array([(part**2).sum(axis=0) for part in (centre, shape, plain[:1], whitened[1:])])
    return list(map(FusedComponent, _SHARES, surprisal(relative(totals, resampled), 1e-4)))


def _whitening(centred: Floats, most: int, rng: np.random.Generator) -> Floats:
    """A map to nearly uncorrelated directions: those nearest the columns, or the `most` largest."""
    width = centred.shape[1]
    basis = np.eye(width) if width <= most else rng.normal(size=(width, most))
    for _ in range(2 * (width > most)):
        basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
    projected = centred @ basis
    variances, vectors = np.linalg.eigh(projected.T @ projected / len(centred))
    # The ridge keeps directions with no variance, or only rounding's, from taking over.
    floor = max(_RIDGE * variances.mean(), 1e-6)
    return np.asarray(basis @ vectors / np.sqrt(variances.clip(0) + floor) @ vectors.T)
