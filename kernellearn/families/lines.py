"""Linear kernels with a weight for each column."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kernellearn.families.base import Selection, Settings
from kernellearn.families.tuning import WEIGHT_STEP, Array, KernelBlock, Tunable, Tuned
from kernellearn.kernels.base import Kernel
from kernellearn.kernels.encoded import ByContent
from kernellearn.pairs.functional import LinearFunctional
from kernellearn.pairs.prepared import OnArrays
from kernellearn.samples import Floats, Sample
from kernellearn.solvers.evidence import growth

_FIRST_VARIANCE = 0.2


@dataclass(frozen=True)
class Lines(Tuned):
    """Σ wⱼ xⱼyⱼ, with weights that are at least 0 and sum to 1: linear functions of few columns."""

    def representatives(self, points: Sample, count: int) -> list[Kernel]:
        return [WeightedLinear(np.full(points.width, 1 / points.width))]

    def select(self, objective: LinearFunctional, settings: Settings) -> Selection:
        # A linear functional is largest at a corner, where one column has all the weight.
        corners = [WeightedLinear(corner) for corner in np.eye(objective.points.width)]
        values = objective.evaluate(corners)
        return Selection.only(corners[values.argmax()], float(values.max()))

    def start(self, points: Sample, outputs: Floats) -> Tunable:
        squares = np.mean(points.numbers**2, axis=0)
        return _Climbing(np.full(points.width, _FIRST_VARIANCE / (squares.sum() or 1)), squares)


@dataclass(frozen=True, eq=False, repr=False)
class WeightedLinear(ByContent, OnArrays):
    """Σ weightsⱼ xⱼyⱼ."""

    proven_definite: ClassVar[bool] = True

    weights: Floats

    def __repr__(self) -> str:
        return "<linear>"

    def between(self, left: Array, right: Array) -> Array:
        return np.asarray((left * self.weights.astype(left.dtype)) @ right.T)

    def diagonal(self, x: Sample) -> Floats:
        return x.numbers**2 @ self.weights


@dataclass(frozen=True)
class _Climbing(Tunable):
    """The `weights` of columns that have these mean `squares`."""

    weights: Floats
    squares: Floats

    def on(self, points: Sample) -> KernelBlock:
        features = (points.numbers * np.sqrt(self.weights)).astype(np.float32)

        def slopes(matrix: Array) -> Floats:
            return np.asarray(np.sum(features * (matrix @ features), axis=0), np.float64)

        return KernelBlock(np.dot(features, features.T.copy()), slopes)

    def stepped(self, explained: Floats, spent: Floats) -> Tunable:
        return _Climbing(self.weights * growth(explained, spent, *WEIGHT_STEP), self.squares)

    def parts(self) -> list[Kernel]:
        return [WeightedLinear(self.weights / (self.weights @ self.squares or 1))]
