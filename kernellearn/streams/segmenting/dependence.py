"""Whether a history's rows are independent between its changes, and in which columns not."""

import numpy as np

from kernellearn.arrays import Floats, Indices, Mask
from kernellearn.resampling.series import Series, critical
from kernellearn.streams import noise
from kernellearn.streams.segmenting.breaks import BreakFit, best_fit, pruned
from kernellearn.streams.segmenting.scan import SHORTEST, mapped, whitening_map
from kernellearn.streams.segmenting.search import about_steps, block_edges, block_means
from kernellearn.streams.segmenting.terms import Term

_SHORT_RUN, _GLANCED_ROWS = 16, 1 << 15
# The chances that independent rows are taken for a series: at a glance, and within their segments.
_AT_A_GLANCE, _WITHIN, _HINT = 1e-4, 0.004, 0.02
# What a further cut gains, in twice the log likelihood, from being the best of many.
_SELECTION = 10


def times_differ(ranks: Floats, starts: Indices) -> bool:
    """Whether most times differ from the next by more than their rows account for."""
    if not 2 * SHORTEST < len(starts) <= len(ranks) / 2:
        return False
    means, sizes = block_means(ranks, starts), np.diff(starts)
    within = (block_means(ranks**2, starts) - means**2).T @ sizes / (len(ranks) - len(sizes))
    moves = np.diff(means, axis=0) ** 2 / (1 / sizes[1:] + 1 / sizes[:-1])[:, None]
    # Capped at 4, a squared normal score has the mean 0.92, and a few steps cannot raise it much.
    excess = np.minimum(moves / (within + 1e-6), 4).mean(axis=0) - 0.92
    return bool(excess.max() * len(moves) ** 0.5 / 1.35 > critical(_HINT / len(excess)))


def follows_itself(ranks: Floats, *, is_suspected: bool = False) -> Mask:
    """The columns whose neighbours are alike within short runs, of which few can hold a step.

    Where one column has shown a memory, it `is_suspected` in the others, and a hint is enough.
    """
    starts = block_edges(len(ranks), max(len(ranks) // _SHORT_RUN, 1))[:-1]
    if len(ranks) > _GLANCED_ROWS:
        picked = starts[:-1][:: len(ranks) // _GLANCED_ROWS]
        ranks = ranks[np.add.outer(picked, np.arange(_SHORT_RUN)).ravel()]
        starts = np.arange(len(picked)) * _SHORT_RUN
    runs = Series(ranks.astype(float), starts).standardized()
    # With each run at its own scale, the few that hold a step cannot outweigh the others.
    sizes = np.repeat(np.sqrt(runs.means(runs.values**2)), runs.lengths, axis=0)
    scores = runs.holding(runs.values / (sizes + 0.1)).scores()[0]
    return np.asarray(scores > critical(_HINT if is_suspected else _AT_A_GLANCE / len(scores)))


def left_over(ranks: Floats, positions: list[int]) -> Mask:
    """The columns for which independent rows between these cuts are the wrong account."""
    starts, width = np.array([0, *positions]), ranks.shape[1]
    rest = Series(ranks.astype(float), starts).standardized()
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
    staircase = BreakFit(fit.model, [Term("step", row * count // len(values)) for row in positions])
    return any(term.kind != "step" for term in fit.terms) and (
        fit.score > pruned(staircase).score + _SELECTION
    )
