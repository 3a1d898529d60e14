"""Three ways to sum and project some members' Gram matrices, a panel at a time."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np

from kernellearn.kernels.base import Kernel
from kernellearn.kernels.geometry import Geometry
from kernellearn.pairs import tiles
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample
from kernellearn.solvers.triangles import Panel, PanelLayout, Symmetric

T = TypeVar("T")

# A tile and a kernel's temporary arrays of its size should fit in the processor's cache.
_TILE_CELLS = 1 << 15
# A table multiplies so many whole rows at a time.
_STRIP = 64


class Pairs:
    """The pairs of `points` that lie in the panels of `layout`, and their separations.

    Args:
        compiled: Whether compiled code is going to be loaded anyway.
    """

    def __init__(self, points: Sample, layout: PanelLayout, runner: Runner, compiled: bool) -> None:
        self.points, self.layout, self._runner = points, layout, runner
        self._measure = tiles.fast_separations if compiled else Geometry.separations
        self._held: dict[Geometry, Symmetric] = {}

    def each_panel(self, work: Callable[[Any, Panel], T], shared: Any) -> Iterator[T]:
        """`work(shared, panel)` for each panel, on threads."""
        return self._runner.map(work, shared, self.layout.panels, "Gram matrices")

    def hold(self, geometry: Geometry) -> None:
        """Measure the separations of this geometry once and for all."""

        def store(cells: Floats, panel: Panel) -> None:
            for rows in _runs(panel):
                panel.of(cells)[rows] = self.tile(geometry, panel, rows)

        held = Symmetric(self.layout)
        list(self.each_panel(store, held.cells))
        self._held[geometry] = held

    def ends(self, panel: Panel, rows: slice) -> tuple[Sample, Sample]:
        """The points of some of a panel's rows, and those of its columns."""
        return self.points[panel.rows][rows], self.points[panel.columns]

    def tile(self, geometry: Geometry, panel: Panel, rows: slice) -> Floats:
        """The separations in some of a panel's rows."""
        if geometry in self._held:
            return panel.of(self._held[geometry].cells)[rows]
        return self._measure(geometry, *self.ends(panel, rows))

    def strip(self, geometry: Geometry, rows: slice, block: slice) -> Floats:
        """The separations of some of a panel's columns from all the points of their `block`."""
        if geometry in self._held:
            return self._held[geometry].rows(rows)
        return self._measure(geometry, self.points[rows], self.points[block])


class Part(Protocol):
    """The Gram matrices Kᵢ of some members."""

    def add(self, weights: Floats, panel: Panel, total: Floats) -> None:
        """Add a panel of Σ weightsᵢ Kᵢ to `total`."""

    def project(self, basis: Floats, new: Floats, panel: Panel) -> Floats:
        """A panel's share of basisᵀ Kᵢ new, for each i."""


class Evaluated:
    """Any kernels, worked out anew for each tile."""

    def __init__(self, kernels: Sequence[Kernel], pairs: Pairs) -> None:
        self._kernels, self._pairs, self._groups = kernels, pairs, tiles.by_geometry(kernels)
        self._forms = [kernel.radial_form() for kernel in kernels]
        self._known_finite: set[int] = set()

    def add(self, weights: Floats, panel: Panel, total: Floats) -> None:
        for member, rows, tile in self.tiles(panel):
            total[rows] += weights[member] * tile

    def project(self, basis: Floats, new: Floats, panel: Panel) -> Floats:
        total = np.zeros((len(self._kernels), basis.shape[1], new.shape[1]))
        share = _Share(basis, new, panel)
        for member, rows, tile in self.tiles(panel):
            total[member] += share.of(tile, rows)
        return total

    def tiles(self, panel: Panel) -> Iterator[tuple[int, slice, Floats]]:
        """The entries of each member, in each run of a panel's rows."""
        checked = panel.cells.start in self._known_finite
        for rows in _runs(panel):
            ends = self._pairs.ends(panel, rows)
            for geometry, members in self._groups.items():
                if geometry:
                    distances = self._pairs.tile(geometry, panel, rows) ** (1 / geometry.power)
                    farthest = distances.max()
                for member in members:
                    kernel, form = self._kernels[member], self._forms[member]
                    if form is None:
                        tile = kernel.gram(*ends)
                    elif form.length > 1e-100 * max(farthest, 1):
                        # Nothing can overflow, and the guards against it take a third of the time.
                        tile = form.profile(distances * (1 / form.length))
                    else:
                        tile = form.at(distances)
                    yield member, rows, tile if checked else kernel.require_finite(tile)
        self._known_finite.add(panel.cells.start)


