"""How well the other columns predict each column, by kernel canonical correlation.

The kernel is a sum of one kernel a column. For each column, the function of it that the others
predict best is fitted on the reference, and a batch is asked how closely the two still agree.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.arrays import Floats, Indices

FOLDS = 4
"""A batch is judged by a fit that has not seen it. Later batches use those fits in turn."""
_RIDGE, _WEAKEST = 0.01, 0.15
_MOST_PARTNERS, _PARTNER_SHARE = 3, 0.25


@dataclass(frozen=True, eq=False)
class Relations:
    """The relations that are strong enough to be worth watching.

    Attributes:
        columns: For each, its column, and then the columns that chiefly predict it.
        weights: By fold: those of the features in each function, and then in each prediction.
    """

    columns: tuple[tuple[int, ...], ...]
    weights: Floats

    @classmethod
    def of(cls, grams: Floats, rows: int, owners: Indices) -> "Relations":
        """Fit them.

        Args:
            grams: By fold, the features' products, summed over `rows` in all.
            rows: See `grams`.
            owners: Each feature's column.
        """
        blocks = [np.flatnonzero(owners == owner) for owner in np.unique(owners)]
        total, weights = grams.sum(axis=0), np.zeros((FOLDS, 2, len(blocks), len(owners)))
        if len(blocks) < 2:
            return cls((), weights[:, :, :0])
        covariances = (total - grams) / rows
        # A small ridge keeps exact relations, and the larger one keeps rare rows from leading.
        precisions = np.linalg.inv(covariances + np.eye(len(owners)) * max(3 / rows, 1e-4))
        for at, own in enumerate(blocks):
            # One inverse holds every block's regression on all the others.
            slopes = -precisions[:, :, own] @ np.linalg.inv(precisions[:, own][:, :, own])
            slopes[:, own] = 0
            root = np.linalg.cholesky(covariances[:, own][:, :, own] + _RIDGE * np.eye(len(own)))
            whiten = np.linalg.inv(root)
            explained = whiten @ (covariances[:, own] @ slopes) @ whiten.mT
            best = whiten.mT @ np.linalg.eigh(explained)[1][:, :, -1:]
            weights[:, 0, at, own], weights[:, 1, at] = best[:, :, 0], (slopes @ best)[:, :, 0]
        moved = weights @ grams[:, None]
        together = np.sum(moved[:, 0] * weights[:, 1], axis=(0, 2))
        kept = together > _WEAKEST * np.sqrt(np.sum(moved * weights, axis=(0, 3)).prod(axis=0))
        parts = np.sum(moved[:, 0] * weights[:, 1], axis=0)
        columns = tuple(
            (int(owners[blocks[at][0]]), *_partners(np.bincount(owners, parts[at])))
            for at in np.flatnonzero(kept)
        )
        return cls(columns, weights[:, :, kept])

    def __call__(self, features: Floats, turn: int) -> Floats:
        """Each relation's correlation in the batch of this number; NaN if a side is constant."""
        own, predicted = self.weights[turn % FOLDS] @ features.T
        sizes = np.sqrt(np.sum(own**2, axis=1) * np.sum(predicted**2, axis=1))
        return np.asarray(np.sum(own * predicted, axis=1) / np.where(sizes > 1e-9, sizes, np.nan))


def _partners(parts: NDArray[Any]) -> list[int]:
    order = np.argsort(-parts)[:_MOST_PARTNERS]
    return [int(at) for at in order if parts[at] >= _PARTNER_SHARE * parts.max()]
