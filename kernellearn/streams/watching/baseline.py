"""How a channel varies over ordinary batches, and when a run of later ones is too unusual.

The calendar and the last batch foretell part of a value. The rest, in units of its usual size, is
turned into a normal score. The evidence is the mean score of the last few batches over its limit,
which is a window-limited likelihood ratio (Lai, "Sequential Changepoint Detection in Quality
Control and Dynamical Systems").
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import log_ndtr, ndtr, ndtri

from kernellearn.arrays import Floats, Indices, Mask
from kernellearn.streams.noise import SHARE, Noise, memory_prior, normalised, shared_priors
from kernellearn.streams.watching.tails import Tails

WINDOWS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64])
WANDERS = 0.5
"""A channel wanders if more than this share of its deviation carries over to the next batch."""
# Windows overlap, so together they cross a limit only as often as 4.5 separate tests would. The
# rest is a margin for what the reference cannot show.
_TESTS_PER_CHECK = 6
# The law of sampling error is known, but that of a day's own effect is only estimated. So a limit
# widens by up to this share, as far as such effects make up its channel's variance.
_MARGIN = 0.12
# Longer windows move so slowly that they have fewer chances to pass a limit, and their sums are
# nearly normal. That is trusted only of means, on which days have their effect in a plain way.
_FRESH = np.minimum(4 / WINDOWS, 1)[:, None]
_SAMPLING_SHARES = np.array([0, 0.1, 0.3, 0.6, 1.0])
_WHITE, _STRENGTH, _LEAP = 0.8, 1, 12
# A season may come a week or two early, which one year cannot show. That moves a level by about
# this share of the season's own spread. Means over a month leave the weekdays out of that.
_SEASON_SLIP, _MONTH = 0.2, 28
# A direction in which the calendar's regressors vary less than this is not fitted.
_LEAST_SPREAD = 0.1


class Regression(NamedTuple):
    """Least squares of each channel on a constant and the calendar."""

    means: Floats
    slopes: Floats

    @classmethod
    def of(cls, values: Floats, calendar: Floats, weights: Floats) -> "tuple[Regression, Floats]":
        """The fit, and an orthonormal basis of its regressors. NaN counts as the channel's mean."""
        is_known, roots = ~np.isnan(values), np.sqrt(weights)[:, None]
        means = weights @ np.nan_to_num(values) / np.maximum(weights @ is_known, 1e-300)
        middle = weights @ calendar / weights.sum()
        basis, sizes, axes = np.linalg.svd(roots * (calendar - middle), full_matrices=False)
        kept = sizes > _LEAST_SPREAD * np.linalg.norm(roots)
        offsets = roots * np.nan_to_num(values - means)
        slopes = axes[kept].T / sizes[kept] @ (basis[:, kept].T @ offsets)
        basis = np.hstack([roots / np.linalg.norm(roots), basis[:, kept]])
        return cls(means - middle @ slopes, slopes), basis

    def __call__(self, calendar: Floats) -> Floats:
        return np.asarray(self.means + calendar @ self.slopes)


