"""Where a kernel's bandwidth matters on given points."""

import math

import numpy as np

from kernellearn.kernels.base import Kernel
from kernellearn.pairs.subsample import subsample_distances, subsample_rows
from kernellearn.samples import Floats, Indices, Sample

_LOG_RANGE = 120.0


def distance_scales(kernel: Kernel, points: Sample) -> Floats:
    """Four bandwidths: as narrow as the nearest pair, narrow, wide, as wide as the farthest."""
    form = kernel.with_bandwidth(1.0).radial_form()
    if form is None or not 0 < form.length < math.inf:
        return _probe(kernel, points[subsample_rows(points, size=48)])
    distances = subsample_distances(points, form.geometry)
    return np.asarray(np.quantile(distances, [0, 0.03, 0.95, 1]) / form.length)


def _probe(kernel: Kernel, subsample: Sample) -> Floats:
    """For a kernel without distances, watch its Gram matrix move from one limit to the other."""
    narrowest = kernel.with_bandwidth(0.0)(subsample)
    whole_way = np.abs(kernel.with_bandwidth(math.inf)(subsample) - narrowest).sum()

    def bandwidth_at(share: float) -> float:
        low, high = -_LOG_RANGE, _LOG_RANGE
        while high - low > 0.05:
            middle = (low + high) / 2
            moved = np.abs(kernel.with_bandwidth(math.exp(middle))(subsample) - narrowest).sum()
            low, high = (middle, high) if moved < share * whole_way else (low, middle)
        return math.exp(high)

    if whole_way == 0:
        return np.ones(4)
    return np.sort([bandwidth_at(share) for share in (0.002, 0.04, 0.8, 0.95)])


def covering_grid(scales: Floats, low: float, high: float, per_octave: int) -> Floats:
    """Bandwidths from `low` to `high`, both included, that follow the MMD closely.

    The steps in log h are even around the `scales`, and lengthen smoothly towards the limits.
    """
    step = math.log(2) / per_octave
    # In high dimension the null's peaks lie far below the nearest distance.
    start, stop = (math.log(np.clip(h, low, high)) for h in (scales[0] / 16, 2 * scales[-1]))
    even = np.linspace(start, stop, 1 + math.ceil((stop - start) / step))
    tail = np.cumsum(step * 1.25 ** np.arange(1, 14))
    grid = np.exp(np.concatenate([start - tail[::-1], even, stop + tail]))
    inside = (grid > low * (1 + 1e-9)) & (grid < high * (1 - 1e-9))
    return np.unique([low, *grid[inside], high])


def worth_showing(grid: Floats, scales: Floats, selected: float) -> Indices:
    """The places in `grid` around the `scales` and the `selected` bandwidth, for a picture."""
    finite = (grid > 0) & (grid < math.inf)
    near = (grid >= min(scales[1] / 8, selected / 2 or math.inf)) & (grid <= 8 * scales[-1])
    return np.flatnonzero(finite & near if (finite & near).sum() > 1 else finite)
