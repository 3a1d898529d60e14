"""Box and Cox's powers of a positive target, under which a season or noise that grows is steady."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import hermite_e
from scipy.special import boxcox, factorial, inv_boxcox

from kernellearn.samples import Floats

# Over a narrower range than this, every power is as good as a line.
_LEAST_RATIO = 1.02
_NODES, _DEGREE = 40, 16


class Warp(NamedTuple):
    """y ↦ unit · (u^power - 1) / power, with u = (y + shift) / unit. A power of 0 is the logarithm.

    The unit is the geometric mean of the training values. The warp then stretches them by 1 on the
    whole, so likelihoods under different powers can be compared as they are.
    """

    power: float
    shift: float
    unit: float

    @classmethod
    def of(cls, y: Floats) -> "Warp | None":
        """The warp of power 1 for these values, or None if some are negative or all are alike."""
        if y.min() < 0 or y.max() <= _LEAST_RATIO * y.min():
            return None
        # Zeros are moved up by the least step that the values take from there, as counts are by 1.
        shift = 0.0 if y.min() > 0 else max(float(y[y > 0].min()), float(y.mean()) / 100)
        return cls(1.0, shift, float(np.exp(np.log(y + shift).mean())))

    def __call__(self, y: Floats) -> Floats:
        return np.asarray(self.unit * boxcox((y + self.shift) / self.unit, self.power))

    def undo(self, warped: Floats) -> Floats:
        """The values that have these warped ones. None is below 0."""
        least = -1 / self.power if self.power else -np.inf
        ratios = inv_boxcox(np.clip(warped / self.unit, least, None), self.power)
        return np.asarray(np.clip(self.unit * ratios - self.shift, 0, 1e150))

    def expansion(self, means: Floats, deviations: Floats) -> Floats:
        """Normal variables after `undo`, in orthonormal Hermite polynomials along a new last axis.

        The first coefficient is the mean. By Mehler's formula, two variables of correlation ρ get
        the covariance Σ aₖ bₖ ρᵏ over the others.
        """
        nodes, weights = hermite_e.hermegauss(_NODES)
        basis = hermite_e.hermevander(nodes, _DEGREE) / np.sqrt(factorial(np.arange(_DEGREE + 1)))
        values = self.undo(means[..., None] + deviations[..., None] * nodes)
        return np.asarray(values @ (basis * weights[:, None] / weights.sum()))
