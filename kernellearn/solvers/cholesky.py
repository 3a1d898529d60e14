"""A Cholesky factor of a principal submatrix, kept up to date as rows come and go."""

import numpy as np
from scipy.linalg import LinAlgError, cholesky, qr_delete
from scipy.linalg.lapack import dpotrs, dtrtrs

from kernellearn.samples import Floats, Indices

_LEAST_RIDGE = 4e-15


def ridged_cholesky(matrix: Floats, sizes: Floats, ridge: float = 0.0) -> tuple[Floats, float]:
    """The upper factor of `matrix + ridge * diag(sizes)`, and the ridge that it took.

    Gram matrices are singular, or indefinite by a rounding error. The ridge grows until that no
    longer matters. A solver that steps with the factor, but measures its residuals on the matrix
    itself, still reaches the optimum of the problem without a ridge.
    """
    ridge = max(ridge, _LEAST_RIDGE)
    while True:
        shifted = np.array(matrix.T, order="F")
        shifted[np.diag_indices_from(shifted)] += ridge * sizes
        try:
            return cholesky(shifted, overwrite_a=True), ridge
        except LinAlgError:
            ridge *= 10


def solve_factored(factor: Floats, right: Floats) -> Floats:
    """The solution x of `factor.T @ factor @ x = right`."""
    return np.asarray(dpotrs(factor, right)[0])


class GrowingFactor:
    """Solves systems in `(gram + constant)[rows, rows]`. A change of one row costs O(rows²)."""

    def __init__(self, gram: Floats, constant: float, sizes: Floats, rows: Indices) -> None:
        self._gram, self._constant, self._sizes = gram, constant, sizes
        self.rows = rows
        self._refactor(0.0)

    def _refactor(self, ridge: float) -> None:
        block = self._gram[np.ix_(self.rows, self.rows)] + self._constant
        self._factor, self._ridge = ridged_cholesky(block, self._sizes[self.rows], ridge)

    def solve(self, right: Floats) -> Floats:
        """The solution for each column of `right`."""
        return solve_factored(self._factor, right)

    def add(self, row: int) -> None:
        """Append `row` to `rows`."""
        count = len(self.rows)
        self.rows = np.append(self.rows, row)
        column = self._gram[row, self.rows] + self._constant
        above = dtrtrs(self._factor, column[:-1], trans=1)[0] if count else column[:0]
        ridge = self._ridge * self._sizes[row]
        pivot = column[-1] + ridge - above @ above
        if pivot < ridge / 2:
            self._refactor(10 * self._ridge)
            return
        grown = np.zeros((count + 1, count + 1), order="F")
        grown[:count, :count] = self._factor
        grown[:count, count] = above
        grown[count, count] = np.sqrt(pivot)
        self._factor = grown

    def remove(self, position: int) -> None:
        """Drop `rows[position]`."""
        rotations = np.eye(len(self.rows), order="F")
        _, factor = qr_delete(
            rotations, self._factor, position, which="col", overwrite_qr=True, check_finite=False
        )
        self._factor = np.asfortranarray(factor[:-1])
        self.rows = np.delete(self.rows, position)
