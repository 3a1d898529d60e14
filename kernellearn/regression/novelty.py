"""What is new in a row, and how far that leaves its prediction in doubt.

A fit says nothing true of a cell that is like none that it was fitted to. Such a cell could be any
that the column has held, so the prediction is the mean over those, and their spread is its doubt.
Beyond a column's range, the doubt is how far the fit bends away from its own last trend.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from kernellearn.arrays import Mask
from kernellearn.regression.training import Training
from kernellearn.samples import Floats, Indices, Sample

Function = Callable[[Sample], Floats]

_STAND_INS, _ROWS_AT_ONCE = 24, 1024
# A kind of cell is learned from this share of the rows, but from at least and at most so many.
_ENOUGH_SHARE, _ENOUGH_ROWS = 0.02, (3, 10)


class Novelty(NamedTuple):
    """What the training rows have shown of each column of numbers or codes.

    Attributes:
        is_code: Which columns hold categories, where a negative code is a new one.
        is_learned: In two rows, whether there were enough blanks to learn from, and enough rows
            that were alone with their category.
        ranges: In two rows, the least and the largest number.
        stand_ins: Rows whose cells are evenly spread over their columns.
    """

    is_code: Mask
    is_learned: Mask
    ranges: Floats
    stand_ins: Floats

    @classmethod
    def of(cls, training: Training) -> tuple["Novelty", Floats]:
        """With what `rare` would say of each training row, had its group not been seen."""
        cells, count = training.points.cells, len(training.y)
        is_code = training.points.is_code
        odd = np.stack([np.isnan(cells), np.zeros(cells.shape, bool)], axis=1)
        for at in np.flatnonzero(is_code):
            odd[:, 1, at] = _is_alone(cells[:, at], training.units) & ~odd[:, 0, at]
        is_learned = odd.sum(axis=0) >= np.clip(_ENOUGH_SHARE * count, *_ENOUGH_ROWS)
        # Blanks are sorted to the end. The first rows say which values go together.
        ordered, known = np.sort(cells, axis=0), (count - odd[:, 0].sum(axis=0)).clip(1)
        ranks = cells[np.arange(_STAND_INS) % count].argsort(0, kind="stable").argsort(axis=0)
        places = np.vstack([(ranks + 0.5) / _STAND_INS * known, 0 * known, known - 1])
        *stand_ins, low, high = np.take_along_axis(ordered, places.astype(np.intp), axis=0)
        ranges = np.where(is_code | ~(low < high), [[-np.inf], [np.inf]], [low, high])
        return cls(is_code, is_learned, ranges, np.array(stand_ins)), odd[:, is_learned].astype(
            float
        )

    def rare(self, points: Sample) -> Floats:
        """A column for each kind of odd cell that was learned, which is 1 in the rows with one."""
        if not self.is_learned.any():
            return np.empty((len(points), 0))
        cells = points.cells
        odd = np.stack([np.isnan(cells), self.is_code & (cells < 0)], axis=1)
        return np.asarray(odd[:, self.is_learned], float)

    def unknown(self, cells: Floats) -> Mask:
        """The blanks and the new categories of which nothing was learned."""
        blanks, strangers = ~self.is_learned
        return np.asarray((blanks & np.isnan(cells)) | (strangers & self.is_code & (cells < 0)))

    def beyond(self, cells: Floats) -> Mask:
        """The numbers outside their columns' ranges."""
        return np.asarray((cells < self.ranges[0]) | (cells > self.ranges[1]))

    def averaged(self, function: Function, points: Sample, are_logs: bool) -> tuple[Floats, Floats]:
        """The mean and the variance of `function`, over what the unknown cells could be.

        If its values `are_logs` of probabilities, the mean is taken of the probabilities.
        """
        values, unknown = function(points), self.unknown(cells := points.cells)
        variances = np.zeros(values.shape)
        for rows in _in_runs(unknown):
            filled = np.where(unknown[rows, None], self.stand_ins, cells[rows, None])
            tried = _on_stack(function, points, filled)
            values[rows] = logsumexp(tried, 1, 1 / _STAND_INS) if are_logs else tried.mean(axis=1)
            variances[rows] = tried.var(axis=1)
        return values, variances

    def bends(self, function: Function, points: Sample, values: Floats) -> Floats:
        """The mean square by which the `values` of `function` miss its trend, carried on.

        The trend is that of the last stretch within the ranges, and of the last half of it.
        """
        squares, (low, high) = np.zeros(values.shape), self.ranges
        for rows in _in_runs(self.beyond(points.cells)):
            edge = (cells := points.cells[rows]).clip(low, high)
            way = np.nan_to_num(cells - edge)
            # A way that is longer than the range is measured in several of these.
            lengths = np.abs(way / (high - low)).max(axis=1, keepdims=True).clip(1, 1e100) * [1, 2]
            inside = edge[:, None] - way[:, None] / lengths[..., None]
            tried = _on_stack(function, points, np.concatenate([edge[:, None], inside], axis=1))
            trends = tried[:, :1] + lengths[..., None] * (tried[:, :1] - tried[:, 1:])
            squares[rows] = np.mean((trends - values[rows, None]) ** 2, axis=1)
        return squares


def _is_alone(codes: Floats, units: Indices) -> Mask:
    """Whether no other unit has a row's category."""
    levels = np.unique(codes, return_inverse=True)[1]
    pairs = np.unique(levels * len(units) + units)
    return np.asarray(np.bincount(pairs // len(units))[levels] == 1)


def _in_runs(marked: Mask) -> list[Indices]:
    """The rows that have a marked cell, not too many at a time."""
    rows = np.flatnonzero(marked.any(axis=1)) if marked.any() else np.empty(0, np.intp)
    return [rows[at : at + _ROWS_AT_ONCE] for at in range(0, len(rows), _ROWS_AT_ONCE)]


def _on_stack(function: Function, like: Sample, stack: Floats) -> Floats:
    """`function` of several versions of each row."""
    values = function(like.like(stack.reshape(-1, stack.shape[-1])))
    return values.reshape(*stack.shape[:2], -1)
