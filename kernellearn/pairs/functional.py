"""A linear functional of the kernel: one weighted sum over pairs of points, to float64 accuracy.

The MMD² is one, with the weight 1/m² on pairs within x, 1/n² within y, and -1/mn across.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.kernels.base import Kernel
from kernellearn.kernels.geometry import Geometry, RadialForm
from kernellearn.pairs import backend, moments
from kernellearn.pairs.subsample import nearly_constant
from kernellearn.pairs.tiles import by_geometry, fast_separations, flatten, grams, pairs_per_job
from kernellearn.pairs.tiling import Tile, Tiling, share_out, unpack
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices, Sample

# A sum this small beside the size of its terms is rounding error, and counts as 0.
_ROUNDING = 2e-15


class DistanceMeasure(NamedTuple):
    """A functional, as it acts on radial kernels: `at_zero + weights @ profile(distances / h)`.

    A few hundred weighted distances stand in for all the pairs, so each bandwidth costs little.

    Attributes:
        mass: The sum of the functional's absolute coefficients, which scales rounding errors.
    """

    distances: Floats
    weights: Floats
    at_zero: float
    mass: float

    def value(self, form: RadialForm) -> float:
        """The functional at a radial kernel."""
        profile = form.at(self.distances)
        size = self.mass * np.abs(profile).max(initial=0)
        return float(_snap(self.at_zero + self.weights @ profile, size))


@dataclass(frozen=True)
class LinearFunctional:
    """Σ cᵢⱼ k(zᵢ, zⱼ) over the pairs that `tiling` visits, plus Σ dᵢ k(zᵢ, zᵢ).

    Attributes:
        left, right: One row for each position of the tiling, with cᵢⱼ = leftᵢ · rightⱼ = cⱼᵢ.
            If `right` is None, `left` is the whole matrix of the cᵢⱼ.
        diagonal: dᵢ for each position.
    """

    points: Sample
    tiling: Tiling
    left: Floats
    right: Floats | None
    diagonal: Floats
    runner: Runner = field(default_factory=Runner)

    def __getstate__(self) -> dict[str, object]:
        # An executor cannot be sent to its own workers.
        return {**self.__dict__, "runner": self.runner.local()}

    def evaluate(self, kernels: Sequence[Kernel]) -> Floats:
        """The functional at each kernel."""
        terms, weights = flatten(kernels)
        values, direct = np.zeros(len(terms)), []
        for geometry, places in by_geometry(terms).items():
            forms = [form for at in places if (form := terms[at].radial_form())]
            large = backend.condenses(self.tiling.pair_count, len(forms))
            if geometry and large and all(form.gaussian_mixture for form in forms):
                plain = not backend.repays_loading(self.tiling.pair_count)
                measure = self.distance_measure(geometry, plain=plain)
                values[places] = [measure.value(form) for form in forms]
            else:
                direct += places
        values[direct] = self._evaluate_directly([terms[at] for at in direct])
        return weights @ values

    def on(self, columns: Sequence[int]) -> "LinearFunctional":
        """The same sum, for kernels that see only these columns: one of a search's many."""
        return replace(
            self, points=self.points.select(columns), tiling=replace(self.tiling, repeated=True)
        )

    def distance_measure(self, geometry: Geometry, *, plain: bool = False) -> DistanceMeasure:
        """Condense the functional, in one pass, for all smooth radial kernels of `geometry`.

        With `plain`, the pass uses no compiled code, however many the pairs.
        """
        shared = self, geometry, not plain and self.tiling.compiled
        jobs = share_out(self.tiling.tiles(), pairs_per_job(geometry, self.points) / 8)
        table, at_zero, mass = moments.empty_table(), self.diagonal.sum(), abs(self.diagonal).sum()
        for keys, rows, size in self.runner.map(_moments, shared, jobs, "distances"):
            table[keys] += rows
            mass += size
        separations, weights, tied = moments.quadrature(table)
        distances = separations ** (1 / geometry.power)
        return DistanceMeasure(distances, weights, float(_snap(at_zero + tied, mass)), float(mass))

    def _evaluate_directly(self, kernels: list[Kernel]) -> Floats:
        totals = np.zeros((len(kernels), 2))
        lots = [slice(start, start + 8) for start in range(0, len(kernels), 8)]
        shares = share_out(self.tiling.tiles(), 4 * backend.FEW_PAIRS)
        jobs = [(tiles, lot) for tiles in shares for lot in lots]
        runner = self.runner if backend.threads(self.tiling.pair_count) else Runner(1, False)
        results = runner.map(_sums, (self, kernels), jobs, "pairs")
        for (_, lot), sums in zip(jobs, results, strict=True):
            totals[lot] += sums
        if self.diagonal.any():
            for total, kernel in zip(totals, kernels, strict=True):
                terms = diagonal_of(kernel, self.points)[self.tiling.rows] * self.diagonal
                total += terms.sum(), np.abs(terms).sum()
        for (value, size), kernel in zip(totals, kernels, strict=True):
            lost = size > 1e3 and abs(value) < 1e3 * _ROUNDING * size
            if lost and nearly_constant(kernel, self.points, 1e-9):
                raise InputError(
                    f"{kernel!r} is so large and so alike for all these points that float64 loses "
                    "the differences. Subtract the pooled mean from each column."
                )
        return _snap(totals[:, 0], totals[:, 1])

    def on_tile(self, tile: Tile) -> Floats:
        """The coefficients cᵢⱼ of a tile, with 0 where there is no pair to visit."""
        if self.right is None:
            block = self.left[tile.left, tile.right].copy()
        else:
            block = self.left[tile.left] @ self.right[tile.right].T
        self.tiling.leave_out(block, tile)
        return block

    def _ends(self, tile: Tile) -> tuple[Sample, Sample]:
        rows = self.tiling.rows
        return self.points[rows[tile.left]], self.points[rows[tile.right]]


