"""A batch's place in the day, the week and the year, as regressors."""

from dataclasses import dataclass

import numpy as np

from kernellearn.arrays import Floats
from kernellearn.columns.dates import DAY

_YEAR = 365.2425 * DAY
# Each cycle's length, its harmonics, and how many of it the reference must cover.
_CYCLES = {"weekday": (7 * DAY, 3, 2.9), "time of day": (DAY, 3, 2.9), "season": (_YEAR, 2, 0.9)}
_BATCHES_PER_TERM = 3
_MOST_TIMES = 256


@dataclass(frozen=True)
class Cycles:
    """The cycles that a reference is long and fine enough to show.

    Attributes:
        step: The usual time from one batch to the next, in seconds.
    """

    names: tuple[str, ...] = ()
    step: float = 0.0

    @classmethod
    def of(cls, times: Floats) -> "Cycles":
        """Choose them from the time of each batch."""
        step, terms, names = float(np.median(np.diff(np.unique(times)))), 1, []
        for name, (length, harmonics, repeats) in _CYCLES.items():
            is_shown = 2 * step < length and np.ptp(times) + step >= repeats * length
            if is_shown and _BATCHES_PER_TERM * (terms + 2 * harmonics) <= len(times):
                names.append(name)
                terms += 2 * harmonics
        return cls(tuple(names), step)

    def __call__(self, seconds: Floats) -> Floats:
        """The regressors for a batch whose rows have these times."""
        seconds, waves = seconds[:: 1 + len(seconds) // _MOST_TIMES], [np.empty(0)]
        for name in self.names:
            length, harmonics, _ = _CYCLES[name]
            # Three harmonics of whole days give each weekday a level of its own.
            moments = seconds // DAY * DAY if name == "weekday" else seconds
            angles = np.outer(2 * np.pi * (moments % length) / length, np.arange(harmonics) + 1)
            waves += [np.cos(angles).mean(axis=0), np.sin(angles).mean(axis=0)]
        return np.concatenate(waves)
