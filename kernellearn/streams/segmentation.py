"""Which columns of a history follow their own past, and the changes in all columns together."""

from typing import NamedTuple

import numpy as np

from kernellearn.arrays import Floats, Indices, Mask
from kernellearn.ranks import mid_ranks
from kernellearn.resampling.series import Series, critical
from kernellearn.streams import noise
from kernellearn.streams.breaks import Fit, Term, best_fit, pruned
from kernellearn.streams.cleaning import bridged, deseasoned, despiked
from kernellearn.streams.pieces import visible_cuts
from kernellearn.streams.scan import SHORTEST, mapped, whitening_map
from kernellearn.streams.search import (
    Cut,
    about_steps,
    all_ranked,
    block_edges,
    block_means,
    search,
)
from kernellearn.streams.series import MOST_BLOCKS, changes_in, located
from kernellearn.streams.shocks import innovations

_SHORT_RUN, _GLANCED_ROWS = 16, 1 << 15
# The chances that independent rows are taken for a series: at a glance, and within their segments.
_AT_A_GLANCE, _WITHIN, _HINT = 1e-4, 0.004, 0.02
# What a further cut gains, in twice the log likelihood, from being the best of many.
_SELECTION = 10
_SERIES_SHARE = 0.6
_DESCRIBING_LEVEL = 0.05


