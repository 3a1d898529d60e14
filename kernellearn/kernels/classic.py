"""The classic radial kernels on rows of numbers. r is the distance and h the bandwidth."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kernellearn import arguments
from kernellearn.kernels.geometry import Metric
from kernellearn.kernels.radial import Radial
from kernellearn.samples import Floats


@dataclass(frozen=True)
class Gaussian(Radial):
    """exp(-r² / 2h²), with r the Euclidean distance and h the `bandwidth`."""

    gaussian_mixture: ClassVar[bool] = True

    def profile(self, r: Floats) -> Floats:
        return np.exp(-0.5 * r * r)


@dataclass(frozen=True)
class Laplacian(Radial):
    """exp(-‖x - y‖₁ / h), with h the `bandwidth`."""

    metric: ClassVar[Metric] = "manhattan"
    gaussian_mixture: ClassVar[bool] = True

    def profile(self, r: Floats) -> Floats:
        return np.exp(-r)


@dataclass(frozen=True)
class InverseMultiquadric(Radial):
    """(1 + r²/h²)^-beta, with h the `bandwidth`. `beta=1` is the Cauchy kernel."""

    beta: float = 0.5
    gaussian_mixture: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(beta=arguments.positive("beta", self.beta))

    def profile(self, r: Floats) -> Floats:
        return np.exp(-self.beta * np.log1p(r * r))


@dataclass(frozen=True)
class Matern(Radial):
    """2^(1-ν) / Γ(ν) · t^ν K_ν(t), with t = √(2ν) r / h, h the `bandwidth` and ν = `nu`.

    K_ν is the modified Bessel function. Larger `nu` is smoother; the limit is the Gaussian.
    """

    nu: float = 1.5
    gaussian_mixture: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(nu=arguments.positive("nu", self.nu))

    def profile(self, r: Floats) -> Floats:
        from scipy.special import kve

        t = np.minimum(math.sqrt(2 * self.nu) * r, 1e4)
        if self.nu == 0.5:
            return np.exp(-t)
        if self.nu == 1.5:
            return (1 + t) * np.exp(-t)
        if self.nu == 2.5:
            return (1 + t + t * t / 3) * np.exp(-t)
        constant = (1 - self.nu) * math.log(2) - math.lgamma(self.nu)
        with np.errstate(all="ignore"):
            value = np.exp(constant + self.nu * np.log(t) + np.log(kve(self.nu, t)) - t)
        return np.where(np.isfinite(value), value, 1.0)
