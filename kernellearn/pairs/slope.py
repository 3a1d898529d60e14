"""An objective's slope at one kernel, as the linear functional that a family can maximise."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from kernellearn.kernels.base import Kernel
from kernellearn.pairs.functional import LinearFunctional, diagonal_of, quadratic_form
from kernellearn.pairs.tiles import flatten, identity
from kernellearn.pairs.tiling import Tiling
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample


@dataclass(frozen=True)
class Slope(LinearFunctional):
    """The inner product of a kernel's Gram matrix with one symmetric matrix.

    Attributes:
        known: The values at some kernels, by their `identity`, which spares a pass over the pairs.
        unit_weights: If given, each kernel is first divided by its mean diagonal entry under
            these weights on the rows.
    """

    known: Mapping[Hashable, float] = field(default_factory=dict)
    unit_weights: Floats | None = None

    @classmethod
    def of(cls, points: Sample, matrix: Floats, runner: Runner) -> "Slope":
        """The inner product with `matrix`."""
        tiling = Tiling.of(np.arange(len(points)))
        return cls(points, tiling, 2 * matrix, None, matrix.diagonal().copy(), runner)

    def evaluate(self, kernels: Sequence[Kernel]) -> Floats:
        terms, weights = flatten(kernels)
        values: Floats = np.array([self.known.get(identity(term), np.nan) for term in terms])
        if len(new := np.flatnonzero(np.isnan(values))):
            values[new] = super().evaluate([terms[at] for at in new])
        if self.unit_weights is None:
            return weights @ values
        sizes = [mean_diagonal(kernel, self.points, self.unit_weights) for kernel in kernels]
        return np.asarray(weights @ values / sizes)

    def on(self, columns: Sequence[int]) -> LinearFunctional:
        return LinearFunctional.on(replace(self, known={}), columns)


@dataclass(frozen=True, kw_only=True)
class ByMember(LinearFunctional):
    """A functional given only by its values at a hull's kernels, which is all that a hull reads."""

    gains: Floats

    @classmethod
    def of(cls, points: Sample, gains: Floats, runner: Runner) -> "ByMember":
        """The functional with these `gains`, in the order of the members."""
        return cls(**vars(quadratic_form(points, np.zeros(len(points)), runner)), gains=gains)

    def evaluate(self, kernels: Sequence[Kernel]) -> Floats:
        return self.gains.reshape(len(kernels)).copy()


def mean_diagonal(kernel: Kernel, points: Sample, weights: Floats) -> float:
    """What to divide `kernel` by for a mean k(x, x) of 1; or 1, if it has that or can never."""
    size = float(np.average(diagonal_of(kernel, points), weights=weights))
    return 1.0 if size <= 0 or abs(size - 1) < 1e-12 else size
