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
from kernellearn.samples import Floats, Sample


@dataclass(frozen=True)
class SmoothFunctions(Listed):
    """A Gaussian with a bandwidth for each column, beside linear and quadratic kernels.

    Under `Evidence` the noise may fall to almost nothing, so that the fit interpolates.
    """

    def priors(self, points: Sample) -> list[Prior]:
        numbers = np.ma.masked_invalid(_numbers(points))
        centres, spreads = numbers.mean(axis=0).filled(0), numbers.std(axis=0).filled(0)
        # In these units, two rows lie about 1 apart however many columns there are.
        units = np.where(spreads > 0, spreads, 1) * math.sqrt(points.width)
        view = Centring(tuple(centres.tolist()), tuple(units.tolist()))
        return [
            Prior(Encoded(Gaussian([4.0] * points.width), view), 10.0, 3.0, (("bandwidth", 1),)),
            Prior(Encoded(Polynomial(1), view), 0.3, 3.0),
            Prior(Encoded(Polynomial(2, 0.0), view), 0.1, 3.0),
        ]


@dataclass(frozen=True)
class Centring:
    """The view that moves and scales each column. A blank stands at the centre."""

    title: ClassVar[str] = "centred columns"

    centres: tuple[float, ...]
    units: tuple[float, ...]

    def __call__(self, points: Sample) -> Sample:
        return Sample(np.nan_to_num((_numbers(points) - self.centres) / self.units))


def _numbers(points: Sample) -> Floats:
    """The points, with any blanks. Text is refused."""
    return points.numbers if points.is_code.any() else points.coded
