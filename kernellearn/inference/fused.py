"""Fusing: several statistics are each weighed against their own null, and then combined.

Nothing here knows which split is the observed one, except to report what it found.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernellearn.families.base import Curve, Family
from kernellearn.inference.driver import Pooled, Statistic
from kernellearn.inference.mmd_statistic import MMDEvaluation, mmd_of
from kernellearn.inference.surprisal import pool_surprisals, surprisal
from kernellearn.kernels.base import Kernel
from kernellearn.pairs.labellings import Labellings
from kernellearn.pairs.pilot import pilot_rows
from kernellearn.pairs.resampled import ResampledValues
from kernellearn.samples import Floats

TOLERANCE = 1e-5
"""Fused statistics pass through logs and roots, after which ties agree only this well."""

LEAST_RESAMPLES = 499
"""Each component's null is learnt from the resamples, which takes this many."""

_REPRESENTATIVES = 14
# A wider kernel whose null correlates less than this with a kernel's sees something else.
_ALIKE = 0.85


@dataclass(frozen=True)
class FusedComponent:
    """One of the statistics that are fused.

    Attributes:
        weight: Its share of the test, relative to the other components.
        surprisal: Minus the log of its tail probability, on each split.
        kernel: A kernel on the raw data that shows what it sees, if there is one.
        curve: The MMD² by bandwidth, if it has that to show.
    """

    weight: float
    surprisal: Floats
    kernel: Kernel | None = None
    curve: Curve | None = None


@dataclass(frozen=True)
class Fused(Statistic[Labellings, MMDEvaluation]):
    """The unbiased MMD² under each of a family's representatives, fused with equal weights."""

    family: Family
    least_resamples = LEAST_RESAMPLES

    def evaluate(self, pooled: Pooled, resamples: Labellings) -> MMDEvaluation:
        mmd = mmd_of(pooled, resamples)
        some = pooled.points[pilot_rows(pooled.points, size=64)]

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
