"""The constraint Σ λᵢWᵢ ⪰ 0, for whitened matrices that are small enough to hold."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from scipy.linalg import blas, lapack

from kernellearn.samples import Floats
from kernellearn.solvers import archive, conic, interior_point
from kernellearn.solvers.cones import Cone, Proposal, Separation

# Clarabel's time grows with the sixth power of a matrix's size, so it gets none larger than this.
_LARGEST_MODEL = 22
# Up to this size, a proposal is for the whole matrices, and past it for the latest eigenvectors.
SMALL = 64
# A check that may overlook a violation of this size goes to the archive first.
_LOOSE = 1e-5


def whiten(grams: Floats, ridge: float) -> Floats | None:
    """Replace each K + τI, in place, by L⁻¹(K + τI)L⁻ᵀ, where LLᵀ is their mean. Gives L⁻ᵀ.

    The feasible weights stay the same, but a violation of 1e-6 now costs 1e-6 of the value, at
    high frequencies as at low ones. Gives None if the mean is not positive definite.
    """
    mean, identity = grams.mean(axis=0), np.eye(grams.shape[1])
    factor, failure = lapack.dpotrf(mean + ridge * identity, lower=True)
    if failure:
        return None
    for gram in grams:
        # The difference from the mean loses fewer digits than the matrix itself would.
        half = blas.dtrsm(1, factor, (gram - mean).T, lower=True, overwrite_b=True)
        whole = blas.dtrsm(1, factor, half, side=1, lower=True, trans_a=True, overwrite_b=True)
        gram[:] = (whole + whole.T) / 2 + identity
    return np.asarray(lapack.dtrtri(factor, lower=True)[0].T)


class DenseCone(Cone):
    """The weights λ at which Σ λᵢWᵢ ⪰ 0, for block-diagonal Wᵢ whose mean is the identity.

    Any unit vector v gives a cut vᵀWᵢv, and any basis V a smaller condition Σ λᵢ VᵀWᵢV ⪰ 0.

    Args:
        focus: If the matrices are already restricted to a subspace, the weights near which it
            describes the cone.

    Attributes:
        blocks: For each diagonal block, an array of shape (kernels, size, size).
    """

    name = "subspace"

    def __init__(
        self,
        blocks: Sequence[Floats],
        feasible_members: NDArray[np.bool_],
        tolerance: float,
        focus: Floats | None = None,
    ) -> None:
        self.blocks, self.feasible_members, self.tolerance = blocks, feasible_members, tolerance
        self._focus = focus
        ends = np.cumsum([block.shape[1] for block in blocks])
        self._spans = [slice(end - b.shape[1], end) for end, b in zip(ends, blocks, strict=True)]
        self._count, self._size = len(blocks[0]), int(ends[-1])
        self._width = min(self._size, 20 + self._count)
        self._recent = np.zeros((self._size, 0))
        self._basis, self._projected = self._recent, np.zeros((self._count, 0, 0))

    @cached_property
    def _archive(self) -> archive.Archive:
        return archive.Archive(self.blocks, self._images)

    def first_cuts(self) -> Floats:
        return np.vstack([np.einsum("kii->ik", block) for block in self.blocks])

    def lp_rounds(self, precision: float) -> float:
        # The LP needs about this many rounds, and a proposal costs as much as a dozen of them.
        expected = (self._count - 1) ** 2 * -np.log10(max(precision, 1e-16)) / 5
        return 8 if expected <= 16 else 0

    def separate(self, weights: Floats, harmless: float) -> Separation:
        loose = harmless >= _LOOSE and self._size > 2 * archive.SIZE
        if loose and (answer := self._archive.consult(weights, harmless)):
            self._remember(answer[1])
            return answer[0]
        values, vectors = self._lowest(weights, 3 + self._count // 2)
        self._remember(vectors[:, : max(1, np.count_nonzero(values < 0))])
        if loose:
            self._archive.extend(vectors[:, :2])
        return Separation(weights, float(values[0]), np.vecdot(self._images(vectors), vectors.T).T)

    def propose(self, request: interior_point.Request) -> Proposal | None:
        whole = len(self.blocks) == 1 and (self._size <= SMALL or self._focus is not None)
        if not (whole or self._project_on_recent(self._width)):
            return None
        matrices = self.blocks[0] if whole else self._projected
        weights, dual, multipliers = interior_point.maximize(request, matrices)
        cuts, binding = cuts_of(dual, matrices)
        if not whole:
            self._remember(self._basis @ binding[:, : self._basis.shape[1] // 2])
        mass = abs(dual.trace())
        total = mass + multipliers.sum()
        proof = (mass * cuts[0] + multipliers @ request.cuts) / total
        return Proposal(weights, np.vstack([proof, cuts[1:]]), float(total))

    def local_model(self, margin: float) -> list[conic.ConicCondition]:
        if not self._project_on_recent(min(_LARGEST_MODEL, 6 + self._count)):
            return []
        return [conic.semidefinite(self._projected - margin * np.eye(self._basis.shape[1]))]

    def learn(self, duals: list[Floats]) -> Floats:
        if not duals:
            return super().learn(duals)
        cuts, binding = cuts_of(conic.dual_matrix(duals[0]), self._projected)
        self._remember(self._basis @ binding[:, : self._basis.shape[1] // 2])
        return cuts

    def _lowest(self, weights: Floats, count: int) -> tuple[Floats, Floats]:
        """The `count` lowest eigenvalues of Σ weightsᵢWᵢ over all blocks, and their vectors."""
        matrices = (np.tensordot(weights, block, 1) for block in self.blocks)
        found = [
            linalg.eigh(
                matrix, subset_by_index=[0, min(count, len(matrix)) - 1], check_finite=False
            )
            for matrix in matrices
        ]
        values = np.concatenate([own for own, _ in found])
        order = np.argsort(values)[:count]
        return values[order], linalg.block_diag(*(vectors for _, vectors in found))[:, order]

    def _project_on_recent(self, count: int) -> bool:
        """Restrict the matrices to the latest `count` eigenvectors, if there are any."""
        if not self._recent.size and self._focus is not None:
            self._recent = self._lowest(self._focus, self._width)[1]
        self._basis = np.linalg.qr(self._recent[:, :count]).Q
        self._projected = self._images(self._basis) @ self._basis
        return bool(self._recent.size)

    def _remember(self, vectors: Floats) -> None:
        self._recent = np.hstack([vectors, self._recent])[:, : self._width]

    def _images(self, vectors: Floats) -> Floats:
        """VᵀWᵢ for each kernel i."""
        images = np.zeros((self._count, *vectors.T.shape))
        for block, span in zip(self.blocks, self._spans, strict=True):
            if (part := vectors[span]).any():
                images[:, :, span] = part.T @ block
        return images


def cuts_of(dual: Floats, matrices: Floats) -> tuple[Floats, Floats]:
    """The cut that a multiplier makes and those of its leading eigenvectors; and these vectors.

    The first cut alone proves the bound if the multiplier is exact. The others let the LP make up
    for its errors.
    """
    masses, directions = np.linalg.eigh(dual)
    masses, directions = np.maximum(masses[::-1], 1e-300), directions[:, ::-1]
    leading = min(np.count_nonzero(masses >= 1e-5 * masses[0]), 3 + len(matrices))
    binding = directions[:, :leading]
    whole = matrices.reshape(len(matrices), -1) @ (directions * masses @ directions.T).ravel()
    return np.vstack([whole / masses.sum(), np.vecdot(binding.T @ matrices, binding.T).T]), binding
