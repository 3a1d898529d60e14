"""Mean embeddings: samples as functions in a kernel's Hilbert space."""

import math
from dataclasses import dataclass, field
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from kernellearn import arguments
from kernellearn.arrays import snapshot
from kernellearn.errors import InputError
from kernellearn.kernels.base import Kernel, require_kernel
from kernellearn.pairs.functional import quadratic_form
from kernellearn.pairs.gram import gram_product
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample, SampleLike, as_sample, pool


@dataclass(frozen=True, eq=False)
class Embedding:
    """The function Σ weightsᵢ k(·, pointsᵢ). Embeddings can be added, subtracted and scaled."""

    points: Sample
    kernel: Kernel
    weights: Floats = field(repr=False)
    runner: Runner = field(default_factory=Runner, repr=False)

    # Makes a NumPy scalar defer to `__rmul__`.
    __array_ufunc__ = None

    def __call__(self, points: SampleLike) -> Floats:
        """The function's value at each of `points`."""
        queries = self.points.match(points, "points")
        return gram_product(self.kernel, queries, self.points, self.weights, self.runner)

    def inner(self, other: "Embedding") -> float:
        """The inner product with an embedding under the same kernel."""
        self._require_same_space(other)
        return float(other.weights @ self(other.points))

    def norm(self) -> float:
        """The norm in the Hilbert space."""
        squared = quadratic_form(self.points, self.weights, self.runner).evaluate([self.kernel])
        return math.sqrt(max(squared[0], 0))

    def __add__(self, other: "Embedding") -> "Embedding":
        if not isinstance(other, Embedding):
            return NotImplemented
        self._require_same_space(other)
        points, _ = pool(self.points, other.points)
        return Embedding(points, self.kernel, np.append(self.weights, other.weights), self.runner)

    def __sub__(self, other: "Embedding") -> "Embedding":
        return self + -other if isinstance(other, Embedding) else NotImplemented

    def __mul__(self, factor: float) -> "Embedding":
        if not isinstance(factor, Real):
            return NotImplemented
        weights = arguments.real("An embedding's factor", factor) * self.weights
        return Embedding(self.points, self.kernel, weights, self.runner)

    __rmul__ = __mul__

    def __neg__(self) -> "Embedding":
        return self * -1.0

    def _require_same_space(self, other: object) -> None:
        if not isinstance(other, Embedding) or other.kernel != self.kernel:
            raise InputError(
                f"An embedding under {self.kernel!r} combines only with another under that "
                f"kernel, got {other!r}. Embed both samples with one kernel."
            )


def mean_embedding(x: SampleLike, kernel: Kernel, weights: ArrayLike | None = None) -> Embedding:
    """The function u ↦ Σ weightsᵢ k(u, xᵢ).

    Args:
        x: The sample.
        kernel: The kernel k.
        weights: One number for each point, used as given and of any sign. By default 1/n each.
    """
    points = as_sample(snapshot(x), "x")
    if weights is None:
        weights = np.full(len(points), 1 / len(points))
    given = as_sample(weights, "weights")
    if len(given) != len(points) or given.width != 1:
        raise InputError(
            f"weights must hold one number for each of the {len(points)} points, got "
            f"{len(given)} × {given.width}."
        )
    kernel = require_kernel("kernel", kernel)
    kernel.diag(points[:1])  # refuses points that the kernel cannot take
    return Embedding(points, kernel, given.numbers[:, 0].copy())


def difference(points: Sample, m: int, kernel: Kernel, runner: Runner) -> Embedding:
    """The mean embedding of the first `m` points minus that of the rest."""
    n = len(points) - m
    return Embedding(points, kernel, np.repeat([1 / m, -1 / n], [m, n]), runner.local())
