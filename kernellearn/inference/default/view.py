"""What every part of the test looks at. None of it depends on which split is the observed one."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import TypeVar

import numpy as np

from kernellearn.inference.default.dependence import Dependence
from kernellearn.inference.default.ranks import ByteRanks, as_written, cuts_with_tails
from kernellearn.inference.scaling import Scaling
from kernellearn.pairs import backend
from kernellearn.pairs.cells import Tally
from kernellearn.pairs.resampled import ResampledFunctional
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices

T = TypeVar("T")

_ROWS_AT_ONCE = 4096
# A job covers at most so many cells, and threads start for a twentieth of that.
_CELLS_PER_JOB = 4_000_000


class PooledView:
    """The pooled rows, prepared. Columns are numbered as in `scaling`, without the constant ones.

    Attributes:
        mmd: The MMD² of every split.
        labels: Each column's name, or its position in the samples.
        sources: For each column, a number that it shares with those that encode the same thing,
            as a category's indicators do. They are not searched together.
        cuts: Where a variable that is searched by itself is cut into levels.
        is_brief: Whether each part is local, worth a thread, and too brief for Ctrl-C to matter.
        radix: The levels of each column of a pair. More rows fill finer cells.
        notes: A part adds a sentence here if it leaves something out.
    """

    def __init__(
        self, mmd: ResampledFunctional, scaling: Scaling, sources: Indices, rng: np.random.Generator
    ) -> None:
        self.mmd, self.scaling, self.rng = mmd, scaling, rng
        self.rows, self.width = len(mmd.points), len(scaling.columns)
        self.labels = [mmd.points.column_label(at) for at in scaling.columns.tolist()]
        self.sources = sources[scaling.columns]
        self.notes: list[str] = []

        self.radix = 4 + 4 * int(np.searchsorted([300, 6000, 50_000], self.rows))
        self.cuts = cuts_with_tails(3 * self.radix, self.rows)
        parts = self.in_batches(
            lambda some: ByteRanks.of(as_written(self.read(some))), self.width, 32, "ranks"
        )
        self.ranks = ByteRanks(*map(np.concatenate, zip(*parts, strict=True)))
        self.dependence = Dependence.of(self.ranks, scaling.reference, self.sources, rng)
        compiled = mmd.tiling.compiled or backend.counts_compiled(self.rows, self.width)
        self.tally = Tally.of(mmd.labellings, mmd.tiling, compiled)
        is_small = (
            self.rows * self.width <= _CELLS_PER_JOB / 8 and len(mmd) * mmd.tiling.pair_count < 2e10
        )
        self.is_brief = is_small and mmd.tiling.compiled and mmd.runner.executor is None

    def forked(self, count: int) -> list["PooledView"]:
        """Copies with random numbers and notes of their own, and if brief, on one thread each."""
        mmd = replace(self.mmd, runner=Runner(1, progress=False)) if self.is_brief else self.mmd
        others = [copy(self) for _ in range(count)]
        for other, seed in zip(others, self.rng.integers(2**63, size=count), strict=True):
            other.mmd, other.rng, other.notes = mmd, np.random.default_rng(seed), []
        return others

    def by_width(self, few: float, many: float) -> float:
        """`few` on one or two columns, `many` on six or more, and in even steps between."""
        return few + (many - few) * min(max(self.width - 2, 0), 4) / 4

    def read(self, columns: Indices) -> Floats:
        """The raw values of some columns, given in rising order, as a (columns, rows) array."""
        return self.derive(lambda rows: self.mmd.points.take(rows, self.scaling.columns[columns]).T)

    def derive(self, function: Callable[[Indices], Floats]) -> Floats:
        """A (variables, rows) array, which `function` computes for any run of rows."""
        runs = np.array_split(np.arange(self.rows), -(-self.rows // _ROWS_AT_ONCE))
        return np.ascontiguousarray(np.hstack(list(map(function, runs))))

    def in_batches(
        self, function: Callable[[Indices], T], items: int, most: int, label: str
    ) -> list[T]:
        """`function` of the numbers below `items`, at `most` so many at once, on threads."""
        # The batches do not depend on the number of threads, and so neither does any rounding.
        count = -(-items // max(1, min(most, _CELLS_PER_JOB // self.rows)))
        is_long = self.rows * items > _CELLS_PER_JOB / 20
        runner = self.mmd.runner.local() if is_long else Runner(1, False)
        jobs = np.array_split(np.arange(items), count)
        return list(runner.map(lambda _, batch: function(batch), None, jobs, label))
