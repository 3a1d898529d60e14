"""How well a steady series, or one that wanders, accounts for a column's slow swings.

Noise hides a random walk from one row to the next, but not at the lowest frequencies. A column's
cosine coefficients there are nearly independent and normal, with variances that each kind of series
predicts (Müller and Watson, "Testing Models of Low-Frequency Variability"). So the kinds can be
weighed by their likelihoods, each averaged over a grid of its spectra.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.resampling.series import Series
from kernellearn.samples import Floats, Indices

# A frequency counts the half waves in the longest piece.
_FREQUENCIES = 48
# A series' turnover is its rows times one less its autocorrelation: about how often it forgets its
# past. Blocks need 16 or more.
_STEADY_TURNOVERS, _SLOW_TURNOVERS, _BRISK = (20, 28, 40, 56, 90, 200), (0, 7), 50
# Each level of white noise beside an autoregression's peak, with its prior weight.
_NOISES = {0: 0.55, 0.03: 0.15, 0.12: 0.17, 0.5: 0.13}
_SEASONS = (3, 4, 5, 6, 8, 10, *range(12, _FREQUENCIES + 1, 3))
# A walk's power at the lowest frequency, as a multiple of the steady part's.
_STRENGTHS = (4, 16, 64, 400, 10_000)
# What it costs, in log likelihood, to put the gap between two samples down to a real shift. A walk
# must be plain to see before it may claim a gap that it could not have made.
_SHIFT_IF_STEADY, _SHIFT_IF_WANDERING = 1.5, 8.0


class Spectrum(NamedTuple):
    """Sums of squared cosine coefficients, and how many each sum holds.

    Both arrays are by frequency, piece and column. Frequency 0 holds the gaps between the pieces.

    Attributes:
        rows: Those of the longest piece, up to as many as make a difference to the spectra.
    """

    power: Floats
    counts: Floats
    rows: int

    @classmethod
    def of(cls, series: Series) -> "Spectrum":
        """The spectrum of each piece about its own mean."""
        rows = int(series.lengths.max())
        power = np.zeros((1 + _FREQUENCIES, len(series.starts), series.values.shape[1]))
        counts = np.zeros_like(power)
        for at, values in enumerate(series.pieces()):
            length = len(values)
            waves = np.arange(1, min(length - 1, _FREQUENCIES * length // rows) + 1)
            sums = np.fft.rfft(values - values.mean(axis=0), 2 * length, axis=0)[waves]
            cosines = (sums * np.exp(-0.5j * np.pi * waves / length)[:, None]).real
            frequencies = (2 * waves * rows + length) // (2 * length)
            power[frequencies, at] = 2 * cosines**2 / length
            # A piece in which a column is constant says nothing of its memory.
            counts[frequencies, at] = (values != values[0]).any(axis=0)
        return cls(power, counts, min(rows, 4 * _FREQUENCIES))

    def pooled(self, gaps: Floats | None = None) -> "Spectrum":
        """All pieces as one. `gaps` has each column's sum of squares between means, or 0."""
        power, counts = (one.sum(axis=1, keepdims=True) for one in (self.power, self.counts))
        if gaps is not None:
            power[0], counts[0] = gaps, (self.power.shape[1] - 1) * (gaps > 0)
        return Spectrum(power, counts, self.rows)

    def of_columns(self, columns: Indices) -> "Spectrum":
        """The spectrum of some columns."""
        return Spectrum(self.power[:, :, columns], self.counts[:, :, columns], self.rows)

    def swings(self) -> Floats:
        """For each column, the power of its slowest waves as a multiple of the usual power."""
        power, counts, _ = self.pooled()
        means = power[1 : self.rows, 0] / np.maximum(counts[1 : self.rows, 0], 1)
        return np.asarray(means[:3].max(axis=0) / (np.median(means, axis=0) + 1e-200))

    def as_steady(self) -> Floats:
        """By piece and column, the log likelihood of a series that forgets its past."""
        return self._evidence(_kinds(self.rows)[0], _SHIFT_IF_STEADY)

    def as_brisk(self) -> Floats:
        """The same, if it must forget quickly.

        Any fit takes up some of a walk's swings, so a change is believed only if it leaves this.
        """
        return self._evidence(_kinds(self.rows)[1], _SHIFT_IF_STEADY)

    def as_wandering(self) -> Floats:
        """The same for a steady series with a walk added."""
        return self._evidence(_kinds(self.rows)[2], _SHIFT_IF_WANDERING)

    def _evidence(self, kind: "_Kind", shift: float) -> Floats:
        """The log of the mean likelihood of a kind's spectra, each at its best scale."""
        power, counts = (
            one.reshape(len(one), -1).astype(np.float32) for one in (self.power, self.counts)
        )
        count = counts[1:].sum(axis=0)
        scales = kind.inverses[:, 1:] @ power[1:] / np.maximum(count, 1) + 1e-30
        logs = kind.priors - (kind.logs[:, 1:] @ counts[1:] + count * np.log(scales)) / 2
        if (gaps := counts[0]).any():
            variances = scales / kind.inverses[:, :1]
            by_chance = gaps * np.log(variances) + power[0] / variances
            shifted = gaps * (np.log(variances + power[0] / gaps.clip(1)) + 1) + 2 * shift
            logs -= np.minimum(by_chance, shifted) / 2
        best = logs.max(axis=0)
        sums = np.exp((logs - best).clip(-50)).sum(axis=0, dtype=np.float64)
        return np.reshape(best + np.log(sums), self.power.shape[1:])


class _Kind(NamedTuple):
    """Spectra, one in each row, and the logs of their prior weights."""

    inverses: NDArray[np.float32]
    logs: NDArray[np.float32]
    priors: NDArray[np.float32]

    @classmethod
    def of(cls, spectra: Floats, weights: Floats) -> "_Kind":
        return cls(
            *(
                one.astype(np.float32)
                for one in (1 / spectra, np.log(spectra), np.log(weights)[:, None])
            )
        )


@lru_cache(maxsize=8)
def _kinds(rows: int) -> tuple[_Kind, _Kind, _Kind]:
    """The steady spectra for so many rows, the brisk ones among them, and those that wander."""
    frequencies = np.arange(1 + _FREQUENCIES)
    squares = (2 * rows * np.sin(np.pi / 2 * np.minimum(frequencies / rows, 1))) ** 2
    # The gap between two stretches of a walk varies as much as a wave of this frequency would.
    squares[0] = 3

    kinds = [(np.ones(len(squares)), 0.3, True)]
    kinds += [
        (
            noise + 1 / (1 + squares / turnover**2),
            0.6 * weight / len(_STEADY_TURNOVERS),
            turnover > _BRISK,
        )
        for turnover in _STEADY_TURNOVERS
        for noise, weight in _NOISES.items()
    ]
    kinds += [
        (1 + height / (1 + (frequencies - season) ** 2), 0.05 / len(_SEASONS), season > _BRISK / 4)
        for season in _SEASONS
        for height in (40, 1000)
    ]
    steady, weights, is_brisk = map(np.array, zip(*kinds, strict=True))
    walks = np.array([
        strength * (turnover**2 + squares[1]) / (turnover**2 + squares)
        for turnover in _SLOW_TURNOVERS
        for strength in _STRENGTHS
    ])  # fmt: skip
    wandering = (steady + walks[:, None] * steady[:, 1:2]).reshape(-1, len(squares))
    return (
        _Kind.of(steady, weights),
        _Kind.of(steady[is_brisk], weights[is_brisk]),
        _Kind.of(wandering, np.tile(weights / len(walks), len(walks))),
    )
