"""The B-spline kernel, which is exactly 0 between distant points."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.kernels.bessel import horner
from kernellearn.kernels.radial import Separable
from kernellearn.kernels.sinc import sinc
from kernellearn.samples import Floats

_HIGHEST_DEGREE = 99


@dataclass(frozen=True)
class BSpline(Separable):
    """The product over columns of B(t) / B(0), with t = (x - y) / h and h the `bandwidth`.

    B is the centred B-spline of odd `degree`: the convolution of `degree` + 1 unit boxes. It is 0
    from |t| = (`degree` + 1) / 2 on.
    """

    degree: int = 3
    # The density has zeros, but they are isolated, so they leave no gap in its support.
    _has_full_support = True

    def __post_init__(self) -> None:
        super().__post_init__()
        degree = arguments.integer("degree", self.degree, most=_HIGHEST_DEGREE)
        if degree % 2 == 0:
            raise InputError(
                f"degree must be odd, got {degree}: a B-spline of even degree is not positive "
                f"definite. Use {degree - 1} or {degree + 1}."
            )
        self._set(degree=degree)

    def factor(self, t: Floats) -> Floats:
        from_edge = np.maximum((self.degree + 1) / 2 - t, 0)
        piece = from_edge.astype(np.intp)
        table = _coefficients(self.degree)
        return horner((row[piece] for row in table[::-1] / table[0, -1]), from_edge - piece)

    def log_factor_density(self, omega: Floats) -> Floats:
        peak = float(_coefficients(self.degree)[0, -1])
        boxes: Floats = (self.degree + 1) * np.log(np.abs(sinc(omega / 2)))
        return boxes - math.log(2 * math.pi * peak)


@cache
def _coefficients(degree: int) -> Floats:
    """Entry [p, j] multiplies u^p in the spline's value at j + u from its edge, for 0 ≤ u < 1."""

    def coefficient(power: int, piece: int) -> float:
        # These terms cancel heavily, so they are summed as exact integers.
        total: int = sum(
            (-1) ** k * math.comb(degree + 1, k) * (piece - k) ** (degree - power)
            for k in range(piece + 1)
        )
        return math.comb(degree, power) * total / math.factorial(degree)

    pieces = range((degree + 1) // 2 + 1)
    return np.array([[coefficient(p, piece) for piece in pieces] for p in range(degree + 1)])
