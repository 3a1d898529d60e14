"""Symmetric, block-diagonal matrices in half the memory, and their Cholesky factors.

Only the lower triangle is kept, as panels of a few hundred columns. Each operation is a loop of
matrix products over the panels, so it runs at the speed of BLAS and still lets Ctrl-C through.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kernellearn.samples import Floats


class Panel(NamedTuple):
    """Some `columns` of a block, with the `rows` from their diagonal to the block's end.

    Attributes:
        block: All the rows of the block.
        cells: Where the panel's entries lie, row by row, in the matrix's one flat array.
    """

    rows: slice
    columns: slice
    block: slice
    cells: slice

    @property
    def width(self) -> int:
        """The number of columns."""
        return int(self.columns.stop - self.columns.start)

    @property
    def below(self) -> slice:
        """The rows under the square on the diagonal."""
        return slice(self.columns.stop, self.rows.stop)

    def of(self, cells: Floats) -> Floats:
        """A view of this panel in a flat array, or in each of a stack of them."""
        return cells[..., self.cells].reshape(*cells.shape[:-1], -1, self.width)


class PanelLayout:
    """The panels of a matrix whose diagonal blocks have these `sizes`."""

    def __init__(self, sizes: Sequence[int]) -> None:
        self.panels: list[Panel] = []
        self.size = self.cells = 0
        for size in sizes:
            # Wide panels are quicker, but the square on their diagonal is held in full.
            width, end = 128 if 256 < size < 4000 else 256, self.size + size
            for start in range(self.size, end, width):
                stop = min(start + width, end)
                cells = slice(self.cells, self.cells + (end - start) * (stop - start))
                block = slice(self.size, end)
                self.panels.append(Panel(slice(start, end), slice(start, stop), block, cells))
                self.cells = cells.stop
            self.size = end


class Symmetric:
    """A symmetric matrix, at first zero, whose panels lie in the flat array `cells`."""

    def __init__(self, layout: PanelLayout) -> None:
        self.layout, self.cells = layout, np.zeros(layout.cells)

    @classmethod
    def of(cls, matrix: Floats) -> "Symmetric":
        """A copy of a dense matrix."""
        result = cls(PanelLayout([len(matrix)]))
        for panel in result.layout.panels:
            panel.of(result.cells)[:] = matrix[panel.rows, panel.columns]
        return result

    def copy(self) -> "Symmetric":
        """This matrix, in memory of its own."""
        result = Symmetric(self.layout)
        result.cells[:] = self.cells
        return result

    def __matmul__(self, vectors: Floats) -> Floats:
        product = np.zeros(vectors.shape)
        for panel in self.layout.panels:
            entries = panel.of(self.cells)
            product[panel.rows] += entries @ vectors[panel.columns]
            product[panel.columns] += (vectors[panel.below].T @ entries[panel.width :]).T
        return product

    def rows(self, wanted: slice) -> Floats:
        """Whole rows, which must be among one panel's columns, without the other blocks' zeros."""
        parts = []
        for panel in self.layout.panels:
            if panel.rows.start <= wanted.start < panel.rows.stop:
                within = slice(wanted.start - panel.rows.start, wanted.stop - panel.rows.start)
                entries = panel.of(self.cells)
                parts.append(entries[within] if within.start >= panel.width else entries.T[within])
        return np.concatenate(parts, 1, np.empty((len(parts[0]), sum(p.shape[1] for p in parts))))

    def shift(self, amount: float) -> "Symmetric":
        """Add `amount` to the diagonal, in place."""
        for panel in self.layout.panels:
            self.cells[panel.cells][: panel.width**2 : panel.width + 1] += amount
        return self

    def mix(self, start: "Symmetric", end: "Symmetric", step: float) -> "Symmetric":
        """Overwrite this matrix, which may be one of the two, with start + step · (end - start)."""
        for panel in self.layout.panels:
            first, last = start.cells[panel.cells], end.cells[panel.cells]
            self.cells[panel.cells] = first + step * (last - first)
        return self

    def factor(self) -> "Factor | None":
        """The Cholesky factor, in this matrix's memory; or None if the matrix is indefinite."""
        from scipy.linalg import blas, lapack

        # BLAS goes by columns, so it sees each panel transposed and can work on it in place.
        earlier: list[tuple[Panel, Floats]] = []
        for panel in self.layout.panels:
            entries, width = panel.of(self.cells).T, panel.width
            earlier = [each for each in earlier if each[0].rows.stop == panel.rows.stop]
            for other, done in earlier:
                part = done[:, panel.rows.start - other.rows.start :]
                blas.dgemm(-1, part[:, :width], part, 1, entries, trans_a=True, overwrite_c=True)
            corner, failure = lapack.dpotrf(entries[:, :width], overwrite_a=True)
            if failure:
                return None
            if entries.shape[1] > width:
                blas.dtrsm(1, corner, entries[:, width:], trans_a=True, overwrite_b=True)
            earlier.append((panel, entries))
        return Factor(self.layout, self.cells)


class Factor:
    """The lower triangular L of a positive definite matrix LLᵀ.

    Its solves multiply by the inverses of the squares on the diagonal. That is several times
    quicker than substitution, and accurate enough for a search.
    """

    def __init__(self, layout: PanelLayout, cells: Floats) -> None:
        self._layout, self._cells = layout, cells

    def times_transposed(self, vectors: Floats) -> Floats:
        """Lᵀ @ `vectors`."""
        result = np.empty(vectors.shape)
        for panel in self._layout.panels:
            result[panel.columns] = panel.of(self._cells).T @ vectors[panel.rows]
        return result

    def solve(self, vectors: Floats) -> Floats:
        """L⁻¹ @ `vectors`."""
        result = np.array(vectors, order="C")
        for panel, inverse, below in self._parts:
            result[panel.columns] = inverse @ result[panel.columns]
            result[panel.below] -= below @ result[panel.columns]
        return result

    def solve_transposed(self, vectors: Floats) -> Floats:
        """L⁻ᵀ @ `vectors`."""
        result = np.array(vectors, order="C")
        for panel, inverse, below in reversed(self._parts):
            known = (result[panel.below].T @ below).T
            result[panel.columns] = inverse.T @ (result[panel.columns] - known)
        return result

    @cached_property
    def _parts(self) -> list[tuple[Panel, Floats, Floats]]:
        from scipy.linalg import lapack

        parts = []
        for panel in self._layout.panels:
            corner, below = np.split(panel.of(self._cells), [panel.width])
            parts.append((panel, lapack.dtrtri(corner.T)[0].T, below))
        return parts


def is_definite(matrix: Floats, shift: float) -> bool:
    """Whether a dense, symmetric `matrix` has no eigenvalue at or below `-shift`."""
    return Symmetric.of(matrix).shift(shift).factor() is not None
