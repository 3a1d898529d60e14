"""The parts that take whole rows: Gaussian kernels, and the samples' shapes as ellipsoids."""

import math
from dataclasses import replace

import numpy as np

from kernellearn.inference.default.view import PooledView
from kernellearn.inference.fused import FusedComponent, kernel_components, surprisal
from kernellearn.kernels.geometry import squared_distances
from kernellearn.pairs.filters import Singles
from kernellearn.pairs.marginals import feature_sums, relative
from kernellearn.pairs.nystroem import whitening
from kernellearn.pairs.resampled import ResampledFunctional
from kernellearn.pairs.resampled_mmd import resampled_mmd
from kernellearn.pairs.tiling import Tiling
from kernellearn.samples import Floats, Indices

_MOST_LANDMARKS, _MOST_DIRECTIONS = 512, 50


def bandwidths(view: PooledView) -> list[FusedComponent]:
    """A component for each bandwidth, and their band-pass versions.

    The Gaussians are level beyond the distance of the near pairs, so only those need be counted.
    """
    share, mmd = _near_share(view), replace(_on_near_blocks(view), rough=True)
    kernels = list(map(view.scaling.gaussian, view.scaling.bandwidths(share)))
    if share < 1:
        mmd = replace(mmd, reach=view.scaling.distances(share).item() * view.scaling.form.length)
    # Wide Gaussians are much alike, and fine structure can be resolved only in few columns.
    shares, band_pass = np.hanning(18)[2:-2], view.by_width(0.8, 0.1)
    weights = (1 - band_pass) * shares / shares.sum()
    return kernel_components(kernels, mmd.evaluate(kernels), weights, band_pass)


def _near_share(view: PooledView) -> float:
    """The share of all pairs that count as near. It is larger where the Gaussians weigh more."""
    pairs = min(max(view.by_width(5, 1) * view.rows**1.6, 2e5), 2e9)
    return float(min(pairs / math.comb(view.rows, 2), 1))


def _on_near_blocks(view: PooledView) -> ResampledFunctional:
    """The MMD² of every split. Under a budget, blocks hold rows that are near each other."""
    if view.mmd.tiling.complete:
        return view.mmd
    standardize, units = view.scaling.standardize, view.tally.units
    axes, _ = _main_axes(standardize(view.scaling.reference), 16, view.rng)
    places = np.empty((view.mmd.labellings.unit_count, axes.shape[1]), np.float32)
    places[units] = view.derive(lambda rows: (standardize(rows) @ axes).T.round(4)).T
    tiling = Tiling.of_neighbours(units, len(view.mmd.tiling.blocks) - 1, places, view.rng)
    return resampled_mmd(view.mmd.points, tiling, view.mmd.labellings, "unbiased", view.mmd.runner)


def low_rank(view: PooledView) -> list[FusedComponent]:
    """The means along a Gaussian's first 4, 8, 16 and more eigenfunctions.

    They stand in for the far pairs where the near ones are few, and are the principal components
    of the rows' kernel values to a few random rows.
    """
    if view.mmd.tiling.complete and _near_share(view) > 0.06:
        return []
    bandwidth = 0.6 * view.scaling.distances(0.03).item()
    count = min(max(view.rows // 48, 96), _MOST_LANDMARKS)
    some = view.rng.permutation(view.scaling.reference)[: 16 * count]
    landmarks = view.scaling.standardize(some[:count])

    def to_landmarks(rows: Indices) -> Floats:
        squares = squared_distances(landmarks, view.scaling.standardize(rows)).T
        return np.asarray(np.exp(squares.astype(np.float32) / np.float32(-2 * bandwidth**2)))

    mean, spread = (known := to_landmarks(some)).mean(axis=0), known.std(axis=0).clip(1e-3)
    sums = whitening((known - mean) / spread, 1e-5).T @ feature_sums(
        view.mmd, lambda rows: (to_landmarks(rows) - mean) / spread, view.mmd.runner.local()
    )
    leading = np.arange(len(sums)) < 2 ** np.arange(2, count.bit_length() + 1)[:, None]
    totals = surprisal(leading @ relative(sums**2, view.mmd), 1e-4)
    return [
        FusedComponent(1 / len(totals), own, view.scaling.gaussian(bandwidth)) for own in totals
    ]


def ellipsoid(view: PooledView) -> list[FusedComponent]:
    """Components for the radius, the mean and the covariance.

    A Gaussian kernel hardly notices a change along a direction of little variance. These whiten the
    data first, so every direction counts alike.
    """
    if view.width < 2:
        return []
    reference = view.scaling.standardize(view.scaling.reference)
    mean = reference.mean(axis=0)
    # The products of the directions take time as their number times the rows.
    most = min(_MOST_DIRECTIONS, max(10, int((6e8 / view.rows) ** 0.5)))
    axes, variances = _main_axes(reference, most, view.rng)
    # The ridge keeps directions with no variance, or only rounding's, from taking over.
    to_white = axes / np.sqrt(variances + max(0.05 * variances.mean(), 1e-6))
    first, second = np.triu_indices(to_white.shape[1])
    radii = np.linalg.norm((reference - mean) @ to_white, axis=1)

    def features(rows: Indices) -> Singles:
        white = (to_white.T @ (view.scaling.standardize(rows) - mean).T).astype(np.float32)
        size = np.tanh((np.linalg.norm(white, axis=0) - radii.mean()) / (2.5 * radii.std() + 1e-3))
        products = white[first] * white[second]
        # With this factor, the sum of the products' squares is the same along any axes.
        products[first == second] *= 0.5**0.5
        return np.vstack([2.5 * size, 3 * size**2, white, products], dtype=np.float32).T

    squares = feature_sums(view.mmd, features, view.mmd.runner.local()) ** 2
    totals = relative(np.add.reduceat(squares, [0, 2, len(squares) - len(first)]), view.mmd)
    return list(map(FusedComponent, (0.25, 0.5, 0.25), surprisal(totals, 1e-4)))


def _main_axes(rows: Floats, most: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The principal axes of some `rows`, or about the `most` largest; and their variances."""
    centred, width = rows - rows.mean(axis=0), rows.shape[1]
    basis = np.eye(width) if width <= most else rng.normal(size=(width, most))
    for _ in range(2 * (width > most)):
        basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
    variances, vectors = np.linalg.eigh(np.atleast_2d(np.cov(basis.T @ centred.T)))
    return basis @ vectors, variances.clip(0)
