"""Repeated rows: copies are merged into one weighted row, and coincidences are kept apart.

A copy left in would predict its twin perfectly, so that leaving one row out would favour
memorising. But in a table of a few discrete columns, equal rows are separate observations, and
merging them would leave nothing to validate on. Either way the result depends neither on the
rows' order nor on the weights' unit. A weight never makes more rows.
"""

import numpy as np
from numpy.typing import ArrayLike

from kernellearn.samples import Floats, Indices

# A column with no more values than this is discrete, even if no two distinct rows share one.
_FEW_VALUES = 16
# More observations of one row would add time and no knowledge.
_MOST_KEPT = 20


def without_copies(
    inputs: Floats, outputs: Floats, weights: Floats, is_code: ArrayLike = False
) -> tuple[Indices, Floats]:
    """The rows to keep, in the order of their values, and their new weights.

    `is_code` says which columns of the `inputs` hold categories.
    """
    # Each column in turn breaks the ties that are left. Often the first leaves none.
    places = np.zeros(len(inputs), np.intp)
    for column in (*inputs.T, *outputs.T):
        ranks = np.unique(column, return_inverse=True)[1]
        _, rows, places = np.unique(places * len(places) + ranks, True, True)
        if len(rows) == len(places):
            return rows, weights[rows]
    copies, totals = np.bincount(places), np.bincount(places, weights)
    # The number of times that chance alone would give each row, if the columns were independent.
    expected = np.full(len(rows), float(len(places)))
    for column, coded in zip(inputs.T, np.broadcast_to(is_code, inputs.shape[1]), strict=True):
        values, codes = np.unique(column[rows], return_inverse=True)
        is_discrete = coded or len(values) <= _FEW_VALUES or len(values) < len(rows)
        expected *= is_discrete * np.bincount(codes, copies)[codes] / len(places)
        if expected.max() < 2:
            return rows, totals.astype(np.float64)
    counts = (np.minimum(expected, copies) + 1e-9).clip(1, _MOST_KEPT).astype(np.intp)
    return np.repeat(rows, counts), np.repeat(totals / counts, counts)
