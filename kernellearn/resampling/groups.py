"""The groups of one table: rows that would vouch for each other if a model were tested on them."""

from typing import NamedTuple

import numpy as np

from kernellearn.messages import counted, quoted
from kernellearn.resampling.blocks import choose_length
from kernellearn.resampling.copies import copies_in_one
from kernellearn.resampling.subjects import Ids, find_subjects
from kernellearn.resampling.timeline import Track, memory_of
from kernellearn.samples import Floats, Indices, Sample

_PROBES, _CELLS_AT_ONCE = 400, 1 << 21
# Radii in median distances, each the root of a half of the one before.
_RADII = 0.5 ** np.arange(1, 10, 0.5)
_LEAST_NEAR_ROWS, _MOST_NEAR_COPIES, _LEAST_GROUPS = 8, 50, 10


class Groups(NamedTuple):
    """Each row's group, numbered from 0, and a sentence on each kind of group that was found."""

    labels: Indices
    notes: tuple[str, ...]


def find_groups(values: Floats, ids: Ids | None = None) -> Groups | None:
    """Group the copies, the near copies and the rows that share an ID; None if there are none.

    Args:
        values: Rows of numbers in any units, with NaN where one is missing.
        ids: From the name of each ID column to its label in each row.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    values, rows = _standardized(values), np.arange(len(values))
    points, links, notes = Sample(values), [], []
    if (subjects := find_subjects(ids or {}, [Track(points)], np.zeros_like(rows))) is not None:
        firsts = np.unique(subjects.codes, return_index=True)[1]
        if len(firsts) >= _LEAST_GROUPS // 2:
            links.append((rows, firsts[subjects.codes]))
            notes.append(f"Column {quoted(subjects.name)} marks {len(firsts):,} groups of rows.")
    if (originals := copies_in_one([points])) is not None:
        links.append((rows, originals))
        notes.append(f"Found {counted(int(np.sum(originals != rows)), 'copied row')}.")
    if (radius := _radius_of_near_copies(values)) is not None:
        links.append(near := _pairs_within(values, radius))
        notes.append(f"Found {counted(len(np.unique(near[1])), 'row')} that nearly copy another.")
    if not links:
        return None
    edges = np.hstack(links)
    graph = coo_array((np.ones(edges.shape[1], bool), tuple(edges)), shape=(len(rows),) * 2)
    return Groups(connected_components(graph, directed=False)[1].astype(np.intp), tuple(notes))


def find_stretches(values: Floats) -> Groups | None:
    """Group neighbouring rows; None if they are independent, or merely sorted.

    Args:
        values: Rows of numbers in any units, with NaN where one is missing.
    """
    memory, rows = memory_of(_standardized(values)), np.arange(len(values))
    if memory.runs is not None:
        labels = np.searchsorted(memory.runs, rows, "right") - 1
        return Groups(labels, (f"Rows come in {len(memory.runs):,} runs of similar rows.",))
    gap = len(rows) if memory.slow.any() else memory.gap
    if (length := choose_length(gap, np.array([len(rows)]), len(rows), _LEAST_GROUPS)) == 1:
        return None
    note = "Neighbouring rows resemble each other (autocorrelation)."
    return Groups(rows * (len(rows) // length) // len(rows), (note,))


def _standardized(values: Floats) -> Floats:
    """Columns in their own standard deviations. A missing value becomes the mean."""
    values = np.asarray(values, np.float64).reshape(len(values), -1)
    known = np.isfinite(values)
    means = np.where(known, values, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    centred = np.where(known, values - means, 0)
    spread = centred.std(axis=0)
    return np.asarray(centred / np.where(spread > 0, spread, 1))


def _squared_distances(left: Floats, right: Floats) -> Floats:
    squares = np.einsum("ij,ij->i", left, left)[:, None] + np.einsum("ij,ij->i", right, right)
    return np.asarray(squares - 2 * left @ right.T)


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
    radii = _RADII * np.sqrt(np.median(_squared_distances(probes, probes)))
    # Each probe finds itself, which is no neighbour.
    counts = np.full((len(radii), len(probes)), -1)
    step = _CELLS_AT_ONCE // len(probes)
    for start in range(0, len(values), step):
        squares = _squared_distances(probes, values[start : start + step])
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
        near = _squared_distances(ordered[start : start + step], ahead) < radius**2
        pairs.append(start + np.array(np.nonzero(np.triu(near, 1))))
    first, second = order[np.hstack(pairs)]
    return first, second
