"""The span and the spacing of a column, from which the families along it take their scales."""

from typing import NamedTuple

import numpy as np

from kernellearn.kernels.temporal import times_of
from kernellearn.samples import Floats, Sample


class Timing(NamedTuple):
    """A column of times.

    Attributes:
        gap: The median gap between distinct times.
        step: The mean of the gaps near that one, as 30.44 days is for months.
    """

    times: Floats
    window: tuple[float, float]
    gap: float
    step: float
    are_dates: bool

    @classmethod
    def of(cls, points: Sample, reader: object) -> "Timing":
        """The timing of the one column of `points`. A constant column gets a span of its own."""
        times = times_of(points, reader)
        distinct = np.unique(times)
        if len(distinct) == 1:
            distinct = np.append(distinct, distinct + max(1, abs(distinct[0])))
        gaps = np.diff(distinct)
        gap = float(np.median(gaps))
        usual = gaps[np.abs(gaps / gap - 1) < 0.15]
        step = float(usual.mean()) if len(usual) else gap
        are_dates = getattr(points, "kinds", None) == ("date",)
        return cls(times, (float(distinct[0]), float(distinct[-1])), gap, step, are_dates)

    @property
    def span(self) -> float:
        """The time from the first point to the last."""
        return self.window[1] - self.window[0]
