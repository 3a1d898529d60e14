"""Puts columns on one footing, from the pooled rows and without their labels."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from kernellearn.errors import InputError
from kernellearn.inference.subsets import Formula
from kernellearn.kernels.classic import Gaussian
from kernellearn.runtime.runner import Runner
from kernellearn.samples import SMALLEST_RANGE, Floats, Indices, Sample

SCORES = np.linspace(-2.5, 2.5, 32)
"""The normal score of each level."""

_RANKS_BETWEEN_LEVELS = np.array([NormalDist().cdf(z) for z in (SCORES[1:] + SCORES[:-1]) / 2])
_MOST_REFERENCE_ROWS = 4096
_COLUMNS_PER_JOB = 32


@dataclass(frozen=True)
class Scaling:
    """The columns that vary, each with a centre and a spread.

    Attributes:
        reference: The rows that quantiles are taken from: all, or a few thousand at random.
        spread: The standard deviation once 2.5% at either end are pulled in, so that an outlier
            cannot shrink its column to nothing. If that leaves none, the plain one.
    """

    points: Sample
    reference: Indices
    columns: Indices
    centre: Floats
    spread: Floats

    @classmethod
    def fit(cls, points: Sample, rng: np.random.Generator, n_jobs: int | None = 1) -> "Scaling":
        """Measure the columns of `points`."""
        reference = np.sort(rng.permutation(len(points))[:_MOST_REFERENCE_ROWS])

        def measure(_: None, columns: Indices) -> Floats:
            ordered = np.sort(np.ascontiguousarray(points.take(reference, columns).T))
            tail, centre = len(reference) // 40, ordered[:, len(reference) // 2].copy()
            ordered -= centre[:, None]
            spread = ordered.clip(ordered[:, [tail]], ordered[:, [-1 - tail]]).std(axis=1)
            return np.array([centre, spread, np.abs(ordered[:, [0, -1]]).max(axis=1)])

        batches = np.array_split(np.arange(points.width), -(-points.width // _COLUMNS_PER_JOB))
        parts = Runner(n_jobs, progress=False).map(measure, None, batches, "columns")
        centre, spread, ranges = np.hstack(list(parts))
        _require_comparable(ranges, points)
        if len(flat := np.flatnonzero(spread == 0)):
            offsets = (block.numbers[:, flat] - centre[flat] for _, block in points.blocks())
            spread[flat] = np.sqrt(sum((o * o).sum(axis=0) for o in offsets) / len(points))
        columns = np.flatnonzero(spread)
        return cls(points, reference, columns, centre[columns], spread[columns])

    def gaussian(self, bandwidth: float) -> Gaussian:
        """The Gaussian on raw data that has this bandwidth on the standardised columns."""
        lengths = np.full(self.points.width, np.inf)
        lengths[self.columns] = bandwidth * self.spread
        return Gaussian(lengths.tolist())

    def formula(self, columns: Indices, terms: Indices) -> Formula:
        """The plain sum of some `terms` in some of the varying `columns`."""
        labels = tuple(map(self.points.column_label, self.columns[columns].tolist()))
        centre, spread = self.centre[columns], self.spread[columns]
        return Formula(labels, centre, spread, terms, np.ones(len(terms)))

    def standardize(self, rows: slice | Indices, columns: slice = slice(None)) -> Floats:
        """Some rows of the varying `columns`, centred and scaled."""
        raw = self.points.take(rows, self.columns[columns])
        return (raw - self.centre[columns]) / self.spread[columns]


def _require_comparable(ranges: Floats, points: Sample) -> None:
    """Refuse a column so small that its squares would vanish, alone or beside the others'."""
    tiny = (ranges > 0) & (ranges < SMALLEST_RANGE * max(1, 1e-20 * ranges.max()))
    if tiny.any():
        column = int(tiny.argmax())
        raise InputError(
            f"Column {points.column_label(column)!r} varies by only {ranges[column]:.3g}, too "
            "little for float64 beside the others. Scale it up."
        )


def level_cuts(reference: Floats) -> NDArray[np.float32]:
    """For each column, the values that part its levels, as a (levels - 1, columns) array."""
    ordered = np.sort(_single(reference.T))
    return np.ascontiguousarray(ordered[:, (_RANKS_BETWEEN_LEVELS * len(reference)).astype(int)].T)


def levels(values: Floats, cuts: NDArray[np.float32]) -> NDArray[np.uint8]:
    """The level of each value. Ties share the middle of theirs: their order would leak labels."""
    columns = _single(values.T)
    doubled = np.zeros(columns.shape, np.uint8)
    for cut in cuts[:, :, None]:
        doubled += (columns > cut).view(np.uint8)
        doubled += (columns >= cut).view(np.uint8)
    doubled >>= 1
    return doubled.T


def _single(values: Floats) -> NDArray[np.float32]:
    return np.ascontiguousarray(values.clip(-1e30, 1e30), np.float32)
