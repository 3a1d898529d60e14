"""The band-limited kernel."""

import math
from dataclasses import dataclass

import numpy as np

from kernellearn.kernels.radial import Separable
from kernellearn.kernels.support import Scope, Support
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

    # Finitely many points cannot carry a difference that lies wholly outside the band.
    _has_full_rank = True

    def factor(self, t: Floats) -> Floats:
        return sinc(t)

    def log_factor_density(self, omega: Floats) -> Floats:
        return np.where(omega <= 1, math.log(0.5), -np.inf)

    def _support_between_limits(self, scope: Scope) -> Support:
        if scope.vanishing_bandwidth:
            return Support.everywhere(
                scope, "As the bandwidth of Sinc shrinks, its band covers every frequency."
            )
        return Support.bounded(
            scope,
            f"The spectrum of {self!r} has bounded support: it misses any difference at "
            "frequencies above 1 / bandwidth.",
            sees_mass="Sinc's band holds frequency 0.",
            band_limit=1 / float(np.min(self.bandwidth)),
        )
