"""Box and Cox's powers of a positive target, under which seasons and noise that grow are steady."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import hermite_e
from scipy.special import boxcox, factorial, inv_boxcox

from kernellearn.samples import Floats

# Over a narrower range than this, every power is as good as a line.
_LEAST_RATIO = 1.02
# With a larger share of zeros, no power makes the values normal, and a wrong one biases the mean.
_MOST_ZEROS = 0.1
_NODES, _DEGREE = 32, 12


class Warp(NamedTuple):
    """y ↦ unit · (u^power - 1) / power, with u = (y - zero + shift) / unit. Power 0 is log u.

    The unit is the geometric mean of the training values. The warp then stretches them by 1 on the
    whole, so likelihoods under different powers can be compared as they are.
    """

    power: float
    zero: float
    shift: float
    unit: float

    @classmethod
    def of(cls, y: Floats, zero: float) -> "Warp | None":
        """The warp of power 1 for values that are at least `zero`, if a warp can help them."""
        sizes = y - zero
        is_zero = sizes <= 1e-13 * sizes.max()
        if sizes.max() <= _LEAST_RATIO * sizes.min() or is_zero.mean() > _MOST_ZEROS:
            return None
        # Zeros are moved up by the least step that the values take from there, as counts are by 1.
        shift = float(max(sizes[~is_zero].min(), sizes.mean() / 100)) if is_zero.any() else 0.0
        return cls(1.0, zero, shift, 1.0).fitted_to(y)

    def fitted_to(self, y: Floats) -> "Warp":
        """The same warp, in the unit under which likelihoods of these values can be compared."""
        return self._replace(unit=float(np.exp(np.log(y - self.zero + self.shift).mean())))

    def __call__(self, y: Floats) -> Floats:
        return np.asarray(self.unit * boxcox((y - self.zero + self.shift) / self.unit, self.power))

    def undo(self, warped: Floats) -> Floats:
        """The values that have these warped ones. Under a power below 1, none is below `zero`."""
        least = -1 / self.power if self.power else -np.inf
        ratios = inv_boxcox(np.clip(warped / self.unit, least, None), self.power)
        return np.asarray(self.zero + np.clip(self.unit * ratios - self.shift, 0, 1e100))

    def expansion(self, means: Floats, deviations: Floats) -> Floats:
        """Normal variables after `undo`, in orthonormal Hermite polynomials along a new last axis.

        The first coefficient is the mean, and the squares of the others sum to the variance.
        """
        nodes, weights = hermite_e.hermegauss(_NODES)
        basis = hermite_e.hermevander(nodes, _DEGREE) / np.sqrt(factorial(np.arange(_DEGREE + 1)))
        values = self.undo(means[..., None] + deviations[..., None] * nodes)
        return np.asarray(values @ (basis * weights[:, None] / weights.sum()))

    def correlations(self, means: Floats, deviations: Floats, warped: Floats) -> Floats:
        """Those after `undo` of one column of normal variables, whose own are `warped`.

        By Mehler's formula, two of correlation ρ get the covariance Σ aₖ bₖ ρᵏ.
        """
        terms = self.expansion(means, deviations)[:, 0, 1:]
        terms /= np.linalg.norm(terms, axis=1, keepdims=True).clip(1e-300)
        result = np.zeros_like(warped)
        for term in terms.T[::-1]:
            result = (result + np.outer(term, term)) * warped
        return result
