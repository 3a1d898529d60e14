"""Cells of rows that are alike under a kernel, and the way from a new row to its cell."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.samples import Floats, Indices

Array = NDArray[Any]

_MEASURED_ROWS = 1000


@dataclass(frozen=True, eq=False)
class CellTree:
    """A tree that cuts the rows across their first kernel principal component, again and again.

    A row is known by its kernel to a few landmarks. Cut number c parts the cells up to c from those
    beyond, so that finding a row's cell is a bisection.

    Attributes:
        directions, thresholds: A row is beyond a cut if its product with the one tops the other.
        starts: Where each cell starts among the ordered rows, and where the last one ends.
    """

    directions: Array
    thresholds: Floats
    starts: Indices

    @classmethod
    def of(cls, gram: Array, among: Floats, count: int) -> tuple["CellTree", Indices]:
        """`count` cells of equal size, and the order that lines the rows up by cell.

        `gram` is the kernel between the rows and the landmarks, and `among` that of the landmarks.
        """
        variances, axes = np.linalg.eigh(among)
        to_features = (axes / np.sqrt(variances.clip(1e-4 * variances[-1] + 1e-300))).astype(
            gram.dtype
        )
        starts, order = np.arange(count + 1) * len(gram) // count, np.arange(len(gram))
        directions, thresholds = np.zeros((count, len(among)), gram.dtype), np.zeros(count)
        waiting = [(0, count - 1)]
        while waiting:
            first, last = waiting.pop()
            if first == last:
                continue
            cut, rows = (first + last) // 2, order[starts[first] : starts[last + 1]]
            features = gram[rows[:: 1 + len(rows) // _MEASURED_ROWS]] @ to_features
            features -= features.mean(axis=0)
            directions[cut] = to_features @ np.linalg.eigh(features.T @ features)[1][:, -1]
            heights = np.concatenate(
                [
                    gram[part] @ directions[cut]
                    for part in np.array_split(rows, 1 + len(rows) // 50_000)
                ]
            )
            ranked, below = np.argsort(heights, kind="stable"), starts[cut + 1] - starts[first]
            thresholds[cut], rows[:] = heights[ranked[below - 1 : below + 1]].mean(), rows[ranked]
            waiting += [(first, cut), (cut + 1, last)]
        return cls(directions, thresholds, starts), order

    def __len__(self) -> int:
        return len(self.thresholds)

    def rows(self, cell: int) -> slice:
        """A cell's place among the ordered rows."""
        return slice(self.starts[cell], self.starts[cell + 1])

    def of_rows(self, gram: Array) -> Indices:
        """The cell of each row, given its kernel to the landmarks."""
        if len(gram) == 1:
            beyond = (self.directions[:-1] @ gram[0] > self.thresholds[:-1]).tolist()
            low, high = 0, len(beyond)
            while low < high:
                low, high = (mid + 1, high) if beyond[mid := (low + high) // 2] else (low, mid)
            return np.array([low])
        first, last = np.zeros(len(gram), np.intp), np.full(len(gram), len(self) - 1)
        for _ in range((len(self) - 1).bit_length()):
            cut = (first + last) // 2
            above = (np.vecdot(gram, self.directions[cut]) > self.thresholds[cut]) & (first < last)
            first, last = np.where(above, cut + 1, first), np.where(above, last, cut)
        return first
