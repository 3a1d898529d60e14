"""What every kind of component looks at. None of it depends on which split is the observed one."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, TypeVar

import numpy as np

from kernellearn.inference.default.dependence import Dependence
from kernellearn.inference.default.ranks import Ranks
from kernellearn.inference.default.scaling import Scaling
from kernellearn.pairs import backend
from kernellearn.pairs.cells import Tally
from kernellearn.pairs.pilot import pilot_distances
from kernellearn.pairs.resampled import ResampledFunctional
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices

T = TypeVar("T")

_ROWS_AT_ONCE = 4096
# Keeps a job short when there are millions of rows.
_CELLS_PER_JOB = 10_000_000
# Below this many cells, starting threads takes longer than the work.
_FEW_CELLS = 500_000
# On so many cells, and so many pairs counted once for each split, every kind takes under a second.
_BRIEF_CELLS, _BRIEF_PAIRS = 5_000_000, 2e10


@dataclass(frozen=True)
class View:
    """The pooled rows, prepared. Columns are numbered as in `scaling`, without the constant ones.

    Attributes:
        mmd: The MMD² of every split.
        sources: For each column, a number that it shares with those that encode the same thing,
            as a category's indicators do. They are not searched together.
        distances: Between standardised rows: a near, a typical and a far one.
        dependence: Says how much the columns depend on each other, which is measured on first use.
        notes: A kind adds a sentence here if it leaves something out.
    """

    mmd: ResampledFunctional
    scaling: Scaling
    ranks: Ranks
    tally: Tally
    sources: Indices
    distances: tuple[float, float, float]
    dependence: Callable[[], Dependence]
    rng: np.random.Generator
    notes: list[str]

    @classmethod
    def of(
        cls, mmd: ResampledFunctional, scaling: Scaling, sources: Indices, rng: np.random.Generator
    ) -> "View":
        """Rank the columns, and measure the distances."""
        rows, width = len(mmd.points), len(scaling.columns)

        def rank(columns: Indices) -> tuple[Any, ...]:
            ranks = Ranks.of(_read(scaling, columns))
            return ranks.codes, ranks.sizes, ranks.repeats

        parts = _in_batches(mmd.runner, rows, rank, np.arange(width), 16, "ranks")
        ranks = Ranks(*map(np.concatenate, zip(*parts, strict=True)))
        compiled = mmd.tiling.compiled or backend.counts_compiled(rows, width)
        tally = Tally.of(mmd.labellings, mmd.tiling, compiled)

        form = scaling.gaussian(1).radial_form()
        assert form is not None
        distances = pilot_distances(mmd.points, form.geometry) / form.length
        near, typical, far = distances[(np.array([0.03, 0.5, 0.95]) * len(distances)).astype(int)]
        # Values that differ only by rounding set no scale.
        near = max(near, 1e-3 * typical)

        sources, seed = sources[scaling.columns], rng.integers(2**63)

        @cache
        def dependence() -> Dependence:
            return Dependence.of(ranks, scaling.reference, sources, np.random.default_rng(seed))

        return cls(mmd, scaling, ranks, tally, sources, (near, typical, far), dependence, rng, [])

    def copy(self) -> "View":
        """The same view with random numbers and notes of its own, for use on another thread."""
        return replace(self, rng=np.random.default_rng(self.rng.integers(2**63)), notes=[])

    @property
    def rows(self) -> int:
        """The number of pooled rows."""
        return len(self.mmd.points)

    @property
    def width(self) -> int:
        """The number of columns that vary."""
        return len(self.ranks)

    @property
    def is_brief(self) -> bool:
        """Whether the work is worth threads, but local and too brief for Ctrl-C to matter."""
        cells, pairs = self.rows * self.width, self.rows**2 / 2 * len(self.mmd)
        local = self.mmd.tiling.compiled and self.mmd.runner.executor is None
        return local and cells <= _BRIEF_CELLS and pairs <= _BRIEF_PAIRS

    @cached_property
    def places(self) -> dict[Hashable, int]:
        """The number of each column that varies, by its name or position in the samples."""
        labels = map(self.mmd.points.column_label, self.scaling.columns.tolist())
        return {label: place for place, label in enumerate(labels)}

    def by_width(self, few: float, many: float) -> float:
        """`few` on one or two columns, `many` on six or more, and in even steps between."""
        return float(np.interp(self.width, [2, 6], [few, many]))

    def read(self, columns: Indices) -> Floats:
        """The raw values of some columns, given in rising order, as a (columns, rows) array."""
        return _read(self.scaling, columns)

    def in_batches(
        self, function: Callable[[Indices], T], items: Indices, most: int, label: str
    ) -> list[T]:
        """`function` of batches of at `most` so many `items`, on threads if that pays."""
        return _in_batches(self.mmd.runner, self.rows, function, items, most, label)

    def derive(self, function: Callable[[Indices], Floats]) -> Ranks:
        """The ranks of new columns of about size 1, which `function` computes for any rows."""
        runs = np.array_split(np.arange(self.rows), -(-self.rows // _ROWS_AT_ONCE))
        # Equal rows must get equal values. Rounding errors depend on where in its run a row lies,
        # and so would tell the sides apart.
        return Ranks.of(np.hstack([function(run).T.round(5).astype(np.float32) for run in runs]))


def _read(scaling: Scaling, columns: Indices) -> Floats:
    points, positions = scaling.points, scaling.columns[columns]
    runs = (slice(at, at + _ROWS_AT_ONCE) for at in range(0, len(points), _ROWS_AT_ONCE))
    values = np.empty((len(columns), len(points)))
    for run in runs:
        values[:, run] = points.take(run, positions).T
    return values


def _in_batches(
    runner: Runner,
    rows: int,
    function: Callable[[Indices], T],
    items: Indices,
    most: int,
    label: str,
) -> list[T]:
    # The batches do not depend on the number of threads, and so neither does any rounding. An even
    # number of them keeps two cores equally busy.
    count = -(-len(items) // max(1, min(most, _CELLS_PER_JOB // rows)))
    jobs = np.array_split(items, min(count + count % 2 * (count > 1), len(items)))
    runner = runner.local() if rows * items.size > _FEW_CELLS else Runner(1, False)
    return list(runner.map(lambda _, batch: function(batch), None, jobs, label))
