"""A family of kernels over time, for noise that may remember its past.

Each member is white noise plus an autoregression. A short series cannot tell them apart, and the
wrong one makes a long excursion look like a change. So none is chosen: each is weighed by its
evidence. Cosines nearly diagonalise them all, which makes that cheap (Whittle's likelihood).
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np
from scipy.fft import dct

from kernellearn.arrays import Floats, Indices, Mask

_CARRIES = (0.3, 0.5, 0.65, 0.8, 0.9, 0.96, 0.99, 0.999)
_SHARES = (0.05, 0.15, 0.35, 0.65, 0.9, 0.98, 1.0)
# What moves by less than this a step, against the white noise, is a drift and no noise.
_LEAST_MOVE = 0.015
_MEMBERS = [(c, s) for c, s in product(_CARRIES, _SHARES) if s * (1 - c) > _LEAST_MOVE * (1 - s)]
CARRY, SHARE = np.array([(0.0, 0.0), *_MEMBERS]).T[:, :, None]
"""Each member's autoregressive coefficient, and that part's share of the variance, as columns."""

_EM_STEPS = 30
# To each kind, what holds among all series is worth so many of its own.
_KIN = 8


def cosines(values: Floats) -> Floats:
    """The orthonormal cosine transform of each column."""
    return np.asarray(dct(values, norm="ortho", axis=0))


@lru_cache(maxsize=16)
def spectra(count: int) -> Floats:
    """For each member, the variance of each of the `cosines` of so many values."""
    waves = np.cos(np.pi * np.arange(count) / count)
    slow = (1 - CARRY**2) / (1 - 2 * CARRY * waves + CARRY**2)
    # No cosine can hold more than the whole series' variance.
    return np.asarray(1 - SHARE + SHARE * np.minimum(slow, count))


def normalised(log_weights: Floats) -> Floats:
    """Weights that add up to 1 along the first axis."""
    weights = np.exp(log_weights - log_weights.max(axis=0))
    return np.asarray(weights / weights.sum(axis=0))


def shared_priors(
    log_evidence: Floats, prior: Floats, strength: float, kinds: Indices, counted: Mask
) -> Floats:
    """For each series, how common each model is among all and among its kind (empirical Bayes).

    Args:
        log_evidence: Models by series.
        prior: What is believed without them.
        strength: How many series that belief is worth. It keeps every model possible.
        kinds: Each series' kind, from 0.
        counted: The series that may speak for others.
    """

    def shares_among(evidence: Floats, belief: Floats, worth: float) -> Floats:
        shares = belief
        for _ in range(_EM_STEPS):
            counts = shares * (evidence @ (1 / (shares @ evidence))) + worth * belief
            shares = counts / counts.sum()
        return shares

    evidence = normalised(log_evidence[:, counted])
    overall, own = shares_among(evidence, prior, strength), kinds[counted]
    shares = [
        shares_among(evidence[:, own == kind], overall, _KIN) for kind in range(kinds.max() + 1)
    ]
    return np.transpose(shares)[:, kinds]


def memory_prior(white: float) -> Floats:
    """A prior over the members that gives this chance to no memory at all.

    The coefficient is seldom close to 1, so a series must itself show that it is nearly a walk.
    """
    weights = np.minimum(1 - CARRY[1:, 0], 0.15) ** 1.5
    return np.append(white, (1 - white) * weights / weights.sum())


@dataclass(frozen=True)
class Noise:
    """How well each member fits each of some series, given their residuals from a regression.

    Attributes:
        log_evidence: Members by series.
        variances: The same for the fitted variance.
        leverages: The share of each cosine that the regression took.
    """

    log_evidence: Floats
    variances: Floats
    leverages: Floats

    @classmethod
    def of(cls, residuals: Floats, basis: Floats) -> "Noise":
        """Fit it to the columns of `residuals`. The regressors' `basis` is orthonormal."""
        leverages = np.sum(cosines(basis) ** 2, axis=1)
        powers, free = spectra(len(residuals)), 1 - leverages
        variances = (1 / powers) @ cosines(residuals) ** 2 / free.sum()
        fit = free.sum() * np.log(variances + 1e-300) + (np.log(powers) @ free)[:, None]
        return cls(-fit / 2, variances, leverages)

    def autocovariances(self, lags: int, ahead: int) -> Floats:
        """Members by lags from 0, for residuals this far `ahead` of the last one that was fitted.

        They include the regression's error, but not what is so slow that its constant took it.
        """
        count, steps = len(self.leverages), np.arange(lags)
        waves = np.cos(np.pi * np.outer(np.arange(count), steps) / count)
        error = (spectra(count) * self.leverages) @ waves / count
        slow = CARRY**steps - 2 * CARRY ** (ahead + count / 2)
        return np.asarray((1 - SHARE) * (steps == 0) + SHARE * slow + error)
