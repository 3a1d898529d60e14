"""The Gram matrices of many kernels on the same points, in memory that does not grow with them."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, TypeVar, cast

import numpy as np

from kernellearn.kernels.base import Kernel
from kernellearn.pairs.tiles import grams, identity
from kernellearn.runtime.memory import available_bytes
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices, Sample

T = TypeVar("T")

CACHE_BYTES = 5e8
# On many rows the cache may grow to the size of this many whole matrices, as the solvers' own do.
_CACHED_SQUARES = 6
_MOST_CACHED = 4096
_STRIP_CELLS = 1 << 15


def cache_bytes(rows: int, reserved: int) -> float:
    """The most that a stack on so many rows holds: half of what `reserved` matrices leave free."""
    square = 8.0 * rows**2
    spare = max(available_bytes() - reserved * square, 0)
    return min(max(CACHE_BYTES, _CACHED_SQUARES * square), spare / 2)


class GramStack:
    """A list of kernels, the `terms`, and linear algebra with their Gram matrices.

    The matrices are symmetric, so each is cut into strips: a few rows, from the diagonal
    rightwards. The first terms' strips are cached. Those that do not fit are computed again in
    every pass, one strip at a time.

    Args:
        reserved: How many whole matrices the caller will hold, for which the cache leaves room.
    """

    def __init__(self, points: Sample, runner: Runner, reserved: int = 0) -> None:
        self.points, self.runner = points, runner
        self.terms: list[Kernel] = []
        self._places: dict[Hashable, int] = {}
        self._memo: dict[Hashable, Any] = {}
        count, height = len(points), int(np.clip(_STRIP_CELLS // len(points), 16, 128))
        starts = np.arange(0, count, height)
        self._strips = [slice(start, min(start + height, count)) for start in starts.tolist()]
        sizes = np.minimum(height, count - starts) * (count - starts)
        self._offsets = np.concatenate([[0], np.cumsum(sizes)])
        capacity = int(min(cache_bytes(count, reserved) // (8 * sizes.sum()), _MOST_CACHED))
        # The system lends this memory only as it is written to.
        self._cache = np.empty((capacity, sizes.sum()))
        self._cached = 0

    def __len__(self) -> int:
        return len(self.terms)

    def place(self, kernel: Kernel) -> int:
        """The position of `kernel` among the terms, which it joins if it is new."""
        at = self._places.setdefault(identity(kernel), len(self))
        if at == len(self):
            self.terms.append(kernel)
            self._memo.clear()
        return at

    def keep(self, places: Indices) -> None:
        """Forget all terms but those at these rising `places`."""
        self._cached = int(np.sum(places < self._cached))
        for new, old in enumerate(places[: self._cached]):
            self._cache[new] = self._cache[old]
        self.terms = [self.terms[at] for at in places]
        self._places = {identity(term): at for at, term in enumerate(self.terms)}
        self._memo.clear()

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, which is called again only after the terms have changed."""
        if key not in self._memo:
            self._memo[key] = compute()
        return cast(T, self._memo[key])

    def combine(self, weights: Floats) -> Floats:
        """The whole matrix Σ weightsₜ Kₜ."""
        total = np.empty((len(self.points), len(self.points)))

        def mix(rows: slice, block: Floats) -> Floats:
            return (weights @ block.reshape(len(block), -1)).reshape(block.shape[1:])

        for rows, strip in self.map(mix, np.flatnonzero(weights)):
            total[rows.start :, rows], total[rows, rows.start :] = strip.T, strip
        return total

    def inner(self, matrix: Floats) -> Floats:
        """Each term's inner product with a symmetric `matrix`."""

        def products(rows: slice, block: Floats) -> Floats:
            strip = matrix[rows, rows.start :].copy()
            # What lies right of the diagonal square also stands for its mirror image.
            strip[:, len(strip) :] *= 2
            return block.reshape(len(block), -1) @ strip.ravel()

        return sum((part for _, part in self.map(products)), np.zeros(len(self)))

    def multiply(self, vectors: Floats) -> Floats:
        """Kₜv for each term and each row v of `vectors`: an array of (terms, vectors, points)."""

        def both_ways(rows: slice, block: Floats) -> tuple[Floats, Floats]:
            along = vectors[:, rows.start :] @ block.transpose(0, 2, 1)
            return along, vectors[:, rows] @ block[:, :, block.shape[1] :]

        images = np.zeros((len(self), *vectors.shape))
        for rows, (along, mirrored) in self.map(both_ways):
            images[:, :, rows] += along
            images[:, :, rows.stop :] += mirrored
        return images

    def map(
        self, function: Callable[[slice, Floats], T], needed: Iterable[int] | None = None
    ) -> Iterator[tuple[slice, T]]:
        """Each strip's rows, with `function(rows, block)`, which must not change the block.

        A block holds the strip of every term. Terms that are not `needed` may be left at 0.
        """
        self._fill()
        wanted = range(len(self)) if needed is None else needed
        missing = [at for at in wanted if at >= self._cached]

        def visit(_: None, number: int) -> T:
            block = self._block(number, slice(self._cached))
            if len(block) < len(self):
                cached, block = block, np.zeros((len(self), *block.shape[1:]))
                block[: len(cached)] = cached
                self._compute(number, missing, block)
            return function(self._strips[number], block)

        # A pass over the cache alone is too short to be worth threads or a progress bar.
        runner = self.runner if missing else Runner(1, False)
        results = runner.map(visit, None, range(len(self._strips)), "Gram matrices")
        return zip(self._strips, results, strict=True)

    def _block(self, number: int, terms: slice) -> Floats:
        rows = self._strips[number]
        cells = self._cache[terms, self._offsets[number] : self._offsets[number + 1]]
        return cells.reshape(len(cells), rows.stop - rows.start, len(self.points) - rows.start)

    def _compute(self, number: int, places: list[int], block: Floats) -> None:
        rows, terms = self._strips[number], [self.terms[at] for at in places]
        strips = grams(terms, self.points[rows], self.points[rows.start :])
        for at, strip in zip(places, strips, strict=True):
            block[at] = strip

    def _fill(self) -> None:
        """Cache the new terms, as far as there is room."""
        if fresh := list(range(self._cached, min(len(self), len(self._cache)))):

            def store(_: None, number: int) -> None:
                self._compute(number, fresh, self._block(number, slice(fresh[-1] + 1)))

            list(self.runner.map(store, None, range(len(self._strips)), "Gram matrices"))
            self._cached = fresh[-1] + 1
