"""The functions that a kernel's space holds on a finite set of points.

The Gram matrix spans them, but its rank is no guide: a Gaussian's is full, and yet has eigenvalues
far below rounding. So the span is built from how the kernel is made, wherever that is known.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kernellearn import graphs
from kernellearn.kernels import BSpline, Delta, ExpDot, Linear, Polynomial, Sinc, Weighted
from kernellearn.kernels.base import Combination, Kernel, Mapped, Product
from kernellearn.kernels.delta import point_codes
from kernellearn.kernels.radial import Radial, Scaled
from kernellearn.kernels.separable import column_bandwidths
from kernellearn.samples import Floats, Indices, Sample

# Relative to the largest eigenvalue. A smooth kernel's eigenvalues fall geometrically, and so
# never jump from above this to the level of rounding in one step.
CLEARLY_POSITIVE = 1e-6
_ROUNDING = 1e-14


def unseen_difference(kernel: Kernel, points: Sample) -> Floats | None:
    """An f on `points` that is orthogonal to the kernel's functions and to the constants."""
    kernel.require_finite(kernel.diagonal(points))  # refuses points that the kernel cannot take
    held = _joint_span([np.ones((len(points), 1)), _span(kernel, points)])
    if held.shape[1] == len(points):
        return None
    # What is left of a spike at the point where the most is left.
    at = (held**2).sum(axis=1).argmin()
    f: Floats = (np.arange(len(points)) == at) - held @ held[at]
    f[np.abs(f) < 1e-14] = 0
    return f if is_unseen(kernel, points, f) else None


def is_unseen(kernel: Kernel, points: Sample, f: Floats) -> bool:
    """Whether signed masses `f` on `points` have a mean embedding of 0, up to rounding."""
    gram, masses = kernel.gram(points, points), f / np.abs(f).sum()
    return bool(abs(masses @ gram @ masses) <= _ROUNDING * np.abs(gram).max())


def _span(kernel: Kernel, points: Sample) -> Floats:
    """Orthonormal columns that span the values of the kernel's functions at `points`."""
    match kernel:
        case Combination():
            return _of_combination(kernel, points)
        case Product():
            return _products(_span(kernel.left, points), _span(kernel.right, points))
        case Mapped():
            return _span(kernel.kernel, kernel.view(points))
        case Weighted():
            inner = _span(kernel.kernel, points)
            return _products(inner, kernel.weights_at(points)[:, None])
    if type(kernel) is Linear:
        return _joint_span([points.numbers])
    if type(kernel) is Polynomial:
        return _polynomials(kernel, points.numbers)
    if (classes := _classes(kernel, points)) is not None:
        return _indicators(classes)
    gram = kernel.gram(points, points)
    if type(kernel) in (graphs.WeisfeilerLehman, graphs.ShortestPath):
        return _column_space(gram)[0]
    return _of_unknown(gram)


def _joint_span(blocks: Sequence[Floats]) -> Floats:
    """Orthonormal columns that span those of all `blocks`."""
    columns = np.hstack(blocks)
    sizes = np.abs(columns).max(axis=0)
    columns = columns[:, sizes > 0] / sizes[sizes > 0]
    support = columns.any(axis=1)
    vectors, values, _ = np.linalg.svd(columns[support], full_matrices=False)
    return _spread(vectors[:, values > 1e-12 * values.max(initial=0)], support)


def _classes(kernel: Kernel, points: Sample) -> Indices | None:
    """Classes of points between which the kernel is strictly positive definite, if it is known.

    Points of one class are the same to the kernel.
    """
    if type(kernel) in (Delta, ExpDot, graphs.Diffusion):
        return point_codes(points, {})
    if not isinstance(kernel, Scaled):
        return None
    if type(kernel) in (BSpline, Sinc) or (isinstance(kernel, Radial) and kernel.gaussian_mixture):
        lengths = np.array(column_bandwidths(kernel, points.width))
        if np.isinf(lengths).all():
            return np.zeros(len(points), np.intp)
        ignored = np.isinf(lengths)
        narrowest = np.where(ignored, np.inf, 0).tolist() if ignored.any() else 0.0
        same: Indices = replace(kernel, bandwidth=narrowest).gram(points, points).argmax(axis=1)
        return same
    return None


def _of_combination(kernel: Combination, points: Sample) -> Floats:
    terms = [_span(term, points) for weight, term in kernel.terms() if weight]
    together = _joint_span([np.zeros((len(points), 1)), *terms])
    if min(weight for weight, _ in kernel.terms()) >= 0:
        return together
    # Negative weights may cancel some of what the terms hold.
    return min(together, _of_unknown(kernel.gram(points, points)), key=lambda basis: basis.shape[1])


def _polynomials(kernel: Polynomial, rows: Floats) -> Floats:
    """Built one degree at a time, since the powers themselves are nearly dependent."""
    ones = np.ones((len(rows), 1))
    linear = _joint_span([ones, rows - rows[0]] if kernel.offset else [rows])
    basis = linear
    for _ in range(kernel.degree - 1):
        if basis.shape[1] == len(rows):
            break
        basis = _products(basis, linear)
    return basis


def _products(first: Floats, second: Floats) -> Floats:
    """The span of all products of a column of `first` and one of `second`."""
    sizes = np.abs(second).max(axis=1, initial=0, keepdims=True)
    second = np.divide(second, sizes, out=np.zeros_like(second), where=sizes > 0)
    basis = _column_space((first @ first.T) * (second @ second.T))[0]
    return _orthonormal(basis * sizes)


def _of_unknown(gram: Floats) -> Floats:
    """The span of `gram` if its rank is clear; else all that is constant on its equal rows."""
    basis, weakest = _column_space(gram)
    if weakest >= CLEARLY_POSITIVE:
        return basis
    return _indicators(point_codes(Sample(gram), {}))


def _column_space(matrix: Floats) -> tuple[Floats, float]:
    """A symmetric matrix's span, and its least eigenvalue above rounding over its largest."""
    roots = np.sqrt(np.abs(matrix.diagonal()))
    roots[roots == 0] = 1
    values, vectors = np.linalg.eigh(matrix / roots / roots[:, None])
    sizes = np.abs(values) / (np.abs(values).max() or 1)
    kept = sizes > 8 * np.finfo(float).eps * np.sqrt(len(matrix))
    scales = np.where(matrix.any(axis=1), roots, 0)
    return _orthonormal(vectors[:, kept] * scales[:, None]), float(sizes[kept].min(initial=1))


def _orthonormal(independent: Floats) -> Floats:
    support = independent.any(axis=1)
    return _spread(np.asarray(np.linalg.qr(independent[support])[0], np.float64), support)


def _spread(rows: Floats, support: Any) -> Floats:
    """`rows` at `support`. Where all functions vanish they stay exactly 0, free of rounding."""
    basis = np.zeros((len(support), rows.shape[1]))
    basis[support] = rows
    return basis


def _indicators(classes: Indices) -> Floats:
    members = np.equal.outer(classes, np.unique(classes))
    basis: Floats = members / np.sqrt(members.sum(axis=0))
    return basis
