"""The few directions in which the constraint Σ λᵢKᵢ + τI ⪰ 0 binds, and the search for them."""

import copy
from typing import NamedTuple, Protocol

import numpy as np
from scipy import linalg

from kernellearn.runtime.threads import serial_blas
from kernellearn.samples import Floats, Indices
from kernellearn.solvers import conic
from kernellearn.solvers.dense_cone import whiten
from kernellearn.solvers.triangles import Factor, PanelLayout, Symmetric

# A larger subspace saves rounds, whose cost grows with the points, but makes each of them dearer.
_SMALLEST, _LARGEST = 32, 144
# So many old directions are usually kept beside a batch of new ones.
_KEPT = 28
# After more rounds than a search usually takes, the subspace grows by so much in each.
_USUAL_ROUNDS, _GROWTH = 16, 4
# Each round takes so many Lanczos steps, from a block of this width. On many points it takes more,
# since a poor estimate of the violation then wastes a dear factorisation.
_STEPS, _WIDTH, _MORE_STEPS, _MANY_POINTS = 5, 8, 7, 4000
# Weights are wild if they violate the constraint by so many times the anchor's matrix. The next
# search is then narrower and deeper.
_WILD, _WILD_STEPS, _WILD_WIDTH = 3, 8, 4


class Members(Protocol):
    """The matrices Kᵢ + τI, which are worked out anew whenever they are needed.

    Attributes:
        batch: How many new directions it is best to project on at once.
    """

    layout: PanelLayout
    batch: int

    def on(self, rows: Indices) -> "Members":
        """The same members on some of the points, given in rising order."""

    def combine(self, weights: Floats) -> Symmetric:
        """Σ weightsᵢ (Kᵢ + τI), for weights that sum to 1. The next call overwrites it."""

    def project(self, basis: Floats, new: Floats) -> Floats:
        """basisᵀ (Kᵢ + τI) new, for each member i."""


class _Found(NamedTuple):
    """The old directions that stay, in the basis, and the new ones that are to join them."""

    kept: Floats
    new: Floats


