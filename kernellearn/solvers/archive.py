"""Eigenvectors from earlier checks, which spare a test's many loose checks most of their work."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import linalg

from kernellearn.samples import Floats
from kernellearn.solvers.cones import Separation
from kernellearn.solvers.triangles import is_definite

SIZE = 72
# The archive can refute weights but never learns from that, so it may do so only this often
# in a row.
_SHORTCUTS = 6


class Archive:
    """An orthonormal basis V of earlier eigenvectors, with the matrices VᵀWᵢV.

    Args:
        blocks: The whitened Wᵢ, as in `DenseCone`.
        images: Gives VᵀWᵢ for each member i.
    """

    def __init__(self, blocks: Sequence[Floats], images: Callable[[Floats], Floats]) -> None:
        self._blocks, self._images, self._shortcuts = blocks, images, 0
        self._basis = np.zeros((sum(block.shape[1] for block in blocks), 0))
        self._matrices = np.zeros((len(blocks[0]), 0, 0))

    def consult(self, weights: Floats, harmless: float) -> tuple[Separation, Floats] | None:
        """A separation that needs no large eigenvectors, and the vectors of its cuts."""
        if not self._basis.size:
            return None
        count = min(max(2, len(weights) - 3), self._basis.shape[1])
        small = np.tensordot(weights, self._matrices, 1)
        values, vectors = linalg.eigh(small, subset_by_index=[0, count - 1], check_finite=False)
        cuts = np.vecdot(vectors.T @ self._matrices, vectors.T).T
        if values[0] < -0.75 * harmless:
            self._shortcuts += 1
            margin, settled = -np.inf, self._shortcuts <= _SHORTCUTS
        else:
            self._shortcuts, margin = 0, min(values[0], 0) - harmless / 4
            settled = all(is_definite(np.tensordot(weights, b, 1), -margin) for b in self._blocks)
        if not settled:
            return None
        return Separation(weights, margin, cuts), self._basis @ vectors

    def extend(self, vectors: Floats) -> None:
        """Take in more eigenvectors. A full archive starts afresh."""
        old, self._shortcuts = self._basis.shape[1] * (self._basis.shape[1] < SIZE), 0
        kept = self._basis[:, :old]
        new = np.linalg.qr(np.hstack([kept, vectors])).Q[:, old:]
        self._basis = np.hstack([kept, new])
        rows = self._images(new) @ self._basis
        grown = np.empty((len(rows), rows.shape[2], rows.shape[2]))
        grown[:, :old, :old] = self._matrices[:, :old, :old]
        grown[:, old:], grown[:, :, old:] = rows, rows.mT
        self._matrices = grown
