"""The members' Gram matrices as the SDP's solver uses them: summed, or seen from a subspace."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kernellearn.families.gram_parts import Evaluated, Held, Pairs, Part, Tabulated
from kernellearn.kernels.base import Kernel
from kernellearn.kernels.geometry import Geometry
from kernellearn.pairs import backend
from kernellearn.runtime.memory import available_bytes
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices, Sample
from kernellearn.solvers.triangles import Panel, PanelLayout, Symmetric

TRIANGLES = 5
"""The solver's four matrices, and the separations. Each takes half an N × N array."""

# From this many points on, memory does not grow with the number of kernels.
_MANY_POINTS = 2000

# Each part comes with the positions of its members.
_Parts = list[tuple[list[int], Part]]


def is_trifling(size: float) -> bool:
    """Whether so many bytes can be taken for granted. Asking would slow small problems down."""
    return size < 1e7


def can_hold(points: Sample, cells: int) -> bool:
    """Whether a problem is small enough to keep so many entries of Gram matrices."""
    size = 8 * cells
    return len(points) < _MANY_POINTS and (is_trifling(size) or size <= available_bytes() / 2)


class _Plan(NamedTuple):
    """The members that go into each geometry's table, the others, and whether to hold those."""

    tables: dict[Geometry, list[int]]
    others: list[int]
    holds: bool

    @classmethod
    def of(cls, kernels: Sequence[Kernel], points: Sample, cells: int) -> "_Plan":
        groups = defaultdict(list)
        for at, kernel in enumerate(kernels):
            forms = [term.radial_form() for _, term in kernel.terms()]
            kinds = {form.geometry if form and form.gaussian_mixture else None for form in forms}
            if len(kinds) == 1 and (geometry := kinds.pop()):
                groups[geometry].append(at)
        tables = {key: each for key, each in groups.items() if backend.tabulates(cells, len(each))}
        others = sorted(set(range(len(kernels))).difference(*tables.values()))
        return cls(tables, others, can_hold(points, len(others) * cells))


class GramMembers:
    """The matrices Kᵢ + τI.

    Mixtures of Gaussians that share a geometry go into one table, if that pays. The other members
    are worked out a tile at a time, unless they are small enough to hold.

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
        plan: _Plan | None = None,
    ) -> None:
        self._kernels, self.layout, self._ridge, self._runner = kernels, layout, ridge, runner
        self._plan = tables, others, holds = plan or _Plan.of(kernels, points, layout.cells)
        self._total = Symmetric(layout)
        # Without tables, further directions add little to the cost of a pass.
        self.batch = 32 if others else 16
        # Each thread holds tiles of its own, so their number is tied to the matrices' size.
        workers = min(runner.workers, 1 + len(points) // 1000)
        # There are dozens of passes, so only one that turns out to be long gets a bar.
        silent = runner.progress is False or len(points) < _MANY_POINTS
        self._pairs = Pairs(
            points, layout, Runner(workers, False if silent else None), bool(tables)
        )
        uses = Counter({geometry: len(members) for geometry, members in tables.items()})
        if not holds:
            uses.update(form.geometry for at in others if (form := kernels[at].radial_form()))
        for geometry, _ in uses.most_common(1):
            self._pairs.hold(geometry)

        self._exact: _Parts = []
        if rest := [kernels[at] for at in others]:
            self._exact.append((others, (Held if holds else Evaluated)(rest, self._pairs)))
        self._quick = self._exact.copy()
        for geometry, members in tables.items():
            alike = [kernels[at] for at in members]
            self._exact.append((members, Evaluated(alike, self._pairs)))
            self._quick.append((members, Tabulated(alike, self._pairs, geometry)))

    def on(self, rows: Indices) -> "GramMembers":
        """The same members on some of the points, given in rising order."""
        starts = [panel.block.start for panel in self.layout.panels]
        sizes = np.unique(np.searchsorted(starts, rows, "right"), return_counts=True)[1]
        points, layout = self._pairs.points[rows], PanelLayout(sizes.tolist())
        return GramMembers(self._kernels, points, layout, self._ridge, self._runner, self._plan)

    def combine(self, weights: Floats) -> Symmetric:
        """Σ weightsᵢ Kᵢ + τI, and a little more on the diagonal for the rounding errors.

        Without it, weights that are exactly feasible could fail the factorisation. The extra is
        at most a twentieth of τ, and a ten-thousandth at weights of norm 1,000.
        """
        share = 1e-7 * (np.abs(weights).sum() + np.sqrt(self.layout.size))
        return self._sum(weights, self._quick).shift(self._ridge * (1 + min(share, 0.05)))

    def sum(self, weights: Floats) -> Symmetric:
        """Σ weightsᵢ Kᵢ, from the members themselves, in memory that the next call overwrites."""
        return self._sum(weights, self._exact)

    def project(self, basis: Floats, new: Floats) -> Floats:
        """basisᵀ (Kᵢ + τI) new, for each member i."""

        def shares(parts: _Parts, panel: Panel) -> list[Floats]:
            return [part.project(basis, new, panel) for _, part in parts]

        total = np.tile(self._ridge * (basis.T @ new), (len(self._kernels), 1, 1))
        for found in self._pairs.each_panel(shares, self._quick):
            for (members, _), share in zip(self._quick, found, strict=True):
                total[members] += share
        return total

    def _sum(self, weights: Floats, parts: _Parts) -> Symmetric:
        def fill(cells: Floats, panel: Panel) -> None:
            total = panel.of(cells)
            total[:] = 0
            for members, part in parts:
                part.add(weights[members], panel, total)

        list(self._pairs.each_panel(fill, self._total.cells))
        return self._total
