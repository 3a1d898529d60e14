"""Splitting rows into a training half and a held-out half, and the AUC on the latter.

A unit is a group, or a row if there are no groups. As in the test, each unit counts once, and
rows are compared only within their stratum.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernellearn.samples import Floats

Labels: TypeAlias = NDArray[Any] | None

LEVEL = 0.95
# A stratum with fewer units than this on a side, a pair above all, is never cut in two.
_SMALL_STRATUM = 8
# Rows that occur more often than this are common values, not copies of one record.
_MOST_COPIES = 6


@dataclass(frozen=True)
class Rows:
    """Some of the pooled rows, in a random order that keeps each block together.

    Attributes:
        frame: For each row its `position`, whether it is `from_x`, its `unit` and `stratum`,
            whether that stratum stays `whole`, and its `block`: the stratum if so, else the unit.
    """

    frame: pd.DataFrame

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return np.asarray(self.frame[name])

    def at_most(self, count: int) -> "Rows":
        """At most about `count` rows a side, from strata that have both sides."""
        frame = self.frame
        if frame["from_x"].value_counts().max() > count:
            # Large groups are thinned first, since units are what carries information.
            units = frame.groupby("from_x")["unit"].transform("nunique")
            frame = frame[frame.groupby("unit").cumcount() < np.maximum(1, count // units)]
            frame = frame[frame.groupby("from_x").cumcount() < count]
        return Rows(frame[frame.groupby("stratum")["from_x"].transform("nunique") == 2])

    def weights(self) -> Floats:
        """Each row's weight. Either side's add up to 1, and are equal within every stratum."""
        frame = self.frame
        own = frame.groupby(["stratum", "from_x"])["unit"].transform("nunique")
        both = frame.groupby("stratum")["unit"].transform("nunique")
        # A stratum of m and n units counts as mn / (m + n), its share of the information.
        weights = (both - own) / both / frame.groupby("unit")["unit"].transform("size")
        return np.asarray(2 * weights / weights.sum())


def split(
    matrix: Floats, m: int, groups: Labels, strata: Labels, rng: np.random.Generator
) -> tuple[Rows, Rows]:
    """The training rows and the held-out rows: half of the units of each side and stratum."""
    count = len(matrix)
    frame = pd.DataFrame({"position": np.arange(count), "from_x": np.arange(count) < m})
    frame["stratum"] = 0 if strata is None else pd.factorize(strata)[0]
    frame["unit"] = frame["position"] if groups is None else groups
    frame["unit"] = frame.groupby(["from_x", "stratum", "unit"]).ngroup()
    frame["whole"] = False
    if frame["stratum"].nunique() > 1:
        own = frame.groupby(["stratum", "from_x"])["unit"].transform("nunique")
        frame["whole"] = own.groupby(frame["stratum"]).transform("min") < _SMALL_STRATUM
    frame["block"] = np.where(frame["whole"], count + frame["stratum"], frame["unit"])

    frame["lot"] = _lots(matrix, rng)
    frame["lot"] = frame.groupby("block")["lot"].transform("first")
    frame = frame.iloc[np.lexsort((rng.random(count), frame["block"], frame["lot"]))]
    blocks = frame.drop_duplicates("block")
    # Whole strata are dealt out together, and the units of other strata side by side.
    pile = np.where(blocks["whole"], -1, 2 * blocks["stratum"] + blocks["from_x"])
    piles = blocks.groupby(pile)["block"]
    trains = frame["block"].isin(blocks["block"][piles.cumcount() < piles.transform("size") // 2])
    return Rows(frame[trains]), Rows(frame[~trains])


def _lots(matrix: Floats, rng: np.random.Generator) -> Floats:
    """A random number for each row, shared by the copies of one record.

    If a record that is in both tables were learnt from one and held out from the other, the
    classifier would be reliably wrong about it, and the AUC would fall below 0.5.
    """
    records, _ = pd.factorize(
        pd.util.hash_pandas_object(pd.DataFrame(matrix, copy=False), index=False)
    )
    is_copy = np.bincount(records)[records] <= _MOST_COPIES
    return np.where(is_copy, rng.random(len(matrix))[records], rng.random(len(matrix)))


def auc_with_interval(scores: Floats, rows: Rows) -> tuple[float, tuple[float, float]]:
    """The chance that a row of x scores above a row of y from its stratum, and an interval.

    The variance is that of DeLong, DeLong and Clarke-Pearson ("Comparing the areas under two or
    more correlated receiver operating characteristic curves"), summed over blocks. Wilson's form
    keeps the interval inside [0, 1], and open at an AUC of 1.
    """
    frame = rows.frame.assign(score=scores, weight=rows.weights())
    frame["wins"] = _placements(frame)
    frame["weighted"] = frame["weight"] * frame["wins"]
    auc = float(np.clip(frame["weighted"].sum() / 2, 0, 1).round(12))

    by_stratum = frame.groupby("stratum")
    local = by_stratum["weighted"].transform("sum") / by_stratum["weight"].transform("sum")
    # Both sides of a whole stratum carry its one deviation, hence the half.
    deviation = np.where(frame["whole"], (local - auc) / 2, frame["wins"] - local)
    units = frame.groupby(["stratum", "from_x"])["unit"].transform("nunique")
    peers = np.where(frame["whole"], frame["block"][frame["whole"]].nunique(), units)
    influence = frame["weight"] * deviation * np.sqrt(peers / np.maximum(peers - 1, 1))
    variance = float((influence.groupby(frame["block"]).sum() ** 2).sum())

    fewest = int(frame.groupby("from_x")["block"].nunique().min())
    if variance < 1e-20 or fewest < 2:
        return auc, _wilson(auc, fewest)
    return auc, _wilson(auc, auc * (1 - auc) / variance * (fewest - 1) / fewest)


def _placements(frame: pd.DataFrame) -> Floats:
    """For each row, the share of the other side's rows in its stratum with which x wins."""
    sides = {"x": frame["weight"] * frame["from_x"], "y": frame["weight"] * ~frame["from_x"]}
    tied = pd.DataFrame(sides).groupby([frame["stratum"], frame["score"]])
    level = tied.sum()
    within = level.groupby(level="stratum")
    below = ((within.cumsum() - level / 2) / within.transform("sum")).iloc[tied.ngroup()]
    return np.asarray(np.where(frame["from_x"], below["y"], 1 - below["x"]))


def _wilson(share: float, trials: float) -> tuple[float, float]:
    pull = NormalDist().inv_cdf((1 + LEVEL) / 2) ** 2 / trials
    centre = (share + pull / 2) / (1 + pull)
    reach = (pull * share * (1 - share) + pull**2 / 4) ** 0.5 / (1 + pull)
    return max(0.0, min(centre - reach, share)), min(1.0, max(centre + reach, share))
