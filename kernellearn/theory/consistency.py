"""Theorem 7: how far the generalized MMD of two samples can be from that of their distributions."""

import math

import numpy as np

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.families.base import Family, Settings
from kernellearn.families.single import as_family
from kernellearn.kernels.base import Kernel
from kernellearn.pairs.functional import quadratic_form
from kernellearn.pairs.resampled import resampled_chaos
from kernellearn.samples import Sample, SampleLike, as_sample, pool


def rademacher_chaos(
    x: SampleLike, family: Kernel | Family, *, n_draws: int = 1000, rng: arguments.Seed = None
) -> float:
    """Uₙ = E sup |Σ_{i<j} ρᵢρⱼ k(xᵢ, xⱼ)| / n, over the family's kernels k and random signs ρ.

    Args:
        x: The n points.
        family: A family, or one kernel. Where its search is local, as for `Parametric`, the
            suprema are lower bounds.
        n_draws: How many draws of the signs to average. The error is about Uₙ / √n_draws.
        rng: A seed or a generator.
    """
    points, family = as_sample(x), as_family(family)
    n_draws, rng = arguments.integer("n_draws", n_draws), arguments.generator(rng)
    resampled, settings = resampled_chaos(points, n_draws, rng), Settings(rng=rng)
    above, below = (
        family.select_each(side, settings).values for side in (resampled, resampled.negated())
    )
    return float(np.maximum(above, below).mean())


def consistency_bound(
    x: SampleLike,
    y: SampleLike,
    family: Kernel | Family,
    *,
    delta: float = 0.05,
    nu: float | None = None,
    rng: arguments.Seed = None,
) -> float:
    """Equation (8): with probability 1 - `delta`, γ of the samples is this close to the true γ.

        √(16 Uₘ/m + 16 Uₙ/n) + (√(8ν) + √(36ν log(4/δ))) √((m + n) / mn)

    It is loose: above the largest possible γ until the samples have hundreds of points.

    Args:
        x: m independent points.
        y: n independent points.
        family: A family that does not depend on the samples, or one kernel.
        delta: The probability δ with which the bound may fail.
        nu: ν, the largest k(z, z) of any kernel at any possible point z. It may be left out
            only if k(z, z) is the same at all the samples' points.
        rng: A seed or a generator for the two chaos complexities U.
    """
    (points, m), family = pool(x, y), as_family(family)
    delta, rng = arguments.probability("delta", delta), arguments.generator(rng)
    if family.traits.depends_on_sample:
        raise InputError(
            'The kernels of AffineHull(psd="sample") depend on the sample, so the bound does not '
            'hold for them. Use psd="everywhere" or a ConvexHull.'
        )
    seen, is_constant = _largest_diagonal(family, points)
    if nu is None and not is_constant:
        raise InputError(
            f"k(z, z) varies, and may exceed {seen:.4g}, its largest value on the samples. Pass "
            "its supremum over all possible points as nu."
        )
    if nu is not None and arguments.non_negative("nu", nu) < seen * (1 - 1e-6):
        raise InputError(f"nu is {nu!r}, but k(z, z) reaches {seen:.6g} on the samples; raise it.")
    nu = seen if nu is None else nu

    chaos = sum(rademacher_chaos(z, family, rng=rng) / len(z) for z in (points[:m], points[m:]))
    deviation = math.sqrt(8 * nu) + math.sqrt(36 * nu * math.log(4 / delta))
    return math.sqrt(16 * chaos) + deviation * math.sqrt(1 / m + 1 / (len(points) - m))


def _largest_diagonal(family: Family, points: Sample) -> tuple[float, bool]:
    """The largest k(z, z) over the family and the points, and whether z makes no difference."""
    diagonals = np.array([kernel.diag(points) for kernel in family.representatives(points, 8)])
    largest = float(diagonals.max())
    if np.ptp(diagonals) > 1e-9 * largest:
        # k(z, z) is linear in k, so the family can maximise it where its representatives peak.
        for peak in np.unique(diagonals.argmax(axis=1)):
            at_peak = quadratic_form(points, (np.arange(len(points)) == peak).astype(np.float64))
            largest = max(largest, family.select(at_peak, Settings()).value)
    return max(largest, 0.0), bool(np.ptp(diagonals, axis=1).max() <= 1e-9 * largest)
