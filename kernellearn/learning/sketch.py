"""A hull's Gram matrices on any number of rows, in one basis of low rank.

The basis is a constant, the Nyström features of some mixtures, and what any trees have fitted.
On a few thousand rows, each member is written as a matrix on that basis plus a multiple of the
identity for all that the basis misses. One pass over all rows then finds the basis's own inner
products, and those with Y. What is left is a small problem with the same objective.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from kernellearn.kernels.base import Kernel
from kernellearn.objectives.target import Target
from kernellearn.pairs.nystroem import Nystroem, whitening
from kernellearn.pairs.prepared import Prepared
from kernellearn.runtime.memory import require_memory
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample

# The members are measured on so many rows for each landmark, and on at least the second number.
_ROWS_A_LANDMARK, _LEAST_MEASURED = 3, 2000
_ROWS_AT_ONCE = 2048
# Features that the others explain up to this share add more rounding error than knowledge.
_REDUNDANT = 1e-6


@dataclass(frozen=True, eq=False)
class Reduced(Kernel):
    """A member as a `matrix`, whose points are its own row numbers."""

    proven_definite: ClassVar[bool] = True

    matrix: Floats

    def gram(self, x: Sample, y: Sample) -> Floats:
        rows, columns = (side.numbers[:, 0].astype(np.intp) for side in (x, y))
        return self.matrix[np.ix_(rows, columns)]


class Sketch(NamedTuple):
    """The small problem: its first row is the constant, and its last ones hold the rest of Y."""

    members: list[Reduced]
    target: Target
    rank: int

    @property
    def points(self) -> Sample:
        """The row numbers."""
        return Sample(np.arange(len(self.target.weights), dtype=np.float64)[:, None])


def sketch(
    members: Sequence[Kernel],
    guides: Sequence[Kernel],
    fitted: Sequence[Callable[[Sample], Floats]],
    points: Sample,
    target: Target,
    rank: int,
    rng: np.random.Generator,
    runner: Runner,
) -> Sketch:
    """The sketch on `rank` landmarks, which the `guides` share. `fitted` functions cost no rank."""
    measured = rng.permutation(len(points))[: max(_ROWS_A_LANDMARK * rank, _LEAST_MEASURED)]
    needed = 8.0 * (len(members) * rank**2 + runner.workers * 2 * len(measured) ** 2)
    require_memory(needed, f"Weighing {len(members)} kernels at rank {rank:,}", "Lower max_rank.")
    roots, some = np.sqrt(target.weights)[:, None], points[measured]
    basis, rank = _basis(guides, fitted, some, rank, runner)

    def moments(_: None, rows: slice) -> Floats:
        both = roots[rows] * np.hstack([basis(points[rows]), target.centred[rows]])
        return np.asarray(both.T @ both)

    runs = [slice(at, at + _ROWS_AT_ONCE) for at in range(0, len(points), _ROWS_AT_ONCE)]
    products = sum(runner.map(moments, None, runs, "rows"), np.zeros(()))
    # With [basis, Y] = QR, the columns of R are the coordinates of each in an orthonormal basis.
    factor = np.linalg.cholesky(products + 1e-12 * np.diag(products.diagonal() + 1e-100)).T
    columns = target.centred.shape[1]
    axes, own = np.linalg.qr(roots[measured] * basis(some))
    outward = np.linalg.solve(own.T, factor[:, :-columns].T).T

    def reduced(_: None, member: Kernel) -> Reduced:
        prepared = Prepared(member, some)
        gram = prepared.gram(prepared.describe(some))
        trace, weighted = float(gram.diagonal() @ target.weights[measured]), roots[measured] * axes
        inside = weighted.T @ gram @ weighted
        missed = max(trace - inside.trace(), 0) / max(len(some) - len(inside), 1)
        # Only what stands out from the identity grows with the number of rows.
        excess, turn = np.linalg.eigh(inside - missed * np.eye(len(inside)))
        half = outward @ turn[:, excess > 0] * np.sqrt(excess[excess > 0])
        return Reduced(half @ half.T + missed * np.eye(len(half)))

    outputs, unseen = factor[:, -columns:].astype(np.float64), max(len(points) - len(factor), 0)
    small = Target(outputs, outputs, np.ones(len(factor)), None, unseen)
    return Sketch(list(runner.map(reduced, None, members, "members")), small, rank)


def _basis(
    guides: Sequence[Kernel],
    fitted: Sequence[Callable[[Sample], Floats]],
    some: Sample,
    rank: int,
    runner: Runner,
) -> tuple[Callable[[Sample], Floats], int]:
    """Functions that are orthonormal on `some` rows, the constant first; and the landmarks used."""
    functions, used = list(fitted), 0
    for later, guide in zip(range(len(guides), 0, -1), guides, strict=True):
        # What one guide does not need of its landmarks goes to the next.
        if count := (rank - used) // later:
            nystroem = Nystroem.spanning(guide, some[used : used + count], runner, _REDUNDANT)
            functions.append(_features(nystroem))
            used += nystroem.rank

    def features(points: Sample) -> Floats:
        return np.hstack([function(points) for function in functions])

    seen = features(some)
    mean, spread = (
        seen.mean(axis=0),
        seen.std(axis=0) + _REDUNDANT * np.abs(seen).max(axis=0) + 1e-100,
    )
    rotation = whitening((seen - mean) / spread, _REDUNDANT) / spread[:, None]

    def basis(points: Sample) -> Floats:
        return np.hstack([np.ones((len(points), 1)), (features(points) - mean) @ rotation])

    return basis, used


def _features(nystroem: Nystroem) -> Callable[[Sample], Floats]:
    """Rough features will do, since the members are measured on whatever they come to."""
    prepared = Prepared(nystroem.kernel, nystroem.landmarks, rough=True)
    landmarks = prepared.describe(nystroem.landmarks)
    return lambda points: nystroem.of_gram(prepared.gram(prepared.describe(points), landmarks))
