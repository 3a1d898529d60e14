"""A kernel given as a Gram matrix."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kernellearn.errors import InputError
from kernellearn.kernels.base import Kernel
from kernellearn.kernels.functions import rounding_of
from kernellearn.kernels.span import CLEARLY_POSITIVE, is_dissimilarity
from kernellearn.kernels.support import Scope, Support
from kernellearn.samples import Floats, Indices, Sample

# An entry may differ from its mirror image by this share of the largest, as it does in float32.
_ASYMMETRY = 1e-5
_LARGEST_SHOWN = 4


@dataclass(frozen=True, init=False, repr=False)
class Precomputed(Kernel):
    """k(i, j) = gram[i, j]: the points are row numbers of a symmetric matrix.

    Whether the matrix is positive definite is checked where that matters, by hulls and SVMs. A
    matrix that was computed in float32 may be indefinite by as much as its rounding explains.

    Attributes:
        matrix: A read-only copy of `gram`.
    """

    matrix: Floats = field(compare=False)
    _digest: bytes
    _rounding: float = field(compare=False)

    def __init__(self, gram: ArrayLike) -> None:
        given = _checked(gram)
        rounding = rounding_of(gram) or _hidden_rounding(given)
        matrix = _symmetrised(given, max(_ASYMMETRY, 8 * rounding))
        if is_dissimilarity(matrix) and np.abs(matrix.diagonal()).max() <= 1e-3 * matrix.max():
            raise InputError(
                "gram is 0 on its diagonal and larger off it, so it holds distances and not "
                "similarities, and tests on it would have no power. For distances D, pass "
                "np.exp(-D / bandwidth) or, for a test by the energy distance, -D."
            )
        digest = hashlib.sha256(matrix.data).digest()
        self.__setstate__({"matrix": matrix, "_digest": digest, "_rounding": rounding})

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._set(**state)
        self.matrix.flags.writeable = False  # An unpickled array is writeable again.

    def __repr__(self) -> str:
        size = len(self.matrix)
        shown = self.matrix.tolist() if size <= _LARGEST_SHOWN else f"<{size} x {size} matrix>"
        return f"Precomputed({shown})"

    def gram(self, x: Sample, y: Sample) -> Floats:
        return self.matrix[np.ix_(self._rows(x), self._rows(y))]

    def diagonal(self, x: Sample) -> Floats:
        return self.matrix.diagonal()[self._rows(x)]

    def coarse_rounding(self, points: Sample) -> float:
        return self._rounding

    def finite_domain(self) -> range:
        return range(len(self.matrix))

    def spectral_support(self, scope: Scope) -> Support:
        lowest, highest = np.linalg.eigvalsh(self.matrix)[[0, -1]]
        if lowest > CLEARLY_POSITIVE * highest:
            reason = f"{self!r} is strictly positive definite on its row numbers."
            return Support.everywhere(scope, reason, space="discrete")
        return Support.unknown(
            scope, f"{self!r} has the eigenvalue {lowest:.3g}, which is not clearly above 0."
        )

    def _rows(self, points: Sample) -> Indices:
        rule = (
            f"The points of {self!r} are its row numbers, from 0 to {len(self.matrix) - 1}, as "
            "in np.arange(n)"
        )
        if points.width != 1 or not points.is_numeric:
            found = f"{points.width} columns" if points.is_numeric else "text or objects"
            raise InputError(f"{rule}; got {found}.")
        rows = points.numbers[:, 0]
        bad = (rows != np.floor(rows)) | (rows < 0) | (rows >= len(self.matrix))
        if bad.any():
            raise InputError(f"{rule}; got {rows[bad][0]:g}.")
        return rows.astype(np.intp)


def _checked(gram: ArrayLike) -> Floats:
    try:
        matrix = np.asarray(gram).astype(np.float64, casting="same_kind", copy=False)
    except (TypeError, ValueError):
        raise InputError(
            f"gram must be a dense matrix of real numbers, got {repr(gram)[:60]}."
        ) from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise InputError(
            f"gram must be square, with a row and a column for each point of both samples; got "
            f"shape {matrix.shape}."
        )
    if not np.isfinite(matrix).all():
        i, j = np.argwhere(~np.isfinite(matrix))[0]
        raise InputError(f"gram has {matrix[i, j]} at row {i}, column {j}; it must be finite.")
    return matrix


def _hidden_rounding(matrix: Floats) -> float:
    """float32's rounding, if the entries show that they were converted from it, and else 0."""
    some = matrix[:: len(matrix) // 64 + 1]
    with np.errstate(over="ignore", under="ignore"):
        fits_single, fits_half = ((some.astype(kind) == some).all() for kind in ("f4", "f2"))
    # Whole numbers and short fractions fit float32 without ever having been rounded to it.
    return rounding_of(np.float32(1)) if fits_single and not fits_half and (some % 1).any() else 0.0


def _symmetrised(matrix: Floats, tolerance: float) -> Floats:
    """A copy of `matrix`, which must be symmetric within `tolerance` of its largest entry."""
    i, j = np.unravel_index((matrix.T - matrix).argmax(), matrix.shape)
    if matrix[j, i] - matrix[i, j] > tolerance * max(matrix.max(), -matrix.min()):
        raise InputError(
            f"gram must be symmetric, but has {matrix[i, j]:g} at [{i}, {j}] and "
            f"{matrix[j, i]:g} at [{j}, {i}]. If that is noise, pass (gram + gram.T) / 2."
        )
    # Adding 0.0 turns -0.0 into 0.0, so that equal matrices have equal digests.
    return np.ascontiguousarray((matrix + matrix.T) / 2 + 0.0)
