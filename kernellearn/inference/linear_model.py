"""The linear model of a design: a mean for each stratum, and a slope for each of some terms."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kernellearn.pairs.nystroem import whitening
from kernellearn.samples import Floats, Indices

# A term is redundant if the others leave less than this share of its variance.
_REDUNDANT = 1e-9


def sums_by(labels: Indices, values: Floats) -> Floats:
    """The sum of the rows of `values` under each label. The labels run from 0 without gaps."""
    if not labels.any():
        return np.asarray(values.sum(axis=0, keepdims=True))
    sizes = np.bincount(labels)
    return np.add.reduceat(values[np.argsort(labels, kind="stable")], np.cumsum(sizes) - sizes)


def means_by(labels: Indices, values: Floats) -> Floats:
    """The same for their mean."""
    return np.asarray((sums_by(labels, values).T / np.bincount(labels)).T)


@dataclass(frozen=True)
class LinearModel:
    """What least squares takes out of a variable.

    Attributes:
        strata: Each observation's stratum, numbered from 0 without gaps.
        axes: An orthonormal basis of the terms, once they are centred within the strata.
    """

    strata: Indices
    axes: Floats

    @classmethod
    def of(cls, strata: Indices, terms: Floats | None = None) -> "LinearModel":
        """The model of any labels for the `strata`, and a column for each of the `terms`."""
        plain = cls(np.unique(strata, return_inverse=True)[1], np.empty((len(strata), 0)))
        if terms is None or not terms.shape[1]:
            return plain
        centred = plain.residuals(terms) / np.sqrt((terms**2).mean(axis=0) + 1e-300)
        return cls(plain.strata, centred @ whitening(centred, _REDUNDANT) / np.sqrt(len(strata)))

    @cached_property
    def sizes(self) -> Indices:
        """The observations in each stratum."""
        return np.bincount(self.strata)

    @property
    def freedom(self) -> int:
        """The degrees of freedom of the residuals."""
        return int(len(self.strata) - len(self.sizes) - self.axes.shape[1])

    @property
    def leverages(self) -> Floats:
        """Each observation's weight in its own fitted value."""
        return np.asarray(1 / self.sizes[self.strata] + (self.axes**2).sum(axis=1))

    def share_left(self, units: Indices) -> float:
        """The share of the degrees of freedom between some `units` that the terms do not use."""
        used = (sums_by(units, self.axes) ** 2).sum(axis=1) @ (1 / np.bincount(units))
        return float(max(1 - used / max(units.max() + 1 - len(self.sizes), 1), 0))

    def centred(self, values: Any) -> Floats:
        """One variable or several, less their means within the strata."""
        return np.asarray(values - means_by(self.strata, values)[self.strata])

    def residuals(self, values: Any) -> Floats:
        """What the model leaves of one variable or several."""
        centred = self.centred(values)
        return centred - self.axes @ (self.axes.T @ centred) if self.axes.size else centred
