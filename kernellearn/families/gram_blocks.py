"""The members' Gram matrices, in independent blocks, for `AffineHull(psd="sample")`."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from kernellearn.families import definiteness
from kernellearn.families.gram_members import TRIANGLES, GramMembers, can_hold, is_trifling
from kernellearn.kernels.base import Kernel
from kernellearn.pairs import tiles
from kernellearn.pairs.gram import gram_matrices
from kernellearn.runtime.memory import require_memory
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices, Sample
from kernellearn.solvers.dense_cone import SMALL, DenseCone, whiten
from kernellearn.solvers.gram_cone import GramCone, spoilt_by_rounding
from kernellearn.solvers.triangles import PanelLayout

_STRIP_CELLS = 1 << 16
# Small components are put together up to this size, where arithmetic starts to outweigh calls.
_SMALLEST_BLOCK = 48
# On a larger block, the eigenvectors of whole matrices cost more than a search on a subspace.
_LARGEST_HELD = 600
# Beside the members' whitened matrices, the solver needs room for this many more.
_WORKING_COPIES = 4
# cvxpy and SCS hold every entry many times over, with its indices.
_CVXPY_COPIES = 20


class GramBlocks:
    """The points split into groups between which every member vanishes.

    The constraint Σ λᵢKᵢ + τI ⪰ 0 holds just when it holds on each group.

    Args:
        through_cvxpy: Whether the matrices will be handed to cvxpy, which takes more memory.

    Attributes:
        ridge: τ.
        groups: The rows of the points in each block.
    """

    def __init__(
        self,
        kernels: Sequence[Kernel],
        points: Sample,
        max_norm: float,
        runner: Runner,
        *,
        through_cvxpy: bool = False,
    ) -> None:
        self._kernels, self._points, self._runner = kernels, points, runner
        self._through_cvxpy = through_cvxpy
        self.ridge = definiteness.ridge_of(kernels, points)
        # Entries this small move no eigenvalue by a millionth of τ, all of them together.
        self.groups = _pack(self._components(1e-6 * self.ridge / (max_norm * len(points))))

    def cone(self, *, hold: bool = False) -> DenseCone | GramCone:
        """The constraint. Refuses members that are not positive semidefinite.

        Args:
            hold: Whether to whiten the matrices and hold them, if the problem is small enough.
                That makes the start dearer and each check cheaper.
        """
        if len(self._points) <= SMALL:
            return self.whitened([np.arange(len(self._points))])
        cells = (len(self._kernels) + _WORKING_COPIES) * sum(len(rows) ** 2 for rows in self.groups)
        is_small = max(map(len, self.groups)) <= _LARGEST_HELD and can_hold(self._points, cells)
        if self._through_cvxpy or (hold and is_small):
            return self.whitened(self.groups)
        feasible = self._feasible_members()
        equal = np.full(len(feasible), 1 / len(feasible))
        if not (feasible.all() or self._is_definite(equal, 1)):
            raise self._refusal(feasible)
        return GramCone(self._members, feasible, self._tolerance)

    def whitened(self, groups: Sequence[Indices]) -> DenseCone:
        """The constraint with all its matrices held, in one block for each of `groups`."""
        feasible = self._feasible_members()
        blocks = [gram_matrices(self._kernels, self._points[rows]) for rows in groups]
        if any(whiten(grams, self.ridge) is None for grams in blocks):
            raise self._refusal(feasible)
        return DenseCone(blocks, feasible, self._tolerance)

    def recheck(self, weights: Floats) -> None:
        """Make sure, on a matrix that is summed afresh, that `weights` are feasible."""
        if not self._is_definite(weights, 1.1):
            raise spoilt_by_rounding(weights)

    def _is_definite(self, weights: Floats, ridges: float) -> bool:
        return self._members.sum(weights).shift(ridges * self.ridge).factor() is not None

    @property
    def _tolerance(self) -> float:
        # A whitened eigenvalue of -ε is one of at most -ε times the mean matrix's trace.
        return 0.04 * definiteness.RIDGE / max(map(len, self.groups))

    @cached_property
    def _members(self) -> GramMembers:
        points = self._points[np.concatenate(self.groups)]
        layout = PanelLayout([len(rows) for rows in self.groups])
        return GramMembers(self._kernels, points, layout, self.ridge, self._runner)

    def _feasible_members(self) -> NDArray[np.bool_]:
        """Whether each member is feasible on its own. Refuses those that are far from it."""
        if len(self._points) > 2 * definiteness.SPOT_CHECK_POINTS:
            # Most faults show on a part of the points, where it takes no time to describe them.
            definiteness.spot_check(self._kernels, self._points)
        feasible = np.ones(len(self._kernels), bool)
        for at, kernel in enumerate(self._kernels):
            if not definiteness.is_surely_definite(kernel):
                for rows in self.groups:
                    feasible[at] &= self._check(kernel, rows)
        return feasible

    def _check(self, kernel: Kernel, rows: Indices) -> bool:
        (gram,) = gram_matrices([kernel], self._points[rows])
        return definiteness.require_definite(kernel, gram, self.ridge)

    def _refusal(self, feasible: NDArray[np.bool_]) -> Exception:
        """The error for members that are each nearly feasible, while their mean is not."""
        kernel = self._kernels[int(feasible.argmin())]
        rows = next((rows for rows in self.groups if not self._check(kernel, rows)), self.groups[0])
        return definiteness.indefinite(kernel, kernel(self._points[rows]))

    def _components(self, negligible: float) -> Indices:
        """A label for each point. Refuses as soon as the components are too large for memory."""
        from scipy import sparse
        from scipy.sparse import csgraph

        count = len(self._points)
        labels = np.arange(count)
        # One row is usually linked to all the others, and settles the matter.
        if self._links(slice(0, 1), negligible).all():
            self._require_room(np.array([float(count)]))
            return np.zeros(count, np.intp)
        for strip in self._runner.track(_strips(count), "components"):
            ends = labels[strip.start + np.array(np.nonzero(self._links(strip, negligible)))]
            ends = ends[:, ends[0] != ends[1]]
            graph = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), (count, count))
            labels = csgraph.connected_components(graph, directed=False)[1][labels]
            sizes = np.bincount(labels).astype(np.float64)
            self._require_room(sizes)
            if sizes.max() == count:
                break
        return labels

    def _links(self, strip: slice, negligible: float) -> NDArray[np.bool_]:
        """Where some member joins a point of `strip` to one from the strip's start on."""
        left, right = self._points[strip], self._points[strip.start :]
        linked = np.zeros((len(left), len(right)), bool)
        for gram in tiles.grams(self._kernels, left, right):
            linked |= np.abs(gram) > negligible
        return linked

    def _require_room(self, sizes: Floats) -> None:
        arrays = _CVXPY_COPIES * len(self._kernels) if self._through_cvxpy else TRIANGLES / 2
        # A small block is all diagonal square, which is held in full.
        cells = float(sizes @ np.maximum(sizes + np.minimum(sizes, 256), _SMALLEST_BLOCK))
        lighter = "solver='auto' and no cvxpy problem, " if self._through_cvxpy else ""
        if is_trifling(8 * arrays * cells):
            return
        require_memory(
            8 * arrays * cells,
            f"The SDP over {len(self._kernels)} kernels and {len(self._points):,} points",
            f"Use {lighter}a subsample, or a family that holds no Gram matrix: "
            "AffineHull(kernels, psd='everywhere') or ConvexHull(kernels).",
        )


def _strips(count: int) -> list[slice]:
    step = max(1, _STRIP_CELLS // count)
    return [slice(start, start + step) for start in range(0, count, step)]


def _pack(labels: Indices) -> list[Indices]:
    """The rows of each component, with small components joined."""
    sizes = np.bincount(labels)
    order = np.lexsort((labels, sizes[labels]))
    starts, end = [0], 0
    for size in np.sort(sizes[sizes > 0]):
        if end > starts[-1] and end + size - starts[-1] > _SMALLEST_BLOCK:
            starts.append(end)
        end += size
    return np.split(order, starts[1:])
