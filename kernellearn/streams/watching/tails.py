"""Normal scores that reach beyond the values that they were fitted on.

Ranks alone could never call a value rarer than one in the reference's length. So either side of
each series gets a mixture of Student's distributions, weighed by their evidence. It is close to a
normal one only if this series and most others speak for that.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import ndtri, stdtr

from kernellearn.arrays import Floats, Indices
from kernellearn.streams.noise import normalised, shared_priors

_DEGREES = np.array([1.5, 3, 5, 10, 30, 1000])
_PRIOR, _STRENGTH = np.array([0.05, 0.15, 0.2, 0.2, 0.2, 0.2]), 4
_SCALES = np.geomspace(1, 64, 49)
# The least scale is that of sampling error alone, which is common enough for a weight of its own.
_SCALE_PRIOR = np.append(8.0, np.ones(len(_SCALES) - 1))
_STEP, _KNOTS = 0.08, 112
_DISTANCES = np.sinh(_STEP * np.arange(_KNOTS))
_LARGEST_SCORE, _AS_ITS_FAMILY = 12.0, 0.1


@cache
def _models() -> tuple[Floats, Floats]:
    """By degrees, scale and knot: the chance beyond it, and the log of that up to the next."""
    beyond = 2 * stdtr(_DEGREES[:, None, None], -_DISTANCES / _SCALES[:, None])
    return beyond, np.log(-np.diff(beyond, append=0) + 1e-300)


@dataclass(frozen=True, eq=False)
class Tails:
    """A rising map for each series, from its values to normal scores.

    Attributes:
        centres: The medians.
        units: The least scale that is allowed.
        table: By side, series and knot: the score of a distance from the centre.
    """

    centres: Floats
    units: Floats
    table: Floats

    @classmethod
    def of(cls, values: Floats, floors: Floats, kinds: Indices, families: Indices) -> "Tails":
        """Fit it to the columns of `values`, with NaN for none. No scale lies below `floors`.

        Series of the same one of the `kinds` are expected to have like tails. In one of the
        `families`, from 0, what one series did another may do, in units of their floors.
        """
        centres = np.nanmedian(values, axis=0)
        offsets = values - centres
        units = np.maximum(floors, np.nanmedian(np.abs(offsets), axis=0) / 4)
        counts = _histograms(offsets / units)
        beyond, log_chances = _models()
        evidence = np.moveaxis(log_chances @ counts.T, 1, 0) + np.log(_SCALE_PRIOR)[:, None, None]
        by_degrees = np.logaddexp.reduce(evidence, axis=0)
        # A series that hardly varies fits the lightest tail, but says nothing about the others.
        varies = np.tile(np.nanstd(values, axis=0) > 0.7 * floors, 2)
        evidence += np.log(shared_priors(by_degrees, _PRIOR, _STRENGTH, np.tile(kinds, 2), varies))
        weights = normalised(evidence.reshape(-1, len(counts)))
        chances = weights.T @ np.moveaxis(beyond, 1, 0).reshape(-1, _KNOTS) + 1e-300
        # Where the reference had more values than the mixture allows, the whole tail is raised.
        seen = np.cumsum(counts[:, ::-1], axis=1)[:, ::-1]
        excess = (seen - np.sqrt(seen) / 2) / (seen[:, :1] + 1) / chances
        chances *= np.maximum.accumulate(np.maximum(excess, 1), axis=1)
        for family in np.flatnonzero(np.bincount(families) > 1):
            own = np.flatnonzero(families == family)
            shown = _as_often(offsets[:, own] / floors[own], units[own] / floors[own])
            sides = np.r_[own, len(units) + own]
            chances[sides] = np.maximum(chances[sides], _AS_ITS_FAMILY * shown)
        table = -ndtri(np.minimum.accumulate(np.minimum(chances, 1), axis=1) / 2)
        table = np.minimum(table, _LARGEST_SCORE).astype(np.float32)
        return cls(centres, units, table.reshape(2, -1, _KNOTS))

    def __call__(self, values: Floats) -> Floats:
        """The scores. A value that is missing gets 0, which is no evidence."""
        offsets = np.where(np.isnan(values), 0, values - self.centres) / self.units
        places = _places(offsets)
        sides, series, knots = (offsets > 0) * 1, np.arange(len(self.units)), places.astype(int)
        low, high = self.table[sides, series, knots], self.table[sides, series, knots + 1]
        return np.asarray(np.sign(offsets) * (low + (places - knots) * (high - low)))


def _as_often(offsets: Floats, units: Floats) -> Floats:
    """By side and unit, and then by knot: the share of all the `offsets` that lie beyond it."""
    pooled, reaches = offsets[~np.isnan(offsets)], np.outer(units, _DISTANCES)
    beyond = [len(pooled) - np.sort(sign * pooled).searchsorted(reaches) for sign in (-1, 1)]
    return np.asarray(2 * np.vstack(beyond) / len(pooled))


def _places(offsets: Floats) -> Floats:
    return np.asarray(np.minimum(np.arcsinh(np.abs(offsets)) / _STEP, _KNOTS - 1.001))


def _histograms(offsets: Floats) -> Floats:
    """How many values follow each knot: a row for each lower side, and then for each upper one."""
    rows, series = np.nonzero(~np.isnan(offsets))
    seen, size = offsets[rows, series], offsets.shape[1] * _KNOTS
    cells = series * _KNOTS + _places(seen).astype(int)
    sides = [np.bincount(cells, (1 + sign * np.sign(seen)) / 2, size) for sign in (-1, 1)]
    return np.reshape(sides, (-1, _KNOTS))
