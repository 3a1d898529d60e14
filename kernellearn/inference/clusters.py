"""A study as independent samples of independent clusters, which is what a variance needs.

A cluster is a row, a group or a block. Strata come in two kinds. A few large ones, such as sites,
cut each sample into pieces, which are weighed alike in all samples. Many small ones, such as pairs,
are themselves the clusters, and form a single sample.
"""

from dataclasses import dataclass

import numpy as np

from kernellearn.discrepancy.variance import LEAST_POINTS, Anchored, Moments
from kernellearn.errors import InputError
from kernellearn.kernels.base import Kernel
from kernellearn.resampling.study import Study
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices, Sample

_MOST_LARGE_STRATA = 30
_MOST_TRAINING_CLUSTERS = 1000
_CELLS_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class _BetweenClusters(Kernel):
    """A kernel on clusters' numbers: Σ wᵢwⱼ A[sideᵢ, sideⱼ] k(zᵢ, zⱼ) over their rows."""

    kernel: Kernel
    points: Sample
    clusters: Indices
    weights: Floats
    sides: Indices
    contrast: Floats

    def gram(self, x: Sample, y: Sample) -> Floats:
        (left, left_places), (right, right_places) = self._rows(x), self._rows(y)
        sums, others = np.zeros((len(x), len(y))), self.points[right]
        starts = np.searchsorted(right_places, np.arange(len(y)))
        factors = self.contrast[:, self.sides[right]] * self.weights[right]
        step = max(1, _CELLS_AT_ONCE // len(right))
        for start in range(0, len(left), step):
            rows = left[start : start + step]
            values = self.kernel.gram(self.points[rows], others) * factors[self.sides[rows]]
            values = np.add.reduceat(values, starts, axis=1) * self.weights[rows, None]
            np.add.at(sums, left_places[start : start + step], values)
        return sums

    def _rows(self, numbers: Sample) -> tuple[Indices, Indices]:
        """The rows of some distinct clusters, in order, and for each row its cluster's place."""
        places = np.full(self.clusters.max() + 1, -1)
        places[numbers.numbers[:, 0].astype(np.intp)] = np.arange(len(numbers))
        rows = np.flatnonzero(places[self.clusters] >= 0)
        rows = rows[np.argsort(places[self.clusters[rows]], kind="stable")]
        return rows, places[self.clusters[rows]]


@dataclass(frozen=True)
class Clusters:
    """A study, and how its units form clusters.

    Attributes:
        counts: The units of each sample in each stratum.
        by_stratum: Whether the strata are the clusters. If not, the units are.
    """

    study: Study
    counts: Indices
    by_stratum: bool

    @classmethod
    def of(cls, study: Study, least: int = LEAST_POINTS) -> "Clusters":
        """Check that each independent sample has at least `least` clusters."""
        counts = np.zeros((study.sides.max() + 1, study.strata.max() + 1), np.intp)
        np.add.at(counts, (study.sides, study.strata), 1)
        samples, strata = counts.shape
        if strata == 1 and counts.min() < least:
            unit = "rows" if counts.sum() == len(study.units) else "groups or blocks"
            raise InputError(
                f"This test needs at least {least} {unit} in each sample, got "
                f"{' and '.join(map(str, counts.ravel()))}. Add data."
            )
        by_stratum = strata > _MOST_LARGE_STRATA or counts.min() < least
        if counts.min() == 0 or (by_stratum and strata < least):
            raise InputError(
                f"Each stratum must hold all {samples} samples, and either there are {least} "
                f"strata or more, or each holds {least} rows or groups of each sample. Merge "
                "strata, or drop those that lack a sample."
            )
        return cls(study, counts, bool(by_stratum))

    def moments(
        self, kernel: Kernel, contrasts: list[Floats], runner: Runner
    ) -> list[tuple[Moments, Floats]]:
        """For each of several contrasts of the study's samples: moments, and their own contrast."""
        study, points = self.study, self.study.points
        kernel, sides = Anchored(kernel, points[:1]), study.sides[study.units]
        weights = 1 / np.bincount(study.units)[study.units]
        if self.by_stratum:
            strata = study.strata[study.units]
            weights /= self.counts[sides, strata]
            numbers = Sample(np.arange(self.counts.shape[1])[:, None])
            kernels = (
                _BetweenClusters(kernel, points, strata, weights, sides, c) for c in contrasts
            )
            one = np.zeros(len(numbers), np.intp)
            return [(Moments.of(k, numbers, one, runner), np.ones((1, 1))) for k in kernels]

        pieces = self._pieces
        if len(study.sides) == len(points):
            pieces = pieces[study.units]
        else:
            plain = np.ones((len(self.counts),) * 2)
            kernel = _BetweenClusters(kernel, points, study.units, weights, sides, plain)
            points = Sample(np.arange(len(pieces))[:, None])
        moments = Moments.of(kernel, points, pieces, runner)
        shares = self.counts.sum(axis=0) / self.counts.sum()
        return [(moments, np.kron(contrast, np.outer(shares, shares))) for contrast in contrasts]

    def split(self, rng: np.random.Generator) -> tuple["Clusters", "Clusters"]:
        """About a third of the clusters to learn a kernel from, and the rest, with a note."""
        study, seed = self.study, rng.integers(2**63)
        pieces = np.zeros(self.counts.shape[1], np.intp) if self.by_stratum else self._pieces
        trains = np.zeros(len(pieces), bool)
        for piece in range(pieces.max() + 1):
            # With one seed for all, a sample is split in the same way wherever it is passed.
            order = np.random.default_rng(seed).permutation(np.flatnonzero(pieces == piece))
            trains[order[: np.clip(len(order) // 3, LEAST_POINTS, _MOST_TRAINING_CLUSTERS)]] = True
        trains = trains[study.strata] if self.by_stratum else trains
        training, held_out = (study.only(np.flatnonzero(part)) for part in (trains, ~trains))
        note = (
            f"The kernel was learned on {len(training.rows):,} rows, and the test used the other "
            f"{len(held_out.rows):,}."
        )
        return Clusters.of(training), Clusters.of(held_out.noting(note))

    @property
    def _pieces(self) -> Indices:
        """Each unit's pair of sample and stratum, as one number."""
        return np.asarray(self.study.sides * self.counts.shape[1] + self.study.strata)