class Subspace:
    """A basis V that is orthonormal under the `mean` matrix, and the members' matrices on it.

    Attributes:
        rounds: How often the present search has explored.
    """

    def __init__(self, mean: Symmetric, members: Members, count: int) -> None:
        self._mean, self._members, points = mean, members, mean.layout.size
        self._basis, self._matrices = np.zeros((points, 0)), np.zeros((count, 0, 0))
        # The mean matrix times the basis.
        self._images = self._basis
        self._found: _Found | None = None
        # The lowest eigenvalue that the last round found.
        self._lowest = 0.0
        # Σ vvᵀ over the directions that were binding where earlier searches ended, in the basis.
        self._usage = np.zeros((0, 0))
        self._rng, self.rounds, self._earlier_rounds = np.random.default_rng(0), 0, 0

    def extended(self, rows: Indices, mean: Symmetric, members: Members) -> "Subspace":
        """These directions, padded with zeros, among more points, of which ours are the `rows`."""

        def padded(vectors: Floats) -> Floats:
            result = np.zeros((mean.layout.size, vectors.shape[1]))
            result[rows] = vectors
            return result

        wider = copy.copy(self)
        wider._mean, wider._members, wider.rounds = mean, members, 0
        wider._basis = padded(self._basis)
        wider._images = mean @ wider._basis
        wider._found = self._found and self._found._replace(new=padded(self._found.new))
        return wider

    def restart(self, last: Floats | None) -> None:
        """Begin a new search. It may end near the `last` weights, so their directions are kept."""
        self.rounds, self._earlier_rounds = 0, self._earlier_rounds + self.rounds
        if last is not None:
            matrix = np.tensordot(last, self._matrices, 1)
            vectors = linalg.eigh(matrix, subset_by_index=[0, 2], check_finite=False)[1]
            self._usage = 0.99 * self._usage + vectors @ vectors.T

    def explore(self, weights: Floats, matrix: Symmetric, factor: Factor) -> float:
        """Look for directions in which the `matrix` A of `weights` falls furthest short of LLᵀ.

        Gives an estimate, from above, of the lowest eigenvalue of L⁻¹AL⁻ᵀ.
        """
        self.rounds += 1
        size, (points, old) = self._size(), self._basis.shape
        with serial_blas():
            ranked = _by_leverage(self._matrices, weights) if old else np.zeros((0, 0))
        if not old or self._lowest < -_WILD:
            # Wild weights fail at many frequencies, and the next ones would dodge the worst few
            # directions at no loss. So all that a search from a random start meets is taken.
            block, nothing = self._rng.normal(size=(points, _WILD_WIDTH)), np.zeros((0, 0))
            steps = min(_WILD_STEPS, 2 * size // (3 * _WILD_WIDTH))
            values, new = _lanczos(matrix, factor, self._basis[:, :0], nothing, block, steps)
        else:
            # The residuals of the directions that matter most lead to their corrections. One
            # column is random, so that no direction is out of reach.
            residuals = factor.solve(matrix @ (self._basis @ ranked[:, : _WIDTH - 1]))
            block = np.hstack([residuals, self._rng.normal(size=(points, 1))])
            known = self._basis, np.tensordot(weights, self._matrices, 1)
            steps = min(_STEPS if points < _MANY_POINTS else _MORE_STEPS, (points - old) // _WIDTH)
            values, directions = _lanczos(matrix, factor, *known, block, steps)
            new = directions[:, : min(self._members.batch, size // 2)]
        room = size - new.shape[1]
        if self._usage.any():
            masses, used = np.linalg.eigh(self._usage)
            used = used[:, masses > 1e-4][:, -(2 * room // 3) :]
            ranked = np.linalg.qr(np.hstack([used, ranked])).Q
        self._found, self._lowest = _Found(ranked[:, :room], new), float(values[0])
        return self._lowest

    def _size(self) -> int:
        """How many directions to have in the next round."""
        points, count = len(self._basis), len(self._matrices)
        size = min(max(points // 12, 6 * count, _SMALLEST), _KEPT + self._members.batch)
        # Where the factorisation is most of a round, more directions cost next to nothing.
        size = max(size, min(points // 32, 4 * points // (10 * count), 96))
        # Many searches have more directions to remember, which pays only where rounds are dear.
        size = max(size, min(size + _GROWTH * (self._earlier_rounds - _USUAL_ROUNDS), points // 10))
        size += _GROWTH * max(self.rounds - _USUAL_ROUNDS, 0)
        return min(size, _LARGEST, 3 * points // 4)

    def matrices(self) -> Floats | None:
        """Vᵀ(Kᵢ + τI)V for each member, or None if rounding has made their mean indefinite.

        New directions are taken in only here, since the last round's are never needed.
        """
        if self._found is not None:
            kept, new = self._found
            basis, images, old = self._basis @ kept, self._images @ kept, kept.shape[1]
            new, new_images = _orthonormal(new, basis, images, self._mean)
            basis, images = np.hstack([basis, new]), np.hstack([images, new_images])
            matrices = np.empty((len(self._matrices), basis.shape[1], basis.shape[1]))
            matrices[:, :old, :old] = kept.T @ self._matrices @ kept
            matrices[:, :, old:] = self._members.project(basis, new)
            matrices[:, old:, :old] = matrices[:, :old, old:].mT
            # The basis is orthonormal but for rounding, which this removes.
            if (correction := whiten(matrices, 0)) is None:
                return None
            self._basis, self._matrices, self._found = basis @ correction, matrices, None
            self._images = images @ correction
            self._usage = np.pad(kept.T @ self._usage @ kept, (0, new.shape[1]))
        return self._matrices


def _by_leverage(matrices: Floats, weights: Floats) -> Floats:
    """An orthonormal basis whose first vectors do most to hold `weights` in place.

    Those are the directions with the largest shares in the Hessian of the barrier -log det S.
    They include the nearly singular directions of S, and those that a step would couple to them.
    """
    count, size, _ = matrices.shape
    values, vectors = np.linalg.eigh(np.tensordot(weights, matrices, 1))
    frame = vectors / np.sqrt(values - 2 * min(values[0], 0) + 1e-12)
    scaled = (frame.T @ matrices @ frame).reshape(count, -1)
    # The last rows keep steps between nearly dependent members to a usual norm.
    steps = conic.balanced_steps(np.hstack([scaled, np.eye(count) / 1e3]).T)
    axes = (steps.T @ scaled).reshape(-1, size)
    return np.linalg.qr(frame @ np.linalg.eigh(axes.T @ axes)[1][:, ::-1]).Q


def _lanczos(
    matrix: Symmetric, factor: Factor, basis: Floats, known: Floats, block: Floats, steps: int
) -> tuple[Floats, Floats]:
    """The Ritz values of L⁻¹AL⁻ᵀ, rising, and L⁻ᵀ times their vectors.

    The search covers a `basis`, on which A is `known`, and goes on from a starting `block`.
    """
    (points, old), width = basis.shape, block.shape[1]
    size = old + steps * width
    frame, directions = np.empty((2, size, points))
    projected = np.zeros((size, size))
    if old:
        orthonormal, triangle = np.linalg.qr(factor.times_transposed(basis))
        inverse = np.linalg.inv(triangle)
        frame[:old], directions[:old] = orthonormal.T, (basis @ inverse).T
        projected[:old, :old] = inverse.T @ known @ inverse
    for start in range(old, size, width):
        earlier, new = frame[:start], slice(start, start + width)
        # If the search runs out of new directions, the first pass leaves only rounding errors.
        for _ in range(2):
            block = np.linalg.qr(block - earlier.T @ (earlier @ block)).Q
        direction = factor.solve_transposed(block)
        frame[new], directions[new] = block.T, direction.T
        block = factor.solve(matrix @ direction)
        projected[: new.stop, new] = frame[: new.stop] @ block
    values, coordinates = np.linalg.eigh(projected, "U")
    return values, directions.T @ coordinates


def _orthonormal(
    vectors: Floats, basis: Floats, basis_images: Floats, metric: Symmetric
) -> tuple[Floats, Floats]:
    """What `vectors` add to a `basis` that is orthonormal under `metric`, and metric times that."""
    vectors = vectors - basis @ (basis_images.T @ vectors)
    # What is left can be tiny, so it is measured afresh and cleared of the basis once more.
    images = metric @ vectors
    overlap = basis.T @ images
    lengths = np.sqrt(np.maximum(np.vecdot(vectors.T, images.T), 1e-300))
    cosines = (vectors.T @ images - overlap.T @ overlap) / lengths / lengths[:, None]
    values, rotation = np.linalg.eigh(cosines)
    new = values > 1e-6
    change = rotation[:, new] / np.sqrt(values[new]) / lengths[:, None]
    return (vectors - basis @ overlap) @ change, (images - basis_images @ overlap) @ change
