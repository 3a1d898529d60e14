"""Very smooth functions of a few numbers, such as a simulation's output."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kernellearn.families.listed import Listed
from kernellearn.families.priors import Prior
from kernellearn.kernels.classic import Gaussian
from kernellearn.kernels.dot import Polynomial
from kernellearn.kernels.encoded import Encoded
from kernellearn.samples import Sample


@dataclass(frozen=True)
class Smooth(Listed):
    """A Gaussian with a bandwidth for each column, beside linear and quadratic kernels.

    Under `Evidence` the noise may fall to almost nothing, so that the fit interpolates.
    """

    def priors(self, points: Sample) -> list[Prior]:
        numbers = points.numbers
        spreads = numbers.std(axis=0)
        # In these units, two rows lie about 1 apart however many columns there are.
        units = np.where(spreads > 0, spreads, 1) * math.sqrt(points.width)
        view = Centring(tuple(numbers.mean(axis=0).tolist()), tuple(units.tolist()))
        return [
            Prior(Gaussian((2 * units).tolist()), 1.0, 3.0, (("bandwidth", 1.5),)),
            Prior(Encoded(Polynomial(1), view), 0.3, 3.0),
            Prior(Encoded(Polynomial(2, 0.0), view), 0.1, 3.0),
        ]


@dataclass(frozen=True)
class Centring:
    """The view that moves and scales each column."""

    title: ClassVar[str] = "centred columns"

    centres: tuple[float, ...]
    units: tuple[float, ...]

    def __call__(self, points: Sample) -> Sample:
        return Sample((points.numbers - self.centres) / self.units)
