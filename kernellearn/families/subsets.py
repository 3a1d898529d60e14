"""A kernel, or a family, on any few of the columns."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations
from typing import TypeAlias

import numpy as np

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.families.bandwidths import Bandwidths
from kernellearn.families.base import Family, Maxima, Score, Selection, Settings, Traits
from kernellearn.families.score import LinearScore
from kernellearn.families.single import as_family
from kernellearn.kernels.base import Kernel
from kernellearn.kernels.classic import Gaussian
from kernellearn.pairs.functional import LinearFunctional
from kernellearn.pairs.resampled import ResampledFunctional
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Sample

Subset: TypeAlias = tuple[int, ...]

# The work allowed for one search, in the nanoseconds that `Score.cost` estimates.
BUDGET = 3e10
# What a search of the inner family costs: for a linear score in nanoseconds, else in values.
_BRANCH_AND_BOUND, _VALUES_IN_A_SEARCH = 1.5e7, 40
# So many subsets are always enumerated, however long each takes.
_FEW_SUBSETS = 256
# The greedy search extends this many of the best subsets of each size.
_BEAM = 3
# This many of the best subsets are refined after a screen, and offered as alternatives.
_SHORTLIST = 6
_MOST_REPRESENTED = 512


@dataclass(frozen=True)
class ColumnSubsets(Family):
    """`kernel` on any subset of up to `max_size` columns.

    The subsets are enumerated while that is affordable. Past that, the best ones are extended by
    one column at a time, and the status is "local". A result's `parameters["columns"]` names the
    best subset. Inside a `ConvexHull`, this gives sparse additive models with interactions.

    Attributes:
        kernel: A kernel or a family. None stands for all Gaussian bandwidths.
        max_size: The most columns in a subset.
    """

    kernel: Kernel | Family | None = None
    max_size: int = 3

    def __post_init__(self) -> None:
        if self.kernel is not None:
            as_family(self.kernel, "kernel")
        self._set(max_size=arguments.integer("max_size", self.max_size))

    @property
    def _inner(self) -> Family:
        return Bandwidths(Gaussian()) if self.kernel is None else as_family(self.kernel)

    @property
    def traits(self) -> Traits:
        inner = self._inner.traits
        return Traits(depends_on_sample=inner.depends_on_sample, memorizes=inner.memorizes)

    def select(self, objective: LinearFunctional, settings: Settings) -> Selection:
        return self.search(LinearScore(objective), settings)

    def search(self, score: Score, settings: Settings) -> Selection:
        @cache
        def solve(subset: Subset) -> Selection:
            best = score.on(subset).best_in(self._inner, replace(settings, cache={}))
            return _placed(best, subset, score.points)

        latest: list[Subset] = settings.remember(self, score.points, lambda *_: [])
        if settings.quick and latest:
            subsets, complete = list(latest), False
        else:
            subsets, complete = self._worth_solving(score, lambda subset: solve(subset).value)
        subsets.sort(key=lambda subset: -solve(subset).value)
        latest[:] = subsets[: 2 * _SHORTLIST]
        best, *others = map(solve, subsets)
        bound = max(found.upper_bound for found in (best, *others)) if complete else math.inf
        return replace(
            best,
            upper_bound=bound,
            solver="enumeration" if complete else "greedy search",
            alternatives=others[:_SHORTLIST],
            slack=max(found.slack for found in (best, *others)),
        )

    def _worth_solving(
        self, score: Score, solve: Callable[[Subset], float]
    ) -> tuple[list[Subset], bool]:
        """The subsets that get a whole search of the inner family, and whether those are all."""
        width = self._width(score.points)
        if isinstance(self.kernel, Kernel):
            return self._explore(width, score.cost, solve, score.runner)
        # Searching every subset is worth its cost only if it can end in a certificate.
        if score.linear or self._inner.traits.members:
            cost = (
                _BRANCH_AND_BOUND + 2 * score.cost
                if score.linear
                else _VALUES_IN_A_SEARCH * score.cost
            )
            if self._count(width) <= _affordable(cost):
                return self._explore(width, cost, solve, score.runner)

        def screen(subset: Subset) -> float:
            part = score.on(subset)
            return float(part.values(self._typical_kernels(part.points)).max())

        ranked, _ = self._explore(width, 4 * score.cost, screen, score.runner)
        return ranked[:_SHORTLIST], False

    def _width(self, points: Sample) -> int:
        """The number of columns, which for the default kernel must all hold numbers."""
        if self.kernel is None and not points.is_numeric:
            raise InputError(
                "ColumnSubsets() uses Gaussians, which need numbers, but some columns hold text. "
                "Encode those as numbers or leave them out; or, to treat every column as a "
                "category, use ColumnSubsets(Delta())."
            )
        return points.width

    def select_each(self, resampled: ResampledFunctional, settings: Settings) -> Maxima:
        """Each resample's maximum over the subsets that were visited.

        A greedy search extends the subsets on which any resample does best. That treats all
        resamples alike, so a test stays exact.
        """
        found: list[Maxima] = []

        def height(subset: Subset) -> float:
            part = replace(resampled.on(subset), runner=replace(resampled.runner, progress=False))
            latest = self._inner.select_each(part, replace(settings, cache={}))
            found[:] = [Maxima.highest([*found, latest])]
            return float(latest.values.max())

        cost = (5e7 + 30.0 * resampled.tiling.pair_count) * math.ceil(len(resampled) / 1024)
        self._explore(self._width(resampled.points), cost, height, resampled.runner)
        return found[0]

    def representatives(self, points: Sample, count: int) -> list[Kernel]:
        sizes = [
            size
            for size in self._sizes(self._width(points))
            if size == 1 or self._count(points.width, size) <= _MOST_REPRESENTED
        ]
        subsets = [subset for size in sizes for subset in combinations(range(points.width), size)]
        return [
            kernel.on(_addresses(subset, points))
            for subset in subsets
            for kernel in self._typical_kernels(
                points.select(subset), max(3, count // len(subsets))
            )
        ]

    def _typical_kernels(self, points: Sample, count: int = 3) -> list[Kernel]:
        """A few kernels of the inner family. The outermost bandwidths are seldom the best."""
        if self._inner.traits.bandwidths is None:
            return self._inner.representatives(points, count)
        kernels = self._inner.representatives(points, count + 2)
        return kernels[1:-1] or kernels

    def _sizes(self, width: int) -> range:
        return range(1, min(self.max_size, width) + 1)

    def _count(self, width: int, up_to: int | None = None) -> int:
        return sum(math.comb(width, size) for size in self._sizes(width)[:up_to])

    def _explore(
        self, width: int, cost: float, height: Callable[[Subset], float], runner: Runner
    ) -> tuple[list[Subset], bool]:
        """The subsets visited, the highest first, and whether those are all that there are."""
        heights: dict[Subset, float] = {}
        leaders: list[Subset] = [()]
        for size in self._sizes(width):
            subsets: Iterable[Subset] = combinations(range(width), size)
            if self._count(width, size) > _affordable(cost):
                grown = ({*leader, column} for leader in leaders for column in range(width))
                subsets = sorted({tuple(sorted(subset)) for subset in grown if len(subset) == size})
            level = {s: height(s) for s in runner.track(list(subsets), f"subsets of {size}")}
            leaders = sorted(level, key=lambda subset: -level[subset])[:_BEAM]
            heights |= level
        ranked = sorted(heights, key=lambda subset: -heights[subset])
        return ranked, len(ranked) == self._count(width)


def _affordable(cost: float) -> float:
    return max(_FEW_SUBSETS, BUDGET / cost)


def _addresses(subset: Subset, points: Sample) -> list[str] | Subset:
    """The columns' names where `Kernel.on` takes them, since those hold in any order."""
    names = [label for at in subset if isinstance(label := points.column_label(at), str)]
    return names if len(names) == len(subset) else subset


def _placed(found: Selection, subset: Subset, points: Sample) -> Selection:
    """What was `found` on the columns of `subset`, as a kernel on all columns."""
    columns = tuple(map(points.column_label, subset))
    return replace(
        found,
        kernel=found.kernel.on(_addresses(subset, points)),
        weights=np.ones(1),
        parameters={**found.parameters, "columns": columns},
        alternatives=(),
    )
