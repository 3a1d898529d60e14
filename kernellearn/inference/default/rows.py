"""Subtests of whole rows: Gaussian kernels, and the samples' shapes as ellipsoids."""

from dataclasses import replace

import numpy as np

from kernellearn.families.base import Curve
from kernellearn.inference.default.columns import (
    LEVELS_BY_CODE,
    SCORES,
    gaussian_features,
    relative,
)
from kernellearn.inference.default.ranks import ByteRanks
from kernellearn.inference.default.view import PooledView
from kernellearn.inference.fused import (
    FusedComponent,
    kernel_components,
    pool_surprisals,
    surprisal,
)
from kernellearn.inference.subsets import CLIP
from kernellearn.pairs.marginals import feature_sums, level_sums
from kernellearn.pairs.nystroem import Nystroem
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices

# From narrow to wide. Wide Gaussians are much alike, and other subtests see what they see.
_SHARES = np.array([3, 4, 6, 7, 9, 9, 8, 8, 7, 7, 5, 4, 3, 2]) / 82
_LANDMARKS = 128
# Products of pairs of directions cost their number times the rows, so directions are limited.
_MOST_DIRECTIONS, _MOST_PRODUCTS = 50, 3e8
_RIDGE = 0.05
# The shares of the centre, the shape, the size and the shells.
_ELLIPSOID_SHARES = (0.55, 0.25, 0.1, 0.1)
_OF_RADII = np.column_stack([SCORES, gaussian_features(1.05)])


def bandwidths(view: PooledView) -> list[FusedComponent]:
    """A component for each bandwidth, and their band-pass versions."""
    near, _, far = view.distances
    # Twelve bandwidths span the distances, and two more reach below them.
    lengths = 0.35 * near * (4 * far / near) ** (np.arange(-2, 12) / 11)
    kernels = [view.scaling.gaussian(length) for length in lengths]
    mmd2 = view.mmd.evaluate(kernels)
    # Fine structure can be resolved only in few columns.
    band_pass = view.by_width(0.68, 0.2)
    first, *others = kernel_components(kernels, mmd2, (1 - band_pass) * _SHARES, band_pass)
    return [replace(first, curve=Curve.of(lengths, mmd2.values)), *others]


def low_rank(view: PooledView) -> list[FusedComponent]:
    """Under a budget, stand-ins for a near and a typical bandwidth: all rows, but no pairs."""
    if view.mmd.tiling.complete:
        return []
    landmarks = view.mmd.points[view.rng.permutation(view.scaling.reference)[:_LANDMARKS]]
    kernels = map(view.scaling.gaussian, view.distances[:2])
    features = (Nystroem.principal(kernel, landmarks, _LANDMARKS) for kernel in kernels)
    return [_along_leading_axes(view, own) for own in features if own.rank]


def _along_leading_axes(view: PooledView, features: Nystroem) -> FusedComponent:
    """Compares the sides' means along the first 4, 8, 16 and more of a kernel's eigenfunctions."""
    mmd, serial = view.mmd, Runner(1, False)
    white = features.whitened(mmd.points[view.scaling.reference], serial)
    sums = feature_sums(mmd, lambda rows: white(mmd.points[rows], serial), mmd.runner.local())
    ranks = np.unique(np.minimum(2 ** np.arange(2, 8), white.rank))
    totals = relative(sums**2, mmd).cumsum(axis=0)[ranks - 1]
    return FusedComponent(0.5, pool_surprisals(surprisal(totals, 1e-4)), white.kernel)


def ellipsoid(view: PooledView) -> list[FusedComponent]:
    """Components for the mean, the covariance and the radius.

    A Gaussian kernel hardly notices a change along a direction of little variance. These whiten the
    data first, so every direction counts alike.
    """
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
    levels = LEVELS_BY_CODE[ByteRanks.of(radii.astype(np.float64)).codes]
    plain, whitened = level_sums(resampled, view.tally, levels, _OF_RADII)
    totals = np.array([(part**2).sum(axis=0) for part in (centre, shape, plain[:1], whitened[1:])])
    return list(
        map(FusedComponent, _ELLIPSOID_SHARES, surprisal(relative(totals, resampled), 1e-4))
    )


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
