"""How much the columns depend on each other in the pooled rows, whatever their labels."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.inference.default.ranks import CODE_SCORES, ByteRanks
from kernellearn.pairs.boxes import Singles
from kernellearn.samples import Indices

# The time grows as the square of the columns.
_MOST_COLUMNS, _MOST_VALUES = 1024, 1_500_000
_SCORES = CODE_SCORES.clip(-2.5, 2.5).astype(np.float32)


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
        columns = np.sort(rng.permutation(len(ranks))[:_MOST_COLUMNS])
        rows = rng.permutation(rows)[: _MOST_VALUES // len(columns)]
        scores = _SCORES.take(ranks.codes[columns].take(rows, axis=1))
        linear = _unit_rows(scores)
        square = _unit_rows(linear * linear)
        square -= linear * np.einsum("ij,ij->i", square, linear)[:, None]
        mixed = np.abs(linear @ square.T)
        sizes = np.max(
            [np.abs(linear @ linear.T), np.abs(square @ square.T), mixed, mixed.T], axis=0
        )
        apart = np.not_equal.outer(sources[columns], sources[columns])
        # Rounded, so that rounding errors do not decide between equal ones.
        return cls(columns, scores, apart, sizes.round(4) * apart)

    def ranking(self) -> Indices:
        """The places of the `columns`, from the one that depends most on some other down."""
        return np.argsort(-self.sizes.max(axis=1), kind="stable")

    def of_triples(self, places: Indices) -> tuple[Indices, Singles]:
        """The triples among some rising `places`, and the size of their signs' mean product."""
        rows = self.scores.shape[1]
        # Signs are softened, so that a product of the values themselves shows nearly as well.
        signs = _unit_rows(np.tanh(3 * self.scores[places])) * math.sqrt(rows)
        parts, products = [np.empty((0, 3), np.intp)], [np.empty(0, np.float32)]
        for first in range(len(signs) - 2):
            later = signs[first + 1 :]
            second, third = np.triu_indices(len(later), 1)
            products.append(((later * signs[first]) @ later.T)[second, third] / rows)
            parts.append(first + np.column_stack([0 * second, 1 + second, 1 + third]))
        triples = places[np.concatenate(parts)]
        allowed = self.apart[triples, np.roll(triples, 1, axis=1)].all(axis=1)
        return triples[allowed], np.abs(np.concatenate(products)[allowed]).round(4)


def _unit_rows(rows: Singles) -> Singles:
    """Each row centred, and of length 1 unless it is constant but for rounding."""
    centred = rows - rows.mean(axis=1, keepdims=True)
    lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred))[:, None]
    varies = lengths > 1e-4 * math.sqrt(rows.shape[1]) * np.abs(rows[:, :1])
    centred /= np.where(varies, lengths, np.inf)
    return np.asarray(centred)
