"""Rules as kernels: two rows are alike if a tree of splits puts them in one cell."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from kernellearn import arguments
from kernellearn.families.base import Family, Maxima, Score, Selection, Settings, Traits
from kernellearn.families.bins import Binning, Bins, orders_of
from kernellearn.families.forest import Array, Binned, Forest, is_split
from kernellearn.families.tree_values import best_stump, leading_directions, pruned, value_of
from kernellearn.kernels.base import Kernel
from kernellearn.pairs.functional import LinearFunctional
from kernellearn.pairs.resampled import ResampledFunctional
from kernellearn.samples import Floats, Sample

_ROUNDS = 6


@dataclass(frozen=True)
class Partitions(Family):
    """1 if two rows share a cell of a tree of splits, and else 0.

    A split cuts a column of numbers at a threshold, with its blanks on either side. Or it parts
    the levels of a category, or of a pair of categories, into two sets. The best tree for a slope
    is grown greedily and then pruned, so its status is "local". It is "optimal" where every tree
    can be tried: at depth 1, on numbers with at most 1,024 values a column.

    A hull of these kernels is a forest. Under `Evidence`, and in the estimators, it is learned by
    boosting, which stops when rows that the trees have not seen gain no more.

    Attributes:
        max_depth: The most splits on the way to a cell.
    """

    max_depth: int = 6

    def __post_init__(self) -> None:
        self._set(max_depth=arguments.integer("max_depth", self.max_depth))

    @property
    def traits(self) -> Traits:
        return Traits(depends_on_sample=True, reads_tables=True)

    def select(self, objective: LinearFunctional, settings: Settings) -> Selection:
        table = settings.remember(self, objective.points, _Table.of)
        best, *others = self._answers(objective, table, cut_short=True)
        return replace(best, alternatives=others)

    def select_each(self, resampled: ResampledFunctional, settings: Settings) -> Maxima:
        table, runner = _Table.of(resampled.points), resampled.runner
        values = np.array([
            self._answers(resampled.functional(at), table, cut_short=False)[0].value
            for at in runner.track(range(len(resampled)), "resamples")
        ])  # fmt: skip
        return Maxima(values, np.full(len(values), 1e-10 * np.abs(values).max()))

    def search(self, score: Score, settings: Settings) -> Selection:
        if score.linear:
            return self.select(score.tangent(self.representatives(score.points, 1)[0])[1], settings)
        best = latest = super().search(score, settings)
        for _ in score.runner.track(range(_ROUNDS), "trees"):
            answer = self.select(score.tangent(latest.kernel)[1], settings)
            kernels = [found.kernel for found in (answer, *answer.alternatives)]
            values = score.values(kernels)
            latest = Selection.local(kernels[values.argmax()], values.max(), "greedy tree")
            best = max(best, latest, key=lambda found: found.value)
        return best

    def representatives(self, points: Sample, count: int) -> list[Kernel]:
        """Trees of every depth, each grown on the sum of a few columns' bins."""
        table, rng = _Table.of(points), np.random.default_rng(0)
        places = np.hstack([table.numbers, table.levels]).astype(np.float64)
        kernels: list[Kernel] = []
        for at in range(count):
            depth = 1 + (at + self.max_depth // 2) % self.max_depth
            some = places[:, rng.permutation(places.shape[1])[:depth]]
            slope = np.sum((some - some.mean(axis=0)) / (some.std(axis=0) + 1e-9), axis=1)
            bins, rows, slope = table.for_slope(slope)
            kernels.append(_one(bins, rows.grow(slope, depth, 1.0), depth))
        return kernels

    def _answers(
        self, objective: LinearFunctional, table: "_Table", *, cut_short: bool
    ) -> list[Selection]:
        """Good trees, the best first."""
        if self.max_depth == 1 and table.is_complete(objective):
            kernel = _one(Bins.of(table.grid, []), best_stump(objective, table.numbers), 1)
            only = Selection.only(kernel, value_of(objective, kernel))
            return [replace(only, solver="all trees")]
        found = [
            Selection.local(tree, value_of(objective, tree, leaves), "greedy tree")
            for direction in leading_directions(objective).T
            for tree, leaves in self._grown(objective, table, direction, cut_short)
        ]
        return sorted(found, key=lambda answer: -answer.value)

    def _grown(
        self, objective: LinearFunctional, table: "_Table", direction: Floats, cut_short: bool
    ) -> Iterator[tuple[Forest, Array]]:
        """Trees for one direction of the slope, each with its leaves."""
        bins, rows, slope = table.for_slope(direction)

        def with_leaves(nodes: Array) -> tuple[Forest, Array]:
            return _one(bins, nodes, self.max_depth), rows.leaves(nodes, self.max_depth)

        # A huge ridge gives the functional's own gain. A small one, as in a regression tree, also
        # takes splits that pay only further down.
        for ridge in 1.0, 100.0 * len(slope):
            tree, leaves = with_leaves(rows.grow(slope, self.max_depth, ridge))
            yield with_leaves(pruned(objective, tree.nodes, leaves))
        # An objective that is not linear may do better with other trees than its slope does.
        for depth in range(1, self.max_depth + 1) if cut_short else ():
            yield with_leaves(nodes := rows.grow(slope, depth, 1.0))
            if is_split(nodes).sum() < depth:
                break


def _one(bins: Bins, nodes: Array, depth: int) -> Forest:
    return Forest.of(bins, [nodes], min(depth, len(nodes)), np.ones(1))


@dataclass(frozen=True)
class _Table:
    """A sample's bins and levels, which serve every slope."""

    grid: Binning
    numbers: Array
    levels: Array

    @classmethod
    def of(cls, points: Sample, _: object = None) -> "_Table":
        grid = Binning.of(points)
        return cls(grid, grid.bins(points.coded), grid.levels(points.coded))

    def for_slope(self, slope: Floats) -> tuple[Bins, Binned, Floats]:
        """The bins in this slope's orders, the rows in them, and the slope as it should see it."""
        # Sums of whole numbers are exact in any order of the rows, which keeps a test exact.
        whole = np.round(slope / (np.abs(slope).max() or 1) * 2**20)
        orders = orders_of(self.grid, self.levels, whole[:, None], np.ones(len(whole)))
        own = [order.bins[self.levels[:, order.source]] for order in orders]
        rows = Binned.of(self.numbers, own, [order.is_single for order in orders])
        return Bins.of(self.grid, orders), rows, whole

    def is_complete(self, objective: LinearFunctional) -> bool:
        """Whether the bins hold every split, and the functional every pair."""
        tiling = objective.tiling
        return self.grid.is_exact and tiling.complete and not tiling.grouped
