"""What every subtest looks at. None of it depends on which split is the observed one."""

from collections.abc import Callable, Hashable
from copy import copy
from functools import cache
from typing import TypeVar

import numpy as np

from kernellearn.inference.default.dependence import Dependence
from kernellearn.inference.default.ranks import ByteRanks
from kernellearn.inference.scaling import Scaling
from kernellearn.inference.subsets import Formula
from kernellearn.pairs import backend
from kernellearn.pairs.cells import Tally
from kernellearn.pairs.resampled import ResampledFunctional
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices

T = TypeVar("T")

_ROWS_AT_ONCE = 4096
# Keeps a job short when there are millions of rows.
_CELLS_PER_JOB = 10_000_000
# Below this many cells, starting threads takes longer than the work.
_FEW_CELLS = 500_000
# On so many cells, and so many pairs counted once for each split, a subtest takes under a second.
_BRIEF_CELLS, _BRIEF_PAIRS = 5_000_000, 2e10


class PooledView:
    """The pooled rows, prepared. Columns are numbered as in `scaling`, without the constant ones.

    Attributes:
        mmd: The MMD² of every split.
        labels: Each column's name, or its position in the samples. `places` is the inverse.
        sources: For each column, a number that it shares with those that encode the same thing,
            as a category's indicators do. They are not searched together.
        distances: Between standardised rows: a near, a typical and a far one.
        dependence: Says how much the columns depend on each other, which is measured on first use.
        notes: A subtest adds a sentence here if it leaves something out.
    """

    def __init__(
        self, mmd: ResampledFunctional, scaling: Scaling, sources: Indices, rng: np.random.Generator
    ) -> None:
        self.mmd, self.scaling, self.rng = mmd, scaling, rng
        self.rows, self.width = len(mmd.points), len(scaling.columns)
        self.labels = [mmd.points.column_label(at) for at in scaling.columns.tolist()]
        self.places: dict[Hashable, int] = {label: at for at, label in enumerate(self.labels)}
        self.sources = sources[scaling.columns]
        self.notes: list[str] = []

        parts = self.in_batches(lambda some: ByteRanks.of(self.read(some)), self.width, 16, "ranks")
        self.ranks = ByteRanks.joined(parts)
        compiled = mmd.tiling.compiled or backend.counts_compiled(self.rows, self.width)
        self.tally = Tally.of(mmd.labellings, mmd.tiling, compiled)

        near, typical, far = scaling.distances(0.03, 0.5, 0.95)
        # Values that differ only by rounding set no scale.
        self.distances = max(near, 1e-3 * typical), typical, far

        measured, seed = (self.ranks, scaling.reference, self.sources), rng.integers(2**63)
        self.dependence = cache(lambda: Dependence.of(*measured, np.random.default_rng(seed)))

    def forked(self) -> "PooledView":
        """The same view with random numbers and notes of its own, for use on another thread."""
        other = copy(self)
        other.rng, other.notes = np.random.default_rng(self.rng.integers(2**63)), []
        return other

    @property
    def is_brief(self) -> bool:
        """Whether the work is worth threads, but local and too brief for Ctrl-C to matter."""
        cells, pairs = self.rows * self.width, self.rows**2 / 2 * len(self.mmd)
        local = self.mmd.tiling.compiled and self.mmd.runner.executor is None
        return local and cells <= _BRIEF_CELLS and pairs <= _BRIEF_PAIRS

    def by_width(self, few: float, many: float) -> float:
        """`few` on one or two columns, `many` on six or more, and in even steps between."""
        return float(np.interp(self.width, [2, 6], [few, many]))

    def read(self, columns: Indices) -> Floats:
        """The raw values of some columns, given in rising order, as a (columns, rows) array."""
        values = np.empty((len(columns), self.rows))
        for run in (slice(at, at + _ROWS_AT_ONCE) for at in range(0, self.rows, _ROWS_AT_ONCE)):
            values[:, run] = self.mmd.points.take(run, self.scaling.columns[columns]).T
        return values

    def terms(self, formula: Formula, rows: Indices) -> Floats:
        """The terms of `formula` in some rows."""
        positions = self.scaling.columns[[self.places[label] for label in formula.columns]]
        return formula.features(self.mmd.points.take(rows, positions))

    def derive(self, function: Callable[[Indices], Floats]) -> ByteRanks:
        """The ranks of new columns of about size 1, which `function` computes for any rows."""
        runs = np.array_split(np.arange(self.rows), -(-self.rows // _ROWS_AT_ONCE))
        # Equal rows must get equal values. Rounding errors depend on where in its run a row lies,
        # and so would tell the sides apart.
        return ByteRanks.of(
            np.hstack([function(run).T.round(5).astype(np.float32) for run in runs])
        )

    def in_batches(
        self, function: Callable[[Indices], T], items: int, most: int, label: str
    ) -> list[T]:
        """`function` of the numbers below `items`, at `most` so many at once, on threads."""
        # The batches do not depend on the number of threads, and so neither does any rounding. An
        # even number of them keeps two cores equally busy.
        count = -(-items // max(1, min(most, _CELLS_PER_JOB // self.rows)))
        jobs = np.array_split(np.arange(items), min(count + count % 2 * (count > 1), items))
        runner = self.mmd.runner.local() if self.rows * items > _FEW_CELLS else Runner(1, False)
        return list(runner.map(lambda _, batch: function(batch), None, jobs, label))
