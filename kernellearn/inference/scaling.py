"""Columns on one footing, and Gaussians that suit them, without regard to the rows' labels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernellearn.errors import InputError
from kernellearn.inference.subsets import Formula
from kernellearn.kernels.base import Combination, Kernel
from kernellearn.kernels.classic import Gaussian
from kernellearn.kernels.geometry import RadialForm
from kernellearn.pairs.subsample import subsample_distances, subsample_rows
from kernellearn.runtime.runner import Runner
from kernellearn.samples import SMALLEST_RANGE, Floats, Indices, Sample

_MOST_REFERENCE_ROWS, _ROWS_FOR_GAUSSIANS = 4096, 2048
_COLUMNS_PER_JOB = 32
CLIP = 6.0
"""Values beyond this many spreads from the centre count as if they lay there."""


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

    @property
    def form(self) -> RadialForm:
        """That of the Gaussian with bandwidth 1. All others share its geometry."""
        form = self.gaussian(1).radial_form()
        assert form is not None
        return form

    @cached_property
    def _distances(self) -> Floats:
        # The more rows there are, the smaller are the quantiles that are asked for.
        form, size = self.form, max(128, math.isqrt(len(self.points)))
        return subsample_distances(self.points, form.geometry, size) / form.length

    def distances(self, *quantiles: float) -> Floats:
        """Some rising quantiles of the distances between standardised rows."""
        distances = self._distances
        # Values that differ only by rounding set no scale.
        found = distances[(np.array(quantiles) * len(distances)).astype(int)]
        return np.asarray(np.maximum(found, 1e-3 * distances[len(distances) // 2]))

    def bandwidths(self, share: float = 1) -> Floats:
        """Twelve that span the distances of this nearest `share` of the pairs, and two below."""
        near, far = self.distances(min(0.03, share / 4), min(0.95, share))
        return np.asarray(0.35 * near * (4 * far / near) ** (np.arange(-2, 12) / 11))

    def formula(
        self, columns: Indices, products: Sequence[tuple[int, int]] = (), on_ranks: bool = False
    ) -> Formula:
        """The plain sum of some of the varying `columns`, and of the `products` of some of those.

        A score is the standardised value, clipped, or if asked `on_ranks`, about the rank.
        """
        labels = tuple(map(self.points.column_label, self.columns[columns].tolist()))
        ends = np.array([-CLIP, CLIP])
        knots = [(self.centre[at] + self.spread[at] * ends, ends) for at in columns]
        if on_ranks:
            ordered = np.sort(self.points.take(self.reference, self.columns[columns]).T)
            knots = [_rank_knots(column) for column in ordered]
        terms = np.reshape([*((at, -1) for at in range(len(columns))), *products], (-1, 2))
        return Formula(labels, knots, terms.astype(np.intp), np.ones(len(terms)))

    def standardize(self, rows: Indices) -> Floats:
        """Some rows of the varying `columns`, centred, scaled and clipped."""
        return ((self.points.take(rows, self.columns) - self.centre) / self.spread).clip(
            -CLIP, CLIP
        )


def _rank_knots(ordered: Floats) -> tuple[Floats, Floats]:
    """Some quantiles of a sorted column, and their mean ranks, centred and of about variance 1."""
    values = np.unique(ordered[np.arange(33) * (len(ordered) - 1) // 32])
    ranks = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")
    return values, (ranks / len(ordered) - 1) * 3**0.5


def _require_comparable(ranges: Floats, points: Sample) -> None:
    """Refuse a column so small that its squares would vanish, alone or beside the others'."""
    tiny = (ranges > 0) & (ranges < SMALLEST_RANGE * max(1, 1e-20 * ranges.max()))
    if tiny.any():
        column = int(tiny.argmax())
        raise InputError(
            f"Column {points.column_label(column)!r} varies by only {ranges[column]:.3g}, too "
            "little for float64 beside the others. Scale it up."
        )


def gaussians_for(points: Sample, count: int) -> list[Kernel]:
    """Gaussians on the standardised columns, from the median distance down to a near one."""
    # The subsample does not depend on the order of the rows, so neither do the kernels.
    some = points[subsample_rows(points, size=_ROWS_FOR_GAUSSIANS)]
    scaling = Scaling.fit(some, np.random.default_rng(0))
    if not len(scaling.columns):
        return [Gaussian()] * count
    near, typical = scaling.distances(0.03, 0.5)
    # Values that differ only by rounding set no scale.
    narrowest = max(0.35 * near, 0.03 * typical)
    return [scaling.gaussian(bandwidth) for bandwidth in np.geomspace(typical, narrowest, count)]


def multiscale_gaussian(points: Sample) -> Kernel:
    """A mixture of Gaussians, from wide to narrow, in which each adds about as much noise."""
    kernels, some = gaussians_for(points, 4), points[subsample_rows(points, size=128)]
    distinct = ~np.eye(len(some), dtype=bool)
    spreads = np.array([kernel(some)[distinct].std() for kernel in kernels])
    weights = 1 / np.maximum(spreads, 0.05 * spreads.max() or 1)
    return Combination(kernels, (weights / weights.sum()).tolist())
