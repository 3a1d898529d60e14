"""The subtest that searches pairs and triples of columns, for a box or a changed dependence.

If columns depend on each other in one sample only, they do so, more weakly, in the pooled rows. So
a screen, which sees no labels, puts the most dependent first. They are searched if not all can be,
and they count for more.
"""

import math
from collections.abc import Callable

import numpy as np

from kernellearn.inference.default.ranks import ByteRanks, cuts_at
from kernellearn.inference.default.search import (
    Search,
    box_evidence,
    chi_square_evidence,
    contrast_evidence,
)
from kernellearn.inference.default.view import PooledView
from kernellearn.pairs.boxes import Singles
from kernellearn.pairs.cells import Grid
from kernellearn.samples import Floats, Indices

# A dependence that shows only in fine cells, or only in signs, is sought among so many.
_MOST_DEPENDENT = 200
_SUBSETS_PER_JOB = 64
_MANY_ROWS = 8000
# These cover all pairs of 65 columns, and all triples of 22.
_MOST_PAIRS, _MOST_TRIPLES = 2100, 1540
# Screening triples takes time in proportion to the cube of the columns.
_MOST_COLUMNS_FOR_TRIPLES = 100


# What `Tally.scan` can be asked for: the kind of finding that it makes, and how its evidence is
# read. A hole or a crowd in the middle of the data lies in no box that reaches to a corner, and so
# takes windows.
_READINGS: dict[str, tuple[str, Callable[[Singles], Singles]]] = {
    "cells": ("dependence", lambda found: chi_square_evidence(found[0])),
    "boxes": ("box", lambda found: box_evidence(found[1])),
    "windows": ("box", lambda found: box_evidence(found[1])),
    "contrasts": ("dependence", lambda found: contrast_evidence(found[2:])),
}


def interactions(view: PooledView) -> list[Search]:
    """Searches of pairs on a coarse grid and a fine one, and of triples on two coarse ones."""
    if view.width < 2:
        return []
    rows = view.rows
    pairs, triples = _screen(view)
    fine = min(int(math.sqrt(rows / 14)), 12 if rows < _MANY_ROWS else 15)
    dependent = pairs[: _MOST_DEPENDENT * (fine >= 5)]
    # More rows fill smaller corners, and leave more time to search them.
    corners = [share for share in (0.32, 0.18, 0.08) if share**2 * rows > 3]
    pair_cuts = _mirrored(0.5, *corners, *[0.03] * (rows >= _MANY_ROWS))
    triple_cuts = _mirrored(0.32, *[0.13] * (rows >= _MANY_ROWS))
    fine_cuts = cuts_at(*np.arange(1, fine) / fine)
    return [
        *_search(view, pairs, pair_cuts, degree=2, cells=0.04, boxes=0.32, contrasts=0.11),
        *_search(view, dependent, fine_cuts, cells=0.07, windows=0.1),
        *_search(view, triples, triple_cuts, cells=0.04, boxes=0.23),
        *_search(view, triples[:_MOST_DEPENDENT], cuts_at(0.5), degree=1, contrasts=0.09),
    ]


def _mirrored(*shares: float) -> Floats:
    return cuts_at(*sorted({*shares, *(1 - share for share in shares)}))


