"""The parts that take one column at a time: the shape of its ranks, and its exact values."""

import numpy as np
from numpy.typing import NDArray

from kernellearn.inference.default.banks import DIVISORS, on_lines, on_multiples, on_values
from kernellearn.inference.default.ranks import as_written
from kernellearn.inference.default.search import Search, search
from kernellearn.inference.default.view import PooledView
from kernellearn.inference.fused import FusedComponent, surprisal
from kernellearn.samples import Floats, Indices

_COMMON_VALUES = 63
# This many equal values are worth a look in any column.
_SPIKE = 6


def columns(view: PooledView) -> list[FusedComponent | Search]:
    """Searches of each column by itself, and a component for a small shift of many."""
    found = search(
        view, on_lines(tuple(view.cuts)), range(view.width), view.ranks.levels(view.cuts)
    )
    shifts = found[-1].evidence.sum(axis=0, keepdims=True, dtype=float)
    return [*found, FusedComponent(0.17, surprisal(shifts, 1e-3)[0])]


def exact_values(view: PooledView) -> list[Search]:
    """Searches of the columns that repeat values: for one such value, and for rounding."""
    tied = np.flatnonzero(view.ranks.ties > 1)
    if not len(tied):
        return []

    def examine(some: Indices) -> list[NDArray[np.uint8]]:
        return [_levels(column) for column in as_written(view.read(tied[some]))]

    levels = np.concatenate(view.in_batches(examine, len(tied), 32, "values")).swapaxes(0, 1)
    return [
        found
        for dictionary, own in zip((on_values(_COMMON_VALUES), on_multiples()), levels, strict=True)
        for varies in [np.ptp(own, axis=1) > 0]
        for found in search(view, dictionary, tied[varies].tolist(), own[varies])
    ]


def _levels(column: Floats) -> NDArray[np.uint8]:
    """Each row's level among the most common values, and its level among the multiples."""
    values, places, sizes = np.unique(column, return_inverse=True, return_counts=True)
    levels, step = np.zeros((2, len(values)), np.uint8), finest_step(values, sizes)
    common = np.argsort(-sizes, kind="stable")[:_COMMON_VALUES]
    common = common[sizes[common] >= (2 if step else _SPIKE)]
    levels[0, common] = 1 + np.arange(len(common))
    if step:
        levels[1] = np.searchsorted(DIVISORS, divisors(values, step), "right")
    return levels[:, places]


def finest_step(values: Floats, sizes: Indices) -> float:
    """The least gap between values that repeat; 0 if they do so no more than in a file's digits.

    The step comes from the gaps, and not from the digits, so units do not matter.
    """
    # The few most common values do not count. The limit is the chance that two rows are equal if
    # half of the rows are rounded to 1/7,000 of the spread.
    others = np.sort(sizes)[:-3]
    if others @ (others - 1) <= 1e-5 * others.sum() ** 2:
        return 0.0
    gaps = np.diff(values[sizes > 1])
    # The least gap is itself a little off, by rounding. The mean of all such gaps is not.
    return float(gaps[gaps < 1.5 * gaps.min()].mean())


def divisors(values: Floats, step: float) -> Indices:
    """The greatest of the `DIVISORS` that each value has in units of `step`; 0 if it has none."""
    places = (values / step).clip(-1e15, 1e15)
    whole = np.rint(places)
    return np.asarray(np.gcd(whole.astype(np.int64), DIVISORS[-1]) * (abs(places - whole) < 0.003))
