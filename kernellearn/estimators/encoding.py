"""The two ways in which the default kernel sees a column: by its values, and by its ranks."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kernellearn.columns.encoding import Encoding
from kernellearn.columns.for_models import UNSEEN
from kernellearn.samples import Floats, Indices, Sample

# The commonest categories of a column get a column each. The others are only told apart.
_MOST_LEVELS = 32
_MOST_KNOTS = 4096
# Beyond this many mean deviations from the median, a value counts about by its logarithm.
_TAIL = 2.0


class _Numbers(NamedTuple):
    """A column of numbers, with its tails drawn in. A blank stands at the median."""

    source: int
    median: float
    unit: float
    knots: Floats
    midranks: Floats

    @classmethod
    def of(cls, source: int, present: Floats) -> "_Numbers":
        knots, counts = np.unique(present, return_counts=True)
        midranks = (counts.cumsum() - counts / 2) / len(present)
        kept = np.linspace(0, len(knots) - 1, min(len(knots), _MOST_KNOTS)).astype(np.intp)
        median = float(np.median(present))
        deviations = np.abs(present - median)
        # A few wild values must not set the unit, or all others would look alike.
        cap = 10 * np.quantile(deviations[deviations > 0], 0.9, method="lower")
        unit = _TAIL * float(np.minimum(deviations, cap).mean())
        return cls(source, median, unit, knots[kept], midranks[kept])

    def look(self, column: Floats) -> tuple[Floats, Floats]:
        filled = np.where(np.isnan(column), self.median, column)
        with np.errstate(over="ignore"):
            units = ((filled - self.median) / self.unit).clip(-1e100, 1e100)
        return np.arcsinh(units), np.interp(filled, self.knots, self.midranks)


class _Indicator(NamedTuple):
    """Whether a cell holds one category or, with a `level` of NaN, is blank."""

    source: int
    level: float

    def look(self, column: Floats) -> tuple[Floats, Floats]:
        found = np.isnan(column) if np.isnan(self.level) else column == self.level
        # The midranks of any two values are a half apart.
        return found.astype(np.float64), found / 2


class _Codes(NamedTuple):
    """A column of many categories. Their codes stand in for ranks, and they have no values."""

    source: int
    repeated: Floats

    def look(self, column: Floats) -> tuple[Floats, Floats]:
        return np.zeros(len(column)), np.where(np.isin(column, self.repeated), column, UNSEEN)


_Feature = _Numbers | _Indicator | _Codes


@dataclass(frozen=True, eq=False)
class Scores:
    """Turns raw rows into features: first all their standardised values, then all their ranks."""

    encoding: Encoding
    features: tuple[_Feature, ...]
    means: Floats
    spreads: Floats

    @classmethod
    def of(cls, encoding: Encoding, numbers: Floats) -> "Scores":
        """Fit it to the training rows, as the `encoding` gave them."""
        features: list[_Feature] = []
        for at, kind in enumerate(encoding.kinds):
            present = numbers[~np.isnan(numbers[:, at]), at]
            if 0 < len(present) < len(numbers):
                features.append(_Indicator(at, np.nan))
            if len(present) and present.min() < present.max():
                features += (
                    _categories(at, present) if kind == "category" else [_Numbers.of(at, present)]
                )
        # If every column is constant, one feature that is always 0 stands for them.
        features = features or [_Indicator(0, np.inf)]
        values = (feature.look(numbers[:, feature.source])[0] for feature in features)
        means, spreads = np.array([(column.mean(), column.std()) for column in values]).T
        return cls(encoding, tuple(features), means, np.where(spreads > 0, spreads, 1.0))

    def encode(self, numbers: Floats) -> Sample:
        """The features of rows that the `encoding` gave."""
        encoded = np.empty((len(numbers), 2, len(self.features)))
        for at, feature in enumerate(self.features):
            encoded[:, 0, at], encoded[:, 1, at] = feature.look(numbers[:, feature.source])
        encoded[:, 0] -= self.means
        encoded[:, 0] /= self.spreads
        return Sample(encoded.reshape(len(numbers), -1))

    def __call__(self, points: Sample) -> Sample:
        return self.encode(points.read_by(self.encoding).cells)


def _categories(source: int, present: Floats) -> list[_Feature]:
    levels, counts = np.unique(present, return_counts=True)
    # A category that was seen only once teaches no more than noise does.
    repeated: Indices = np.argsort(-counts, kind="stable")[: np.sum(counts > 1)]
    shown = repeated[: 1 if len(levels) == 2 else _MOST_LEVELS]
    features: list[_Feature] = [_Indicator(source, level) for level in levels[shown]]
    if len(repeated) > _MOST_LEVELS:
        features.append(_Codes(source, levels[repeated]))
    return features