def _sums(shared: tuple[LinearFunctional, list[Kernel]], job: tuple[Indices, slice]) -> Floats:
    """For each of a job's kernels, the sum of its terms and the sum of their sizes."""
    functional, kernels = shared[0], shared[1][job[1]]
    sums = np.zeros((len(kernels), 2))
    for tile in unpack(job[0]):
        coefficients = functional.on_tile(tile)
        for total, terms in zip(sums, grams(kernels, *functional._ends(tile)), strict=True):
            terms = terms * coefficients
            total += terms.sum(), np.abs(terms, out=terms).sum()
    return sums


def _moments(
    shared: tuple[LinearFunctional, Geometry, bool], tiles: Indices
) -> tuple[Indices, Floats, float]:
    """A job's occupied bins, their moments, and the size of its coefficients."""
    functional, geometry, large = shared
    separations = fast_separations if large else Geometry.separations
    table, mass = moments.empty_table(), 0.0
    for tile in unpack(tiles):
        coefficients = functional.on_tile(tile)
        moments.add(table, separations(geometry, *functional._ends(tile)), coefficients, large)
        if functional.right is None:
            mass += np.abs(coefficients).sum()
        else:
            left, right = functional.left[tile.left], functional.right[tile.right]
            mass += np.abs(left).sum(axis=0) @ np.abs(right).sum(axis=0) / (1 + tile.triangular)
    keys = moments.occupied(table)
    return keys, table[keys], mass


def _snap(value: Floats | float, size: Floats | float) -> Floats:
    return np.where(np.abs(value) <= _ROUNDING * size, 0.0, value)


def diagonal_of(kernel: Kernel, points: Sample) -> Floats:
    """k(z, z) for all points, a block at a time."""
    return np.concatenate([kernel.diag(block) for _, block in points.blocks()])


def quadratic_form(
    points: Sample, weights: Floats, runner: Runner | None = None
) -> LinearFunctional:
    """wᵀKw: the squared norm of Σ wᵢ k(·, zᵢ)."""
    column, tiling = weights[:, None], Tiling.of(np.arange(len(points)))
    return LinearFunctional(points, tiling, 2 * column, column, weights**2, runner or Runner())


def mmd_functional(
    points: Sample, m: int, estimator: str = "biased", runner: Runner | None = None
) -> LinearFunctional:
    """The MMD² between the first `m` points and the rest."""
    n, side = len(points) - m, (np.arange(len(points)) >= m).astype(np.intp)
    totals, diagonal = mmd_shares({"x": m, "y": n}, estimator)
    coefficients = totals / np.maximum([m * (m - 1) / 2, m * n, n * (n - 1) / 2], 1)
    tiling = Tiling.of(np.arange(len(points)))
    return labelled(points, tiling, side, coefficients, diagonal, runner or Runner())


def mmd_shares(sizes: dict[str, int], estimator: str, unit: str = "row") -> tuple[Floats, Floats]:
    """What an estimator gives all pairs of each kind together, and each side's diagonal entries.

    The kinds are: within the first of the two sides in `sizes`, across, and within the second.
    """
    arguments.one_of("estimator", estimator, ("biased", "unbiased"))
    for name, size in sizes.items():
        if estimator == "unbiased" and size < 2:
            raise InputError(
                f"{name} has only one {unit}, and the unbiased estimator needs two. Add data, or "
                "name a kernel or family and use estimator='biased'."
            )
    sides = np.array(list(sizes.values()), np.float64)
    diagonal = np.zeros(2) if estimator == "unbiased" else 1 / sides**2
    first, second = 1 - diagonal * sides
    return np.array([first, -2, second]), diagonal


def labelled(
    points: Sample,
    tiling: Tiling,
    sides: Indices,
    coefficients: Floats,
    diagonal: Floats,
    runner: Runner,
) -> LinearFunctional:
    """The functional whose coefficients depend only on the side, 0 or 1, of each unit.

    `coefficients` is indexed by the sum of a pair's two sides, and `diagonal` by a unit's side.
    """
    side, weights = sides[tiling.units], tiling.weights[:, None]
    left, right = coefficients[np.add.outer(side, [0, 1])] * weights, np.eye(2)[side] * weights
    return LinearFunctional(points, tiling, left, right, diagonal[side] * tiling.weights, runner)
