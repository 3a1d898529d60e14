"""Fusing: several statistics are each weighed against their own null, and then combined.

Their common scale is the surprisal, minus the log of the tail probability. Every resample is
treated alike here, so an approximation may cost power but never exactness.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.families.base import Family
from kernellearn.inference.driver import MMDEvaluation, Pooled, Statistic
from kernellearn.kernels.base import Kernel
from kernellearn.pairs.labellings import Labellings
from kernellearn.pairs.resampled import ResampledValues
from kernellearn.pairs.subsample import subsample_rows
from kernellearn.samples import Floats

TOLERANCE = 1e-5
"""Fused statistics pass through logs and roots, after which ties agree only this well."""

LEAST_RESAMPLES = 499
"""Each component's null is learnt from the resamples, which takes this many."""

_REPRESENTATIVES = 14
# A wider kernel whose null correlates less than this with a kernel's sees something else.
_ALIKE = 0.85
# Sums of squares are skewed to the right, and at most as much as one chi-square is.
_SKEWNESS = (0.05, 2.83)


@dataclass(frozen=True)
class FusedComponent:
    """One of the statistics that are fused.

    Attributes:
        weight: Its share of the test, relative to the other components.
        surprisal: Minus the log of its tail probability, on each split.
        kernel: A kernel on the raw data that shows what it sees, if there is one.
    """

    weight: float
    surprisal: Floats
    kernel: Kernel | None = None


@dataclass(frozen=True)
class Fused(Statistic[Labellings, MMDEvaluation]):
    """The unbiased MMD² under each of a family's representatives, fused with equal weights."""

    family: Family
    least_resamples = LEAST_RESAMPLES

    def evaluate(self, pooled: Pooled, resamples: Labellings) -> MMDEvaluation:
        mmd = pooled.mmd(resamples)
        some = pooled.points[subsample_rows(pooled.points, size=64)]

        def width(kernel: Kernel) -> float:
            sizes = np.abs(kernel(some))
            return float(sizes.sum() / (sizes.trace() or 1))

        kernels = sorted(self.family.representatives(pooled.points, _REPRESENTATIVES), key=width)
        weights = np.full(len(kernels), 1 / len(kernels))
        return fuse(kernel_components(kernels, mmd.evaluate(kernels), weights, 0.5))


def fuse(components: Sequence[FusedComponent], **details: Any) -> MMDEvaluation:
    """Pool the components' surprisals. The kernel reported is that of the strongest."""
    weights = np.array([component.weight for component in components])
    values = pool_surprisals(np.array([component.surprisal for component in components]), weights)
    shown = [(c.surprisal[0] + np.log(c.weight), c.kernel) for c in components if c.kernel]
    _, kernel = max(shown, key=lambda entry: entry[0])
    rounding = TOLERANCE * (1 + np.abs(values))
    return MMDEvaluation(values, rounding, observed=float(values[0]), kernel=kernel, **details)


def kernel_components(
    kernels: Sequence[Kernel], mmd2: ResampledValues, weights: Floats, band_pass_weight: float
) -> list[FusedComponent]:
    """A component for each kernel, from narrow to wide, and then their band-pass versions."""
    plain = map(FusedComponent, weights, surprisal(mmd2.deviations, mmd2.rounding), kernels)
    varying = np.flatnonzero(mmd2.deviations.std(axis=1) > mmd2.rounding)
    filtered, rows = _band_pass(mmd2.deviations[varying])
    shares = weights[varying[rows]] / weights[varying[rows]].sum() * band_pass_weight
    sources = (kernels[at] for at in varying[rows])
    return [*plain, *map(FusedComponent, shares, surprisal(filtered), sources)]


def _band_pass(values: Floats) -> tuple[Floats, list[int]]:
    """What each kernel sees and a clearly wider one does not; and the kernels that have such a one.

    `values` has a row for each kernel, from narrow to wide. Subtracting a row's regression on the
    wider row removes most of its null variance, and leaves the signal of fine structure.
    """
    centred = values - values.mean(axis=1, keepdims=True)
    norms = np.linalg.norm(centred, axis=1)
    unit = centred / np.where(norms > 0, norms, np.inf)[:, None]
    correlations = unit @ unit.T
    wider = np.triu(correlations < _ALIKE, 1)
    rows = np.flatnonzero(wider.any(axis=1))
    partners = np.array([wider[row].argmax() for row in rows], np.intp)
    return unit[rows] - correlations[rows, partners, None] * unit[partners], rows.tolist()


def surprisal(values: Floats, rounding: Floats | float = 0.0) -> Floats:
    """The surprisal of each value, against a gamma law fitted to the other values in its row.

    Leaving the value out keeps an extreme one from inflating the spread that it is measured by.
    A row that varies by no more than its `rounding` has a surprisal of 0.
    """
    others = max(values.shape[1] - 1, 1)
    centred = values - values.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.einsum("ij,ij->i", centred, centred) / others)
    varies = spread > np.maximum(rounding, 1e-12 * np.abs(values[:, 0]))
    z = centred / np.where(varies, spread, np.inf)[:, None]

    square = z * z
    cube = square * z
    variance = np.maximum(1 - square * ((others + 1) / others**2), 1e-6)
    third = (cube.sum(axis=1, keepdims=True) - cube) / others + z * (3 * variance / others)
    deviation = np.sqrt(variance)
    found = _gamma_surprisal(z * (1 + 1 / others) / deviation, third / (variance * deviation))
    return np.asarray(found * varies[:, None])


def _gamma_surprisal(standard: Floats, skewness: Any) -> Floats:
    skewness = np.clip(skewness, *_SKEWNESS)
    # Wilson and Hilferty: the cube root of a gamma variable is nearly normal.
    normal = 6 / skewness * (np.cbrt(np.maximum(1 + skewness / 2 * standard, 0)) - 1) + skewness / 6
    return normal_surprisal(normal)


def normal_surprisal(z: NDArray[Any]) -> NDArray[Any]:
    """-log P(Z > z) for a standard normal Z: close enough, and far quicker than exactly."""
    z = np.maximum(z, -1.0)
    return np.asarray(np.maximum(z, 0) ** 2 / 2 + np.log(1.2533 * (z + np.sqrt(z * z + 2.5465))))


def pool_surprisals(rows: Floats, weights: Floats | None = None) -> Floats:
    """The surprisal of the harmonic mean of several rows' tail probabilities."""
    weights = np.ones(len(rows)) if weights is None else weights
    largest = rows.max(axis=0)
    return np.asarray(largest + np.log(weights / weights.sum() @ np.exp(rows - largest)))
