"""What a tree splits on: a table's columns as small whole numbers, which have an order.

Numbers are binned by their quantiles. Categories, and pairs of them, have no order of their own.
They get one from the slope that the trees are grown on, by its mean over each level, so that one
split parts any number of levels into two sets. Levels are also ordered by how common they are.
"""

from dataclasses import dataclass, replace
from itertools import combinations, compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.kernels.encoded import ByContent
from kernellearn.pairs.knots import Knots, with_blanks
from kernellearn.samples import Floats, Indices, Sample

Array = NDArray[Any]

_NUMBER_BINS, _MEAN_BINS = 1024, 48
# Pairs with more levels than this are also ordered by how common they are.
_COUNTED_PAIRS = 300
_QUANTILE_ROWS = 100_000
# With no more levels than this, each has a bin of its own.
_FEW_LEVELS = 16
# Pairs are made among so many columns. Where they have few levels, two splits do as well.
_PAIRED_COLUMNS, _LEAST_PAIRS, _MANY_PAIRS = 9, 50, 1000
# A level's mean is drawn towards 0 as if it had so many more rows.
_PRIOR_ROWS = 2
# Single columns are fitted in so many sweeps. A pair must then gain so many standard errors.
_SWEEPS, _TELLING = 3, 2.0


def edges_of(values: Floats, most: int) -> Floats:
    """Thresholds that part the values into at `most` so many bins of about equal size."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    # Halving first cannot overflow, and the minimum keeps rounding from reaching the upper value.
    edges = np.minimum(distinct[:-1] / 2 + distinct[1:] / 2, np.nextafter(distinct[1:], -np.inf))
    if len(edges) < most:
        return np.asarray(edges)
    wanted = np.arange(1, most) * counts.sum() / most
    return np.unique(edges[np.searchsorted(counts.cumsum(), wanted).clip(None, len(edges) - 1)])


@dataclass(frozen=True, eq=False)
class Binning:
    """All that the bins owe to the rows alone.

    Attributes:
        numbers: The edges of the bins.
        categories: The levels, among which a blank is one.
        paired: Two rows, with the places among the `categories` of each pair's two columns.
        pairs: The levels of the pairs, as `_keys` numbers them.
        is_exact: Whether all columns hold numbers, and every value has a bin of its own.
    """

    numbers: Knots
    categories: Knots
    paired: Indices
    pairs: Knots
    is_exact: bool

    @classmethod
    def of(cls, points: Sample) -> "Binning":
        """Fitted to these rows."""
        coded, (numbers,), (codes,) = (
            points.coded,
            *map(np.nonzero, (~points.is_code, points.is_code)),
        )
        step = 1 + len(coded) // _QUANTILE_ROWS
        edges = [edges_of(np.sort(coded[:, at])[::step], _NUMBER_BINS) for at in numbers]
        categories = Knots.of(codes, [np.unique(with_blanks(coded[:, at])) for at in codes])
        sizes = categories.sizes - 1
        # A column whose levels hardly repeat makes pairs that never do.
        largest = [
            at for at in np.argsort(-sizes, kind="stable") if 1 < sizes[at] < 0.7 * len(coded)
        ]
        chosen = combinations(largest[:_PAIRED_COLUMNS], 2)
        paired = (
            np.array([p for p in chosen if sizes[[*p]].prod() > _LEAST_PAIRS], np.intp)
            .reshape(-1, 2)
            .T
        )
        keys = _keys(categories.equal(coded), paired)
        pairs = Knots.of(np.arange(keys.shape[1]), [np.unique(column) for column in keys.T])
        counts = (len(np.unique(coded[:, at])) for at in numbers)
        is_exact = not len(codes) and step == 1 and all(count <= _NUMBER_BINS for count in counts)
        return cls(Knots.of(numbers, edges), categories, paired, pairs, is_exact)

    @property
    def sizes(self) -> Indices:
        """The number of levels of each category and pair, with one for all that are unseen."""
        return np.concatenate([self.categories.sizes, self.pairs.sizes])

    def bins(self, coded: Floats) -> Array:
        """The bin of each number, from 1, and 0 for a blank."""
        places = self.numbers.above(coded)
        places -= self.numbers.starts[:-1].astype(np.int32) - 1
        places *= ~np.isnan(coded)[:, self.numbers.columns]
        return places.astype(np.uint16)

    def levels(self, coded: Floats) -> Array:
        """The level of each category, and then of each pair."""
        levels = self.categories.equal(coded)
        if not self.paired.size:
            return levels
        return np.concatenate([levels, self.pairs.equal(_keys(levels, self.paired))], axis=1)

    def with_telling_pairs(self, coded: Floats, slope: Floats, weights: Floats) -> "Binning":
        """Without the pairs that say no more of a `slope` than their two columns do apart.

        Each pair is one more column that a tree may split on by chance. Those of very many levels
        stay, since they tell of a few rows each, which this test would miss.
        """
        if not self.paired.size:
            return self
        levels, singles = self.levels(coded).T, len(self.categories.columns)
        left, effects = slope.copy(), np.zeros((singles, len(slope)))
        for column, effect in [*zip(levels[:singles], effects, strict=True)] * _SWEEPS:
            left += weights * effect
            means = np.bincount(column, left) / (np.bincount(column, weights) + _PRIOR_ROWS)
            effect[:] = means[column]
            left -= weights * effect
        kept = (self.categories.sizes[self.paired] - 1).prod(axis=0) > _MANY_PAIRS
        for at, column in enumerate(levels[singles:]):
            others = np.bincount(column, weights)[column] - weights + _PRIOR_ROWS
            agreements = left * (np.bincount(column, left)[column] - left) / others
            kept[at] |= agreements.sum() > _TELLING * np.sqrt(2 * agreements @ agreements)
        runs = [run[:-1] for run in np.split(self.pairs.values, self.pairs.starts[1:-1])]
        pairs = Knots.of(range(kept.sum()), [*compress(runs, kept)])
        return replace(self, paired=self.paired[:, kept], pairs=pairs)


def _keys(levels: Array, paired: Indices) -> Floats:
    """One number for each pair of levels, which float64 holds exactly."""
    return np.asarray(levels[:, paired[0]] * 2.0**26 + levels[:, paired[1]])


class Order(NamedTuple):
    """The levels of the `source`-th category or pair, lined up by some number, and binned.

    Attributes:
        values: That number for each level: the mean of the `slope`, or else the count of its rows.
        is_single: Whether each level has a bin to itself.
    """

    source: int
    slope: Floats | None
    values: Floats
    edges: Floats
    is_single: bool = False

    @property
    def bins(self) -> Indices:
        """The bin of each level."""
        return np.searchsorted(self.edges, self.values) + 1

    def apart(self, levels: Array, weights: Floats, groups: Indices) -> Indices:
        """The bins that the rows would have as new ones, if their own group were unknown.

        With many levels, a row's own slope would otherwise give its level's place away.
        """
        if self.is_single:
            return np.asarray(self.bins[levels])
        if self.slope is None:
            return np.searchsorted(self.edges, self.values[levels] - 1) + 1
        keys = levels * (groups.max() + 1) + groups
        sums, masses = (
            np.bincount(levels, terms)[levels] - np.bincount(keys, terms)[keys]
            for terms in (self.slope, weights)
        )
        return np.asarray(np.searchsorted(self.edges, sums / (masses + _PRIOR_ROWS)) + 1)


def orders_of(grid: Binning, levels: Array, slopes: Floats, weights: Floats) -> list[Order]:
    """Orders of the categories and pairs by each column of the `slopes`, which are centred."""
    orders, singles = [], len(grid.categories.columns)
    for source, (size, column) in enumerate(zip(grid.sizes, levels.T, strict=True)):
        masses = np.bincount(column, weights, size) + _PRIOR_ROWS
        if size <= _FEW_LEVELS + 1:
            ranks = np.bincount(column, slopes[:, 0], size) / masses
            ranks[np.argsort(ranks, kind="stable")] = np.arange(size)
            orders.append(Order(source, None, ranks, np.arange(size - 1) + 0.5, True))
            continue
        for slope in slopes.T[: None if source < singles else 1]:
            means = np.bincount(column, slope, size) / masses
            orders.append(Order(source, slope, means, edges_of(means[column], _MEAN_BINS)))
        if source < singles or size > _COUNTED_PAIRS:
            counts = np.bincount(column, minlength=size).astype(np.float64)
            orders.append(
                Order(source, None, counts, np.append(0.5, edges_of(counts[column], _MEAN_BINS)))
            )
    return orders


@dataclass(frozen=True, eq=False)
class Bins(ByContent):
    """Rows as the bins of their numbers, and then their bins in each of some orders.

    Attributes:
        table: All orders' bins, one after another. Each order has a source, and a start in it.
    """

    grid: Binning
    sources: Indices
    starts: Indices
    table: Array

    @classmethod
    def of(cls, grid: Binning, orders: list[Order]) -> "Bins":
        """With these orders."""
        starts = np.cumsum([0, *(len(order.bins) for order in orders)])[:-1]
        table = np.concatenate([[], *(order.bins for order in orders)]).astype(np.uint8)
        return cls(grid, np.array([order.source for order in orders], np.intp), starts, table)

    def __call__(self, points: Sample) -> Array:
        coded = points.coded
        if not len(self.sources):
            return self.grid.bins(coded)
        ordered = self.table[self.starts + self.grid.levels(coded)[:, self.sources]]
        return np.ascontiguousarray(np.concatenate([self.grid.bins(coded), ordered], axis=1))
