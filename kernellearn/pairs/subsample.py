"""A few of the points, chosen without regard to their labels, to learn the data's scales from."""

import numpy as np

from kernellearn.kernels.base import Kernel
from kernellearn.kernels.geometry import Geometry
from kernellearn.kernels.span import centred
from kernellearn.samples import Floats, Indices, Sample

SUBSAMPLE_SIZE = 256


def subsample_rows(
    points: Sample, geometry: Geometry | None = None, size: int = SUBSAMPLE_SIZE
) -> Indices:
    """About `size` random rows. For rows of numbers, the points do not depend on their order."""
    if len(points) <= size:
        return np.arange(len(points))
    rng = np.random.default_rng(0)
    # The two extremes take part, lest a rare value be missed among many equal rows.
    ranks = np.union1d(rng.choice(len(points), size - 2, replace=False), [0, len(points) - 1])
    geometry = geometry or Geometry("euclidean")
    first = geometry.look(points[:1])
    if not first.is_numeric:
        return ranks
    direction = rng.normal(size=first.width)
    heights = [
        geometry.coordinates(geometry.look(block), first.numbers[0]) @ direction
        for _, block in points.blocks()
    ]
    return np.argsort(np.concatenate(heights))[ranks]


def subsample_distances(points: Sample, geometry: Geometry, size: int = SUBSAMPLE_SIZE) -> Floats:
    """The non-zero distances within the subsample, sorted; a single 1 if all points are equal."""
    subsample = points[subsample_rows(points, geometry, size)]
    distances = geometry.distances(subsample, subsample)[~np.tri(len(subsample), dtype=bool)]
    return np.sort(distances[distances > 0]) if distances.any() else np.ones(1)


def nearly_constant(kernel: Kernel, points: Sample, share: float) -> bool:
    """Whether the part of `kernel` that an MMD sees is under this `share` of it, yet it varies."""
    gram = kernel(points[subsample_rows(points, size=32)])
    return bool(np.ptp(gram) > 0 and np.abs(centred(gram)).max() < share * np.abs(gram).max())