class Sizes(NamedTuple):
    """How a channel's variance depends on a batch's rows.

    Attributes:
        usual: The median number of rows.
        fewest: Below this many rows, all of the variance is taken to be sampling error.
        variance: That of a usual batch.
        sampling: The share of it that more rows would remove.
    """

    usual: Floats
    fewest: Floats
    variance: Floats
    sampling: Floats

    @classmethod
    def of(cls, surprises: Floats, rows: Floats, usual: Floats) -> "Sizes":
        """The likeliest sampling share for each channel. `rows` is NaN where a value is."""
        shapes = 1 + _SAMPLING_SHARES[:, None, None] * (usual / rows - 1)
        variances = np.nanmean(surprises**2 / shapes, axis=1)
        best = (np.log(variances + 1e-300) + np.nanmean(np.log(shapes), axis=1)).argmin(axis=0)
        fewest = np.sort(rows, axis=0)[len(rows) // 20]
        return cls(usual, fewest, variances[best, np.arange(len(best))], _SAMPLING_SHARES[best])

    def spread(self, rows: Floats) -> Floats:
        """The standard deviation for so many rows. It is never below the sampling error."""
        within = np.maximum(rows, self.fewest)
        variance = self.variance * (1 + self.sampling * (self.usual / within - 1))
        return np.asarray(np.sqrt(np.maximum(variance * within, 1) / rows))


class Roles(NamedTuple):
    """What is known of each channel before any batch is seen.

    Attributes:
        kinds: From 0. Channels of one kind tend to vary in like ways.
        families: From 0. What one of a family has done, another may do.
        is_mean: Whether it is a plain mean of its batch's rows.
        budgets: Its chance of a false alarm within the horizon.
    """

    kinds: Indices
    families: Indices
    is_mean: Mask
    budgets: Floats


@dataclass(frozen=True, eq=False)
class Baseline:
    """What the reference taught about each channel.

    Attributes:
        carries: The share of a batch's deviation that is expected in the next.
        offsets: The reference's mean scores.
        limits: By window and channel, the mean score at which to raise an alarm.
        critical: The normal score that is as rare as that.
    """

    regression: Regression
    carries: Floats
    sizes: Sizes
    tails: Tails
    offsets: Floats
    limits: Floats
    critical: Floats

    @classmethod
    def of(
        cls, values: Floats, rows: Floats, calendar: Floats, roles: Roles, horizon: int
    ) -> "tuple[Baseline, Floats, Floats]":
        """The baseline, the reference's own scores, and the deviation at which it ends.

        Args:
            values: Batches by channels. Sampling alone gives each a variance of about 1 / rows.
            rows: How many rows each value rests on; NaN where there is no value.
            calendar: Each batch's regressors.
            roles: Those of the channels.
            horizon: A number of checks.
        """
        usual = np.nanmedian(rows, axis=0)
        trust = np.nan_to_num(np.minimum(rows / usual, 1))
        regression, basis = Regression.of(values, calendar, trust.max(axis=1) + 1e-9)
        deviations = values - regression(calendar)
        damped = np.nan_to_num(deviations) * np.sqrt(trust)
        products, squares = (damped[1:] * damped[:-1]).sum(axis=0), (damped**2).sum(axis=0)
        carries = np.maximum(products / np.maximum(squares, 0.5 * len(values) / usual), 0)

        surprises, last = np.empty_like(values), _unknown_last(deviations[0], carries)
        for at, deviation in enumerate(deviations):
            surprises[at], last = _step(deviation, trust[at], carries, last)
        sizes = Sizes.of(surprises, rows, usual)
        standard, unit = surprises / sizes.spread(rows), sizes.spread(usual)
        tails = Tails.of(standard, usual**-0.5 / unit, roles.kinds, roles.families)
        scores = tails(standard)
        offsets = scores.sum(axis=0) / np.count_nonzero(trust, axis=0)

        critical = -ndtri(np.minimum(roles.budgets / (2 * _TESTS_PER_CHECK * horizon), 0.1))
        unit = unit * np.maximum(np.nanstd(standard, axis=0), 1)
        season = uniform_filter1d(regression(calendar), _MONTH, axis=0, mode="wrap").std(axis=0)
        slip = _SEASON_SLIP * season * (1 - carries) / unit
        fresh = np.where(roles.is_mean, _FRESH, 1)
        limits, white = _limits(
            damped / unit, basis, carries, slip, fresh, roles, critical, horizon
        )
        limits *= 1 + _MARGIN * np.maximum(fresh, 1 - white) * (1 - 1 / (usual * unit**2))
        fitted = cls(regression, carries, sizes, tails, offsets, limits, critical)
        return fitted, scores - offsets, last

    def score(
        self, values: Floats, rows: Floats, calendar: Floats, last: Floats
    ) -> tuple[Floats, Floats]:
        """One batch's normal scores, and its deviation, which is the `last` of the next."""
        trust = np.minimum(rows / self.sizes.usual, 1)
        deviation = values - self.regression(calendar)
        last = np.where(np.isnan(last), _unknown_last(deviation, self.carries), last)
        surprises, moved = _step(deviation, trust, self.carries, last)
        standard = surprises / self.sizes.spread(rows)
        # Heavy tails excuse one leap. A channel that followed it would never be surprised again.
        is_leap = (np.abs(standard) > _LEAP) & (self.carries > WANDERS)
        scores = np.where(np.isnan(values), 0, self.tails(standard) - self.offsets)
        return scores, np.where(is_leap, self.carries * last, moved)

    def evidence(self, scores: Floats) -> Floats:
        """Each channel's largest share of a limit, from the `scores` of later batches in order."""
        windows = WINDOWS[: WINDOWS.searchsorted(len(scores), "right")]
        means = np.cumsum(scores[::-1], axis=0)[windows - 1] / windows[:, None]
        return np.asarray((np.abs(means) / self.limits[: len(windows)]).max(axis=0))

    def rarity(self, evidence: Floats) -> Floats:
        """The chance of each channel's evidence, over that of reaching its limit."""
        return np.asarray(np.exp(log_ndtr(-evidence * self.critical) - log_ndtr(-self.critical)))

    def duration(self, scores: Floats, channel: int) -> int:
        """The likeliest number of batches for which a channel has been off."""
        own, lengths = scores[::-1, channel], np.arange(1, len(scores) + 1)
        # A step surprises in full once, and afterwards only as far as it is not carried over.
        rest = 1 - self.carries[channel]
        matched = own + rest * (np.cumsum(own) - own)
        return int(lengths[np.argmax(matched**2 / (1 + rest**2 * (lengths - 1)))])


def _unknown_last(deviation: Floats, carries: Floats) -> Floats:
    """Without an earlier batch, a channel that wanders is taken to be where it belongs."""
    return np.asarray(np.nan_to_num(deviation) * (carries > WANDERS))


def _step(deviation: Floats, trust: Floats, carries: Floats, last: Floats) -> tuple[Floats, Floats]:
    """What the last batch did not foretell, and the new `last`. A small batch moves it less."""
    foretold = carries * last
    surprises = deviation - foretold
    return surprises, foretold + np.where(np.isnan(surprises), 0, trust * surprises)


def _limits(
    deviations: Floats,
    basis: Floats,
    carries: Floats,
    slip: Floats,
    fresh: Floats,
    roles: Roles,
    critical: Floats,
    horizon: int,
) -> tuple[Floats, Floats]:
    """The limits at which a window is as rare as `critical`, over all likely kinds of memory.

    The `deviations` are in units of their channel's surprises, and so is the `slip`, an error
    that lasts. `fresh` is the most that a check adds to a window's chances of passing its limit.
    With the limits comes each channel's chance of having no memory.
    """
    noise, degrees = Noise.of(deviations, basis), len(basis) - basis.shape[1]
    shown = np.mean((deviations[1:] - carries * deviations[:-1]) ** 2, axis=0)
    prior = shared_priors(
        noise.log_evidence, memory_prior(_WHITE), _STRENGTH, roles.kinds, shown > 0.5
    )
    weights = normalised(noise.log_evidence + np.log(prior))

    lags = np.arange(1 - WINDOWS[-1], WINDOWS[-1])
    triangles = np.maximum(WINDOWS[:, None] - np.abs(lags), 0) / WINDOWS[:, None] ** 2
    covariances = noise.autocovariances(WINDOWS[-1] + 1, max(horizon, WINDOWS[-1])).T
    same, next_ = ((triangles @ covariances[np.abs(lags + k)])[:, :, None] for k in (0, 1))
    variances = noise.variances * ((1 + carries**2) * same - 2 * carries * next_)
    # What a channel lacks of its sampling error is made up by white noise.
    variances += np.maximum(1 - shown, 0) * same[:, :1] + slip**2
    spreads = np.sqrt(variances).astype(np.float32)
    # A channel that wanders costs one false alarm at most, however often it passes its limit. So
    # the widest kinds of memory are passed over, as far as their chance fits into the budget.
    order, channels = np.argsort(-spreads[-1], axis=0), np.arange(len(carries))
    weights[order, channels] *= np.cumsum(weights[order, channels], axis=0) > roles.budgets / 2
    # And the slower its memory, the fewer separate chances it has to pass a limit (Rice's formula).
    moves = (covariances[0] - covariances[WINDOWS]) / WINDOWS[:, None] ** 2 / same[..., 0]
    chances = np.sqrt(moves / moves[:, :1]) * np.where(SHARE[:, 0] > 0, WINDOWS[:, None] ** -0.5, 1)
    white, weights = weights[0], weights * np.minimum(chances[..., None], fresh[:, None])

    # Newton's method, on the normal score of the mixture's tail, which is nearly linear.
    limits = critical * np.sum(weights * spreads, axis=1) / weights.sum(axis=1)
    for _ in range(4):
        ratios = limits[:, None] / spreads
        reached = -ndtri(np.sum(weights * ndtr(-ratios), axis=1))
        slope = np.sum(weights * np.exp((reached[:, None] ** 2 - ratios**2) / 2) / spreads, axis=1)
        limits += (critical - reached) / slope
    # The variance is estimated. The tails allow for that in one batch, but not in a sum of many.
    student = np.sqrt(degrees * np.expm1(critical**2 / (degrees - 1))) / critical
    return np.asarray(limits * student ** (1 - 1 / WINDOWS[:, None])), white
