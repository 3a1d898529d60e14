"""From least-squares scores to probabilities, fitted on the scores of rows that were left out."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from kernellearn.samples import Floats, Indices

# The slopes that are assumed until the rows say otherwise, and how firmly, in rows' worth.
_USUAL_SLOPES, _SLOPE_PRIOR, _BIAS_PRIOR = np.array([2.0, 0.5, 0.0]), 0.2, 1.0
# On about so few rows, leaving one out misleads: its class becomes the rarer one.
_TOO_FEW = 10
# A score keeps some say however badly it did, so that the rows are still ranked.
_LEAST_SLOPE = 0.1
_KNEE = 0.03


@dataclass(frozen=True, eq=False)
class Calibration:
    """A class's logit is slopes · (s, log s, d) + its bias, where s is its score.

    A score estimates a probability, so its logarithm is the natural logit. But it can pass 0 and
    1, and then the score itself says how far. Among three or more classes, the other classes'
    scores tell something too, which the linear discriminant d sums up.

    Attributes:
        means: Each class's typical scores, in a row.
        precision: The inverse of the scores' covariance within a class.
    """

    slopes: Floats
    biases: Floats
    means: Floats
    precision: Floats

    @classmethod
    def of(cls, scores: Floats, codes: Indices, weights: Floats) -> "Calibration":
        """The one with the least log loss, in which `weights` have a mean of 1."""
        count, classes = scores.shape
        own = np.eye(classes)[codes]
        means, precision, without = _class_means(scores, own, weights)
        discriminants = _discriminants(scores, means, precision)
        # A row must not vouch for itself through its class's mean.
        discriminants[own > 0] = np.vecdot(without @ precision, scores - without / 2)
        shapes = _shapes(scores, discriminants)
        # As in Platt's method, slightly softened labels keep the slopes finite without errors.
        doubt = 1 / (count + classes)
        wanted = (1 - doubt) * own + doubt / classes
        centre = np.concatenate([_USUAL_SLOPES, np.zeros(classes)])
        prior = np.repeat([_SLOPE_PRIOR, _BIAS_PRIOR], [3, classes]) + (_TOO_FEW / count) ** 4

        def loss(parameters: Floats) -> tuple[float, Floats]:
            logs = log_softmax(shapes @ parameters[:3] + parameters[3:], axis=1)
            excess, away = weights[:, None] * (np.exp(logs) - wanted), parameters - centre
            slope = np.concatenate([np.tensordot(excess, shapes), excess.sum(axis=0)])
            return prior @ away**2 / 2 - weights @ np.vecdot(wanted, logs), slope + prior * away

        bounds = [(_LEAST_SLOPE, None), (0, None), (0, None)] + [(None, None)] * classes
        best = minimize(loss, centre, jac=True, method="L-BFGS-B", bounds=bounds).x
        return cls(best[:3], best[3:], means, precision)

    def __call__(self, scores: Floats) -> Floats:
        """The logarithm of each class's probability."""
        shapes = _shapes(scores, _discriminants(scores, self.means, self.precision))
        return np.asarray(log_softmax(shapes @ self.slopes + self.biases, axis=1))


def _class_means(scores: Floats, own: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """The classes' mean scores, their precision, and each row's class mean without that row."""
    classes, shares = own.shape[1], weights / weights.sum()
    # A class's only row, left out, says nothing of that class's scores.
    weights = weights * (own @ own.sum(axis=0) > 1)
    hit = shares @ np.vecdot(own, scores)
    # Each class starts with one typical row, so that a class of one row has a mean without it.
    typical = np.where(np.eye(classes), hit, (1 - hit) / (classes - 1))
    sums, sizes = typical + (own.T * weights) @ scores, 1 + own.T @ weights[:, None]
    without = (own @ sums - weights[:, None] * scores) / (own @ sizes - weights[:, None])
    residuals = scores - without
    covariance = (residuals.T * shares) @ residuals
    # Scores sum to about 1, so the covariance is singular until it is shrunk to its diagonal.
    precision = np.linalg.inv((covariance + np.diag(covariance.diagonal() + 1e-6)) / 2)
    # Without a signal, a row that is left out scores least in its own class. New rows would not.
    is_telling = classes > 2 and hit > np.sum((shares @ own) ** 2)
    return sums / sizes, precision * is_telling, without


def _discriminants(scores: Floats, means: Floats, precision: Floats) -> Floats:
    directions = means @ precision
    return np.asarray(scores @ directions.T - np.vecdot(directions, means) / 2)


def _shapes(scores: Floats, discriminants: Floats) -> Floats:
    """Each score, the logarithm of a smooth version of max(score, 0), and a tamed discriminant."""
    return np.stack([scores, np.arcsinh(scores / (2 * _KNEE)), np.arcsinh(discriminants / 4)], -1)
