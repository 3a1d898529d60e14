"""The rows of a held-out split, their weights, and the AUC of scores on them.

A unit is a group, or a row if there are no groups. As in the test, each unit counts once, and
rows are compared only within their stratum.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from kernellearn.inference.balance import signed_weights
from kernellearn.inference.linear_model import sums_by
from kernellearn.ranks import mid_ranks, normal_scores
from kernellearn.resampling.design import Design
from kernellearn.resampling.holdout import Halves, hold_out
from kernellearn.samples import Floats, Indices

LEVEL = 0.95
_EQUAL_BY_CHANCE = 5


class Half:
    """Some of the pooled rows, in a random order that keeps each block together.

    Attributes:
        positions: Where they stand among the pooled rows.
        strata: Each row's stratum, numbered from 0 without gaps.
        blocks: What each row was dealt out with, and is never parted from.
        whole: Whether that is its whole stratum.
        signed: Each row's weight, negative for y. Either side's are equal within every stratum.
    """

    def __init__(self, design: Design, halves: Halves, positions: Indices) -> None:
        self._design, self._halves, self.positions = design, halves, positions
        self.units = design.units[positions]
        self.from_x = design.in_x[self.units]
        self.strata = np.unique(design.strata[self.units], return_inverse=True)[1]
        self.blocks, self.whole = halves.blocks[positions], halves.whole[positions]
        self.signed = signed_weights(design, positions)

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, places: Indices) -> "Half":
        return Half(self._design, self._halves, self.positions[places])

    def at_most(self, count: int) -> Indices:
        """The places of at most about `count` rows a side, from strata that have both sides."""
        frame = pd.DataFrame({"side": self.from_x, "unit": self.units})
        if frame["side"].value_counts().max() > count:
            # A further group tells more than a further row of one, so groups are thinned first.
            units = frame.groupby("side")["unit"].transform("nunique")
            frame = frame[frame.groupby("unit").cumcount() < np.maximum(1, count // units)]
            frame = frame[frame.groupby("side").cumcount() < count]
        places = frame.index.to_numpy()
        return np.asarray(places[self[places].signed != 0])

    def to_learn_from(self, count: int) -> Indices:
        """The same, or all places if so few rows would leave no stratum with both sides."""
        return places if len(places := self.at_most(count)) else np.arange(len(self))

    def folds(self, count: int) -> Indices:
        """Each row's fold. Blocks stay whole, and each side of a stratum is dealt out evenly."""
        _, firsts, blocks = np.unique(self.blocks, return_index=True, return_inverse=True)
        piles = np.where(self.whole, -1, 2 * self.strata + self.from_x)[firsts]
        return np.asarray(np.lexsort((firsts, piles)).argsort()[blocks] % count)

    def stratum_means(self, values: Floats) -> Floats:
        """For each row, the weighted mean of `values` in its stratum. Rows are the last axis."""
        mass, strata = np.abs(self.signed), self.strata
        means = sums_by(strata, (mass * values).T).T / np.bincount(strata, mass)
        return np.asarray(means[..., strata])

    def separation(self, scores: Floats) -> Floats:
        """By how many standard errors x's mean score lies above y's, within strata."""
        terms = self.signed * (scores - self.stratum_means(scores))
        return np.asarray(terms.sum(axis=-1) / (np.linalg.norm(terms, axis=-1) + 1e-12))

    def auc(self, scores: Floats) -> float:
        """The chance that a row of x scores above a row of y from its stratum."""
        return float(self.aucs(scores))

    def aucs(self, scores: Floats) -> Floats:
        """The same for several lists of scores."""
        return np.asarray((self._placements(scores) @ np.abs(self.signed) / 2).clip(0, 1).round(12))

    def auc_interval(self, scores: Floats) -> tuple[float, float]:
        """A confidence interval for the `auc`.

        The variance is that of DeLong, DeLong and Clarke-Pearson ("Comparing the areas under two
        or more correlated receiver operating characteristic curves"), summed over blocks. Wilson's
        form keeps the interval inside [0, 1], and open at an AUC of 1.
        """
        auc, wins = self.auc(scores), self._placements(scores)
        local = self.stratum_means(wins)
        # A whole stratum deviates as one. It is halved here because both sides' rows add it up.
        deviation = np.where(self.whole, (local - auc) / 2, wins - local)
        units = pd.Series(self.units).groupby([self.strata, self.from_x]).transform("nunique")
        peers = np.where(self.whole, len(np.unique(self.blocks[self.whole])), units)
        influence = np.abs(self.signed) * deviation * np.sqrt(peers / np.maximum(peers - 1, 1))
        variance = float((np.bincount(self.blocks, influence) ** 2).sum())

        fewest = min(len(np.unique(self.blocks[side])) for side in (self.from_x, ~self.from_x))
        if variance < 1e-20 or fewest < 2:
            return _wilson(auc, fewest)
        return _wilson(auc, auc * (1 - auc) / variance * (fewest - 1) / fewest)

    def _placements(self, scores: Floats) -> Floats:
        """For each row, the share of the other side's rows in its stratum with which x wins."""
        x, y = (mid_ranks(scores.T, self.strata, (sign * self.signed).clip(0)) for sign in (1, -1))
        return np.where(self.from_x, y.T, 1 - x.T)


def split(
    matrix: Floats, positions: Iterable[Indices], design: Design, rng: np.random.Generator
) -> tuple[Half, Half]:
    """The training rows and the held-out rows. Copies of a record land in the same half.

    `positions` says which of the matrix's columns stand for each of the table's.
    """
    halves = hold_out(design, rng, _records(matrix, positions))
    return Half(design, halves, halves.training), Half(design, halves, halves.held_out)


def _records(matrix: Floats, positions: Iterable[Indices]) -> Indices | None:
    """A number for each distinct row; None if rows are so plain that they are equal by chance."""

    def numbered(matrix: Floats) -> Indices:
        hashes = pd.util.hash_pandas_object(pd.DataFrame(matrix, copy=False), index=False)
        return np.asarray(pd.factorize(hashes)[0])

    # This is how many rows a row would equal if the columns were independent.
    equals = rows = float(len(matrix))
    for own in positions:
        equals *= np.sum((np.bincount(numbered(matrix[:, own])) / rows) ** 2)
        if equals < _EQUAL_BY_CHANCE:
            return numbered(matrix)
    return None


def _wilson(share: float, trials: float) -> tuple[float, float]:
    pull = float(normal_scores(np.array([(1 + LEVEL) / 2]))[0]) ** 2 / trials
    centre = (share + pull / 2) / (1 + pull)
    reach = (pull * share * (1 - share) + pull**2 / 4) ** 0.5 / (1 + pull)
    return max(0.0, min(centre - reach, share)), min(1.0, max(centre + reach, share))
