"""Distances between points: what a radial kernel is a function of."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kernellearn.errors import InputError
from kernellearn.samples import Floats, Sample

Metric: TypeAlias = Literal["euclidean", "manhattan"] | Callable[[Sample, Sample], Floats]

# From this many columns on, a matrix product beats taking differences.
WIDE = 32


@dataclass(frozen=True, eq=False)
class Geometry:
    """A way to measure distance. Kernels with equal geometries share one pass over the pairs.

    Attributes:
        metric: A named metric on rows of numbers, or a function giving a matrix of distances.
        units: A length for each column, by which it is divided first.
        views: Maps applied to the points before anything else, in order. They must be hashable.
    """

    metric: Metric
    units: tuple[float, ...] | None = None
    views: tuple[Callable[[Sample], Sample], ...] = ()

    def __hash__(self) -> int:
        return hash((self.metric, len(self.units or ()), self.views))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Geometry) or (self.metric, self.views) != (
            other.metric,
            other.views,
        ):
            return False
        ours, theirs = self.units or (), other.units or ()
        # Multiples of one vector of bandwidths give the same units only up to rounding.
        return len(ours) == len(theirs) and all(
            map(partial(math.isclose, rel_tol=1e-14), ours, theirs)
        )

    @property
    def power(self) -> int:
        """Separations are distances to this power, which spares a root for each pair."""
        return 2 if self.metric == "euclidean" else 1

    def behind(self, view: Callable[[Sample], Sample]) -> "Geometry":
        """This geometry, applied to what `view` makes of the points."""
        return replace(self, views=(view, *self.views))

    def look(self, points: Sample) -> Sample:
        """The points after the `views`, which is how the metric sees them."""
        for view in self.views:
            points = view(points)
        if self.units is not None and len(self.units) != points.width:
            raise InputError(
                f"bandwidth has {len(self.units)} entries but the points have {points.width} "
                "columns. Give one number, or one for each column."
            )
        return points

    def coordinates(self, points: Sample, origin: Floats) -> Floats:
        """The result of `look`, measured from `origin` and divided by the `units`.

        Subtracting first keeps the digits in which points far from 0 differ.
        """
        moved = points.numbers - origin
        return moved if self.units is None else moved / np.array(self.units)

    def separations(self, x: Sample, y: Sample) -> Floats:
        """The matrix of distances to the `power`, in float64; exactly 0 between equal points."""
        from scipy.spatial.distance import cdist

        x, y = self.look(x), self.look(y)
        if callable(self.metric):
            return self.metric(x, y)
        if self.metric == "euclidean" and x.width >= WIDE:
            centre = np.median(x[:31].numbers, axis=0)
            return squared_distances(self.coordinates(x, centre), self.coordinates(y, centre))
        name = "sqeuclidean" if self.metric == "euclidean" else "cityblock"
        weights = {} if self.units is None else {"w": np.array(self.units) ** -self.power}
        return np.asarray(cdist(x.numbers, y.numbers, name, **weights))

    def distances(self, x: Sample, y: Sample) -> Floats:
        """The matrix of distances."""
        separations = self.separations(x, y)
        return np.sqrt(separations) if self.power == 2 else separations


def squared_distances(x: NDArray[Any], y: NDArray[Any]) -> NDArray[Any]:
    """Squared Euclidean distances between centred rows, by a matrix product, in their dtype."""
    x_norms, y_norms = np.einsum("ij,ij->i", x, x), np.einsum("ij,ij->i", y, y)
    squared: NDArray[Any] = (-2 * x) @ y.T
    squared += x_norms[:, None]
    squared += y_norms
    # For close points the three terms nearly cancel, so those few pairs are measured directly.
    rows, columns = np.divmod(np.flatnonzero(squared <= 2e-3 * x_norms[:, None]), len(y))
    step = max(1, (1 << 18) // x.shape[1])
    for start in range(0, len(rows), step):
        i, j = rows[start : start + step], columns[start : start + step]
        difference = x[i] - y[j]
        squared[i, j] = np.einsum("ij,ij->i", difference, difference)
    return squared


class RadialForm(NamedTuple):
    """A kernel written as `profile(distance / length)`.

    Attributes:
        gaussian_mixture: Whether the profile is a mixture of Gaussians' profiles. It then falls
            monotonically and is analytic, which is what certifies a search over bandwidths.
    """

    geometry: Geometry
    length: float
    profile: Callable[[Floats], Floats]
    gaussian_mixture: bool

    def at(self, distances: Floats) -> Floats:
        """The kernel's values at these distances, the two limits of the length included."""
        if self.length == 0:
            return np.asarray(distances == 0, np.float64)
        with np.errstate(over="ignore", under="ignore"):
            return np.asarray(self.profile(np.minimum(distances / self.length, 1e150)))
