"""Trees as a kernel, and the growing of one on a slope."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.families.bins import Bins
from kernellearn.kernels.base import Kernel
from kernellearn.kernels.encoded import ByContent
from kernellearn.pairs import tree_loops
from kernellearn.pairs.tree_loops import CHILD
from kernellearn.samples import Floats, Indices, Sample, SampleLike, as_sample

Array = NDArray[Any]

# A view's bins are bytes.
_MOST_BINS = 254


def is_split(nodes: Array) -> Array:
    """Which nodes have children."""
    return np.asarray(nodes[:, CHILD] != np.arange(len(nodes)))


@dataclass(frozen=True, eq=False, repr=False)
class Forest(ByContent, Kernel):
    """The weighted number of trees in which two rows share a cell.

    Attributes:
        nodes: The trees one after another, as `pairs.tree_loops` has them. Each starts at one of
            the `roots`, and is at most `depth` deep.
    """

    proven_definite: ClassVar[bool] = True

    bins: Bins
    nodes: Array
    roots: Indices
    depth: int
    weights: Floats

    @classmethod
    def of(cls, bins: Bins, trees: Sequence[Array], depth: int, weights: Floats) -> "Forest":
        """From trees that each count their nodes from 0."""
        sizes = [len(tree) for tree in trees]
        nodes, roots = np.concatenate(trees), np.cumsum([0, *sizes[:-1]])
        nodes[:, CHILD] += np.repeat(roots, sizes)
        return cls(bins, nodes, roots, depth, weights)

    def __repr__(self) -> str:
        trees = "a tree" if len(self.roots) == 1 else f"{len(self.roots):,} trees"
        return f"<{trees} of {np.sum(~is_split(self.nodes)):,} cells>"

    def leaves(self, points: Sample) -> Array:
        """The node at which each point ends, in a row for each tree."""
        bins, leaves = self.bins(points), np.empty((len(self.roots), len(points)), np.uint32)
        for root, own in zip(self.roots, leaves, strict=True):
            tree_loops.descend(self.nodes, root, self.depth, bins, own)
        return leaves

    def gram(self, x: Sample, y: Sample) -> Floats:
        return tree_loops.shared_cells(self.leaves(x), self.leaves(y), self.weights)

    def diagonal(self, x: Sample) -> Floats:
        return np.full(len(x), self.weights.sum())

    def features(self, x: SampleLike) -> Any:
        """A sparse array Z with a column for each node, such that Z @ Z.T is the Gram matrix."""
        from scipy.sparse import csr_array

        leaves = self.leaves(as_sample(x, "x")).T
        entries, starts = np.tile(np.sqrt(self.weights), len(leaves)), np.arange(len(leaves) + 1)
        shape = len(leaves), len(self.nodes)
        return csr_array((entries, leaves.ravel(), starts * len(self.roots)), shape)

    def function(self, points: Sample, values: Array) -> Floats:
        """The sum over the trees of the `values` of each point's cell, which have a row a node."""
        total = np.zeros((len(points), values.shape[1]))
        tree_loops.add_values(total, self.nodes, self.roots, self.depth, self.bins(points), values)
        return total


class Binned(NamedTuple):
    """Rows to grow trees on: their `bins`, and each column's `highest` one.

    Attributes:
        singles: The columns in which each bin is one category.
    """

    bins: Array
    highest: Indices
    singles: Array

    @classmethod
    def of(cls, numbers: Array, orders: Iterable[Array], singles: Sequence[bool]) -> "Binned":
        """From the bins of numbers, and those that the rows have in some `orders`."""
        bins = np.empty((len(numbers), numbers.shape[1] + len(singles)), np.uint16)
        bins[:, : numbers.shape[1]] = numbers
        for at, order in enumerate(orders, numbers.shape[1]):
            bins[:, at] = order
        flags = np.array([False] * numbers.shape[1] + [*singles])
        return cls(bins, bins.max(axis=0, initial=1).astype(np.intp), flags)

    def views(self, columns: Indices, most_bins: Any, rng: np.random.Generator | None) -> Indices:
        """For each row of `columns`, a view as in `tree_loops`, in which close bins are merged.

        Given `rng`, the merged bins start anywhere, so that each threshold gets its turn.
        """
        highest, singles = self.highest[columns], self.singles[columns]
        shifts = np.ceil(np.log2(highest / most_bins)).clip(0).astype(np.intp) * ~singles
        offsets = 0 * shifts if rng is None else rng.integers(1 << shifts)
        sizes = (highest - 1 + offsets >> shifts) + 2
        return np.stack([columns, shifts, offsets, sizes, singles], axis=-2)

    def grow(self, slope: Floats, depth: int, ridge: float) -> Array:
        """The tree on all rows that greedily raises Σ (a cell's slope)² / (its rows + `ridge`)."""
        rows, ones = np.arange(len(slope)), np.ones(max(self.bins.shape))
        view = self.views(np.arange(len(self.highest)), _MOST_BINS, None)
        return tree_loops.grow(self.bins, rows, view, slope, ones, depth, ridge, 0.5, ones)

    def leaves(self, nodes: Array, depth: int) -> Array:
        """The node at which each row ends in one tree."""
        leaves = np.empty(len(self.bins), np.uint32)
        tree_loops.descend(nodes, 0, min(depth, len(nodes) // 2), self.bins, leaves)
        return leaves