class Segmentation(NamedTuple):
    """The changes, and how each variable was treated.

    Attributes:
        groups: For each change, the cuts that belong to it, the clearest first.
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
    ranks, edges, owners = (
        all_ranked(values),
        np.arange(len(values) + 1),
        np.arange(values.shape[1]),
    )
    starts = edges if times is None else np.r_[0, np.flatnonzero(np.diff(times)) + 1, len(times)]
    if _times_differ(ranks, starts):
        values, edges, owners = _by_time(values, starts), starts, np.tile(owners, 2)
        ranks = all_ranked(values)
    cuts, *treatment = _cuts(values, ranks, alpha, rng)
    if 2 < len(starts) <= starts[-1]:
        # Nothing orders the rows of one time, so no change can lie among them.
        inner = starts[1:-1]
        for at, cut in enumerate(cuts):
            rows = edges.take([cut.position, cut.earliest, cut.latest], mode="clip")
            row, early, late = (int(inner[np.abs(inner - row).argmin()]) for row in rows)
            cuts[at] = cut._replace(position=row, earliest=early, latest=late)
    return Segmentation(_grouped(cuts), ranks, edges, owners, *treatment)


def _times_differ(ranks: Floats, starts: Indices) -> bool:
    """Whether most times differ from the next by more than their rows account for."""
    if not 2 * SHORTEST < len(starts) <= len(ranks) / 2:
        return False
    means, sizes = block_means(ranks, starts), np.diff(starts)
    within = (block_means(ranks**2, starts) - means**2).T @ sizes / (len(ranks) - len(sizes))
    moves = np.diff(means, axis=0) ** 2 / (1 / sizes[1:] + 1 / sizes[:-1])[:, None]
    # Capped at 4, a squared normal score has the mean 0.92, and a few steps cannot raise it much.
    excess = np.minimum(moves / (within + 1e-6), 4).mean(axis=0) - 0.92
    return bool(excess.max() * len(moves) ** 0.5 / 1.35 > critical(_HINT / len(excess)))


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
    values: Floats, ranks: Floats, alpha: float | None, rng: np.random.Generator
) -> tuple[list[Cut], Mask, Mask, Mask]:
    """The cuts, and the serial, wandering and described variables, whose `ranks` are replaced."""
    serial, cuts = _follows_itself(ranks), []
    wandering, described = np.zeros_like(serial), np.zeros_like(serial)
    if not serial.any():
        cuts = search(ranks, alpha or _DESCRIBING_LEVEL, rng)
        serial = _left_over(ranks, [cut.position for cut in cuts])
    else:
        # Where one column has a memory, a hint of it is enough in the others.
        serial = _follows_itself(ranks, _HINT * len(serial))
    if not serial.any():
        return cuts, serial, wandering, described

    columns = {int(at): bridged(values[:, at]) for at in np.flatnonzero(serial)}
    if alpha is None:
        cuts = _described(columns)
    else:
        cuts, columns = [], {at: deseasoned(column) for at, column in columns.items()}
        for at, column in columns.items():
            share = _SERIES_SHARE / len(columns)
            own, wandering[at], described[at] = changes_in(column, alpha * share, rng)
            cuts += [cut._replace(pvalue=cut.pvalue / share, column=at) for cut in own]
    positions = [group[0].position for group in _grouped(cuts)]
    for at, column in columns.items():
        # The moves of a column that wanders grow and shrink with it, which is no news.
        is_spent = wandering[at] or alpha is None
        ranks[:, at] = 0.5 if is_spent else mid_ranks(innovations(column, positions))
    if np.ptp(ranks, axis=0).any():
        share = 1 - _SERIES_SHARE
        found = search(ranks, (alpha or _DESCRIBING_LEVEL) * share, rng)
        cuts += [cut._replace(pvalue=cut.pvalue / share) for cut in found]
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


def _follows_itself(ranks: Floats, level: float = _AT_A_GLANCE) -> Mask:
    """The columns whose neighbours are alike within short runs, of which few can hold a step."""
    starts = block_edges(len(ranks), max(len(ranks) // _SHORT_RUN, 1))[:-1]
    if len(ranks) > _GLANCED_ROWS:
        picked = starts[:-1][:: len(ranks) // _GLANCED_ROWS]
        ranks = ranks[np.add.outer(picked, np.arange(_SHORT_RUN)).ravel()]
        starts = np.arange(len(picked)) * _SHORT_RUN
    runs = Series(ranks.astype(float), starts).standardized()
    # With each run at its own scale, the few that hold a step cannot outweigh the others.
    sizes = np.repeat(np.sqrt(runs.means(runs.values**2)), runs.lengths, axis=0)
    scores = runs.holding(runs.values / (sizes + 0.1)).scores()[0]
    return np.asarray(scores > critical(min(level / len(scores), 0.5)))


def _left_over(ranks: Floats, positions: list[int]) -> Mask:
    """The columns for which independent rows between these cuts are the wrong account."""
    starts, width = np.array([0, *positions]), ranks.shape[1]
    rest = Series(ranks, starts).standardized()
    serial = np.zeros(width, bool)
    for _, _, columns in rest.evidence(_WITHIN):
        serial[columns] = True
    times = Series(np.arange(len(ranks), dtype=float)[:, None], starts).standardized().values[:, 0]
    slopes = times @ rest.values / len(ranks) ** 0.5
    serial |= np.abs(slopes) > critical(_WITHIN / width)
    # A season may leave neighbours unalike, but shows as a peak of the periodogram (Fisher's test).
    peaks = [np.abs(np.fft.rfft(column)).max() ** 2 / len(ranks) for column in rest.values.T]
    serial |= np.array(peaks) > np.log(ranks.size / _WITHIN)
    if positions and not serial.any():
        means = block_means(ranks, np.append(starts, len(ranks)))
        offsets = (means - rest.lengths @ means / len(ranks)) * np.sqrt(rest.lengths)[:, None]
        # The blend of columns that best tells the segments apart is Fisher's first discriminant.
        some = ranks[:: 1 + len(ranks) // _GLANCED_ROWS]
        white = whitening_map(np.atleast_2d(np.cov(some.T)), 0.01)
        between, _, axes = np.linalg.svd(mapped(offsets, white), full_matrices=False)
        if _is_drift(ranks @ mapped(axes[0], white.T), positions):
            moved = np.abs(between[:, 0] @ offsets)
            serial = moved >= 0.5 * moved.max()
    return serial


def _is_drift(values: Floats, positions: list[int]) -> bool:
    """Whether a trend or a memory explains a staircase better than its steps do."""
    stepped, flat = (about_steps(values[:, None], own)[0] for own in (positions, []))
    count, unit = len(flat), flat.std() + 1e-12
    line = np.linalg.qr(np.vander(np.arange(count), 2, increasing=True).astype(float))[0]
    sloping = noise.Noise.of((flat - line @ (line.T @ flat)) / unit, line).log_evidence
    level = noise.Noise.of(flat / unit, line[:, :1]).log_evidence
    lingering = 2 * np.logaddexp.reduce(np.append(sloping, level) - np.log(2 * len(level)))
    # A lone step and a line are much alike, so against a line the first cut is free.
    drift = max(lingering + _SELECTION, 2 * sloping[0, 0])
    steps = -(count - len(positions) - 1) * np.log(np.mean(stepped**2) / unit**2 + 1e-12)
    # A cut that was made for another column's sake gains little here, and so pays little.
    bounds = np.array([0, *positions, len(values)])
    sizes, variance = np.diff(bounds), np.mean(stepped**2) * len(values) / count + 1e-12
    gains = np.diff(block_means(values, bounds)) ** 2 / (1 / sizes[1:] + 1 / sizes[:-1]) / variance
    price = np.sort(np.minimum(gains, _SELECTION))[:-1].sum()
    if drift < 2 * _SELECTION or steps - price > drift + 3 * min(price, 2 * _SELECTION):
        return False
    if steps - price <= drift:
        return True
    # A close call is worth the slower search, which can also mix steps with a trend.
    fit = best_fit(flat[:, 0])
    staircase = Fit(fit.model, [Term("step", row * count // len(values)) for row in positions])
    return any(term.kind != "step" for term in fit.terms) and (
        fit.score > pruned(staircase).score + _SELECTION
    )


def _described(columns: dict[int, Floats]) -> list[Cut]:
    """The turns that a plot of the columns shows."""
    edges = block_edges(len(next(iter(columns.values()))), MOST_BLOCKS)
    means = np.column_stack([block_means(own, edges) for own in columns.values()])
    for own in means.T:
        # A plot shows the weekends too, and they are no spikes.
        plain = deseasoned(own)
        own += despiked(plain) - plain
    standard, cuts = means / (means.std(axis=0) + 1e-300), []
    for before, at, after in zip(
        *(b := [0, *visible_cuts(means), len(means)], b[1:], b[2:]), strict=False
    ):
        moved = np.abs(standard[at:after].mean(axis=0) - standard[before:at].mean(axis=0))
        column = [*columns][int(moved.argmax())]
        row = located(columns[column], int(edges[at]), int(edges[1]))
        cuts.append(Cut(row, 0.0, row, row, column))
    return cuts
