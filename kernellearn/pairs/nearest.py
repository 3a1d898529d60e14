"""The nearest rows of a reference, in memory that is linear in the rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.runtime.runner import Runner
from kernellearn.samples import Indices

MOST_EXACT_ROWS = 8192
"""A larger reference is searched in the leaves of a few random trees."""

_LEAF, _TREES, _CELLS_AT_ONCE = 1024, 5, 1 << 18


def nearest_rows(
    reference: NDArray[Any],
    queries: NDArray[Any],
    count: int,
    rng: np.random.Generator,
    runner: Runner,
) -> Indices:
    """For each query, `count` different rows of the reference, the nearest first."""

    def search(_: None, leaf: tuple[Indices, Indices]) -> tuple[Indices, Indices]:
        rows, asked = leaf
        return asked, rows[_by_brute_force(reference[rows], queries[asked], count)]

    is_small = len(reference) <= MOST_EXACT_ROWS
    found = np.empty((len(queries), 1 if is_small else _TREES, count), np.intp)
    for tree in range(found.shape[1]):
        leaves = list(_leaves(reference, queries, MOST_EXACT_ROWS if is_small else _LEAF, rng))
        for asked, rows in runner.map(search, None, leaves, "neighbours"):
            found[asked, tree] = rows
    # Products in float32 blur small distances, so the candidates are measured again.
    nearest, step = np.empty((len(queries), count), np.intp), 1 + _CELLS_AT_ONCE // queries.shape[1]
    for run in (slice(start, start + step) for start in range(0, len(queries), step)):
        rows = np.sort(found[run].reshape(len(nearest[run]), -1), axis=1)
        squares = np.column_stack([_squared_gaps(reference[own], queries[run]) for own in rows.T])
        squares[:, 1:][rows[:, 1:] == rows[:, :-1]] = np.inf
        nearest[run] = np.take_along_axis(rows, squares.argsort(axis=1, stable=True)[:, :count], 1)
    return nearest


def _squared_gaps(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    """The squared distance of each row from its counterpart."""
    gaps = first - second
    return np.asarray(np.einsum("ij,ij->i", gaps, gaps))


def _leaves(
    reference: NDArray[Any], queries: NDArray[Any], size: int, rng: np.random.Generator
) -> Iterator[tuple[Indices, Indices]]:
    """The reference's rows in each leaf, with some of the queries that land there."""
    waiting = [(np.arange(len(reference)), np.arange(len(queries)))]
    while waiting:
        rows, asked = waiting.pop()
        if len(rows) <= size:
            yield from ((rows, asked[at : at + _LEAF]) for at in range(0, len(asked), _LEAF))
            continue
        # The line through two rows follows the data's spread. A little noise breaks its ties.
        line = np.subtract(*reference[rng.choice(rows, 2, replace=False)])
        line += rng.normal(0, 0.05 * line.std() + 1e-6, len(line))
        along, half = reference[rows] @ line, len(rows) // 2
        order = np.argpartition(along, [half - 1, half])
        above = queries[asked] @ line > along[order[half - 1 : half + 1]].mean()
        waiting += [(rows[order[:half]], asked[~above]), (rows[order[half:]], asked[above])]


def _by_brute_force(reference: NDArray[Any], queries: NDArray[Any], count: int) -> Indices:
    centre = reference.mean(axis=0)
    reference = reference - centre
    halves, found = (reference**2).sum(axis=1) / 2, np.empty((len(queries), count), np.intp)
    step = max(_CELLS_AT_ONCE // len(reference), 16)
    for start in range(0, len(queries), step):
        nearness = (queries[start : start + step] - centre) @ reference.T
        nearness -= halves
        # For so few neighbours, repeated maxima are quicker than a partition.
        for own in found[start : start + step].T:
            own[:] = nearness.argmax(axis=1)
            nearness[np.arange(len(own)), own] = -np.inf
    return found
