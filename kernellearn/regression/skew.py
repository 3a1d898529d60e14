"""A skewed target's logarithm, as a second output of the same fit.

Where effects multiply, as in prices and counts, the logarithm is the smoother function, and its
noise is even. Where they add, the target itself is. Rows that were left out weigh the two fits.
"""

from dataclasses import dataclass, replace

import numpy as np

from kernellearn.regression.blend import Blend
from kernellearn.regression.losses import Loss
from kernellearn.regression.training import Training
from kernellearn.samples import Floats

# One tail must be this many times as long as the other, on at least so many rows.
_LEAST_RATIO, _LEAST_ROWS = 1.5, 100
# Within this share of the median's distance from the origin, the logarithm gives way to a line.
_KNEE = 0.1


@dataclass(frozen=True, eq=False)
class Skew:
    """The second output is arcsinh((y - `origin`) / `knee`) times `scale`.

    Attributes:
        ends: Its least and largest value. Beyond, the way back goes on in a straight line.
        blend: Weighs the fit of y and the one that comes back from the logarithm.
    """

    origin: float
    knee: float
    scale: float
    ends: Floats
    blend: Blend | None = None

    @classmethod
    def of(cls, training: Training) -> "Skew | None":
        """The one that gives both tails the same length; None unless there is one skewed output."""
        y = training.y
        if y.shape[1:] != (1,) or len(y) < _LEAST_ROWS:
            return None
        low, median, high = np.quantile(y, [0.05, 0.5, 0.95])
        shorter, longer = sorted([median - low, high - median])
        if shorter <= 1e-3 * longer or longer < _LEAST_RATIO * shorter:
            return None
        distance = shorter * longer / (low + high - 2 * median)
        origin, knee = median - distance, _KNEE * abs(distance)
        logs = np.arcsinh((y - origin) / knee)
        scale = y.std() / logs.std()
        return cls(origin, knee, scale, scale * np.array([logs.min(), logs.max()]))

    def logged(self, training: Training) -> Training:
        """The rows with the second output alone, on which the kernel and the ridge are learned."""
        return training._replace(y=self.scale * np.arcsinh((training.y - self.origin) / self.knee))

    def weighed(self, left_out: Floats, loss: Loss) -> "Skew":
        """With the blend that suits these predictions of both outputs, under the loss in y."""
        parts = self._parts(left_out)
        # The way back gives about a median, so that part's own mean is taken out.
        centres = [loss.constant, np.average(parts[1], 0, loss.weights[:, 0])]
        blend = Blend.of([p - c for p, c in zip(parts, centres, strict=True)], loss, loss.constant)
        return replace(self, blend=blend._replace(bias=blend.bias - blend.weights @ centres))

    def __call__(self, fitted: Floats) -> Floats:
        """The prediction of y, from those of both outputs."""
        assert self.blend
        return self.blend(self._parts(fitted))

    def _parts(self, fitted: Floats) -> list[Floats]:
        inside = fitted[:, 1:].clip(*self.ends) / self.scale
        beyond = np.cosh(inside) * (fitted[:, 1:] / self.scale - inside)
        return [fitted[:, :1], self.origin + self.knee * (np.sinh(inside) + beyond)]
