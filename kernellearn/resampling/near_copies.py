"""Near copies: rows that lie together in an otherwise empty space, as repeated measurements do."""

from collections.abc import Sequence

import numpy as np

from kernellearn.kernels.geometry import squared_distances
from kernellearn.samples import Floats, Indices, Sample

_PROBES, _CELLS_AT_ONCE = 400, 1 << 21
# Radii in median distances, each the root of a half of the one before.
_RADII = 0.5 ** np.arange(1, 10, 0.5)
_LEAST_NEAR_ROWS, _MOST_NEAR_COPIES, _LEAST_GROUPS = 8, 50, 10
_LEAST_PAIRS, _COLUMNS_AT_A_GLANCE = 6, 8
# No two rows of a grid lie level along the roots of primes.
_DIRECTION = np.sqrt([2, 3, 5, 7, 11, 13, 17, 19])


def near_pairs(values: Floats) -> tuple[Indices, Indices] | None:
    """The pairs of rows that nearly copy each other, in columns that are `standardized`."""
    radius = _radius_of_near_copies(values)
    return None if radius is None else _pairs_within(values, radius)


def number_near_records(values: Floats) -> Indices | None:
    """A number for each row, which near copies share; None if there are none."""
    distinct, records = np.unique(standardized(values), axis=0, return_inverse=True)
    if (pairs := near_pairs(distinct)) is None:
        return None
    labels, records = linked([pairs], len(distinct)), records.ravel()
    # Rows that are only equal, and near to no other, may be so by chance.
    is_near = np.bincount(labels)[labels[records]] > 1
    return np.where(is_near, labels[records], len(labels) + np.arange(len(records)))


def may_have_near_copies(points: Sample, sides: Indices) -> bool:
    """A quick look, which spares most tables the search. `sides` has each row's sample.

    Near copies tend to be neighbours along any direction. The distances between such neighbours
    then fall into some that are small and never span two samples, and the rest, which are larger.
    """
    if points.width < 2 or len(sides) < 2 * _LEAST_GROUPS:
        return False
    columns = np.arange(0, points.width, -(-points.width // _COLUMNS_AT_A_GLANCE))
    values = np.concatenate([points.take(rows, columns) for rows in points.runs()])
    some = values[:: 1 + len(values) // 64]
    spreads = np.abs(some - some[0]).sum(axis=0)
    scales = np.divide(1, spreads, out=np.zeros(len(spreads)), where=spreads > 0)
    order = (values @ (scales * _DIRECTION[: len(scales)])).argsort()
    values = values.take(order, axis=0)
    squares = np.square((values[1:] - values[:-1]) * scales) @ np.ones(len(scales))
    nearest = squares.argsort()[np.count_nonzero(squares == 0) :]
    counts = np.arange(_LEAST_PAIRS, len(nearest) * 3 // 4)
    squares, shares = squares[nearest], np.bincount(sides) / len(sides)
    # Without a second sample to compare with, the distances must part more clearly.
    parts = squares[counts + counts // 8 + 1] > (2 if len(shares) > 1 else 6) * squares[counts - 1]
    if len(shares) == 1 or not parts.any():
        return bool(parts.any())
    within = (sides[order[nearest]] == sides[order[nearest + 1]]).cumsum()[counts - 1]
    chance = shares @ shares
    return bool(
        (parts & (within - counts * chance > np.sqrt(6 * counts * chance * (1 - chance)))).any()
    )


def linked(links: Sequence[tuple[Indices, Indices]], count: int) -> Indices:
    """For each of `count` rows, a number from 0 that it shares with those that `links` lead to."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    edges = np.hstack(links)
    graph = coo_array((np.ones(edges.shape[1], bool), tuple(edges)), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1], np.intp)


def standardized(values: Floats) -> Floats:
    """Columns in their own standard deviations. A missing value becomes the mean."""
    values = np.asarray(values, np.float64).reshape(len(values), -1)
    known = np.isfinite(values)
    means = np.where(known, values, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    centred = np.where(known, values - means, 0)
    spread = centred.std(axis=0)
    return np.asarray(centred / np.where(spread > 0, spread, 1))


def _radius_of_near_copies(values: Floats) -> float | None:
    """A small distance within which rows have neighbours, and beyond which they long gain none.

    Among independent rows, twice the radius holds at least twice the neighbours, since they fill
    at least a line. Repeated measurements of one thing lie together in an empty space.
    """
    values = np.unique(values, axis=0)
    if len(values) < 2 * _LEAST_GROUPS:
        return None
    rng = np.random.default_rng(0)
    probes = values[rng.permutation(len(values))[:_PROBES]]
    radii = _RADII * np.sqrt(np.median(squared_distances(probes, probes)))
    # Each probe finds itself, which is no neighbour.
    counts = np.full((len(radii), len(probes)), -1)
    step = _CELLS_AT_ONCE // len(probes)
    for start in range(0, len(values), step):
        squares = squared_distances(probes, values[start : start + step])
        near = np.nonzero(squares < radii[0] ** 2)
        owners, squares = near[0], squares[near]
        for at, radius in enumerate(radii):
            counts[at] += np.bincount(owners[squares < radius**2], minlength=len(probes))
    most = min(_MOST_NEAR_COPIES, len(values) / _LEAST_GROUPS)
    for wide, narrow, radius in zip(counts, counts[2:], radii[1:], strict=False):
        is_plateau = wide.sum() <= 1.2 * narrow.sum() and wide.max() < most
        if is_plateau and np.count_nonzero(narrow) >= _LEAST_NEAR_ROWS:
            return float(radius)
    return None


def _pairs_within(values: Floats, radius: float) -> tuple[Indices, Indices]:
    """The pairs of rows that are nearer than `radius`, each once."""
    # In the order of one column, a row's partners cannot be far ahead of it.
    column = values[:, np.abs(values).mean(axis=0).argmax()]
    order = np.argsort(column)
    ordered, stops = values[order], np.searchsorted(column[order], column[order] + radius, "right")
    step, pairs = max(1, _CELLS_AT_ONCE // len(values)), []
    for start in range(0, len(values), step):
        ahead = ordered[start : stops[start : start + step][-1]]
        near = squared_distances(ordered[start : start + step], ahead) < radius**2
        pairs.append(start + np.array(np.nonzero(np.triu(near, 1))))
    first, second = order[np.hstack(pairs)]
    return first, second
