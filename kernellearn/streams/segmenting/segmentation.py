"""The changes in all columns of a history, each column by the method that suits it."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kernellearn.arrays import Floats, Indices, Mask
from kernellearn.ranks import mid_ranks
from kernellearn.streams.segmenting.cleaning import (
    bridged,
    deseasoned,
    deseasoned_at,
    despiked,
    slots_of,
)
from kernellearn.streams.segmenting.dependence import follows_itself, left_over, times_differ
from kernellearn.streams.segmenting.pieces import visible_cuts
from kernellearn.streams.segmenting.scan import SHORTEST
from kernellearn.streams.segmenting.search import (
    Cut,
    all_ranked,
    block_edges,
    block_means,
    search,
)
from kernellearn.streams.segmenting.series import MOST_BLOCKS, changes_in, located
from kernellearn.streams.segmenting.shocks import innovations

# The shares of the level for steps and bends, and for the kernels. The rest is a margin, since the
# noise is judged after the best break has been taken out of it.
_SERIES_SHARE, _KERNEL_SHARE = 0.4, 0.4
_DESCRIBING_LEVEL = 0.05


class Segmentation(NamedTuple):
    """The changes, and how each variable was treated.

    Attributes:
        groups: For each change, the cuts that belong to it, the sharpest first.
        ranks: What the kernels saw: observations by variables.
        edges: The first row of each observation, and then the number of rows.
        owners: The column behind each variable.
        serial: The variables that follow their own past.
        wandering: Those of them that return to no level or trend.
        described: Those of these whose cuts are the turns of a plot.
    """

    groups: list[list[Cut]]
    ranks: Floats
    edges: Indices
    owners: Indices
    serial: Mask
    wandering: Mask
    described: Mask


def segment(
    values: Floats, times: Floats | None, alpha: float | None, rng: np.random.Generator
) -> Segmentation:
    """Find the changes in the columns of `values`, which have NaN for a blank."""
    ranks, owners = all_ranked(values), np.arange(values.shape[1])
    edges = np.arange(len(values) + 1)
    starts = edges if times is None else np.r_[0, np.flatnonzero(np.diff(times)) + 1, len(times)]
    if times_differ(ranks, starts):
        values, edges, owners = _by_time(values, starts), starts, np.tile(owners, 2)
        ranks = all_ranked(values)
    slots = edges[:-1] if times is None else slots_of(times[edges[:-1]])
    cuts, *treatment = _cuts(values, ranks, slots, alpha, rng)
    groups = _grouped([_in_rows(cut, edges, starts) for cut in cuts])
    return Segmentation(groups, ranks, edges, owners, *treatment)


def _in_rows(cut: Cut, edges: Indices, starts: Indices) -> Cut:
    """A cut among observations as one among rows. If it may lie where a time starts, it does."""
    row, early, late = edges.take([cut.position, cut.earliest, cut.latest], mode="clip").tolist()
    start = int(starts[np.abs(starts - row).argmin()])
    is_likely = early <= start <= late and 0 < start < starts[-1]
    return cut._replace(position=start if is_likely else row, earliest=early, latest=late)


def _by_time(values: Floats, starts: Indices) -> Floats:
    """Each time's means, and then its mean deviations."""
    means, spreads = [], []
    for column in values.T:
        filled = bridged(column)
        filled = filled.clip(*np.quantile(filled, [1e-3, 1 - 1e-3]))
        means.append(block_means(filled, starts))
        offsets = np.abs(filled - np.repeat(means[-1], np.diff(starts)))
        sizes = np.diff(starts)
        spreads.append(block_means(offsets, starts) * np.sqrt(sizes / np.maximum(sizes - 1, 1)))
    return np.transpose(means + spreads)


def _cuts(
    values: Floats, ranks: Floats, slots: Indices, alpha: float | None, rng: np.random.Generator
) -> tuple[list[Cut], Mask, Mask, Mask]:
    """The cuts, and the serial, wandering and described variables, whose `ranks` are replaced."""
    serial, cuts = follows_itself(ranks), []
    wandering, described = np.zeros_like(serial), np.zeros_like(serial)
    if not serial.any():
        cuts = search(ranks, alpha or _DESCRIBING_LEVEL, rng)
        serial = left_over(ranks, [cut.position for cut in cuts])
    else:
        serial = follows_itself(ranks, is_suspected=True)
    if not serial.any():
        return cuts, serial, wandering, described

    columns = {int(at): bridged(values[:, at]) for at in np.flatnonzero(serial)}
    if alpha is None:
        cuts = _described(columns)
    else:
        cuts, plain = [], {at: deseasoned_at(column, slots) for at, column in columns.items()}
        for at, column in columns.items():
            share = _SERIES_SHARE / len(columns)
            own, wandering[at], described[at] = changes_in(column, plain[at], alpha * share, rng)
            cuts += [cut._replace(pvalue=cut.pvalue / share, column=at) for cut in own]
    positions = [group[0].position for group in _grouped(cuts)]
    for at in columns:
        # The moves of a column that wanders grow and shrink with it, which is no news.
        if wandering[at] or alpha is None:
            ranks[:, at] = 0.5
        else:
            ranks[:, at] = mid_ranks(innovations(plain[at], positions))
    if np.ptp(ranks, axis=0).any():
        found = search(ranks, (alpha or _DESCRIBING_LEVEL) * _KERNEL_SHARE, rng)
        cuts += [cut._replace(pvalue=cut.pvalue / _KERNEL_SHARE) for cut in found]
    return cuts, serial, wandering, described


def _grouped(cuts: list[Cut]) -> list[list[Cut]]:
    """Cuts of several columns, or a step and a bend, that are one change. The sharpest leads."""
    groups: list[list[Cut]] = []
    for cut in sorted(cuts, key=lambda cut: (cut.latest - cut.earliest, cut.pvalue)):
        distance, group = min(
            ((abs(group[0].position - cut.position), group) for group in groups),
            key=lambda pair: pair[0],
            default=(np.inf, []),
        )
        if distance < SHORTEST or (group and cut.earliest <= group[0].position <= cut.latest):
            group.append(cut)
        else:
            groups.append([cut])
    return sorted(groups, key=lambda group: group[0].position)


def _described(columns: dict[int, Floats]) -> list[Cut]:
    """The turns that a plot of the columns shows."""
    edges = block_edges(len(next(iter(columns.values()))), MOST_BLOCKS)
    means = np.column_stack([block_means(own, edges) for own in columns.values()])
    for own in means.T:
        # A plot shows the weekends too, and they are no spikes.
        plain = deseasoned(own)
        own += despiked(plain) - plain
    standard, cuts = means / (means.std(axis=0) + 1e-300), []
    bounds = [0, *visible_cuts(means), len(means)]
    for (before, at), (_, after) in pairwise(pairwise(bounds)):
        moved = np.abs(standard[at:after].mean(axis=0) - standard[before:at].mean(axis=0))
        column = [*columns][int(moved.argmax())]
        row = located(columns[column], int(edges[at]), int(edges[1]))
        cuts.append(Cut(row, 0.0, row, row, column))
    return cuts
