"""A few words on how one column changed, and in what share of the rows."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernellearn.columns.column import Column
from kernellearn.columns.precision import grids
from kernellearn.inference.wording import apart, beyond, exactly, percentages
from kernellearn.messages import listed, quoted
from kernellearn.ranks import mid_ranks
from kernellearn.samples import Floats, Indices

# A change is clear from this many standard errors on.
_CLEAR = 3.0
# A tail holds at most this share of the pooled rows.
_TAIL = 0.1
_FEW_VALUES, _MOST_TEXTS = 20, 10_000


class Change(NamedTuple):
    """One way in which a column changed.

    Attributes:
        size: In standard errors, less what the best of so many looks would reach by chance.
        words: What a report says of it.
        share: The share of a table's rows that it concerns, or 0 for a drift of all rows.
    """

    size: float
    words: str
    share: float = 0.0


_NOTHING = Change(0, "")


class Balance(NamedTuple):
    """How the design sets the rows side by side: their `signed_weights`, and their strata."""

    weights: Floats
    strata: Indices

    def among(self, rows: Any) -> "Balance":
        """The same for some `rows` of both sides. Either side's weights again add up to 1."""
        weights = self.weights[rows]
        totals = np.where(weights > 0, weights.clip(0).sum(), (-weights).clip(0).sum())
        return Balance(weights / totals, self.strata[rows])

    def means(self, values: Floats) -> Floats:
        """The mean of `values` in x, and in y."""
        sides = self.weights > 0, self.weights < 0
        return np.array([np.abs(self.weights[side]) @ values[side] for side in sides])

    def rank_shift(self, values: Floats) -> float:
        """By how many standard errors y's mean rank lies above x's, within strata."""
        ranks = mid_ranks(values, self.strata if self.strata.any() else None) - 0.5
        error = np.linalg.norm(self.weights) * ranks.std()
        return float(-self.weights @ ranks / error) if error > 1e-12 else 0.0


class Contingency(NamedTuple):
    """How many rows of x and of y lie in each of some regions, out of `m` and `n`.

    Rows of unequal weights count as so many equal ones as would be just as precise.
    """

    x: NDArray[Any]
    y: NDArray[Any]
    m: float
    n: float

    @classmethod
    def of(cls, codes: NDArray[Any], weights: Floats, count: int = 2) -> "Contingency":
        """A region for each of `count` codes, under signed `weights`."""
        sides = [(sign * weights).clip(0) for sign in (1, -1)]
        x, y = (np.bincount(codes, own / (own @ own), count).round(6) for own in sides)
        return cls(x[:count], y[:count], x.sum(), y.sum())

    @classmethod
    def by_label(cls, column: Column, weights: Floats) -> tuple[Any, "Contingency"]:
        """The column's labels in sorted order, and a region for each."""
        codes, labels = pd.factorize(column.as_categories().values, sort=True)
        return labels, cls.of(np.where(codes < 0, len(labels), codes), weights, len(labels))

    @classmethod
    def by_value(cls, values: Floats, weights: Floats) -> tuple[Floats, "Contingency"]:
        """The distinct values in rising order, and a region for each."""
        distinct, codes = np.unique(values, return_inverse=True)
        # Values that only the rounding of some arithmetic parts, as 0.1 + 0.2 and 0.3, are one.
        is_new = ~(np.diff(distinct, prepend=np.nan) <= np.minimum(1e-15 * np.abs(distinct), 0.5))
        distinct = distinct[is_new & ~np.isnan(distinct)]
        return distinct, cls.of(np.cumsum(is_new)[codes] - 1, weights, len(distinct))

    def quantiles(self, share: float, side: Any = "right") -> list[int]:
        """For x and for y, the region in which this `share` of the rows is passed."""
        sums = np.cumsum(self.x), np.cumsum(self.y)
        return [own.searchsorted(share * own[-1], side) for own in sums]

    def ends(self) -> "Contingency":
        """The rows up to each region but the last, and then those beyond each of these."""
        x, y = (np.r_[np.cumsum(c)[:-1], c.sum() - np.cumsum(c)[:-1]] for c in (self.x, self.y))
        return self._replace(x=x, y=y)

    def join(self, masks: Any) -> "Contingency":
        """The unions of regions that each row of `masks` marks."""
        return self._replace(x=np.array(masks) @ self.x, y=np.array(masks) @ self.y)

    @property
    def gains(self) -> Floats:
        """Each region's share of y, less its share of x."""
        return np.asarray(self.y / self.n - self.x / self.m)

    @property
    def sizes(self) -> Floats:
        """The gains' sizes in standard errors."""
        share = (self.x + self.y) / (self.m + self.n)
        variance = (share * (1 - share)).clip(0) * (1 / self.m + 1 / self.n)
        return np.asarray(np.abs(self.gains) / np.sqrt(variance + 1e-300)).round(9)

    def change(self, at: Any, what: str, looks: int = 1) -> Change:
        """The change in one region, which was the best of so many `looks`."""
        before, after = percentages(self.x[at] / self.m, self.y[at] / self.n)
        size = np.sqrt(max(self.sizes[at] ** 2 - 2 * np.log(looks), 0))
        return Change(float(size), f"{what} {before} → {after}", float(abs(self.gains[at])))


