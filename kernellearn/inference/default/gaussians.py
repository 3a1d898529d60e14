"""The subtests that see any difference, given enough rows: Gaussians on standardised columns."""

from dataclasses import replace

import numpy as np

from kernellearn.families.base import Curve
from kernellearn.inference.default.columns import relative
from kernellearn.inference.default.view import PooledView
from kernellearn.inference.fused import FusedComponent, kernel_components
from kernellearn.inference.surprisal import pool_surprisals, surprisal
from kernellearn.pairs.marginals import feature_sums
from kernellearn.pairs.nystroem import Nystroem
from kernellearn.runtime.runner import Runner

# From narrow to wide. Wide Gaussians are much alike, and other subtests see what they see.
_SHARES = np.array([3, 4, 6, 7, 9, 9, 8, 8, 7, 7, 5, 4, 3, 2]) / 82
_LANDMARKS = 128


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
