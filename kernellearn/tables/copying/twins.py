"""Exact twins: whether more of them join a synthetic row to a real one than chance would."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from kernellearn.resampling.copies import equal_by_chance, number_records
from kernellearn.samples import Floats, Sample
from kernellearn.tables.copying.nearness import COMMON

# More twins than this are left to the test of regions, which also allows for the rows' density.
_MOST = 30


class Twins(NamedTuple):
    """Of a `total` of twins, so many are `crossing`. For fresh rows, each is with this `chance`."""

    crossing: int
    total: int
    chance: float

    @classmethod
    def within(cls, points: Sample, real: int) -> "Twins":
        """The rare records that stand twice among `points`, of which the first so many are `real`.

        Fresh rows know no table, so such twins lie within one about as often as across the two.
        """
        if (records := number_records(points)) is None:
            return cls(0, 0, 0.5)
        _, firsts, counts = np.unique(records, return_index=True, return_counts=True)
        are_twins = (counts == 2) & (equal_by_chance(points, firsts, counts) < COMMON)
        in_real, rows = np.bincount(records[:real], minlength=len(counts)), len(records)
        chance = 2 * real * (rows - real) / (rows * (rows - 1))
        return cls(int(np.sum(in_real[are_twins] == 1)), int(are_twins.sum()), chance)

    def surprisals(self, count: int, rng: np.random.Generator) -> Floats:
        """Minus the log of the binomial p-value: the observed one, and then random ones."""
        if not 0 < self.total <= _MOST:
            return np.zeros(count)
        crossing = np.r_[self.crossing, rng.binomial(self.total, self.chance, count - 1)]
        return np.asarray(-np.log(bdtrc(crossing - 1, self.total, self.chance)))