def is_concentrated(x: Any, y: Any) -> Any:
    """Whether one share is at least twice the other, which a slight drift of all rows is not."""
    return np.maximum(x, y) >= 2 * np.minimum(x, y)


def describe(column: Column, balance: Balance) -> tuple[str, float]:
    """The clearest changes from x's rows to y's, and the largest share of rows concerned."""
    if not (compared := balance.weights != 0).all():
        column, balance = column.take(compared), balance.among(compared)
    absent, weights = column.missing, balance.weights
    changes = [Contingency.of(absent, weights).change(1, "missing")] if absent.any() else []
    if not absent[weights > 0].all() and not absent[weights < 0].all():
        finders = {"number": _of_numbers, "date": _of_dates, "embedding": _of_vectors}
        # Infinities, and numbers near the end of float64's range, have no differences or means.
        with np.errstate(invalid="ignore", over="ignore"):
            find = (finders | {"text": _of_prose}).get(column.kind, _of_labels)
            changes += find(column, balance)
    first, *others = sorted((c for c in changes if c.words), key=lambda change: -change.size)
    # A second change must be clear, and either half as large or confined to some rows.
    also = [c.words for c in others if c.size >= _CLEAR and (c.share or c.size >= first.size / 2)]
    share = max((change.share for change in changes if change.size >= _CLEAR), default=0.0)
    return "; ".join([first.words, *also[:1]]), share


