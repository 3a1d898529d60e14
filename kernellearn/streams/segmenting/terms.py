"""The terms that a series may hold, in the cosines that diagonalise its noise."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.fft import idct

from kernellearn.arrays import Floats
from kernellearn.streams import noise

BREAKS = ("step", "bend")
_MOMENTA = (0.3, 0.6)
# The prior chance that the noise is a random walk.
_WALK = 0.2


class Term(NamedTuple):
    """A "step" or a "bend" at a row, the "trend", or a "season" of so many cycles a row."""

    kind: str
    place: float = 0

    @property
    def is_break(self) -> bool:
        """Whether it is a change."""
        return self.kind in BREAKS


TREND = Term("trend")


class CosineSeries:
    """A series as its cosines. The first, its mean, is left out.

    Attributes:
        precisions: For each kind of noise, one over each cosine's variance.
        carries: Each kind's autoregressive coefficient.
        sizes: For steps and for bends, the weighted sum of squares by kind of noise and place.
    """

    def __init__(self, values: Floats) -> None:
        self.count, self.times = len(values), np.arange(len(values))
        self.values = values / (values.std() or 1)
        self.target = noise.cosines(self.values)[1:]
        self.precisions, self.carries, self.sizes = _noises(self.count)
        is_walk = self.carries > 0.995
        self.log_prior = np.log(
            np.where(is_walk, _WALK / is_walk.sum(), (1 - _WALK) / len(is_walk))
        )
        self._columns: dict[Term, Floats] = {}

    def columns(self, term: Term) -> Floats:
        """A term's regressors."""
        if term not in self._columns:
            place = np.array([term.place])
            self._columns[term] = (
                self.waves(place)[0].T
                if term.kind == "season"
                else _shapes(term.kind, place, self.count)
            )
        return self._columns[term]

    def waves(self, frequencies: Floats) -> Floats:
        """For each frequency, the two regressors of a season, as rows."""
        angles = 2 * np.pi * frequencies * self.times[:, None, None]
        return noise.cosines(np.hstack([np.cos(angles), np.sin(angles)]))[1:].T

    def matches(self, kind: str, rows: Floats) -> Floats:
        """The product of each of some rows of cosines with a step, or a bend, at each place."""
        sums = np.cumsum(in_time(rows)[..., ::-1], axis=-1)
        return (sums if kind == "step" else np.cumsum(sums, axis=-1) / self.count)[..., ::-1]

    def price(self, term: Term) -> float:
        """What a term must add to twice the log likelihood."""
        search = 2 * np.log(self.count)
        return float(
            {"trend": 4, "season": search + 6, "step": search + 3, "bend": search}[term.kind]
        )


def in_time(cosines: Floats) -> Floats:
    """The series, with a mean of 0, that has these cosines along the last axis."""
    means = np.zeros((*cosines.shape[:-1], 1))
    return np.asarray(idct(np.concatenate([means, cosines], axis=-1), norm="ortho"))


def _shapes(kind: str, places: Floats, count: int) -> Floats:
    """The cosines of a step at each place, or else of a bend. The trend is a bend at the start."""
    since = np.maximum(np.arange(1.0, count + 1)[:, None] - places, 0)
    return noise.cosines(np.sign(since) if kind == "step" else since / count)[1:]


@lru_cache(maxsize=8)
def _noises(count: int) -> tuple[Floats, Floats, dict[str, Floats]]:
    """Those of noise.py, and smoother ones whose moves carry over too."""
    plain, is_pure = noise.spectra(count)[:, 1:], noise.SHARE[:, 0] == 1
    waves = np.cos(np.pi * np.arange(1, count) / count)
    smooth = [plain[is_pure] / (1 - 2 * m * waves + m**2) for m in _MOMENTA]
    powers = np.vstack([plain, *smooth])
    # At this scale, every kind of noise has innovations of variance 1.
    precisions = np.exp(np.log(powers).mean(axis=1, keepdims=True)) / powers
    carries = np.concatenate([noise.CARRY[:, 0], *[noise.CARRY[is_pure, 0]] * len(smooth)])
    places = np.arange(float(count))
    sizes = {kind: precisions @ _shapes(kind, places, count) ** 2 for kind in BREAKS}
    return precisions, carries, sizes
