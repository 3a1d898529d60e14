"""The clearest change in a stretch of independent rows, by a kernel scan and a permutation test.

Four kernels of the ranks are whitened on the stretch, which makes each MMD a Fisher discriminant
(Harchaoui, Bach and Moulines, "Kernel Change-point Analysis"). They are scanned over intervals of
several lengths, so that two changes cannot hide each other (Kovács, Li, Bühlmann and Munk, "Seeded
Binary Segmentation").
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array

from kernellearn.arrays import Floats, Indices

SHORTEST = 4
"""The fewest rows in a segment."""

_CELLS, _NEARBY, _LANDMARKS, _CHUNK = 32, 3, 40, 1 << 21
_BUNDLES, _ROWS_IN_BUNDLE, _SAMPLE = 8, 16, 1024
# Those of a linear kernel, a sum of one kernel a column, and a wide and a narrow Gaussian one.
_RIDGES = (0.01, 0.3, 0.1, 0.1)
_MOST_WHITENED = 400
# The shuffles of each round. Before it the outcome is open if the p-value is within this factor
# of the level, and the score is below this.
_ROUNDS = ((36, 12, 14), (152, 4, 8))
_FIRST_SHUFFLES = 12
# Gumbel's tail falls by 1.28 in each standard deviation. That is estimated, so less is assumed.
_DECAY = 1.1
_QUANTILES = np.array([0.002, 0.5, 0.998])


class Views:
    """The kernels' centred features over a stretch, and the maps that whiten them."""

    def __init__(self, ranks: Floats, rng: np.random.Generator) -> None:
        count, self._ranks = len(ranks), ranks
        sample = ranks[rng.choice(count, min(count, _SAMPLE), replace=False)]
        self._centre, spread = sample.mean(axis=0), sample.std(axis=0)
        self._slope = 0.7 / np.maximum(spread, 1e-4)
        sample = self._spread_out(sample)
        sample -= sample.mean(axis=0)
        self._metric = whitening_map(sample.T @ sample / len(sample), 0.3)
        points = mapped(sample, self._metric)
        self._landmarks = points[: max(min(_LANDMARKS, count // 4), 1)]
        self._reach = 2 * _squares(points).mean() + np.float32(1e-9)
        self._step = max(_CHUNK // (4 * ranks.shape[1] + 2 * _LANDMARKS), 1)
        self._whole = self._features(slice(None)) if count <= self._step else None

        self.edges = np.linspace(0, count, min(_CELLS, count // 2) + 1).astype(int)
        sums: list[Any] = [0.0] * len(_RIDGES)
        grams = sums.copy()
        for start, parts in self._chunks():
            inside = np.diff(self.edges.clip(start, start + len(parts[0])))
            cells = np.repeat(np.eye(len(inside), dtype="f4"), inside, axis=0).T
            for at, part in enumerate(parts):
                is_wide = part.shape[1] > _MOST_WHITENED
                sums[at] += (cells @ part).astype(float)
                grams[at] += (np.sum(part**2, axis=0) if is_wide else part.T @ part).astype(float)
        self._means = [np.sum(own, axis=0) / count for own in sums]
        self._maps, self.traces, self.sums = [], [], []
        for own, gram, mean, ridge in zip(sums, grams, self._means, _RIDGES, strict=True):
            covariance = gram / count - (np.outer(mean, mean) if gram.ndim == 2 else mean**2)
            self._maps.append(white := whitening_map(covariance, ridge))
            self.traces.append(max(float(np.sum(mapped(covariance, white) * white)), 0))
            self.sums.append(mapped(own - np.diff(self.edges)[:, None] * mean, white))

    def _spread_out(self, ranks: Floats) -> Floats:
        """Ranks in the whole history, stretched so that they are about those in this stretch."""
        return np.asarray(np.tanh((ranks - self._centre) * self._slope) / 2)

    def _features(self, rows: slice | Indices) -> list[Floats]:
        ranks = self._spread_out(self._ranks[rows])
        points, marks = mapped(ranks, self._metric), self._landmarks
        wide = points @ (marks.T / self._reach)
        wide -= _squares(marks) / (2 * self._reach)
        wide -= (_squares(points) / (2 * self._reach))[:, None]
        narrow = np.square(np.exp(wide, out=wide))
        narrow *= narrow
        # Taking away about its mean spares a feature's variance from rounding.
        wide -= 0.6
        narrow -= 0.2
        waves = [np.cos(np.float32(np.pi * k) * (ranks + 0.5)) / k for k in (1, 2, 3)]
        return [ranks, np.hstack(waves), wide, narrow]

    def _chunks(self) -> Iterator[tuple[int, list[Floats]]]:
        for start in range(0, len(self._ranks), self._step):
            yield start, self._of(slice(start, start + self._step))

    def _of(self, rows: slice | Indices) -> list[Floats]:
        return [part[rows] for part in self._whole] if self._whole else self._features(rows)

    def white(self, rows: slice | Indices, bundle: int = 1) -> list[Floats]:
        """Each view's whitened features of some rows, or their means over bundles of so many."""
        means = self._of(rows)
        if bundle > 1:
            means = [part.reshape(bundle, -1, part.shape[1]).mean(axis=0) for part in means]
        parts = zip(means, self._means, self._maps, strict=True)
        return [mapped(part - mean.astype("f4"), white) for part, mean, white in parts]

    def along(self, view: int, direction: Floats) -> Floats:
        """Each row's place along a direction among one view's whitened features."""
        weights = mapped(direction, self._maps[view].T)
        return np.concatenate([parts[view] @ weights for _, parts in self._chunks()])


def _squares(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def whitening_map(covariance: Floats, ridge: float) -> Floats:
    """A map that gives features a variance of about 1, but damps the weakest directions."""
    variances = covariance.diagonal() if covariance.ndim == 2 else covariance
    damping = ridge * variances.mean() + 1e-4
    if covariance.ndim == 1 or len(covariance) > _MOST_WHITENED:
        return np.asarray((variances + damping) ** -0.5, np.float32)
    factor = lapack.dpotrf(covariance + damping * np.eye(len(covariance)))[0]
    return np.asarray(lapack.dtrtri(factor)[0], np.float32)


def mapped(values: Floats, white: Floats) -> Floats:
    """Values through a whitening map, in which a vector stands for a diagonal matrix."""
    return np.asarray(values * white if white.ndim == 1 else values @ white)


@cache
def _splits(cells: int) -> Indices:
    """The start, the split and the stop of each interval that is scanned, in cells."""
    widths = [width for width in (cells, cells // 2, cells // 4) if width > 1]
    spans = [(a, min(a + w, cells)) for w in widths for a in range(0, cells - w // 2, w // 2)]
    return np.array([(a, split, b) for a, b in spans for split in range(a + 1, b)]).T


@cache
def _sides(count: int) -> Floats:
    """For each split, the cells on its left; and then those on its right."""
    bounds, cells = _splits(count)[:, :, None], np.arange(count)
    return np.asarray((bounds[:2] <= cells) & (cells < bounds[1:]), float)


def _contrasts(sizes: Indices) -> Floats:
    """For each split, the weights of the cells' sums in a difference of means with variance 1."""
    left, right = _sides(len(sizes))
    weights = left / (left @ sizes)[:, None] - right / (right @ sizes)[:, None]
    return np.asarray(weights / np.sqrt(weights**2 @ sizes)[:, None], np.float32)


class Null:
    """The highest peak of each view in each shuffle of the rows."""

    def __init__(self, peaks: Floats) -> None:
        self.peaks, self._means = peaks, peaks.mean(axis=0)
        self._spreads = peaks.std(axis=0, ddof=1) + 1e-3 * self._means + 1e-9
        self._highest = np.sort(self.standardised(peaks).max(axis=1))

    def standardised(self, peaks: Floats) -> Floats:
        """Peaks in standard deviations above those of the shuffles."""
        return np.asarray((peaks - self._means) / self._spreads)

    def pvalues(self, scores: Floats) -> Floats:
        """The chance that any view reaches each score. Beyond the shuffles, it is Gumbel's."""
        ranked = 1 - self._highest.searchsorted(scores - 1e-4) / (len(self._highest) + 1)
        return np.asarray(ranked * np.exp(-_DECAY * np.maximum(scores - self._highest[-1], 0)))


@dataclass(frozen=True)
class Scan:
    """The outcome for one stretch.

    Attributes:
        peaks: Each view's highest statistic.
        view: The view whose peak stands out most.
        split: The start, the split and the stop of its interval, in cells.
    """

    views: Views
    null: Null
    peaks: Floats
    view: int
    split: tuple[int, int, int]

    @classmethod
    def of(cls, ranks: Floats, level: float, rng: np.random.Generator) -> "Scan":
        """Scan the rows, and shuffle them for as long as the outcome at this level is in doubt."""
        views = Views(ranks, rng)
        sizes = np.diff(views.edges)
        contrasts = _contrasts(sizes)
        seen = np.array([_squares(contrasts @ sums) for sums in views.sums])
        draw = _shuffler(views, len(ranks), len(sizes), rng)
        null, peaks = Null(draw(_FIRST_SHUFFLES)), seen.max(axis=1)
        for shuffles, factor, high in _ROUNDS:
            # Each of four views has Gumbel's tail, and they are much alike.
            if -np.log(factor * level) / _DECAY < null.standardised(peaks).max() < high:
                null = Null(np.vstack([null.peaks, draw(shuffles)]))
        view = int(null.standardised(peaks).argmax())
        start, split, stop = _splits(len(sizes))[:, seen[view].argmax()].tolist()
        return cls(views, null, peaks, view, (start, split, stop))

    def pvalues(self, inflations: Floats) -> Floats:
        """The p-value, if the rows' memory multiplies the variance of a mean by each of these."""
        trace, peaks = self.views.traces[self.view], np.tile(self.peaks, (len(inflations), 1))
        peaks[:, self.view] = trace + (self.peaks[self.view] - trace) / inflations
        return self.null.pvalues(self.null.standardised(peaks)[:, self.view])

    def witness(self) -> Floats:
        """For each row, the feature in which the two sides of the split differ most."""
        sums, sizes = self.views.sums[self.view], np.diff(self.views.edges)
        left, right = (sums[a:b].sum(axis=0) / sizes[a:b].sum() for a, b in pairwise(self.split))
        return self.views.along(self.view, right - left)

    def positions(self) -> Indices:
        """The first row after the change: the earliest likely one, the median, and the latest."""
        views, edges, (start, split, stop) = self.views, self.views.edges, self.split
        first, last = max(split - _NEARBY, start), min(split + _NEARBY, stop)
        rows, count = np.arange(edges[first], edges[last]), edges[stop] - edges[start]
        sums, gains = np.hstack(views.sums), []
        mean = sums[start:stop].sum(axis=0) / count
        before = sums[start:first].sum(axis=0) - (edges[first] - edges[start]) * mean
        # A view counts as far as its peak is signal, and not the noise of its many features.
        trust = np.maximum(self.peaks / np.maximum(views.traces, 1e-9) - 1, 1e-9) ** 2
        signal = np.maximum(1 - np.array(views.traces) / (self.peaks + 1e-9), 0)
        weights = np.repeat(signal * trust / trust.sum(), [own.shape[1] for own in views.sums])
        for part in np.array_split(rows, 1 + len(rows) // 8192):
            running = before + np.cumsum(np.hstack(views.white(part)) - mean, axis=0)
            gains.append(running**2 @ weights)
            before = running[-1]
        lengths = rows + 1 - edges[start]
        gain = np.concatenate(gains) * count / np.maximum(lengths * (count - lengths), 1)
        chances = np.cumsum(np.exp((gain - gain.max()) / 2))
        best = rows[chances.searchsorted(chances[-1] * _QUANTILES)]
        return np.asarray(np.clip(best + 1, SHORTEST, edges[-1] - SHORTEST))


def _shuffler(
    views: Views, count: int, cells: int, rng: np.random.Generator
) -> Callable[[int], Floats]:
    """A function that gives the views' peaks for so many shuffles.

    The statistic is about the same for any size of cell. So a long stretch lends only a sample,
    whose rows are shuffled in a few random bundles to a cell.
    """
    bundles = min(count // cells, _BUNDLES)
    size = min(count // (cells * bundles), _ROWS_IN_BUNDLE)
    rows = rng.permutation(count)[: size * cells * bundles if size > 1 else 2 * cells * bundles]
    parts = views.white(rows, size)
    for part, trace in zip(parts, views.traces, strict=True):
        part -= part.mean(axis=0)
        part *= np.sqrt(trace * len(part) / (np.vdot(part, part) + 1e-9))
    features, starts = np.hstack(parts), np.cumsum([0] + [part.shape[1] for part in parts])
    upper, forms = _forms(cells)

    def draw(shuffles: int) -> Floats:
        orders = np.argsort(rng.random((shuffles, len(features))), axis=1)[:, : bundles * cells]
        # As a sparse product, the cells are summed without a copy of their rows.
        firsts = np.arange(0, orders.size + 1, bundles)
        shape, ones = (shuffles * cells, len(features)), np.ones(orders.size, "f4")
        sums = csr_array((ones, orders.ravel(), firsts), shape) @ features
        sums = sums.reshape(shuffles, cells, -1)
        # NumPy would take a slower routine for a product with an array's own transpose.
        turned = np.ascontiguousarray(sums.mT)
        grams = np.array([sums[..., a:b] @ turned[:, a:b] for a, b in pairwise(starts)])
        peaks = (grams.reshape(-1, cells * cells)[:, upper] @ forms).max(axis=1)
        return np.asarray(peaks.reshape(-1, shuffles).T / bundles, float)

    return draw


@cache
def _forms(cells: int) -> tuple[Indices, Floats]:
    """The upper half of the Gram matrix of cells of one row, and its weights in each statistic."""
    contrasts, (a, b) = _contrasts(np.ones(cells, int)).T, np.triu_indices(cells)
    return a * cells + b, contrasts[a] * contrasts[b] * (1 + (a < b)[:, None]).astype("f4")
