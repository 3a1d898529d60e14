"""The weights of a model's parts, from what each predicts for rows that it has not seen."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from kernellearn.regression.losses import Loss
from kernellearn.samples import Floats

# How firmly the weights keep to equal shares, their sum to 1, and the biases to 0, in rows' worth.
_SHARE_PRIOR, _SUM_PRIOR, _BIAS_PRIOR = 10.0, 10.0, 1.0


class Blend(NamedTuple):
    """A score is `bias` plus the parts, each times its one of the `weights`."""

    weights: Floats
    bias: Floats

    @classmethod
    def of(cls, parts: list[Floats], loss: Loss, constant: Floats) -> "Blend":
        """The likeliest one. The parts are what each adds to the `constant` scores."""
        stacked, count = np.stack(parts, axis=-1), len(parts)
        noise = 1.0
        if not loss.are_classes:
            # What counts is the size of the errors where the parts disagree, which may be far more.
            squares = min(((loss.outputs - constant - part) ** 2 for part in parts), key=np.sum)
            noise = max(np.average(squares, None, loss.weights * stacked.var(-1) + 1e-100), 1e-14)
        centre = np.append(np.full(count, 1 / count), constant)
        prior = np.diag(np.repeat([_SHARE_PRIOR, _BIAS_PRIOR], [count, len(constant)]))
        prior[:count, :count] += _SUM_PRIOR

        def cost(place: Floats) -> tuple[float, Floats]:
            scores, pull = stacked @ place[:count] + place[count:], prior @ (place - centre)
            errors = loss.slopes(scores)[0] / noise
            slope = pull - np.append(np.tensordot(errors, stacked), errors.sum(axis=0))
            return float(loss(scores) / noise + pull @ (place - centre) / 2), slope

        # Left-out rows pull a mean away from themselves, so numbers keep theirs.
        bounds: list[tuple[float | None, float | None]] = [(0, None)] * count + [
            (None, None) if loss.are_classes else (c, c) for c in constant
        ]
        found = minimize(cost, centre, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-12).x
        return cls(found[:count], found[count:])

    def __call__(self, parts: list[Floats]) -> Floats:
        return np.asarray(self.bias + sum(w * p for w, p in zip(self.weights, parts, strict=True)))
