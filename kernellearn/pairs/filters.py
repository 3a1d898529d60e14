"""Filters on a grid of cells: how to apply many of them cheaply, and how far their sums stray.

A filter gives each cell a weight. Its sum over a labelling's marked rows, divided by its spread, is
the normalised MMD under the kernel of that one feature.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kernellearn.samples import Floats, Indices

Singles: TypeAlias = NDArray[np.float32]
_Terms: TypeAlias = tuple[tuple[int, float], ...]

CRITICAL_Z = 4.0
"""About the z that a search must reach. The corrections of the tails are fitted to it."""


class Bank(NamedTuple):
    """Filters that are products of one profile along each axis, or sums of a few such products.

    Attributes:
        profiles: For each axis, a matrix with a row for each profile and a column for each level.
        mix: If there is one, each of its rows weighs the products to make a filter.
    """

    profiles: Sequence[Floats]
    mix: Floats | None = None

    def stages(self) -> list[Floats]:
        """Matrices that lead from the cells to the filters, one axis at a time."""
        done, left = ([own.shape[at] for own in self.profiles] for at in (0, 1))
        stages = [
            np.kron(np.kron(np.eye(math.prod(done[:at])), own), np.eye(math.prod(left[at + 1 :])))
            for at, own in enumerate(self.profiles)
        ]
        return stages if self.mix is None else [*stages, self.mix]


class Program(NamedTuple):
    """Weighted sums of a few values each. Those that are kept are values too, after the cells.

    Attributes:
        stops: Where each sum's terms end in `sources` and `factors`.
        kept: How many sums are kept, for others to use. The rest are the filters.
        banks: Where each bank starts among the filters, and the last one ends.
    """

    stops: NDArray[np.uint32]
    sources: NDArray[np.uint32]
    factors: Singles
    kept: int
    banks: Indices


@dataclass(frozen=True, eq=False)
class Filters:
    """Some banks on one grid.

    Attributes:
        radix: The levels along each axis.
        powers: The weights and their next three powers, with the shape (4, cells, filters).
        program: Gives the same sums as the weights, with about a tenth of the work.
    """

    radix: int
    powers: Floats
    program: Program

    @classmethod
    def of(cls, *banks: Bank) -> "Filters":
        """Sums that several banks need are computed once."""
        radix = banks[0].profiles[0].shape[1]
        cells = radix ** len(banks[0].profiles)
        numbers: dict[_Terms, int] = {((at, 1),): at for at in range(cells)}

        def number(terms: _Terms) -> int:
            is_copy = len(terms) == 1 and terms[0][1] == 1
            return terms[0][0] if is_copy else numbers.setdefault(terms, len(numbers))

        filters, weights = [], []
        for bank in banks:
            sums, product = list(numbers)[:cells], np.eye(cells)
            for stage in bank.stages():
                values, product = np.array(list(map(number, sums))), stage @ product
                sums = [
                    tuple(zip(values[row != 0].tolist(), row[row != 0].tolist(), strict=True))
                    for row in stage
                ]
            filters += sums
            weights.append(product)
        sums = list(numbers)[cells:] + filters
        sources, factors = np.reshape([term for terms in sums for term in terms], (-1, 2)).T
        program = Program(
            np.cumsum([len(terms) for terms in sums]).astype(np.uint32),
            sources.astype(np.uint32),
            factors.astype(np.float32),
            len(numbers) - cells,
            np.cumsum([0, *map(len, weights)]),
        )
        return cls(radix, np.cumprod([np.vstack(weights).T] * 4, axis=0, dtype=float), program)

    @cached_property
    def rough_powers(self) -> Singles:
        """The `powers` in float32."""
        return self.powers.astype(np.float32)

    def slopes(self, sizes: Floats, means: Floats) -> tuple[Singles, Singles, Singles]:
        """What turns each filter's excess, and its shortfall, into a z; and the mean of z².

        `sizes` and `means` hold the rows and the marked rows of the cells, in a row for each grid.
        The variance is that of independent rows. A sum over few rows has a long tail towards a rare
        side, and short tails if the sides are equal. The Cornish-Fisher expansion allows for both,
        or else the narrowest filters would win every search by chance, or none.
        """
        rates = means / np.maximum(sizes, 1)
        second = means * (1 - rates)
        total = second.sum(axis=1, keepdims=True).clip(1e-9)
        sums, squares = second @ self.powers[:2]
        centre = sums / total
        variance = np.maximum(squares - centre * sums, 1e-9).astype(np.float32)
        # A filter that tells less than two rows from the others is no evidence.
        counts = variance > 1.2 * total / sizes.sum(axis=1, keepdims=True) + 1e-8

        # The corrections of the tails need few digits.
        third, centre = (second * (1 - 2 * rates)).astype(np.float32), centre.astype(np.float32)
        one, two, three = third @ self.rough_powers[:3]
        cubes = three - centre * (3 * two - centre * (3 * one - centre * third.sum(1)[:, None]))
        skew, spread = cubes / variance, np.sqrt(variance)
        # This is about the share of the variance that lies above the mean.
        upper = np.clip(0.5 + 0.133 * skew / spread, 0, 1)
        fourth = (second * np.minimum(1 - 6 * rates * (1 - rates), 0)).astype(np.float32)
        kurtosis = fourth @ self.rough_powers[3] / np.maximum(squares.astype(np.float32), 0.05) ** 2
        kurtosis = np.maximum(kurtosis, -0.25)
        spread = np.maximum(spread, 0.2) * (1 + 0.9 * kurtosis)
        up, down = (
            counts / np.maximum(spread + own * (2 / CRITICAL_Z), 0.75 * spread)
            for own in (skew, -skew)
        )
        return up, -down, variance * (upper * up * up + (1 - upper) * down * down)
