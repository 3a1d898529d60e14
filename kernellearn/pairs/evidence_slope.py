"""The evidence's slope at a Gaussian process, as a question for a family."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from kernellearn.kernels.base import Kernel
from kernellearn.pairs.covariance import Covariances, is_semiseparable
from kernellearn.pairs.functional import LinearFunctional
from kernellearn.pairs.tiling import Tiling
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample


@dataclass(frozen=True, kw_only=True)
class EvidenceSlope(LinearFunctional):
    """The evidence's slope, half of AAᵀ - BBᵀ, with its two sides kept apart.

    Their ratio says how much a new member would gain, which their difference does not.

    Attributes:
        explained: A, the residuals times the inverse of the covariance.
        spent: B, with BBᵀ that inverse. On many rows it is a random sketch.
        memo: Work that the hull's families share.
    """

    explained: Floats
    spent: Floats
    memo: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, points: Sample, explained: Floats, spent: Floats, runner: Runner) -> Self:
        """The slope with these two sides."""
        left, right = np.hstack([explained, spent]), np.hstack([explained, -spent])
        tiling, diagonal = Tiling.of(np.arange(len(left))), np.vecdot(left, right) / 2
        sides: dict[str, Any] = {"explained": explained, "spent": spent}
        return cls(points, tiling, left, right, diagonal, runner, **sides)

    def evaluate(self, kernels: Sequence[Kernel]) -> Floats:
        if not kernels or not is_semiseparable(kernels):
            return super().evaluate(kernels)
        on = Covariances(self.points)
        assert self.right is not None
        return np.array([np.vdot(on.product(k, self.left), self.right) / 2 for k in kernels])
