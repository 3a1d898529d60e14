"""The members' Gram matrices as the SDP's solver uses them: summed, or seen from a subspace."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from kernellearn.kernels.base import Kernel
from kernellearn.kernels.geometry import Geometry
from kernellearn.pairs import tiles
from kernellearn.runtime.memory import available_bytes
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample
from kernellearn.solvers.triangles import Panel, PanelLayout, Symmetric

TRIANGLES = 5
"""The solver's four matrices, and the distances. Each takes half an N × N array."""

# From this many points on, memory does not grow with the number of kernels.
_MANY_POINTS = 2000
# The subspace's matrices grow with the members. Where they are large beside an N × N array, they
# take the distances' place, which then are a small part of the work.
_CELLS_PER_MEMBER = 200_000
# A tile and a kernel's temporary arrays of its size should fit in the processor's cache.
_TILE_CELLS = 1 << 16
# A job projects at most so many members, which bounds the memory of each thread.
_LOT = 20


def is_trifling(size: float) -> bool:
    """Whether so many bytes can be taken for granted. Asking would slow small problems down."""
    return size < 1e7


def can_hold(points: Sample, cells: int) -> bool:
    """Whether a problem is small enough to keep so many entries of Gram matrices."""
    size = 8 * cells
    return len(points) < _MANY_POINTS and (is_trifling(size) or size <= available_bytes() / 2)


class GramMembers:
    """The matrices Kᵢ + τI. They are worked out a tile at a time, unless they are small.

    Args:
        points: In an order that makes the matrices block-diagonal, with the blocks of `layout`.
        ridge: τ.
    """

    def __init__(
        self,
        kernels: Sequence[Kernel],
        points: Sample,
        layout: PanelLayout,
        ridge: float,
        runner: Runner,
    ) -> None:
        self._kernels, self._points, self.layout, self._ridge = kernels, points, layout, ridge
        # Each thread holds tiles of its own, so their number is tied to the matrices' size.
        workers = min(runner.workers, 1 + len(points) // 1000)
        # There are dozens of passes, so only one that turns out to be long gets a bar.
        silent = runner.progress is False or len(points) < _MANY_POINTS
        self._runner = Runner(workers, False if silent else None)
        self._groups = tiles.by_geometry(kernels)
        self._forms = [kernel.radial_form() for kernel in kernels]
        self._total, self._known_finite = Symmetric(layout), False
        self._stack: Floats | None = None
        self._distances: dict[Geometry | None, Floats] = {}
        radial = [geometry for geometry in self._groups if geometry]
        if can_hold(points, len(kernels) * layout.cells):
            self._stack = self._fill(np.empty((len(kernels), layout.cells)), self._store)
        elif radial and len(points) ** 2 >= _CELLS_PER_MEMBER * len(kernels):
            commonest = max(radial, key=lambda geometry: len(self._groups[geometry]))
            measure = partial(self._measure, commonest)
            self._distances[commonest] = self._fill(np.empty(layout.cells), measure)

    def combine(self, weights: Floats) -> Symmetric:
        """Σ weightsᵢ Kᵢ + τI, and a little more on the diagonal for the rounding errors.

        Without it, weights that are exactly feasible could fail the factorisation. The extra is
        at most a twentieth of τ, and a ten-thousandth at weights of norm 1,000.
        """
        share = 1e-7 * (np.abs(weights).sum() + np.sqrt(self.layout.size))
        return self.sum(weights).shift(self._ridge * (1 + min(share, 0.05)))

    def sum(self, weights: Floats) -> Symmetric:
        """Σ weightsᵢ Kᵢ, in memory that the next call overwrites."""
        if self._stack is not None:
            np.matmul(weights, self._stack, out=self._total.cells)
        else:
            self._fill(self._total.cells, partial(self._add, weights))
            self._known_finite = True
        return self._total

    def project(self, basis: Floats) -> Floats:
        """basisᵀ (Kᵢ + τI) basis, for each member i."""
        count = len(self._kernels)
        halves = np.zeros((count, basis.shape[1], basis.shape[1]))
        step = math.ceil(count / math.ceil(count / _LOT))
        lots = [slice(start, start + step) for start in range(0, count, step)]
        jobs = [(panel, lot) for panel in self.layout.panels for lot in lots]
        parts = self._runner.map(self._project, basis, jobs, "Gram matrices")
        for (_, lot), part in zip(jobs, parts, strict=True):
            halves[lot] += part
        halves += self._ridge / 2 * (basis.T @ basis)
        return halves + halves.mT

    def _fill(self, cells: Floats, write: Callable[[Floats, Panel], None]) -> Floats:
        """`cells`, once each panel of it is written."""
        list(self._runner.map(write, cells, self.layout.panels, "Gram matrices"))
        return cells

    def _store(self, stack: Floats, panel: Panel) -> None:
        for member, rows, tile in self._tiles(panel):
            panel.of(stack[member])[rows] = tile

    def _measure(self, geometry: Geometry, cells: Floats, panel: Panel) -> None:
        for rows, ends in self._runs(panel):
            panel.of(cells)[rows] = geometry.distances(*ends)

    def _add(self, weights: Floats, cells: Floats, panel: Panel) -> None:
        total = panel.of(cells)
        total[:] = 0
        for member, rows, tile in self._tiles(panel):
            total[rows] += weights[member] * tile

    def _project(self, basis: Floats, job: tuple[Panel, slice]) -> Floats:
        """A panel's share of some members' projections. Its mirror image adds the transpose."""
        panel, lot = job
        left = basis[panel.rows].copy()
        # The square on the diagonal is its own mirror image.
        left[: panel.width] /= 2
        if self._stack is not None:
            return left.T @ panel.of(self._stack[lot]) @ basis[panel.columns]
        images = np.zeros((len(self._kernels[lot]), basis.shape[1], panel.width))
        for member, rows, tile in self._tiles(panel, lot):
            images[member - lot.start] += left[rows].T @ tile
        return images @ basis[panel.columns]

    def _tiles(self, panel: Panel, lot: slice = slice(None)) -> Iterator[tuple[int, slice, Floats]]:
        """The entries of each member of a `lot`, in each run of a panel's rows."""
        wanted = range(len(self._kernels))[lot]
        for rows, ends in self._runs(panel):
            for geometry, group in self._groups.items():
                if not (members := [member for member in group if member in wanted]):
                    continue
                if geometry in self._distances:
                    distances = panel.of(self._distances[geometry])[rows]
                elif geometry:
                    distances = geometry.distances(*ends)
                farthest = distances.max() if geometry else 0
                for member in members:
                    kernel, form = self._kernels[member], self._forms[member]
                    if form is None:
                        tile = kernel.gram(*ends)
                    elif form.length > 1e-100 * max(farthest, 1):
                        # Nothing can overflow, and the guards against it take a third of the time.
                        tile = form.profile(distances * (1 / form.length))
                    else:
                        tile = form.at(distances)
                    yield member, rows, tile if self._known_finite else kernel.require_finite(tile)

    def _runs(self, panel: Panel) -> Iterator[tuple[slice, tuple[Sample, Sample]]]:
        """Runs of a panel's rows, each with its points and those of the panel's columns."""
        below, across = self._points[panel.rows], self._points[panel.columns]
        step = _TILE_CELLS // panel.width
        for start in range(0, len(below), step):
            rows = slice(start, start + step)
            yield rows, (below[rows], across)