class Held:
    """Any kernels, worked out once."""

    def __init__(self, kernels: Sequence[Kernel], pairs: Pairs) -> None:
        def store(source: Evaluated, panel: Panel) -> None:
            for member, rows, tile in source.tiles(panel):
                panel.of(self._stack[member])[rows] = tile

        self._stack = np.empty((len(kernels), pairs.layout.cells))
        list(pairs.each_panel(store, Evaluated(kernels, pairs)))

    def add(self, weights: Floats, panel: Panel, total: Floats) -> None:
        total += (weights @ self._stack[:, panel.cells]).reshape(total.shape)

    def project(self, basis: Floats, new: Floats, panel: Panel) -> Floats:
        return _Share(basis, new, panel).of(panel.of(self._stack), slice(None))


class Tabulated:
    """Sums of mixtures of Gaussians in one `geometry`, which cost no more than one of them."""

    def __init__(self, kernels: Sequence[Kernel], pairs: Pairs, geometry: Geometry) -> None:
        from kernellearn.pairs.profiles import ProfileTable

        def extremes(geometry: Geometry, panel: Panel) -> list[tuple[float, float]]:
            runs = (pairs.tile(geometry, panel, rows) for rows in _runs(panel))
            return [(run.min(initial=np.inf, where=run > 0), run.max()) for run in runs]

        least, most = np.concatenate(list(pairs.each_panel(extremes, geometry))).T
        self._table = ProfileTable(kernels, least.min(), most.max())
        self._pairs, self._geometry = pairs, geometry

    def add(self, weights: Floats, panel: Panel, total: Floats) -> None:
        polynomials = self._table.summed(weights)
        for rows in _runs(panel):
            self._table.add(polynomials, self._pairs.tile(self._geometry, panel, rows), total[rows])

    def project(self, basis: Floats, new: Floats, panel: Panel) -> Floats:
        shares = []
        for start in range(panel.columns.start, panel.columns.stop, _STRIP):
            rows = slice(start, min(start + _STRIP, panel.columns.stop))
            separations = self._pairs.strip(self._geometry, rows, panel.block)
            shares.append(basis[rows].T @ self._table.products(separations, new[panel.block]))
        return np.asarray(sum(shares))


class _Share:
    """What a panel and its mirror image add to basisᵀ K new."""

    def __init__(self, basis: Floats, new: Floats, panel: Panel) -> None:
        self._across = basis[panel.columns], new[panel.columns]
        self._down = basis[panel.rows].copy(), new[panel.rows].copy()
        for vectors in self._down:
            # The square on the diagonal is its own mirror image.
            vectors[: panel.width] /= 2

    def of(self, tile: Floats, rows: slice) -> Floats:
        """The share of some of the panel's `rows`, for one matrix or for each of a stack."""
        basis, new = (vectors[rows] for vectors in self._down)
        return basis.T @ (tile @ self._across[1]) + self._across[0].T @ (new.T @ tile).mT


def _runs(panel: Panel) -> list[slice]:
    step, count = _TILE_CELLS // panel.width, panel.rows.stop - panel.rows.start
    return [slice(start, start + step) for start in range(0, count, step)]
