"""HSIC for many pairs of kernels and many orders of the rows, from one matrix product an order.

With features F of x and G of y, the HSIC of two kernels is a weighted sum of the squared entries
of FᵀG / n. This is the statistic of Gretton et al. ("A Kernel Statistical Test of Independence").
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.inference.driver import Evaluation, Pooled, Statistic
from kernellearn.inference.fused import LEAST_RESAMPLES, pool_surprisals, surprisal
from kernellearn.inference.hsic.features import Features
from kernellearn.inference.hsic.neighbours import Neighbours
from kernellearn.kernels.base import Kernel
from kernellearn.pairs.gram import gram_matrices
from kernellearn.pairs.reordered import reordered_products
from kernellearn.resampling.orders import Orders
from kernellearn.samples import Floats, Indices, Sample

# The shares of all pairs of kernels, of the strongest pair of features, and of either's neighbours.
_KERNELS, _SINGLE_PAIR, _NEIGHBOURS = 0.82, 0.12, 0.03
_CELLS_AT_ONCE = 1 << 20
_LARGE_STRATUM, _MOST_SEGMENTS = 8, 32
# Fused values pass through float32, logs and roots, after which ties agree only this well.
_TOLERANCE = 1e-4
MOST_WHOLE_ROWS = 2048
"""Up to here the two matrices take at most 67 MB. Larger samples go through features."""

_ORDERS_AT_ONCE = 32


@dataclass(frozen=True, kw_only=True)
class HSICEvaluation(Evaluation):
    """The statistic in every order, and what stands behind its observed value.

    Attributes:
        kernels: The places of x's and y's kernel in the strongest pair.
        features_lead: Whether one pair of features says more than any pair of kernels.
    """

    kernels: tuple[int, ...] = (0, 0)
    features_lead: bool = False


@dataclass(frozen=True)
class HSIC(Statistic[Orders, HSICEvaluation]):
    """The biased HSIC of one pair of kernels; or of several, fused. An order rearranges y.

    Attributes:
        strata: Each row's stratum.
        near_x: The neighbours in x, with y's features, if they take part.
        near_y: The neighbours in y, with x's features.
        damping: A factor for the observed order's correlations.
    """

    x: Features
    y: Features
    strata: Indices
    near_x: Neighbours | None = None
    near_y: Neighbours | None = None
    damping: float = 1.0

    @property
    def least_resamples(self) -> int:  # type: ignore[override]
        return LEAST_RESAMPLES * self._fuses

    @cached_property
    def _fuses(self) -> bool:
        return len(self.x.kernels) * len(self.y.kernels) > 1 or len(self._segments()) > 1

    def evaluate(self, pooled: Pooled, resamples: Orders) -> HSICEvaluation:
        x, y, rows = self.x, self.y, len(self.strata)
        segments = self._segments()
        left = [(segment, x.values[segment].T.astype(np.float32)) for segment in segments]
        lots = resamples.lots(_CELLS_AT_ONCE // (len(y.priors) * max(rows, len(x.priors))))
        shared = (resamples, left, y.values.astype(np.float32))
        values = np.hstack(list(pooled.runner.map(self._in_lot, shared, lots, "orders")))

        if not self._fuses:
            return HSICEvaluation(values[0], 1e-5 * values[0])

        pairs = np.outer(x.shares, y.shares) / math.sqrt(x.shares.sum() * y.shares.sum())
        if len(x.shares) - (count := len(y.shares)) in (0, 1):
            # Like most often goes with like: level with level, and size with size. Under
            # covariates, x has one more kernel at the end.
            pairs[:count] += 0.25 * np.diag(np.minimum(x.shares[:count], y.shares))
        pairs /= pairs.sum()
        copies = 1 + (len(segments) > 1)
        shares = np.tile(np.append(_KERNELS * pairs, _SINGLE_PAIR), copies) / copies
        shares = np.append(shares, np.full(len(values) - len(shares), _NEIGHBOURS))
        surprisals = surprisal(values, 1e-5 * np.abs(values).max(axis=1))
        fused = pool_surprisals(surprisals, shares)
        observed = surprisals[: copies * (pairs.size + 1), 0].reshape(copies, -1).max(axis=0)
        strongest = (observed[:-1] + np.log(pairs.ravel())).argmax()
        return HSICEvaluation(
            fused,
            _TOLERANCE * (1 + np.abs(fused)),
            kernels=tuple(map(int, np.unravel_index(strongest, pairs.shape))),
            features_lead=bool(observed[-1] > observed[strongest]),
        )

    def _segments(self) -> list[Indices]:
        """The rows of each of the largest strata, and those of all other strata together."""
        sizes = np.bincount(self.strata)
        largest = np.argsort(-sizes, kind="stable")[:_MOST_SEGMENTS]
        largest = largest[sizes[largest] >= _LARGE_STRATUM]
        masks = [*(self.strata == stratum for stratum in largest), ~np.isin(self.strata, largest)]
        return [np.flatnonzero(mask) for mask in masks if mask.any()]

    def _in_lot(self, shared: tuple[Orders, Any, NDArray[Any]], lot: tuple[int, int]) -> Floats:
        """A row for each component, with its value in each of a lot's orders."""
        (resamples, left, right), rows = shared, len(self.strata)
        orders = resamples.between(*lot)
        together: Any = 0
        apart: Any = 0
        for segment, features in left:
            moved = right.take(orders.T[segment], axis=0).reshape(len(segment), -1)
            products = (features @ moved).reshape(len(features), len(orders), -1)
            products[:, 0] *= self.damping if lot[0] == 0 else 1
            together = together + products
            if len(left) > 1:
                # A dependence that changes its sign between strata cancels in the sum.
                apart = apart + products**2 / rows
        parts = self._weigh(together**2 / rows)
        if len(left) > 1:
            parts += self._weigh(apart)
        if self._fuses and self.near_x:
            parts.append(self.near_x.sums(orders))
        if self._fuses and self.near_y:
            parts.append(self.near_y.sums(np.argsort(orders, axis=1)))
        return np.vstack(parts, dtype=np.float64)

    def _weigh(self, squares: NDArray[Any]) -> list[NDArray[Any]]:
        """The HSIC of each pair of kernels, and a soft maximum over all pairs of features.

        `squares` has n times the squared correlations, by x's feature, order and y's feature.
        """
        x, y, (_, count, _) = self.x, self.y, squares.shape

        def weighted(left: Floats, cells: NDArray[Any], right: Floats) -> NDArray[Any]:
            scales = np.abs(left).max(axis=1, keepdims=True).clip(1e-300)
            sums = (left / scales).astype(cells.dtype) @ cells.reshape(len(cells), -1) * scales
            sums = sums.reshape(len(left), count, -1) @ right.T
            return np.asarray(sums.transpose(0, 2, 1).reshape(-1, count))

        hsic = weighted(x.weights, squares, y.weights) / len(self.strata)
        if not self._fuses:
            return [hsic]
        evidence = np.exp(np.minimum(squares * 0.45, 80))
        return [hsic, np.log(weighted(x.priors[None], evidence, y.priors[None]))]