def _search(
    view: PooledView, subsets: Indices, cuts: Floats, degree: int = 0, **weights: float
) -> list[Search]:
    """A search of `subsets` for each reading. Contrasts are polynomials up to this `degree`."""
    if not len(subsets):
        return []
    used, places = np.unique(subsets, return_inverse=True)
    ranks, boxes, radix = view.ranks[used], "boxes" in weights, len(cuts) + 1
    # A column of a few values may hold the codes of categories, each a subgroup of its own.
    distinct = np.count_nonzero(ranks.sizes, axis=1)
    coded = boxes and bool(((distinct > 2) & (distinct <= radix)).any()) and radix > 2
    scores = _scores(ranks, cuts)[:, :degree] if degree else None
    window = max(2, radix // 4) * ("windows" in weights)
    grid = Grid(ranks.levels(cuts), radix, boxes, coded and subsets.shape[1] == 2, scores, window)

    # Half of a search for dependence goes by the screen's rank, which costs the last a factor of
    # two. A subgroup leaves no such trace in the pooled rows.
    equal, by_rank = np.full(len(subsets), 1 / len(subsets)), np.arange(1, len(subsets) + 1) ** -1.5
    priors = {"box": np.log(equal), "dependence": np.log((equal + by_rank / by_rank.sum()) / 2)}

    def examine(some: Indices) -> list[Search]:
        found, columns = view.tally.scan(grid, places[some]), subsets[some].tolist()
        return [
            Search.of(weight, kind, columns, evidence(found), priors[kind][some])
            for (kind, evidence), weight in zip(
                [_READINGS[name] for name in weights], weights.values(), strict=True
            )
        ]

    per_job = min(_SUBSETS_PER_JOB, max(8, -(-len(subsets) // 2)))
    parts = view.in_batches(examine, len(subsets), per_job, "subsets")
    return [Search.joined(part) for part in zip(*parts, strict=True)]


def _scores(ranks: ByteRanks, cuts: Floats) -> Floats:
    """For each column and level, a linear and a quadratic score: orthogonal, and at most 1."""
    shares = ranks.level_shares(cuts)

    def mean(values: Floats) -> Floats:
        return np.asarray((values * shares).sum(axis=1, keepdims=True))

    # This function of a level's mean rank is close to its normal score.
    linear = np.arctanh(0.95 * (2 * np.cumsum(shares, axis=1) - shares - 1))
    linear -= mean(linear)
    square = linear**2 - linear * mean(linear**3) / np.maximum(mean(linear**2), 1e-12)
    scores = np.stack([linear, square - mean(square)], axis=1) * (shares[:, None] > 0)
    return np.asarray(scores / np.maximum(np.abs(scores).max(axis=2, keepdims=True), 1e-3))


def _screen(view: PooledView) -> tuple[Indices, Indices]:
    """Pairs and triples, from the most dependent down. Each triple's pairs are among the pairs."""
    dependence, rows = view.dependence(), view.rows
    # Few rows support few candidates. With very many rows, the search is held to a part of the
    # time that the pairs of rows take.
    affordable = max(200, (view.mmd.tiling.pair_count // 10 + 15_000_000) // rows)
    most_pairs = min(max(rows**2 // 250, 28), affordable, _MOST_PAIRS)
    most_triples = min(rows**2 // 800, affordable, _MOST_TRIPLES)
    most_columns = min(_spent(view.width, _MOST_COLUMNS_FOR_TRIPLES, 0.4), rows // 8)

    triples, sizes = dependence.of_triples(np.sort(dependence.ranking()[:most_columns]))
    triples = triples[_strongest(sizes, most_triples)]
    allowed, wanted = np.flatnonzero(np.triu(dependence.apart)), np.zeros_like(dependence.apart)
    wanted.flat[allowed[_strongest(dependence.sizes.ravel()[allowed], most_pairs)]] = True
    wanted[triples[:, [0, 0, 1]], triples[:, [1, 2, 2]]] = True
    pairs = np.argwhere(wanted)[np.argsort(-dependence.sizes[wanted], kind="stable")]
    _note_what_is_left_out(view, len(pairs), len(triples))
    return dependence.columns[pairs], dependence.columns[triples]


def _note_what_is_left_out(view: PooledView, pairs: int, triples: int) -> None:
    all_singles = all_pairs = all_triples = 0
    for size in np.bincount(view.sources).tolist():
        all_triples += all_pairs * size
        all_pairs += all_singles * size
        all_singles += size
    counts = [(pairs, all_pairs, "pairs"), (triples, all_triples, "triples")]
    if parts := [f"{some:,} of the {of:,} {name}" for some, of, name in counts if some < of]:
        among = len(view.dependence().columns)
        drawn = f", among {among:,} columns drawn at random" * (among < view.width)
        view.notes.append(
            f"The search covered {' and '.join(parts)} of columns: the most dependent ones in the "
            f"pooled rows{drawn}. That screen ignores the labels, so the p-value holds, but a "
            "change that shows only in other columns taken together may be missed."
        )


def _spent(count: int, budget: int, least_share: float) -> int:
    """How many of `count` things to look at: all, if the `budget` allows.

    The smaller the share that it covers, the less a thing that is in by chance is worth, and so
    the less of the budget is spent.
    """
    return count if count <= budget else int(budget * max(budget / count, least_share))


def _strongest(strengths: Singles, budget: int) -> Indices:
    """The places of as many `strengths` as the `budget` is good for, from the largest down."""
    count = _spent(len(strengths), budget, 1 / 16)
    least = np.partition(strengths, -count)[-count] if count else np.inf
    some = np.flatnonzero(strengths >= least)
    return some[np.argsort(-strengths[some], kind="stable")[:count]]
