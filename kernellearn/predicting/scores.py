"""How good some predictions were: their errors, their intervals and their probabilities."""

from typing import Any, NamedTuple

import numpy as np

from kernellearn.arrays import Floats, Indices

_FIFTHS, _BINS = 5, 10
_LEAST_PROBABILITY = 1e-6


class PredictedAmounts(NamedTuple):
    """Numbers `y`, and what was predicted for them."""

    y: Floats
    means: Floats
    lows: Floats
    highs: Floats

    def scores(self) -> dict[str, float | None]:
        """The root mean square error, the mean absolute error and R²."""
        errors, variance = self.y - self.means, self.y.var()
        return {
            "rmse": float(np.sqrt(np.mean(errors**2))),
            "mae": float(np.mean(np.abs(errors))),
            "r2": float(1 - np.mean(errors**2) / variance) if variance else None,
        }

    def trust(self) -> dict[str, Any]:
        """The intervals' coverage, in all and from the lowest predictions up, and their width."""
        covered = (self.lows <= self.y) & (self.y <= self.highs)
        fifths = np.array_split(covered[np.argsort(self.means, kind="stable")], _FIFTHS)
        return {
            "coverage": float(covered.mean()),
            "coverage_by_fifth": [float(part.mean()) for part in fifths if len(part)],
            "median_width": float(np.median(self.highs - self.lows)),
        }


class Chances(NamedTuple):
    """The codes `y` of classes, and the probabilities that were predicted for each class."""

    y: Indices
    probabilities: Floats

    def scores(self) -> dict[str, float | None]:
        """The accuracy and the log loss."""
        own = self.probabilities[np.arange(len(self.y)), self.y]
        return {
            "accuracy": float(np.mean(self.probabilities.argmax(axis=1) == self.y)),
            "log_loss": float(-np.mean(np.log(own.clip(_LEAST_PROBABILITY)))),
        }

    def trust(self) -> dict[str, Any]:
        """How often the likeliest class was right, in each tenth of the scale of its probability.

        The calibration error is the mean gap between the two, over the rows.
        """
        sure, right = self.probabilities.max(axis=1), self.probabilities.argmax(axis=1) == self.y
        bins = (sure * _BINS).astype(np.intp).clip(max=_BINS - 1)
        counts, said, seen = (np.bincount(bins, part) for part in (None, sure, right))
        return {
            "calibration_error": float(np.abs(said - seen).sum() / len(sure)),
            "confidence": float(sure.mean()),
            "reliability": [
                {"rows": int(count), "confidence": float(a / count), "accuracy": float(b / count)}
                for count, a, b in zip(counts, said, seen, strict=True)
                if count
            ],
        }
