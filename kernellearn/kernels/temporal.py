"""Kernels along one column whose Gram matrices can be solved in time linear in the rows.

Each is semiseparable: for t ≥ s, k(t, s) = Σₘ exp(-ratesₘ (t - s)) laterₘ(t) earlierₘ(s). Sums
keep that form, which is the one of Foreman-Mackey et al., "Fast and scalable Gaussian process
modeling with applications to astronomical time series".
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.kernels.base import Kernel, Mapped
from kernellearn.kernels.support import ColumnHint
from kernellearn.samples import Floats, Sample


class Factors(NamedTuple):
    """A semiseparable kernel at some times, with a row of `later` and of `earlier` for each."""

    later: Floats
    earlier: Floats
    rates: Floats

    @classmethod
    def of_sum(cls, parts: Sequence["Factors"]) -> "Factors":
        """The factors of the sum of several kernels."""
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))


class Temporal(Kernel):
    """A semiseparable kernel on one column. A subclass defines `factors`."""

    @abstractmethod
    def factors(self, times: Floats) -> Factors:
        """The kernel's factors at these times."""

    def gram(self, x: Sample, y: Sample) -> Floats:
        t, s = times_of(x, self), times_of(y, self)
        left, right, lags = self.factors(t), self.factors(s), np.subtract.outer(t, s)
        gram = np.zeros(lags.shape)
        for rate in np.unique(left.rates):
            some = left.rates == rate
            after = left.later[:, some] @ right.earlier[:, some].T
            part = np.where(lags >= 0, after, left.earlier[:, some] @ right.later[:, some].T)
            gram += part * np.exp(-rate * np.abs(lags)) if rate else part
        # A row without a time is like no other.
        return np.where(np.isnan(lags), 0, gram)

    def diagonal(self, x: Sample) -> Floats:
        later, earlier, _ = self.factors(times := times_of(x, self))
        return np.where(np.isnan(times), 0, np.vecdot(later, earlier))

    def column_hints(self) -> list[ColumnHint]:
        return [1]


@dataclass(frozen=True)
class FirstColumn:
    """The view that keeps the times, and leaves out the labels that follow them."""

    def __call__(self, points: Sample) -> Sample:
        return points.select([0])


FIRST_COLUMN = FirstColumn()


@dataclass(frozen=True, repr=False)
class Separate(Mapped):
    """`kernel` along the first column between rows that agree in all others, and else 0."""

    kernel: Kernel
    view: FirstColumn = FIRST_COLUMN

    def __repr__(self) -> str:
        return f"Separate({self.kernel!r})"

    def gram(self, x: Sample, y: Sample) -> Floats:
        return np.asarray(super().gram(x, y) * (labels_of(x)[:, None] == labels_of(y)).all(axis=2))

    def function_basis(self, points: Sample) -> Floats:
        return Kernel.function_basis(self, points)


def labels_of(points: Sample) -> Floats:
    """All columns but the first, as codes. A blank is a label like any other."""
    return np.where(np.isnan(labels := points.coded[:, 1:]), -np.inf, labels)


def times_of(points: Sample, reader: object) -> Floats:
    """The one column of `points`, which is all that `reader` can take."""
    if points.width != 1:
        raise InputError(
            f"{reader!r} works along one column, but the points have {points.width}. Pick one, "
            "as with .on('date') or .on(0)."
        )
    return points.numbers[:, 0]


def length(name: str, value: object) -> float:
    """`value` as a float above 0, which may be infinite."""
    return np.inf if value == np.inf else arguments.positive(name, value)


def checked_window(window: object) -> tuple[float, float]:
    """`window` as a first and a last time."""
    if not isinstance(window, tuple | list) or len(window) != 2:
        raise InputError(f"window must be a first and a last time, got {window!r}.")
    first, last = (arguments.real("An end of the window", end) for end in window)
    if first >= last:
        raise InputError(f"window must start before it ends, got {window!r}.")
    return first, last


def place_in(window: tuple[float, float], times: Floats) -> Floats:
    """The times as a column that runs from -1/2 to 1/2 over the window."""
    first, last = window
    return (times[:, None] - first) / (last - first) - 0.5


def waves(cycles: Floats, harmonics: int = 1) -> Floats:
    """The cosine and the sine of each harmonic, side by side, after so many `cycles`."""
    first = np.exp(2j * np.pi * (cycles % 1))
    return np.cumprod(np.repeat(first[:, None], harmonics, axis=1), axis=1).view(np.float64)


def oscillation(cycles: Floats, rate: float, cosine: float, sine: float) -> Factors:
    """The factors of exp(-rate τ) (cosine · cos 2πc + sine · sin 2πc), after c `cycles` in τ."""
    later = waves(cycles)
    return Factors(later, later @ np.array([[cosine, sine], [-sine, cosine]]), np.full(2, rate))
