"""Columns that give the target away, such as a copy of it in another unit."""

import numpy as np
from scipy.stats import rankdata

from kernellearn.arrays import Floats, Indices
from kernellearn.columns.encoding import Encoding

# A column gives the target away if it leaves this share of the error that chance would make.
_OF_NUMBERS, _OF_CLASSES = 0.03, 0.08
_LEAST_TESTED = 20


def leaking_columns(
    encoding: Encoding, matrix: Floats, codes: Indices, are_classes: bool, parts: list[Indices]
) -> list[str]:
    """Those in which a held-out row's nearest other row has nearly the same target.

    That catches any one-to-one function of the target, a recoding, and a cell that is filled in
    for one class only. `codes` number the target's values in their order.
    """
    if len(encoding.positions) < 2 or sum(map(len, parts)) < _LEAST_TESTED:
        return []
    y, tested = codes if are_classes else rankdata(codes), np.concatenate(parts)
    if are_classes:
        allowed = _OF_CLASSES * np.mean(1 - np.bincount(codes)[codes[tested]] / len(codes))
    else:
        allowed = _OF_NUMBERS * (y.var() + np.mean((y[tested] - y.mean()) ** 2))

    def error(column: Floats) -> float:
        gaps = np.concatenate([y[_nearest(column, part)] for part in parts]) - y[tested]
        return float(np.mean(gaps != 0 if are_classes else gaps**2))

    return [
        name
        for name, positions in encoding.positions.items()
        if any(error(matrix[:, at]) < allowed for at in positions)
    ]


def _nearest(column: Floats, held_out: Indices) -> Indices:
    """For each row that is held out, another one that is next to it in the column's order."""
    rng = np.random.default_rng(0)
    # Equal values stand in random order, and blanks come last.
    order = np.lexsort((rng.random(len(column)), column))
    places = np.argsort(order)
    others = np.sort(np.delete(places, held_out))
    above = np.searchsorted(others, places[held_out])
    low, high = (order[others[at.clip(0, len(others) - 1)]] for at in (above - 1, above))
    values = np.nan_to_num(column, nan=1e300)
    own = values[held_out]
    return np.asarray(np.where(abs(own - values[low]) <= abs(values[high] - own), low, high))
