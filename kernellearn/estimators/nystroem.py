"""Ridge regression on many rows, with only some of them as centres.

With K = LLᵀ the centres' Gram matrix, a row's features are φ = L⁻¹k(centres, row), and the fit
solves (Σ wφφᵀ + ridge·I) β = Σ wφy. That sum is taken over a sketch of the rows only. The sketch
chooses the ridge, and preconditions conjugate gradients on all rows, as in Rudi, Carratino and
Rosasco, "FALKON: an optimal large scale kernel method".
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas
from sklearn.exceptions import ConvergenceWarning

from kernellearn.errors import SolverError
from kernellearn.estimators.ridge import Expansion, LeftOut, Trial, best_trial
from kernellearn.kernels.base import Kernel
from kernellearn.pairs.gram import gram_table
from kernellearn.runtime.memory import require_memory
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices, Sample
from kernellearn.solvers.evidence import inverse_factor

# Rows in the sketch for each centre. With 12, an iteration cuts the error about threefold.
_SKETCH = 12
# So many rows are left out in turn, to choose the ridge and to calibrate.
_PROBES = 4000
_STRIP, _TILE = 256, 512
# The iterations stop once the squared error still to be gained is this share of that which remains.
_TOLERANCE = 5e-4
_MOST_ITERATIONS = 100


@dataclass(frozen=True)
class _Basis:
    """The kernel, plus a constant, at the centres; and L⁻¹."""

    kernel: Kernel
    centres: Sample
    offset: float
    whitening: Floats

    @classmethod
    def of(cls, kernel: Kernel, centres: Sample) -> "_Basis":
        gram = gram_table(kernel, centres, None, Runner())
        size = float(gram.diagonal().mean()) or 1.0
        gram += size
        # Centres may coincide, so the matrix needs a little on its diagonal.
        for jitter in 1e-9, 1e-6, 1e-3:
            if (whitening := inverse_factor(gram, jitter * size)) is not None:
                return cls(kernel, centres, size, whitening)
        raise SolverError(f"{kernel!r} is not positive definite on these rows. Use a true kernel.")

    def features(self, points: Sample) -> Floats:
        """φ, in a column for each point."""
        gram = gram_table(self.kernel, points, self.centres, Runner(progress=False))
        gram += self.offset
        return np.asarray(blas.dtrmm(1, self.whitening, gram.T, lower=True, overwrite_b=True))

    def pull(self, points: Sample, weights: Floats, beta: Floats, outputs: Floats | None) -> Floats:
        """Σ wφ(φᵀβ - y), in one pass over tiles of the kernel. None stands for outputs of 0."""
        coefficients = self.whitening.T @ beta
        spans = [slice(start, start + _TILE) for start in range(0, len(self.centres), _TILE)]

        def strip(_: None, rows: slice) -> Floats:
            tiles = [self.kernel(points[rows], self.centres[span]) for span in spans]
            errors = self.offset * coefficients.sum(axis=0) - (
                0 if outputs is None else outputs[rows]
            )
            for tile, span in zip(tiles, spans, strict=True):
                errors = errors + tile @ coefficients[span]
            errors *= weights[rows, None]
            pulls = np.vstack([tile.T @ errors for tile in tiles])
            return np.asarray(pulls + self.offset * errors.sum(axis=0))

        strips = [slice(start, start + _STRIP) for start in range(0, len(points), _STRIP)]
        return np.asarray(self.whitening @ sum(Runner().map(strip, None, strips, "all rows")))


def nystroem_fit(
    kernel: Kernel,
    points: Sample,
    outputs: Floats,
    weights: Floats,
    loss: Callable[[LeftOut], float],
    start: float,
    centres: Indices,
) -> tuple[Expansion, LeftOut]:
    """The fit to centred `outputs` at points in random order, of which some are the `centres`."""
    rank, count = len(centres), len(points)
    require_memory(
        8.0 * rank * (7 * rank + 3 * _PROBES), f"A fit of rank {rank:,}", "Lower max_rank."
    )
    basis, sketched = _Basis.of(kernel, points[centres]), min(count, max(_SKETCH * rank, _PROBES))
    moments, targets = _sketch(basis, points[:sketched], outputs[:sketched], weights[:sketched])
    probes = np.arange(min(count, _PROBES))
    features = basis.features(points[probes])
    unseen = kernel.diag(points[probes]) + basis.offset - np.einsum("ij,ij->j", features, features)

    def left_out(ridge: float, beta: Floats, root: Floats) -> LeftOut:
        solved = blas.dtrmm(1, root, features, lower=True)
        reach = np.einsum("ij,ij->j", solved, solved)
        kept = (1 - weights[probes] * reach).clip(1e-6)
        residuals = (outputs[probes] - features.T @ beta) / kept[:, None]
        return LeftOut(
            probes, outputs[probes] - residuals, unseen.clip(0) + ridge * (1 + reach / kept)
        )

    def attempt(ridge: float) -> Trial | None:
        if (root := inverse_factor(moments, ridge)) is None:
            return None
        beta = root.T @ (root @ targets)
        return Trial(ridge, beta, root, left_out(ridge, beta, root))

    ridge, beta, root, found = best_trial(attempt, loss, start, basis.offset)
    if sketched < count:
        moments *= count / sketched
        if (scaled := inverse_factor(moments, ridge)) is None:
            scaled = root * np.sqrt(sketched / count)
        root = scaled
        residuals = outputs[probes] - found.predictions
        allowed = _TOLERANCE * count * np.mean(weights[probes, None] * residuals**2, axis=0).sum()
        beta = (
            conjugate_gradients(
                lambda vectors: basis.pull(points, weights, vectors, None) + ridge * vectors,
                -basis.pull(points, weights, beta, outputs) - ridge * beta,
                root,
                allowed,
            )
            + beta
        )
        found = left_out(ridge, beta, root)
    # Of the prior variance ‖φ‖², the rows explain φᵀ(I - ridge·RᵀR)φ.
    explained = blas.dsyrk(-ridge, root, trans=True, lower=False)
    explained.flat[:: rank + 1] += 1 + 1e-9
    explaining = np.linalg.cholesky(explained, upper=True) @ basis.whitening
    coefficients = basis.whitening.T @ beta
    return Expansion(kernel, basis.centres, coefficients, basis.offset, ridge, explaining), found


def _sketch(
    basis: _Basis, points: Sample, outputs: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """Σ wφφᵀ, of which only the upper triangle is filled, and Σ wφy."""
    rank = len(basis.centres)
    moments, targets = np.zeros((rank, rank), order="F"), np.zeros((rank, outputs.shape[1]))
    for start in Runner().track(range(0, len(points), 8 * _STRIP), "sketch"):
        rows = slice(start, start + 8 * _STRIP)
        roots, features = np.sqrt(weights[rows]), basis.features(points[rows])
        features *= roots
        blas.dsyrk(1, features, 1, moments, lower=True, overwrite_c=True)
        targets += features @ (roots[:, None] * outputs[rows])
    return moments.T, targets


def conjugate_gradients(
    multiply: Callable[[Floats], Floats], right: Floats, root: Floats, allowed: float
) -> Floats:
    """Solve AX = `right`, where RᵀR is near A⁻¹, until the error's squared A-norm is `allowed`.

    SciPy's solver takes one column at a time. Here all columns share each product, which is a
    whole pass over the rows.
    """
    solution, residual = np.zeros_like(right), right.copy()
    direction, previous = np.zeros_like(right), np.ones(right.shape[1])
    for _ in range(_MOST_ITERATIONS):
        preconditioned = root.T @ (root @ residual)
        errors = np.sum(residual * preconditioned, axis=0)
        if errors.sum() <= allowed:
            return solution
        direction, previous = preconditioned + errors / previous * direction, errors.clip(1e-300)
        image = multiply(direction)
        lengths = errors / np.sum(direction * image, axis=0).clip(1e-300)
        solution += lengths * direction
        residual -= lengths * image
    warnings.warn(
        f"The fit had not converged after {_MOST_ITERATIONS} passes over the rows. Even out the "
        "sample weights, or raise max_rank.",
        ConvergenceWarning,
        stacklevel=2,
    )
    return solution
