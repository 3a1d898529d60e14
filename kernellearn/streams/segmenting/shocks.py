"""The shocks of a series: what its last few values do not foretell."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter1d
from scipy.special import betaln, ndtri, stdtr

from kernellearn.arrays import Floats
from kernellearn.streams.noise import normalised

_MOST_LAGS, _FITTED_ROWS, _LOCAL = 8, 20_000, 16
_DEGREES = np.array([1.5, 2.5, 4, 1000])[:, None, None]
_PRIOR = np.array([0.03, 0.1, 0.07, 0.8])[:, None]
_NORMAL_ENOUGH = 0.05
_SCALES = np.geomspace(0.3, 1.25, 24)[:, None]


def autoregression(centred: Floats) -> Floats:
    """The weights that, convolved with a series, give its shocks."""
    windows = sliding_window_view(centred, min(_MOST_LAGS, 1 + len(centred) // 100) + 1)
    some = windows[:: 1 + len(windows) // _FITTED_ROWS]
    return np.append(1, -np.linalg.lstsq(some[:, -2::-1], some[:, -1])[0])


def innovations(values: Floats, positions: list[int]) -> Floats:
    """The shocks of a column's segments, less their local level.

    That leaves changes in its spread, its shape and its relations, and none in its level.
    """
    centred = np.concatenate([part - part.mean() for part in np.split(values, positions)])
    weights = autoregression(centred)
    shocks = np.convolve(np.pad(centred, (len(weights) - 1, 0), "reflect"), weights, "valid")
    # Medians, since a mean would spread one wild row over its whole block.
    size = min(_LOCAL, len(shocks))
    middles = np.median(shocks[: len(shocks) // size * size].reshape(-1, size), axis=1)
    shocks -= middles[np.minimum(np.arange(len(shocks)) // size, len(middles) - 1)]
    # In a series without noise, the errors of rounding would pass for shocks.
    return np.asarray(np.round(shocks / _growth(shocks, values), 13))


def _growth(shocks: Floats, values: Floats) -> Floats | float:
    """The level, to the power at which the shocks grow: 1/2 for counts, 1 for amounts, or 0."""
    if values.min() < 0:
        return 1
    levels = uniform_filter1d(values, _LOCAL) + 1e-3 * values.mean() + 1e-300
    scales = [(levels / levels.mean()) ** power for power in (0, 0.5, 1)]
    # Laplace's likelihood, which one wild shock sways less than the normal one.
    fits = [np.log(np.abs(shocks / own).mean() + 1e-300) + np.log(own).mean() for own in scales]
    return np.asarray(scales[int(np.argmin(fits))])


def heavy_tails(shocks: Floats) -> Floats | None:
    """The weights of Student's distributions for some shocks, or None if a normal one may do.

    The shocks have a variance of 1. Their largest may have been taken for steps and be gone, so
    only the shape of those that are left can speak for heavy tails.
    """
    squares = np.log1p((shocks / _SCALES) ** 2 / _DEGREES).mean(axis=2, keepdims=True)
    within = 1 - 2 * stdtr(_DEGREES, -np.abs(shocks).max() / _SCALES)
    size = betaln(0.5, _DEGREES / 2) + np.log(np.sqrt(_DEGREES) * _SCALES * within)
    evidence = -len(shocks) * ((_DEGREES + 1) / 2 * squares + size)[..., 0]
    weights = normalised((evidence + np.log(_PRIOR)).ravel())
    # No series can rule out a rare wild shock, and to allow for one always would hide every step.
    return None if weights[-len(_SCALES) :].sum() > _NORMAL_ENOUGH else weights


def as_normal(values: Floats, weights: Floats | None) -> Floats:
    """`values`, with the large ones shrunk to normal scores under some `heavy_tails`."""
    if weights is None:
        return values
    knots = np.geomspace(2.5, max(np.abs(values).max(), 3), 8)
    scores = -ndtri(weights @ stdtr(_DEGREES, -knots / _SCALES).reshape(-1, len(knots)) + 1e-300)
    scores = np.interp(np.log1p(np.abs(values)), np.log1p(knots), scores)
    return np.asarray(np.sign(values) * np.minimum(np.abs(values), scores))