def _of_labels(column: Column, balance: Balance) -> list[Change]:
    """The category that lost most and the one that gained most, or the new and the lost ones."""
    labels, tally = Contingency.by_label(column, balance.weights)
    if column.levels and len(labels) > 2:
        places = pd.Index(column.levels).get_indexer(labels)
        upper = tally.join([places >= place for place in places])
        at = np.where(places > places.min(), upper.sizes, -1).argmax()
        if upper.sizes[at] >= tally.sizes.max() and places[at] < places.max():
            return [upper.change(at, f"{quoted(labels[at])} or above")]
    changes = []
    for sign, word in ((-1, "lost"), (1, "new")):
        at = (sign * tally.gains).round(12).argmax()
        single = tally.change(at, quoted(labels[at]), looks=max(len(labels) // 4, 1))
        several = _one_sided(tally, labels, word)
        changes.append(several if several.size >= max(_CLEAR, 0.8 * single.size) else single)
    if len(labels) > 2:
        moved = tally.gains[tally.sizes >= np.sqrt(_CLEAR**2 + 2 * np.log(len(labels)))]
        return [*changes, Change(_CLEAR, "", max(moved.clip(0).sum(), -moved.clip(None, 0).sum()))]
    # Of two categories, either says it all.
    return [max(changes, key=lambda change: (change.words.startswith("new"), change.size))]


def _one_sided(tally: Contingency, labels: Any, word: str) -> Change:
    """The values that only y has ("new"), or only x ("lost")."""
    own, other, rows = (tally.y, tally.x, tally.n) if word == "new" else (tally.x, tally.y, tally.m)
    alone, counts = (other == 0) & (own > 0), own + other
    if not alone.any():
        return _NOTHING
    # Rare values fall on one side by chance, and only the rows beyond that count.
    chance = (rows / (tally.m + tally.n)) ** counts
    expected, variance = counts @ chance, counts**2 @ (chance * (1 - chance))
    names = listed(labels[alone][np.argsort(-own[alone], kind="stable")], 2)
    change = tally.join([alone]).change(0, f"{word} value{'s' * int(alone.sum() > 1)} {names}")
    surplus = own[alone].sum() - expected
    size = min(change.size, surplus / np.sqrt(variance + 1))
    return Change(size, change.words, surplus / rows)


def _of_dates(column: Column, balance: Balance) -> list[Change]:
    distinct, tally = Contingency.by_value(column.values, balance.weights)
    before, after = (exactly(median, is_date=True) for median in distinct[tally.quantiles(0.5)])
    shift = balance.among(~column.missing).rank_shift(column.values[~column.missing])
    return [Change(abs(shift), f"median {before} → {after}"), _moved(tally)]


def _of_numbers(column: Column, balance: Balance) -> list[Change]:
    """The centre and the spread, and any change in some rows that those two do not explain."""
    distinct, tally = Contingency.by_value(column.values, balance.weights)
    present = column.values[~column.missing], balance.among(~column.missing)
    broad = _centre_and_spread(*present, distinct, tally)
    plain = max(change.size for change in broad)
    local = max(
        _spike(distinct, tally, plain), _precision(distinct, tally), _tail(distinct, tally, plain)
    )
    if local.size < _CLEAR:
        return [*broad, _moved(tally)]
    # A few odd rows move the centre and the spread a little too, which is no news.
    return [local, *(c for c in broad if c.size > 0.8 * local.size), _moved(tally)]


def _centre_and_spread(
    values: Floats, balance: Balance, distinct: Floats, tally: Contingency
) -> list[Change]:
    low, middle, high = (distinct[tally.quantiles(share)] for share in (0.1, 0.5, 0.9))
    medians, means = (middle + distinct[tally.quantiles(0.5, "left")]) / 2, balance.means(values)
    word, centres = "median", medians if np.isfinite(medians).all() else middle
    shift = balance.rank_shift(values)
    # A median may fall between two strata, where it says little of the change within them.
    if np.isfinite(means).all() and (balance.strata.any() or centres[0] == centres[1]):
        word, centres = "mean", means
    changes = [Change(abs(shift), "{} {} → {}".format(word, *apart(*centres)))]
    if low[0] != low[1] or high[0] != high[1]:
        words = "middle 80% from [{}, {}] to [{}, {}]".format(
            *apart(low[0], high[0], low[1], high[1])
        )
        # The centre is the more familiar figure, so the spread must stand out to replace it.
        own = (centres if balance.strata.any() else middle)[(balance.weights < 0) * 1]
        distances = np.nan_to_num(np.abs(values - own))
        changes.append(Change(0.8 * abs(balance.rank_shift(distances)), words))
    return changes


def _spike(distinct: Floats, tally: Contingency, plain: float) -> Change:
    """The value whose share changed most, if it stands out from its neighbours or from `plain`."""
    if len(distinct) < 3 or not (repeated := int((tally.x + tally.y > 4).sum())):
        return _NOTHING
    at = tally.sizes.argmax()
    word = "spike at" if len(distinct) > _FEW_VALUES else "value" if tally.x[at] else "new value"
    change = tally.change(at, f"{word} {exactly(distinct[at])}:", repeated)
    counts = tally.y if tally.gains[at] > 0 else tally.x
    neighbours = np.r_[counts[max(at - 5, 0) : at], counts[at + 1 : at + 6]]
    towers = counts[at] > 4 * neighbours.max() and is_concentrated(
        tally.x[at] / tally.m, tally.y[at] / tally.n
    )
    return change if towers or change.size > plain else _NOTHING


def _precision(distinct: Floats, tally: Contingency) -> Change:
    """The round step whose multiples gained or lost most rows."""
    if (tally.x + tally.y).max() == 1 or not (found := grids(distinct)):
        return _NOTHING
    # One common value, such as zero, lies on every grid and must not speak for them.
    others = np.arange(len(distinct)) != tally.sizes.argmax()
    # Values kept to a fixed number of digits are rounder from each power of ten on, so only
    # values of one magnitude are compared.
    magnitudes = np.floor(np.log10(np.abs(distinct).clip(1e-300, 1e300)))
    strata = [others & (magnitudes == magnitude) for magnitude in np.unique(magnitudes)]
    sizes = np.array([_within_strata(tally, on, strata) for _, on in found])
    step, on = found[sizes.argmax()]
    joined = tally.join([on])
    word = "lost" if joined.gains[0] > 0 else "gained"
    # Rounding makes values repeat more often, which a change of units does not.
    in_x, in_y = (c @ (c - 1.0) / max(c.sum(), 1) ** 2 for c in (tally.x, tally.y))
    if (in_y - in_x) * joined.gains[0] <= 0:
        return _NOTHING
    change = joined.change(0, f"{word} precision: multiples of {step:,g} in", len(found))
    return change if sizes.max() >= 0.6 * change.size else _NOTHING


def _within_strata(tally: Contingency, inside: NDArray[np.bool_], strata: list[Any]) -> float:
    """The standard errors by which a region's share changed within strata (Mantel and Haenszel)."""
    whole, part = tally.join(strata), tally.join(inside & np.array(strata))
    rows = np.maximum(whole.x + whole.y, 1)
    share, in_y = (part.x + part.y) / rows, whole.y / rows
    variance = rows @ (share * (1 - share) * in_y * (1 - in_y))
    return float(abs(part.y.sum() - whole.y @ share) / np.sqrt(variance + 1e-12))


def _tail(distinct: Floats, tally: Contingency, plain: float) -> Change:
    """The tail whose share changed most, if a `plain` shift or stretch does not explain it."""
    if len(distinct) < 3:
        return _NOTHING
    ends = tally.ends()
    at = np.where(ends.x + ends.y <= _TAIL * (tally.m + tally.n), ends.sizes, -1).argmax()
    if ends.sizes[at] < _CLEAR:
        return _NOTHING
    is_upper, cut = divmod(at, len(distinct) - 1)
    bound = beyond(distinct[cut], distinct[cut + 1], bool(is_upper))
    change = ends.change(at, f"tail {bound}:", looks=len(distinct))
    is_tail = ends.x[at] + ends.y[at] <= _TAIL * (tally.m + tally.n)
    is_spike = tally.sizes.max() > 0.9 * ends.sizes[at]
    return change if is_tail and not is_spike and change.size > 0.8 * plain else _NOTHING


def _moved(tally: Contingency) -> Change:
    """The share that most clearly moved into or out of an end of the range. It has no words."""
    ends = tally.ends()
    clear = (ends.sizes >= _CLEAR + 1) & is_concentrated(ends.x / ends.m, ends.y / ends.n)
    if not clear.any():
        return _NOTHING
    return Change(_CLEAR, "", float(abs(ends.gains[(ends.sizes * clear).argmax()])))


def _of_vectors(column: Column, balance: Balance) -> list[Change]:
    values, balance = column.values[~column.missing], balance.among(~column.missing)
    size = np.abs(values[np.isfinite(values)]).max(initial=0) or 1.0
    values = np.nan_to_num(values / size, posinf=1, neginf=-1)
    centres = balance.means(values)
    squares = ((values - centres[(balance.weights < 0) * 1]) ** 2).sum(axis=1)
    before, after = apart(*size * np.sqrt(balance.means(squares)))
    moved = size * np.linalg.norm(centres[0] - centres[1])
    return [Change(_CLEAR, f"centre moved by {moved:.3g}, spread {before} → {after}")]


def _of_prose(column: Column, balance: Balance) -> list[Change]:
    """The texts' length, and the words that gained and lost most."""
    sides = (np.flatnonzero(~column.missing & (sign * balance.weights > 0)) for sign in (1, -1))
    rows = np.concatenate([own[:: 2 * len(own) // _MOST_TEXTS + 1] for own in sides])
    texts, balance = column.values[rows], balance.among(rows)
    lengths = np.array([len(text) for text in texts], float)
    distinct, tally = Contingency.by_value(lengths, balance.weights)
    words = "median length {} → {} characters".format(*apart(*distinct[tally.quantiles(0.5)]))
    changes = [Change(abs(balance.rank_shift(lengths)), words)]
    uses = pd.Series([[*{*re.findall(r"\w+", text)}] for text in texts]).explode().dropna()
    if len(uses):
        codes, vocabulary = pd.factorize(uses, sort=True)
        weights = balance.weights[uses.index]
        x, y = (np.bincount(codes, (w * weights).clip(0)).round(6) for w in (tally.m, -tally.n))
        tally, looks = tally._replace(x=x, y=y), int((x + y > 4).sum()) + 1
        signed = np.sign(tally.gains) * tally.sizes
        for at in dict.fromkeys([signed.argmax(), signed.argmin()]):
            changes.append(tally.change(at, f"texts with {quoted(vocabulary[at])}", looks))
    return changes
