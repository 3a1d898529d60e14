"""Many radial kernels of one geometry, at a cost for each pair that is the same for any number.

In each eighth of an octave of separations, every profile is replaced by a polynomial. A weighted
sum of the kernels is then one polynomial too. Their products with some vectors all follow from the
same sums: of the vectors' rows, times the powers of each separation's place in its bin.

As a function of the squared distance, a mixture of Gaussians is analytic and at most 1 in the right
half plane. By Bernstein's theorem its interpolant is then within 6e-17 of it, which is less than
rounding adds. So a table is as exact as the kernels' own formulas.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kernellearn.kernels.base import Kernel
from kernellearn.pairs import tiles, vectors
from kernellearn.pairs.jit import compiled
from kernellearn.pairs.labellings import aligned_words
from kernellearn.pairs.vectors import add, load, scale, store
from kernellearn.samples import Floats

# So many columns are multiplied at once.
_WIDTH = vectors.WIDTH // 2
_SHIFT = 49  # leaves a float64's exponent and three bits of its fraction
_KEYS, _PLACES = (1 << 63 - _SHIFT) - 1, (1 << _SHIFT) - 1
_ORDER = 11


class ProfileTable:
    """The polynomials of some kernels, for separations of 0 and from `least` to `most`.

    Args:
        kernels: Sums of mixtures of Gaussians, all of one geometry.
    """

    def __init__(self, kernels: Sequence[Kernel], least: float, most: float) -> None:
        first, last = np.array([min(least, most), most]).view(np.int64) >> _SHIFT
        # The first bin is for ties. The next and the last allow for rounding in the separations.
        keys = np.arange(max(first - 2, 0), min(last + 1, _KEYS) + 1)
        self._first = int(keys[0])
        angles = np.pi * (np.arange(_ORDER) + 0.5) / _ORDER
        places = ((1 + np.cos(angles)) / 2 * _PLACES).astype(np.int64)
        nodes = ((keys[:, None] << _SHIFT) + places).view(np.float64)
        nodes[0], nodes[np.isnan(nodes)] = 0, np.inf
        terms, weights = tiles.flatten(kernels)
        forms = [form for term in terms if (form := term.radial_form())]
        values = np.stack([form.at(nodes ** (1 / form.geometry.power)) for form in forms], axis=-1)
        values = values @ weights.T
        # The differences from one value are small, and so are their rounding errors.
        middles = values[:, _ORDER // 2, None]
        powers = np.vander(places * 2.0 ** (1 - _SHIFT) - 1, increasing=True)
        self._coefficients = np.linalg.solve(powers, values - middles)
        self._coefficients[:, :1] += middles

    def summed(self, weights: Floats) -> Floats:
        """The polynomials of a weighted sum of the kernels, for `add`."""
        return self._coefficients @ weights

    def add(self, polynomials: Floats, separations: Floats, total: Floats) -> None:
        """Add a sum's values at these `separations` to `total`, which must be contiguous."""
        _add_values(polynomials, self._first, separations.ravel().view(np.int64), total.ravel())

    def products(self, separations: Floats, columns: Floats) -> Floats:
        """For each kernel, its matrix at these `separations`, times `columns`."""
        (bins, _, count), (size, width) = self._coefficients.shape, columns.shape
        lots = np.zeros((math.ceil(width / _WIDTH), len(separations), count, _WIDTH))
        moments = aligned_words(bins, _ORDER, _WIDTH).view(np.float64)
        bits, filled = separations.view(np.int64), np.zeros(bins, np.bool_)
        for start, products in zip(range(0, width, _WIDTH), lots, strict=True):
            padded = np.zeros((size, _WIDTH))
            padded[:, : width - start] = columns[:, start : start + _WIDTH]
            _multiply(self._coefficients, self._first, bits, padded, moments, filled, products)
        return np.concatenate(lots, axis=-1)[..., :width].swapaxes(0, 1)


@compiled
def _locate(bits: int, first: int, last: int) -> tuple[int, float]:
    """A separation's bin, counted from the key `first`, and its place there, from -1 to 1."""
    # The mask drops the sign of -0.0.
    key = min(max((bits >> _SHIFT & _KEYS) - first, 0), last)
    return key, (bits & _PLACES) * 2.0 ** (1 - _SHIFT) - 1


@compiled
def _add_values(polynomials: Floats, first: int, bits: NDArray[np.int64], total: Floats) -> None:
    for at in range(len(bits)):
        key, place = _locate(bits[at], first, len(polynomials) - 1)
        value = 0.0
        for power in range(_ORDER - 1, -1, -1):
            value = value * place + polynomials[np.uint64(key), power]
        total[at] += value


@compiled
def _multiply(
    coefficients: Floats,
    first: int,
    bits: NDArray[np.int64],
    columns: Floats,
    moments: Floats,
    filled: NDArray[np.bool_],
    products: Floats,
) -> None:
    """Add to each row's `products`. `moments` and `filled` are scratch, and are left at zero."""
    bins, _, count = coefficients.shape
    for row in range(len(bits)):
        for other in range(bits.shape[1]):
            key, place = _locate(bits[row, other], first, bins - 1)
            filled[key], term = True, load(columns, other * _WIDTH)
            for power in range(_ORDER):
                at = (key * _ORDER + power) * _WIDTH
                store(moments, at, add(load(moments, at), term))
                term = scale(term, place)
        for key in range(bins):
            if not filled[key]:
                continue
            for kernel in range(count):
                total = load(products, (row * count + kernel) * _WIDTH)
                for power in range(_ORDER):
                    moment = load(moments, (key * _ORDER + power) * _WIDTH)
                    total = add(total, scale(moment, coefficients[key, power, kernel]))
                store(products, (row * count + kernel) * _WIDTH, total)
            filled[key], moments[key] = False, 0.0
