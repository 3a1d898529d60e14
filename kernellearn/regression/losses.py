"""What a fit's scores are judged by: squared errors for numbers, and the log loss for classes."""

from dataclasses import dataclass

import numpy as np

from kernellearn.regression.training import Training
from kernellearn.samples import Floats, Indices


@dataclass(frozen=True, eq=False)
class Loss:
    """The weighted loss on some rows.

    For classes a score is a logit. Of two classes only the second has one, its log odds.
    """

    outputs: Floats
    weights: Floats
    are_classes: bool

    @classmethod
    def of(cls, training: Training) -> "Loss":
        """On all training rows."""
        return cls(training.outputs, training.weights[:, None], training.are_classes)

    def on(self, rows: Indices) -> "Loss":
        """On some of the rows."""
        return Loss(self.outputs[rows], self.weights[rows], self.are_classes)

    @property
    def constant(self) -> Floats:
        """The best scores that are the same for all rows."""
        mean: Floats = np.average(self.outputs, 0, self.weights[:, 0])
        if not self.are_classes:
            return mean
        mean = mean.clip(1e-12, 1 - 1e-12)
        return np.log(mean / (1 - mean) if len(mean) == 1 else mean)

    def __call__(self, scores: Floats) -> float:
        """The sum over the rows."""
        if not self.are_classes:
            return float(np.sum(self.weights * (scores - self.outputs) ** 2) / 2)
        return -float(np.sum(self.weights * by_class(self.outputs) * log_probabilities(scores)))

    def slopes(self, scores: Floats) -> tuple[Floats, Floats]:
        """Minus the derivative in each score, and the second derivative."""
        if not self.are_classes:
            return self.weights * (self.outputs - scores), self.weights
        # This runs for every tree, so it reuses its arrays.
        shares = scores.clip(-40, 40)
        np.exp(shares, out=shares)
        shares /= 1 + shares if scores.shape[1] == 1 else shares.sum(axis=1, keepdims=True)
        slopes, masses = self.outputs - shares, 1 - shares
        slopes *= self.weights
        shares *= self.weights
        masses *= shares
        return slopes, masses


def by_class(shares: Floats) -> Floats:
    """A column for each class. Of two classes, only the second was fitted."""
    return np.hstack([1 - shares, shares]) if shares.shape[1] == 1 else shares


def log_probabilities(scores: Floats) -> Floats:
    """The logarithm of each class's probability."""
    if scores.shape[1] == 1:
        return -np.logaddexp(0, scores * [1, -1])
    shifted = scores - scores.max(axis=1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))


def as_scores(logs: Floats) -> Floats:
    """The scores that have these `log_probabilities`."""
    return logs[:, 1:] - logs[:, :1] if logs.shape[1] == 2 else logs
