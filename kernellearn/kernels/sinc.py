"""The band-limited kernel."""

import math
from dataclasses import dataclass

import numpy as np

from kernellearn.kernels.separable import Separable
from kernellearn.samples import Floats


def sinc(t: Floats) -> Floats:
    """sin(t) / t, and 1 at 0."""
    values: Floats = np.divide(np.sin(t), t, out=np.ones_like(t), where=t != 0)
    return values


@dataclass(frozen=True)
class Sinc(Separable):
    """The product over columns of sin(t) / t, with t = (x - y) / h and h the `bandwidth`.

    It is blind to frequencies above 1 / h, and so is not characteristic.
    """

    def factor(self, t: Floats) -> Floats:
        return sinc(t)

    def log_factor_density(self, omega: Floats) -> Floats:
        return np.where(omega <= 1, math.log(0.5), -np.inf)
