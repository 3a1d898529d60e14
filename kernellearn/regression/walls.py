"""The values that a target cannot pass: zero for prices and counts, or the end of a scale."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.samples import Floats

_LEAST_SKEW, _CLOSE = 0.3, 0.1
# Rows pile up at an end if it has so many, such a share, and so many times a usual value's rows.
_PILED_ROWS, _PILED_SHARE, _PILED_FACTOR = 5, 0.02, 3
# An interval that stops short of a pile by less than this share of its width goes on to it.
_REACH = 0.1


class Walls(NamedTuple):
    """The least and the largest value of each output, which may be infinite, in two rows.

    Attributes:
        are_piled: Whether many rows stand exactly at each of these `ends`.
    """

    ends: Floats
    are_piled: NDArray[np.bool_]

    @classmethod
    def none(cls, outputs: int) -> "Walls":
        """For outputs that may take any value."""
        return cls(np.outer([-np.inf, np.inf], np.ones(outputs)), np.zeros((2, outputs), bool))

    @classmethod
    def of(cls, outputs: Floats, standardised: Floats) -> "Walls":
        """Where the rows pile up, and at zero if they keep to one side of it and are skewed."""
        walls, skews = cls.none(outputs.shape[1]), np.mean(standardised**3, axis=0)
        for at, column in enumerate(outputs.T):
            values, counts = np.unique(column, return_counts=True)
            pile = max(_PILED_ROWS, _PILED_SHARE * len(column), _PILED_FACTOR * np.median(counts))
            for side, end, sign in (0, 0, 1), (1, -1, -1):
                # One unbroken run of rows is more likely the latest level of a series.
                is_spread = np.ptp(np.flatnonzero(column == values[end])) >= counts[end]
                # A tail that points at zero says nothing of it, unless it comes close.
                is_close = abs(values[end]) <= _CLOSE * abs(np.median(column))
                skew = abs(skews[at]) if is_close else sign * skews[at]
                if counts[end] >= pile and is_spread:
                    walls.ends[side, at], walls.are_piled[side, at] = values[end], True
                elif sign * values[end] >= 0 and skew > _LEAST_SKEW:
                    walls.ends[side, at] = 0
        return walls

    def __call__(self, values: Floats) -> Floats:
        return np.asarray(np.minimum(np.maximum(values, self.ends[0]), self.ends[1]))

    def around(self, lows: Floats, highs: Floats) -> tuple[Floats, Floats]:
        """Intervals within the walls. One that narrowly missed a pile would miss all its rows."""
        lows, highs, (floors, ceilings) = self(lows), self(highs), self.ends
        reach = _REACH * (highs - lows)
        return (
            np.where(self.are_piled[0] & (lows - floors < reach), floors, lows),
            np.where(self.are_piled[1] & (ceilings - highs < reach), ceilings, highs),
        )
