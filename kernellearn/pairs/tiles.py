"""Separations and Gram matrices on one tile, and what a pair costs."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.kernels.base import Kernel
from kernellearn.kernels.geometry import WIDE, Geometry, squared_distances
from kernellearn.samples import Floats, Sample

_JOB_NANOSECONDS = 3e8


def grams(kernels: Sequence[Kernel], x: Sample, y: Sample) -> Iterator[Floats]:
    """Each kernel's Gram matrix. Neighbours of one geometry share their distances."""
    geometry, distances = None, np.empty(0)
    for kernel in kernels:
        form = kernel.radial_form()
        if form is not None and form.geometry != geometry:
            geometry, distances = form.geometry, form.geometry.distances(x, y)
        yield kernel.require_finite(kernel.gram(x, y) if form is None else form.at(distances))


def fast_separations(geometry: Geometry, x: Sample, y: Sample) -> Floats:
    """`geometry.separations`, by compiled code where that is faster."""
    if callable(geometry.metric) or (geometry.power == 2 and geometry.look(x[:1]).width >= WIDE):
        return np.ascontiguousarray(geometry.separations(x, y), np.float64)
    from kernellearn.pairs import loops

    left, right = (np.array(geometry.look(side).numbers, order="C") for side in (x, y))
    weights = np.array(geometry.units or np.ones(left.shape[1])) ** -geometry.power
    return loops.separations(left, right, weights, geometry.power == 2)


def rough_separations(geometry: Geometry, x: NDArray[Any], y: NDArray[Any]) -> NDArray[Any]:
    """Separations between centred float32 coordinates."""
    if geometry.power == 2 and x.shape[1] >= WIDE:
        return squared_distances(x, y)
    from kernellearn.pairs import loops

    if geometry.power == 2 and x.dtype == np.float32:
        return loops.squared_separations(x, y)
    return loops.separations(x, y, np.ones(x.shape[1], x.dtype), geometry.power == 2)


def waves(angles: NDArray[Any], compiled: bool) -> tuple[NDArray[Any], NDArray[Any]]:
    """The cosines and sines of a float32 matrix, to three digits."""
    if not compiled:
        return np.cos(angles), np.sin(angles)
    from kernellearn.pairs import loops

    return loops.cosines_and_sines(angles)


def pairs_per_job(geometry: Geometry, points: Sample) -> float:
    """How many pairs a compiled pass gets through in a fraction of a second."""
    if callable(geometry.metric):
        return 1
    per_column = 0.04 if geometry.power == 2 else 0.2
    return _JOB_NANOSECONDS / (6 + per_column * geometry.look(points[:1]).width)


def identity(kernel: Kernel) -> Hashable:
    """A dictionary key that equal kernels share. Whoever uses it must keep the kernel alive."""
    try:
        hash(kernel)
    except TypeError:  # a user's kernel may hold an array
        return id(kernel)
    return kernel


def flatten(kernels: Sequence[Kernel]) -> tuple[list[Kernel], Floats]:
    """The terms of all `kernels`, and the matrix that sums the terms back into them."""
    found = [(at, *term) for at, kernel in enumerate(kernels) for term in kernel.terms() if term[0]]
    weights = np.zeros((len(kernels), len(found)))
    for column, (row, weight, _) in enumerate(found):
        weights[row, column] = weight
    return [term for _, _, term in found], weights


def by_geometry(kernels: Sequence[Kernel]) -> dict[Geometry | None, list[int]]:
    """The kernels' positions under their geometry, or under None if they are not radial."""
    groups: dict[Geometry | None, list[int]] = {}
    for at, kernel in enumerate(kernels):
        form = kernel.radial_form()
        groups.setdefault(form and form.geometry, []).append(at)
    return groups
