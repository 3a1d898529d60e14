"""The cosine between a centred kernel and the target's own kernel.

The cosine ignores a kernel's size, so the best mixture points along the projection P of the unit
target T onto the cone of the candidates, and its value is ‖P‖. For the bound, take any matrix R
whose inner product with every kernel of the hull is at most 0. No cosine then exceeds ‖T - R‖.
The residual T - P is such a matrix for the pool, but only just. Tilted slightly away from the
pool, it is one for the whole hull as soon as the mixture is nearly the best.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.families.base import Family
from kernellearn.families.definiteness import RIDGE
from kernellearn.kernels import span
from kernellearn.kernels.base import Kernel
from kernellearn.objectives.base import Fit, Objective
from kernellearn.objectives.pool import Pool
from kernellearn.objectives.target import Target
from kernellearn.pairs.gram import gram_matrix
from kernellearn.pairs.subsample import subsample_rows
from kernellearn.samples import Floats, Sample
from kernellearn.solvers.nearest import coordinates, nearest_in_cone, shortest_in_hull

_EPSILON = float(np.finfo(np.float64).eps)
# If centring leaves less than this share of a kernel, rounding error is a thousandth of the rest.
_CONSTANT = 1e3 * _EPSILON
_FAINT = 1e4 * RIDGE


@dataclass(frozen=True)
class Alignment(Objective):
    """The cosine between HKH and YYᵀ, where H centres. A constant kernel has the value 0.

    For two classes it is about the unbiased MMD² over its spread under the null, and so a proxy
    for a test's power. A pair of rows counts with the product of their weights.

    Attributes:
        diagonal: Whether the two matrices keep their diagonals. With them this is the measure of
            Cortes, Mohri and Rostamizadeh, "Algorithms for Learning Kernels Based on Centered
            Alignment", under which a kernel near the identity wins on any weak signal.
    """

    cubic_cost: ClassVar[float] = 0.0

    diagonal: bool = False

    def __post_init__(self) -> None:
        arguments.flag("diagonal", self.diagonal)

    @property
    def certifies(self) -> bool:
        return True

    def check(self, family: Family, target: Target) -> None:
        if not _Centring(target, self.diagonal).target_length:
            raise InputError(
                "Off its diagonal, the target's matrix YYᵀ is zero, so no kernel aligns with it. "
                "Add rows, or use Alignment(diagonal=True)."
            )

    def check_rounding(
        self, kernels: Iterable[Kernel], points: Sample, target: Target, tol: float
    ) -> None:
        # Rounding errors are nearly orthogonal to the target, so a cosine feels little of them.
        least, centring = (
            max(_CONSTANT, _EPSILON / max(10 * tol, 1e-8)),
            _Centring(target, self.diagonal),
        )
        some = points[subsample_rows(points, size=32)]
        for kernel in kernels:
            if np.abs(span.centred(few := kernel(some))).max() > 1e-6 * np.abs(few).max():
                continue
            gram = gram_matrix(kernel, points)
            size = np.abs(gram.diagonal()).max() or 1.0
            is_lost = np.linalg.norm(centring.centred(gram / size)) <= least
            # Rounding can make a kernel exactly constant. Its form still tells that it is not.
            varies = np.ptp(gram) > 16 * _EPSILON * size or kernel.function_basis(some).shape[1] > 1
            if is_lost and varies:
                raise InputError(
                    f"{kernel!r} is so alike for all these points that float64 loses the "
                    f"differences, so its alignment is not known to tol={tol:g}. Centre and scale "
                    "the columns, or leave that kernel out."
                )

    def value(self, gram: Floats, target: Target) -> float:
        return _Centring(target, self.diagonal).cosine(gram)[0]

    def slope(self, gram: Floats, target: Target) -> Floats:
        return self.value_and_slope(gram, target)[1]

    def value_and_slope(self, gram: Floats, target: Target) -> tuple[float, Floats]:
        centring = _Centring(target, self.diagonal)
        value, centred, length = centring.cosine(gram)
        return value, centring.pull_back((centring.target() - value / length * centred) / length)

    def on_sketch(self, target: Target) -> Objective:
        length = _Centring(target, self.diagonal).target_length
        return _OnSketch(
            self.diagonal, length * np.abs(target.centred).max() ** 2 * target.weights.sum()
        )

    def reweigh(self, pool: Pool, target: Target, tol: float) -> Fit:
        centring = _Centring(target, self.diagonal)
        vectors = pool.stack.remember(self, lambda: centring.coordinates(pool))
        terms, aim = vectors[:-1], vectors[-1]
        lengths = np.hypot.reduce(pool.candidates @ terms, axis=1)
        # An affine hull allows eigenvalues down to -τ. Where centring leaves little more than that,
        # the cosine would magnify them into a matrix that is no kernel.
        faint = lengths < _FAINT * pool.sizes() / len(target.weights)
        lengths[faint & (pool.candidates < 0).any(axis=1)] = 0
        # Each candidate, scaled to length 1, as weights on the terms.
        units = pool.candidates / np.where(lengths > 0, lengths, math.inf)[:, None]
        directions = units @ terms

        amounts = nearest_in_cone(directions, aim)
        nearest = amounts @ directions
        if nearest.any():
            value = float(aim @ nearest / np.linalg.norm(nearest))
            shares = amounts / np.where(lengths > 0, lengths, math.inf)
            away = shortest_in_hull(directions[lengths > 0]) @ units[lengths > 0]
            tilt = tol / 2 * value / max(float(np.linalg.norm(away @ terms)), 1e-3)
            removed = amounts @ units + tilt * away
            bound = float(np.linalg.norm(removed @ terms))
        else:
            # No cosine is positive. Mixing then only lowers it, so the best candidate wins alone.
            cosines = directions @ aim
            value, shares = float(cosines.max()), np.eye(len(cosines))[cosines.argmax()]
            # Where there are more kernels to find, the cosine's own slope leads to them.
            removed = np.zeros(len(terms)) if pool.complete else value * shares @ units
            bound = value if pool.complete else -value
        shares = shares / shares.sum()
        at_terms = terms @ (aim - removed @ terms)
        residual = centring.target() - centring.centred(pool.stack.combine(removed))
        slope = pool.functional(centring.pull_back(residual), at_terms)
        return Fit(shares, value, slope, 0.0, lambda most: bound if most <= 0 else 1.0, 1e-12)


@dataclass(frozen=True)
class _OnSketch(Objective):
    """The alignment on a sketch, where centring drops the first row. YYᵀ has this `length`.

    A sketch does not know the rows, so the diagonal that is taken out is the kernel's mean one.
    """

    diagonal: bool
    length: float

    def value(self, gram: Floats, target: Target) -> float:
        return self.value_and_slope(gram, target)[0]

    def slope(self, gram: Floats, target: Target) -> Floats:
        return self.value_and_slope(gram, target)[1]

    def value_and_slope(self, gram: Floats, target: Target) -> tuple[float, Floats]:
        outputs, centred = target.centred[1:], gram[1:, 1:].copy()
        counts, on_diagonal = (
            np.append(np.ones(len(centred) - 1), 1 + target.unseen),
            np.diag_indices_from(centred),
        )
        means = counts / counts.sum() * (not self.diagonal)
        centred[on_diagonal] -= means @ centred.diagonal()
        counted = centred.copy()
        counted[on_diagonal] *= counts
        if (length := math.sqrt(np.vdot(centred, counted))) <= 1e-9 * abs(gram.trace()):
            return 0.0, np.zeros_like(gram)
        aim = np.dot(outputs / self.length, outputs.T)
        value = float(np.vdot(aim, centred)) / length
        slope = (aim - value / length * counted) / length
        slope[on_diagonal] -= slope.trace() * means
        return value, np.pad(slope, (1, 0))


class _Centring:
    """The linear map from a Gram matrix to the centred one, in which the rows' weights count."""

    def __init__(self, target: Target, diagonal: bool) -> None:
        self.shares = target.weights / target.weights.sum()
        self.roots, self.diagonal = np.sqrt(self.shares), diagonal
        self.even = bool(np.ptp(self.shares) == 0)
        self.outputs = self.roots[:, None] * target.centred / np.abs(target.centred).max()
        squares = np.sum((self.outputs.T @ self.outputs) ** 2)
        on_diagonal = 0 if diagonal else np.sum(np.sum(self.outputs**2, axis=1) ** 2)
        self.target_length = math.sqrt(max(squares - on_diagonal, 0))

    def target(self, rows: slice = slice(0, None)) -> Floats:
        """The target's matrix at length 1: these rows, from the diagonal rightwards."""
        return self._trimmed(self.outputs[rows] / self.target_length @ self.outputs[rows.start :].T)

    def centred(self, gram: Floats) -> Floats:
        """The whole centred matrix."""
        return self._centred_strips(gram, slice(0, None), gram @ self.shares)

    def _centred_strips(self, strips: Floats, rows: slice, means: Floats) -> Floats:
        """Strips of one or more Gram matrices, centred by the means of their whole rows."""
        shifts = means - (means @ self.shares)[..., None] / 2
        centred = strips - shifts[..., rows, None]
        centred -= shifts[..., None, rows.start :]
        centred *= (
            self.shares[0] if self.even else np.outer(self.roots[rows], self.roots[rows.start :])
        )
        return self._trimmed(centred)

    def _trimmed(self, strips: Floats) -> Floats:
        if not self.diagonal:
            along = np.arange(strips.shape[-2])
            strips[..., along, along] = 0
        return strips

    def pull_back(self, matrix: Floats) -> Floats:
        """The matrix M with <M, K> = <`matrix`, centred(K)> for every K."""
        weighted = matrix * np.outer(self.roots, self.roots)
        sums = weighted.sum(axis=1)
        correction = np.outer(sums - sums.sum() / 2 * self.shares, self.shares)
        return np.asarray(weighted - correction - correction.T)

    def cosine(self, gram: Floats) -> tuple[float, Floats, float]:
        """The alignment, the centred matrix, and its length, which is infinite if that is lost."""
        centred, size = self.centred(gram), abs(self.shares @ gram.diagonal()) or 1.0
        length = float(size * np.linalg.norm(centred / size))
        if length <= _CONSTANT * size:
            return 0.0, centred, math.inf
        product = np.vdot(self.outputs, centred @ self.outputs) / self.target_length
        return float(product / length), centred, length

    def coordinates(self, pool: Pool) -> Floats:
        """Short vectors with the inner products of the centred terms and, last, the target."""
        stack, sizes = pool.stack, np.abs(pool.term_sizes())
        sizes[sizes == 0] = 1
        means = stack.multiply(self.shares[None])[:, 0]

        def on_strip(rows: slice, block: Floats) -> tuple[Floats, Floats]:
            centred, target = self._centred_strips(block, rows, means), self.target(rows)
            # Pairs right of the diagonal square count twice: all are doubled, and it is halved.
            centred[:, :, : len(target)] *= math.sqrt(0.5)
            target[:, : len(target)] *= math.sqrt(0.5)
            flat = centred.reshape(len(centred), -1)
            # The squares of very large or small kernels would overflow or vanish.
            flat /= sizes[:, None]
            return 2 * (flat @ flat.T), 2 * (flat @ target.ravel())

        among, with_target = np.zeros((len(stack), len(stack))), np.zeros(len(stack))
        for _, (first, second) in stack.map(on_strip):
            among += first
            with_target += second
        seen = np.append(among.diagonal() > (_CONSTANT * (means @ self.shares) / sizes) ** 2, True)
        products = np.block([[among, with_target[:, None]], [with_target, np.ones(1)]])
        return np.asarray(
            coordinates(products * np.outer(seen, seen)) * np.append(sizes, 1)[:, None]
        )
