"""How much the columns depend on each other in the pooled rows, whatever their labels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.inference.default.ranks import CODE_SCORES, ByteRanks
from kernellearn.pairs.filters import Singles
from kernellearn.samples import Indices

# The time grows as the square of the columns.
_MOST_COLUMNS = 1024


class Dependence(NamedTuple):
    """The dependence among some columns: all, or a thousand at random.

    Attributes:
        scores: Their normal scores in some rows, with shape (columns, rows).
        apart: Whether two of them have different sources.
        sizes: For two that do, the largest correlation between their scores or squared scores.
    """

    columns: Indices
    scores: Singles
    apart: NDArray[np.bool_]
    sizes: Singles

    @classmethod
    def of(
        cls, ranks: ByteRanks, rows: Indices, sources: Indices, rng: np.random.Generator
    ) -> "Dependence":
        """Measure it in some `rows`; in wide data, in a random part of them."""
        columns = np.sort(rng.permutation(len(sources))[:_MOST_COLUMNS])
        codes = ranks.codes[columns].take(rng.permutation(rows)[: 1_500_000 // len(columns)], 1)
        scores = CODE_SCORES.clip(-2.5, 2.5).astype(np.float32).take(codes)
        linear = _unit_rows(scores)
        square = _unit_rows(linear * linear)
        square -= linear * np.einsum("ij,ij->i", square, linear)[:, None]
        mixed = linear @ square.T
        sizes = np.abs([linear @ linear.T, square @ square.T, mixed, mixed.T]).max(axis=0)
        apart = np.not_equal.outer(sources[columns], sources[columns])
        # Rounded, so that rounding errors do not decide between equal ones.
        return cls(columns, scores, apart, sizes.round(4) * apart)

    def leading(self, count: int) -> Indices:
        """The places of so many `columns`, from the one that depends most on some other down."""
        return np.argsort(-self.sizes.max(axis=1), kind="stable")[:count]

    def of_triples(self, places: Indices) -> Singles:
        """For rising triples among some `places`, the size of their signs' mean product."""
        # Signs are softened, so that a product of the values themselves shows nearly as well.
        signs = _unit_rows(np.tanh(3 * self.scores[places]))
        sizes = np.zeros((len(places),) * 3, np.float32)
        for at, first in enumerate(signs):
            sizes[at, at:, at:] = (signs[at:] * first) @ signs[at:].T
        return np.asarray(np.abs(sizes).round(6))


def _unit_rows(rows: Singles) -> Singles:
    """Each row centred, and of length 1 unless it is constant but for rounding."""
    centred = rows - rows.mean(axis=1, keepdims=True)
    lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred))[:, None]
    varies = lengths > 1e-4 * rows.shape[1] ** 0.5 * np.abs(rows[:, :1])
    return np.asarray(centred / np.where(varies, lengths, np.inf))