@dataclass(frozen=True)
class WholeHSIC(Statistic[Orders, HSICEvaluation]):
    """trace(KHLH) / n², with K on the pooled points and L on `y`. An order rearranges y.

    It takes both whole Gram matrices, which is quickest for modest samples.
    """

    kernel: Kernel
    kernel_y: Kernel
    y: Sample

    def evaluate(self, pooled: Pooled, resamples: Orders) -> HSICEvaluation:
        first, second = _centred(self.kernel, pooled.points), _centred(self.kernel_y, self.y)

        def in_lot(_: None, lot: tuple[int, int]) -> Floats:
            return reordered_products(first, second, resamples.between(*lot))

        sums = pooled.runner.map(in_lot, None, resamples.lots(_ORDERS_AT_ONCE), "orders")
        rounding = 1e-12 * float(np.linalg.norm(first) * np.linalg.norm(second))
        return HSICEvaluation(np.concatenate(list(sums)), rounding)


def _centred(kernel: Kernel, points: Sample) -> Floats:
    """HKH / n; exactly 0 if all that centring leaves is rounding error."""
    gram = gram_matrices([kernel], points)[0]
    size = np.abs(gram.diagonal()).max()
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    gram *= (max(gram.max(), -gram.min()) > 1e-13 * size) / len(points)
    return np.asarray(gram)
