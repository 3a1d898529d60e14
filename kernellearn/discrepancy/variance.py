"""Unbiased estimates of MMD² and its like, and their variance by Hoeffding's decomposition.

A contrast is a matrix A with a row and a column for each of several independent samples. It stands
for Σ Aₛₜ ⟨μₛ, μₜ⟩, where μₛ is the mean embedding of the distribution behind sample s.
"""

from dataclasses import dataclass

import numpy as np

from kernellearn.discrepancy.embedding import Embedding
from kernellearn.errors import InputError
from kernellearn.kernels.base import Kernel
from kernellearn.pairs.functional import diagonal_of
from kernellearn.pairs.gram import gram_product
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices, Sample

MMD2 = np.array([[1.0, -1.0], [-1.0, 1.0]])
"""The contrast ‖μ₀ - μ₁‖²."""

LEAST_POINTS = 4
"""An unbiased estimate of the variance needs this many points in each sample."""

_POINTS_FOR_SPECTRUM = 320


@dataclass(frozen=True)
class Anchored(Kernel):
    """The same MMD, from features that are 0 at `anchor`. Squaring it loses no digits."""

    kernel: Kernel
    anchor: Sample

    def gram(self, x: Sample, y: Sample) -> Floats:
        gram, anchor = self.kernel.gram, self.anchor
        return (gram(x, y) - gram(x, anchor)) - (gram(anchor, y) - gram(anchor, anchor))


@dataclass(frozen=True)
class _Squared(Kernel):
    kernel: Kernel

    def gram(self, x: Sample, y: Sample) -> Floats:
        return self.kernel.gram(x, y) ** 2


@dataclass(frozen=True)
class Moments:
    """What two passes over the pairs tell of several samples. It serves any contrast of them.

    Attributes:
        sides: Each point's sample.
        sums: For each point and sample, the sum of k over that sample, the point itself left out.
        means: Unbiased estimates of ⟨μₛ, μₜ⟩.
        overlaps: Unbiased estimates of ⟨Cₛ, Cₜ⟩, for the samples' covariance operators C.
    """

    kernel: Kernel
    points: Sample
    sides: Indices
    sums: Floats
    means: Floats
    overlaps: Floats

    @classmethod
    def of(cls, kernel: Kernel, points: Sample, sides: Indices, runner: Runner) -> "Moments":
        """Pass over the pairs of `points`."""
        sizes = np.bincount(sides)
        if sizes.min() < LEAST_POINTS:
            raise InputError(
                f"A standard error needs {LEAST_POINTS} points in each sample, got "
                f"{' and '.join(map(str, sizes))}."
            )
        members, n = np.eye(len(sizes))[sides], sizes.astype(np.float64)
        own = diagonal_of(kernel, points)[:, None] * members
        sums = gram_product(kernel, points, points, members, runner) - own
        squares = gram_product(_Squared(kernel), points, points, members, runner) - own**2
        total, of_squares, of_sums = members.T @ sums, members.T @ squares, members.T @ sums**2

        # These are the mean squares of the kernel once it is centred in both of its arguments.
        across = of_squares - of_sums / n - (of_sums / n).T + total**2 / np.outer(n, n)
        within = of_squares - 2 * of_sums / (n - 2) + total**2 / ((n - 1) * (n - 2))
        overlaps = across / np.outer(n - 1, n - 1)
        np.fill_diagonal(overlaps, within.diagonal() / (n * (n - 3)))
        return cls(kernel, points, sides, sums, total / _pair_counts(n), overlaps)

    @classmethod
    def behind(cls, witness: Embedding) -> "Moments":
        """The moments of the two samples on whose points `witness` is positive and negative."""
        points, sides = witness.points, (witness.weights < 0).astype(np.intp)
        return cls.of(Anchored(witness.kernel, points[:1]), points, sides, witness.runner)

    @property
    def sizes(self) -> Floats:
        """The number of points in each sample."""
        return np.bincount(self.sides).astype(np.float64)

    def value(self, contrast: Floats) -> float:
        """The unbiased estimate of `contrast`."""
        return float((contrast * self.means).sum())

    def influences(self, contrast: Floats) -> Floats:
        """What each point adds to the estimate's error, to first order."""
        values = (self.sums * (contrast / self._others)[self.sides]).sum(axis=1)
        means = np.bincount(self.sides, values) / self.sizes
        return np.asarray(2 * (values - means[self.sides]) / self.sizes[self.sides])

    def variances(self, contrast: Floats) -> tuple[float, float]:
        """The two parts of the estimate's variance.

        The first-order part, from the witness's spread, rules when the samples differ. The
        second-order part, from the doubly centred kernel, is all that is left when they do not.
        """
        n, terms = self.sizes, contrast**2 * self.overlaps
        spreads = np.bincount(self.sides, self.influences(contrast) ** 2) * n / (n - 1)
        # The estimated witness varies by its own noise as well, which is of the second order.
        noise = 4 * (terms / self._others).sum(axis=1) / n
        first, second = (spreads - noise).sum(), 2 * (terms / _pair_counts(n)).sum()
        return max(float(first), 0.0), max(float(second), 0.0)

    def spectrum(self, weights: Floats) -> Floats:
        """The eigenvalues of Σ weightsₛ Cₛ / nₛ, from a few hundred of the points."""
        used, chosen = np.flatnonzero(weights > 0), []
        if not len(used):
            return np.zeros(1)
        for side in used:
            rows = np.flatnonzero(self.sides == side)
            count = min(len(rows), max(_POINTS_FOR_SPECTRUM // len(used), LEAST_POINTS))
            chosen.append(rows[np.arange(count) * len(rows) // count])
        rows = np.concatenate(chosen)
        sides = self.sides[rows]
        counts = np.bincount(sides)[sides]
        centring = np.eye(len(rows)) - np.equal.outer(sides, sides) / counts
        centring *= np.sqrt(weights[sides] / self.sizes[sides] / (counts - 1))
        gram = centring.T @ self.kernel(self.points[rows]) @ centring
        return np.asarray(np.linalg.eigvalsh(gram))

    @property
    def _others(self) -> Floats:
        """What a point of one sample divides its sum over another by, in its influence."""
        return np.asarray(self.sizes - 2 * np.eye(len(self.sizes)))


def _pair_counts(sizes: Floats) -> Floats:
    return np.asarray(np.outer(sizes, sizes) - np.diag(sizes))
