"""Fisher's scoring for a Gaussian likelihood, under a standard normal prior on its parameters.

The likelihood is given by each row's error given the rows before it, and that error's variance.
Their derivatives give both the gradient and the expected curvature (Harvey, "Forecasting,
Structural Time Series Models and the Kalman Filter"). They are taken by finite differences, so
a new kernel needs no derivatives of its own.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kernellearn.samples import Floats

_NUDGE = 1e-3
_MOST_STEPS, _REACH = 60, 1.5
_DAMPINGS = np.append(0, np.logspace(-5, 5, 61))
# A step that promises less than this, in log likelihood, is not taken.
_LEAST_GAIN = 0.02
# A climb is given up when this many times the next step's promise would not reach its goal.
_OPTIMISM = 4


class Innovations(NamedTuple):
    """The rows' errors in deviations, with a column for each output, and their log variances."""

    standard: Floats
    log_variances: Floats

    @property
    def log_likelihood(self) -> float:
        """The log density of all rows."""
        volume = self.log_variances.sum() + len(self.standard) * math.log(2 * math.pi)
        return -float(np.vdot(self.standard, self.standard) + self.standard.shape[1] * volume) / 2


class Summit(NamedTuple):
    """Where a climb has ended.

    Attributes:
        evidence: The log likelihood with the parameters integrated out, by Laplace's method.
    """

    place: Floats
    evidence: float


def climb(
    errors_at: Callable[[Floats], Innovations | None], start: Floats, goal: float = -math.inf
) -> Summit:
    """The likeliest parameters near `start`. `errors_at` gives None where it cannot tell.

    The climb ends early if its evidence is plainly going to stay below `goal`.
    """
    place, here = start, errors_at(start)
    if here is None:
        return Summit(start, -math.inf)
    height = here.log_likelihood - start @ start / 2
    for step in range(_MOST_STEPS):
        gradient, curvature = _derivatives(errors_at, place, here)
        bends, axes = np.linalg.eigh(curvature)
        slopes, bends = axes.T @ gradient, bends.clip(1)
        promise, penalty = slopes @ (slopes / bends) / 2, np.log(bends).sum() / 2
        if promise < _LEAST_GAIN or (step and height - penalty + _OPTIMISM * promise + 1 < goal):
            break
        # Ever more damped, the moves get shorter and turn towards the gradient.
        moves = slopes / (bends + _DAMPINGS[:, None] * np.linalg.norm(slopes)) @ axes.T
        lengths = np.linalg.norm(moves, axis=1)
        for share in (1, 0.4, 0.1, 0.02):
            trial = place + moves[np.argmax(lengths <= share * min(lengths[0], _REACH))]
            if (there := errors_at(trial)) and there.log_likelihood - trial @ trial / 2 > height:
                break
        else:
            break
        gain = there.log_likelihood - trial @ trial / 2 - height
        place, here, height = trial, there, height + gain
        if gain < _LEAST_GAIN:
            break
    return Summit(place, float(height - penalty))


def _derivatives(
    errors_at: Callable[[Floats], Innovations | None], place: Floats, here: Innovations
) -> tuple[Floats, Floats]:
    """The log posterior's gradient, and minus its expected second derivatives."""
    count, outputs = here.standard.shape
    nudged = [errors_at(other) or here for other in place + _NUDGE * np.eye(len(place))]
    errors = (np.array([other.standard for other in nudged]) - here.standard) / _NUDGE
    spreads = (np.array([other.log_variances for other in nudged]) - here.log_variances) / _NUDGE
    gradient = -np.tensordot(errors, here.standard) - outputs / 2 * spreads.sum(axis=1) - place
    # An error in deviations moves with its variance too. What is left is the move of its mean.
    means = (errors + spreads[:, :, None] * here.standard / 2).reshape(len(place), count * outputs)
    return gradient, means @ means.T + outputs / 2 * spreads @ spreads.T + np.eye(len(place))
