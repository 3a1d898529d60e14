"""A linear functional of the kernel under many resamples, each of which labels the points."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from kernellearn.kernels.base import Kernel
from kernellearn.kernels.geometry import Geometry
from kernellearn.pairs import backend
from kernellearn.pairs.functional import LinearFunctional, diagonal_of, labelled
from kernellearn.pairs.labellings import Labellings
from kernellearn.pairs.sweep import Sweep
from kernellearn.pairs.tiles import by_geometry, flatten, grams
from kernellearn.pairs.tiling import Tile, Tiling, unpack
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices, Sample

# Rounding error, relative to the size of a sum's terms.
_ROUNDING = 5e-15
_BINS_AT_ONCE = 64
_CELLS_PER_JOB, _ROWS_PER_JOB = 1 << 20, 1 << 11


class ResampledValues(NamedTuple):
    """A functional's values, with a row for each kernel and a column for each resample.

    Attributes:
        offset: The part of each row that all resamples share. It comes from the diagonal.
        deviations: What each resample adds to the offset. Under a narrow kernel that is so little
            that float64 would lose it in the sum, which is why the two are kept apart.
        rounding: The rounding error of each row, or of each value.
    """

    offset: Floats
    deviations: Floats
    rounding: Floats

    @property
    def values(self) -> Floats:
        """The values themselves, of shape (kernels, labellings)."""
        return self.offset[:, None] + self.deviations

    def rebased(self, offset: float) -> "ResampledValues":
        """The same values over one common `offset`, so that rows can be compared and mixed."""
        shifts = self.offset - offset
        rounding = (self.rounding.T + 1e-15 * np.abs(shifts)).T
        offsets = np.full_like(shifts, offset)
        return ResampledValues(offsets, self.deviations + shifts[:, None], rounding)


@dataclass(frozen=True)
class ResampledFunctional:
    """For each labelling, a sum over pairs of units whose coefficients depend on their marks.

    A labelling marks the units of one side. The kernel between two units is its mean over their
    rows.

    Attributes:
        coefficients: Three rows: what each labelling gives a pair with 0, 1 and 2 marked ends.
        diagonal: The coefficients of k(z, z) for an unmarked and for a marked unit.
        rough: Whether wide bins of distance will do. They change a kernel by a few percent, which
            costs a test no power, and they save much of the time on some thousands of rows.
        reach: A rough sweep takes pairs that lie further apart as if they lay at this distance.
            It can then skip them, provided that the coefficients add up to 0, as the MMD's do.
    """

    points: Sample
    tiling: Tiling
    labellings: Labellings
    coefficients: Floats
    diagonal: Floats
    runner: Runner
    rough: bool = False
    reach: float = math.inf

    def __len__(self) -> int:
        return len(self.labellings)

    def functional(self, index: int) -> LinearFunctional:
        """One labelling's functional, which is evaluated without bins."""
        sides = self.labellings.labelling(index).astype(np.intp)
        coefficients = self.coefficients[:, index]
        return labelled(self.points, self.tiling, sides, coefficients, self.diagonal, self.runner)

    def on(self, columns: Sequence[int]) -> "ResampledFunctional":
        """The same sums, for kernels that see only these columns: one of a search's many."""
        return replace(
            self, points=self.points.select(columns), tiling=replace(self.tiling, repeated=True)
        )

    def negated(self) -> "ResampledFunctional":
        """Each functional with its sign changed."""
        return replace(self, coefficients=-self.coefficients, diagonal=-self.diagonal)

    def evaluate(self, kernels: Sequence[Kernel]) -> ResampledValues:
        """Every functional at every kernel. Radial kernels of one geometry share one sweep."""
        terms, weights = flatten(kernels)
        deviations, sizes = np.zeros((len(terms), len(self))), np.zeros(len(terms))
        offset, first = np.zeros(len(terms)), self.diagonal[self.labellings.labelling(0) * 1]
        for geometry, places in by_geometry(terms).items():
            alike = [terms[at] for at in places]
            if geometry and backend.sweeps(self.tiling.pair_count, len(alike), self.tiling.sizes):
                deviations[places], sizes[places] = self._sweep(alike, geometry)
            else:
                deviations[places], sizes[places] = self._dense(
                    alike, self.tiling, self.tiling.tiles()
                )
            if geometry:
                # Radial kernels are 1 on the diagonal, and all splits mark equally many units.
                offset[places] = first.sum()
            elif first.any():
                for at in places:
                    values = self._unit_diagonal(terms[at])
                    offset[at] = first @ values
                    marked = self.labellings.sum_marked(values - values[0])
                    deviations[at] += (self.diagonal[1] - self.diagonal[0]) * (marked - marked[0])
        # Tests mark the smaller side, so unmarked pairs' coefficient sets the terms' scale.
        typical = 8 * np.abs(self.coefficients[0]).max()
        rounding = _ROUNDING * (typical * sizes + np.abs(deviations).max(axis=1))
        if weights.shape[0] == weights.shape[1] and (weights == np.eye(len(terms))).all():
            return ResampledValues(offset, deviations, rounding)
        return ResampledValues(weights @ offset, weights @ deviations, np.abs(weights) @ rounding)

    def _dense(
        self, kernels: list[Kernel], tiling: Tiling, tiles: Indices
    ) -> tuple[Floats, Floats]:
        """Tiles of Gram matrices times the labels: each kernel's sums, and its terms' size."""
        jobs = []
        for tile in unpack(tiles):
            height, width = (run.stop - run.start for run in tile)
            lot = max(1, min(_CELLS_PER_JOB // (height * width), _ROWS_PER_JOB // height))
            jobs += [(tile, slice(start, start + lot)) for start in range(0, len(kernels), lot)]
        sums, sizes = np.zeros((len(kernels), len(self))), np.zeros((len(kernels), len(self)))
        for lanes, labellings in self.labellings.passes():
            shared = self.points, tiling, labellings, self.coefficients[:, lanes], kernels
            results = self.runner.map(_tile_sums, shared, jobs, "pairs")
            for (_, some), (part, size) in zip(jobs, results, strict=True):
                sums[some, lanes] += part
                sizes[some, lanes] += size[:, None]
        return sums, sizes[:, 0]

    def _sweep(self, kernels: list[Kernel], geometry: Geometry) -> tuple[Floats, Floats]:
        sweep = Sweep.prepare(self.points, self.tiling, geometry, self.rough)
        sweep = replace(sweep, reach=self.reach)
        forms = [form for kernel in kernels if (form := kernel.radial_form())]
        sums, sizes = self._dense(kernels, sweep.tiling, sweep.tiles()[1])
        for lanes, labellings in self.labellings.passes():
            none, one, two = self.coefficients[:, lanes]
            counts = sweep.count(labellings, bool((two != none).any()), self.runner)
            distances = np.minimum(sweep.distances(counts.keys), self.reach)
            profiles = np.array([form.at(distances) for form in forms])
            if self.reach < math.inf:
                profiles -= [form.at(np.array([self.reach])) for form in forms]
            kinds = counts.by_labelling[:, :, : len(labellings)]
            for start in range(0, len(distances), _BINS_AT_ONCE):
                some = slice(start, start + _BINS_AT_ONCE)
                # Within a bin, the pairs of one side nearly cancel those across. Taking that
                # difference before the kernel is applied keeps wide kernels accurate.
                net = np.outer(counts.totals[some], none)
                for kind, coefficient in zip(kinds, (one, two), strict=False):
                    net += kind[some] * (coefficient - none)
                sums[:, lanes] += profiles[:, some] @ net
        for kernel, profile in zip(kernels, profiles, strict=True):
            kernel.require_finite(profile)
        return sums, sizes + np.abs(profiles) @ counts.totals

    def _unit_diagonal(self, kernel: Kernel) -> Floats:
        """Each unit's mean of k(z, z)."""
        shares = diagonal_of(kernel, self.points)[self.tiling.rows] * self.tiling.weights
        return np.asarray(np.bincount(self.tiling.units, shares), np.float64)


def _tile_sums(
    shared: tuple[Sample, Tiling, Labellings, Floats, list[Kernel]], job: tuple[Tile, slice]
) -> tuple[Floats, Floats]:
    (points, tiling, labellings, (none, one, two), kernels), (tile, some) = shared, job
    values = np.array(list(grams(kernels[some], *(points[tiling.rows[run]] for run in tile))))
    tiling.leave_out(values, tile)
    units = [tiling.units[run] for run in tile]
    if tiling.weights[tile.left].min() < 1 or tiling.weights[tile.right].min() < 1:
        # The rows of a unit are adjacent and share their marks, so they are added up first.
        for axis, run in (2, tile.right), (1, tile.left):
            starts = np.flatnonzero(np.diff(tiling.units[run], prepend=-1))
            weights, units[axis - 1] = tiling.weights[run][starts], tiling.units[run][starts]
            values = np.add.reduceat(values, starts, axis) * weights.reshape(-1, *[1] * (2 - axis))

    left, right = (labellings.marks(own, np.float64) for own in units)
    towards_marked = (values.reshape(-1, len(right)) @ right).reshape(len(values), *left.shape)
    both = np.einsum("kib,ib->kb", towards_marked, left)
    marked_ends = values.sum(axis=2) @ left + values.sum(axis=1) @ right
    total = values.sum(axis=(1, 2))[:, None]
    sums = none * total + (one - none) * marked_ends + (two - 2 * one + none) * both
    return sums, np.abs(values).sum(axis=(1, 2))


def resampled_chaos(
    points: Sample, n_draws: int, rng: np.random.Generator, runner: Runner | None = None
) -> ResampledFunctional:
    """The chaos Σ ρᵢρⱼ k(zᵢ, zⱼ) / n over i < j, for `n_draws` random vectors of signs ρ."""
    signs = Labellings.blank(len(points), n_draws)
    signs.words[:-1] = rng.integers(2**64, size=signs.words[:-1].shape, dtype=np.uint64)
    coefficients = np.outer([1, -1, 1], np.full(n_draws, 1 / len(points)))
    tiling = Tiling.of(np.arange(len(points)))
    return ResampledFunctional(points, tiling, signs, coefficients, np.zeros(2), runner or Runner())
