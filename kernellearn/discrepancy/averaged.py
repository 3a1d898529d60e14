"""The paper's β: the MMD, integrated over a measure on a family."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kernellearn.errors import InputError
from kernellearn.families.base import BandwidthRange, Family
from kernellearn.families.single import as_family
from kernellearn.kernels.base import Kernel
from kernellearn.pairs.functional import mmd_functional
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, SampleLike, pool


def averaged_mmd(
    x: SampleLike,
    y: SampleLike,
    family: Family | Kernel,
    weights: ArrayLike | None = None,
    *,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> float:
    """β: the biased MMD (not its square), integrated over a measure on `family`.

    Args:
        x: A sample, as in `mmd`.
        y: Another.
        family: A hull, or `Bandwidths` with `low` and `high`, where the measure is uniform in
            log h.
        weights: The mass of each of a hull's members, or the one total mass of another family.
            Used as given; by default equal, with sum 1.
        n_jobs: As in `mmd`.
        progress: As in `mmd`.
    """
    kernels, masses = _quadrature(family, weights)
    mmd2 = mmd_functional(*pool(x, y), "biased", Runner(n_jobs, progress)).evaluate(kernels)
    return float(masses @ np.sqrt(np.maximum(mmd2, 0)))


def _quadrature(family: Family | Kernel, weights: Any = None) -> tuple[list[Kernel], Floats]:
    """Kernels, and a mass for each, whose weighted sum stands for the integral over `family`."""
    traits = as_family(family).traits
    if isinstance(family, Kernel):
        parts = [([family], np.ones(1))]
    elif traits.bandwidths:
        parts = [_uniform_in_log_bandwidth(traits.bandwidths)]
    elif not (parts := [_quadrature(member) for member in traits.members]):
        raise InputError(
            f"There is no natural way to average over {family!r}. List the kernels to average in "
            "a ConvexHull, or use Bandwidths with low and high."
        )
    totals = _checked_masses(weights, len(parts))
    masses = [total * shares for total, (_, shares) in zip(totals, parts, strict=True)]
    return [kernel for kernels, _ in parts for kernel in kernels], np.concatenate(masses)


def _uniform_in_log_bandwidth(family: BandwidthRange) -> tuple[list[Kernel], Floats]:
    """The Gauss-Legendre rule on panels of half an octave."""
    low, high = family.ends
    if low == 0 or high == math.inf:
        raise InputError(
            "An average that is uniform in log h needs a bounded range. Give Bandwidths a low "
            "above 0 and a finite high."
        )
    edges = np.linspace(math.log(low), math.log(high), 2 + int(2 * math.log2(high / low)))
    nodes, shares = np.polynomial.legendre.leggauss(6)
    bandwidths = np.exp(edges[:-1, None] + np.diff(edges)[:, None] * (nodes + 1) / 2)
    return family.at(bandwidths.ravel()), np.tile(shares / 2 / len(bandwidths), len(bandwidths))


def _checked_masses(weights: Any, count: int) -> Floats:
    try:
        given = np.full(count, 1 / count) if weights is None else np.asarray(weights, np.float64)
        given = given.reshape(count)
    except (TypeError, ValueError):
        given = np.full(count, np.nan)
    if not (np.isfinite(given) & (given >= 0)).all():
        raise InputError(
            f"weights must be {count} finite numbers of at least 0, one for each member, "
            f"got {weights!r}."
        )
    return given
