"""A few words on how one column changed, and in what share of the rows."""

import re
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernellearn.io.table import Column
from kernellearn.messages import listed, quoted
from kernellearn.samples import Floats
from kernellearn.tables.phrases import above, apart, below, day, percentages
from kernellearn.tables.precision import grids

# A change is clear from this many standard errors on.
_CLEAR = 3.0
# A tail holds at most this share of the pooled rows.
_TAIL = 0.1
_MARKS = np.array([0.1, 0.5, 0.9])
_FEW_VALUES = 20
_MOST_TEXTS = 5000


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


class Tally(NamedTuple):
    """How many rows of x and of y lie in each of some regions, out of `m` and `n`."""

    x: NDArray[Any]
    y: NDArray[Any]
    m: int
    n: int

    @classmethod
    def of(cls, codes: NDArray[Any], m: int, count: int = 2) -> "Tally":
        """A region for each of `count` codes. The first `m` rows are x's."""
        x, y = (np.bincount(side, minlength=count)[:count] for side in (codes[:m], codes[m:]))
        return cls(x, y, m, len(codes) - m)

    def join(self, masks: Any) -> "Tally":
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
        variance = share * (1 - share) * (1 / self.m + 1 / self.n)
        return np.asarray(np.abs(self.gains) / np.sqrt(variance + 1e-300)).round(9)

    def change(self, at: Any, what: str, looks: int = 1) -> Change:
        """The change in one region, which was the best of so many `looks`."""
        before, after = percentages(self.x[at] / self.m, self.y[at] / self.n)
        size = np.sqrt(max(self.sizes[at] ** 2 - 2 * np.log(looks), 0))
        return Change(float(size), f"{what} {before} → {after}", float(abs(self.gains[at])))


def is_concentrated(x: Any, y: Any) -> Any:
    """Whether one share is at least twice the other, which a slight drift of all rows is not."""
    return np.maximum(x, y) >= 2 * np.minimum(x, y)


def describe(column: Column, m: int) -> tuple[str, float]:
    """The clearest changes from the first `m` rows to the rest, and the largest share concerned."""
    absent = column.missing
    changes = [Tally.of(absent, m).change(1, "missing")] if absent.any() else []
    if not absent[:m].all() and not absent[m:].all():
        finders = {"numbers": _of_numbers, "dates": _of_dates, "vectors": _of_vectors}
        changes += (finders | {"free text": _of_prose}).get(column.kind, _of_labels)(column, m)
    first, *others = sorted((c for c in changes if c.words), key=lambda change: -change.size)
    # A second change must be clear, and either half as large or confined to some rows.
    also = [c.words for c in others if c.size >= _CLEAR and (c.share or c.size >= first.size / 2)]
    share = max((change.share for change in changes if change.size >= _CLEAR), default=0.0)
    return "; ".join([first.words, *also[:1]]), share


def category_shares(column: Column, m: int) -> tuple[list[str | None], Floats, Floats]:
    """The categories, None for missing, and their shares in each table; most changed first."""
    codes, labels = pd.factorize(column.as_text().values, sort=True)
    x, y = (np.bincount(c + 1, minlength=len(labels) + 1) / len(c) for c in (codes[:m], codes[m:]))
    order = [at for at in np.argsort(-np.abs(x - y).round(12), kind="stable") if x[at] or y[at]]
    names = [None, *labels]
    return [names[at] for at in order], x[order], y[order]


def _of_labels(column: Column, m: int) -> list[Change]:
    """The category that lost most and the one that gained most, or the new and the lost ones."""
    codes, labels = pd.factorize(column.as_text().values, sort=True)
    tally = Tally.of(np.where(codes < 0, len(labels), codes), m, len(labels))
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


def _one_sided(tally: Tally, labels: Any, word: str) -> Change:
    """The values that only y has ("new"), or only x ("lost")."""
    own, other, rows = (tally.y, tally.x, tally.n) if word == "new" else (tally.x, tally.y, tally.m)
    alone, counts = (other == 0) & (own > 0), own + other
    if not alone.any():
        return Change(0, "")
    # Rare values fall on one side by chance, and only the rows beyond that count.
    chance = (rows / (tally.m + tally.n)) ** counts
    expected, variance = counts @ chance, counts**2 @ (chance * (1 - chance))
    names = listed(labels[alone][np.argsort(-own[alone], kind="stable")], 2)
    change = tally.join([alone]).change(0, f"{word} value{'s' * int(alone.sum() > 1)} {names}")
    surplus = own[alone].sum() - expected
    size = min(change.size, surplus / np.sqrt(variance + 1))
    return Change(size, change.words, surplus / rows)


def _present(column: Column, m: int) -> tuple[Any, Any]:
    return column.values[:m][~column.missing[:m]], column.values[m:][~column.missing[m:]]


def _of_dates(column: Column, m: int) -> list[Change]:
    x, y = _present(column, m)
    before, after = (day(np.quantile(side, 0.5, method="nearest")) for side in (x, y))
    return [
        Change(_rank_shift(x, y), f"median {before} → {after}"),
        _moved(_by_value(column, m)[1]),
    ]


def _of_numbers(column: Column, m: int) -> list[Change]:
    """The centre and the spread, and any change in some rows that those two do not explain."""
    broad, (distinct, tally) = _centre_and_spread(*_present(column, m)), _by_value(column, m)
    plain = max(change.size for change in broad)
    local = max(
        _spike(distinct, tally, plain), _precision(distinct, tally), _tail(distinct, tally, plain)
    )
    if local.size < _CLEAR:
        return [*broad, _moved(tally)]
    # A few odd rows move the centre and the spread a little too, which is no news.
    return [local, *(c for c in broad if c.size > 0.8 * local.size), _moved(tally)]


def _by_value(column: Column, m: int) -> tuple[Floats, Tally]:
    distinct, codes = np.unique(column.values, return_inverse=True)
    # Values that only the rounding of some arithmetic parts, as in 0.1 + 0.2 and 0.3, are one.
    with np.errstate(invalid="ignore", over="ignore"):
        is_new = ~(np.diff(distinct, prepend=np.nan) <= np.minimum(1e-15 * np.abs(distinct), 0.5))
    distinct = distinct[is_new & ~np.isnan(distinct)]
    return distinct, Tally.of(np.cumsum(is_new)[codes] - 1, m, len(distinct))


def _centre_and_spread(x: Floats, y: Floats) -> list[Change]:
    x, y = np.sort(x), np.sort(y)
    low, middle, high = np.transpose(
        [v[np.rint(_MARKS * (len(v) - 1)).astype(int)] for v in (x, y)]
    )
    with np.errstate(invalid="ignore", over="ignore"):
        medians = np.array([(v[len(v) // 2] + v[~(len(v) // 2)]) / 2 for v in (x, y)])
        means = np.array([x.mean(), y.mean()])
        distances = [np.nan_to_num(np.abs(v - c)) for v, c in zip((x, y), middle, strict=True)]
    word, centres = "median", medians if np.isfinite(medians).all() else middle
    if centres[0] == centres[1] and np.isfinite(means).all():
        word, centres = "mean", means
    changes = [Change(_rank_shift(x, y), "{} {} → {}".format(word, *apart(*centres)))]
    if low[0] != low[1] or high[0] != high[1]:
        words = "middle 80% from [{}, {}] to [{}, {}]".format(
            *apart(low[0], high[0], low[1], high[1])
        )
        # The centre is the more familiar figure, so the spread must stand out to replace it.
        changes.append(Change(0.8 * _rank_shift(*distances), words))
    return changes


def _spike(distinct: Floats, tally: Tally, plain: float) -> Change:
    """The value whose share changed most, if it stands out from its neighbours or from `plain`."""
    if len(distinct) < 3 or not (repeated := int((tally.x + tally.y > 4).sum())):
        return Change(0, "")
    at = tally.sizes.argmax()
    value = f"{distinct[at] + 0:,.10g}"
    word = "spike at" if len(distinct) > _FEW_VALUES else "value" if tally.x[at] else "new value"
    change = tally.change(at, f"{word} {value}:", repeated)
    counts = tally.y if tally.gains[at] > 0 else tally.x
    neighbours = np.r_[counts[max(at - 5, 0) : at], counts[at + 1 : at + 6]]
    towers = counts[at] > 4 * neighbours.max() and is_concentrated(
        tally.x[at] / tally.m, tally.y[at] / tally.n
    )
    return change if towers or change.size > plain else Change(0, "")


def _precision(distinct: Floats, tally: Tally) -> Change:
    """The round step whose multiples gained or lost most rows."""
    if (tally.x + tally.y).max() == 1 or not (found := grids(distinct)):
        return Change(0, "")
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
        return Change(0, "")
    change = joined.change(0, f"{word} precision: multiples of {step:,g} in", len(found))
    return change if sizes.max() >= 0.6 * change.size else Change(0, "")


def _within_strata(tally: Tally, inside: NDArray[np.bool_], strata: list[Any]) -> float:
    """The standard errors by which a region's share changed within strata (Mantel and Haenszel)."""
    whole, part = tally.join(strata), tally.join(inside & np.array(strata))
    rows = np.maximum(whole.x + whole.y, 1)
    share, in_y = (part.x + part.y) / rows, whole.y / rows
    variance = rows @ (share * (1 - share) * in_y * (1 - in_y))
    return float(abs(part.y.sum() - whole.y @ share) / np.sqrt(variance + 1e-12))


def _ends(tally: Tally) -> Tally:
    """The rows up to each value but the last, and then those beyond each of these values."""
    x, y = (np.r_[np.cumsum(c)[:-1], c.sum() - np.cumsum(c)[:-1]] for c in (tally.x, tally.y))
    return tally._replace(x=x, y=y)


def _tail(distinct: Floats, tally: Tally, plain: float) -> Change:
    """The tail whose share changed most, if a `plain` shift or stretch does not explain it."""
    if len(distinct) < 3:
        return Change(0, "")
    ends = _ends(tally)
    at = np.where(ends.x + ends.y <= _TAIL * (tally.m + tally.n), ends.sizes, -1).argmax()
    if ends.sizes[at] < _CLEAR:
        return Change(0, "")
    is_upper, cut = divmod(at, len(distinct) - 1)
    bound = (above if is_upper else below)(*distinct[cut : cut + 2])
    change = ends.change(at, f"tail {bound}:", looks=len(distinct))
    is_tail = ends.x[at] + ends.y[at] <= _TAIL * (tally.m + tally.n)
    is_spike = tally.sizes.max() > 0.9 * ends.sizes[at]
    return change if is_tail and not is_spike and change.size > 0.8 * plain else Change(0, "")


def _moved(tally: Tally) -> Change:
    """The share that most clearly moved into or out of an end of the range. It has no words."""
    ends = _ends(tally)
    clear = (ends.sizes >= _CLEAR + 1) & is_concentrated(ends.x / ends.m, ends.y / ends.n)
    if not clear.any():
        return Change(0, "")
    return Change(_CLEAR, "", float(abs(ends.gains[(ends.sizes * clear).argmax()])))


def _of_vectors(column: Column, m: int) -> list[Change]:
    x, y = _present(column, m)
    size = max(np.abs(side[np.isfinite(side)]).max(initial=0) for side in (x, y)) or 1.0
    x, y = (np.nan_to_num(side / size, posinf=1, neginf=-1) for side in (x, y))
    radii = [np.sqrt(side.var(axis=0).sum()) for side in (x, y)]
    moved = np.linalg.norm(x.mean(axis=0) - y.mean(axis=0))
    before, after = apart(*(size * radius for radius in radii))
    return [Change(_CLEAR, f"centre moved by {size * moved:.3g}, spread {before} → {after}")]


def _of_prose(column: Column, m: int) -> list[Change]:
    """The texts' length, and the words that gained and lost most."""
    x, y = (side[:: len(side) // _MOST_TEXTS + 1] for side in _present(column, m))
    lengths = [np.array([len(text) for text in side], float) for side in (x, y)]
    words = "median length {} → {} characters".format(*apart(*map(np.median, lengths)))
    changes = [Change(_rank_shift(*lengths), words)]
    in_x, in_y = (
        Counter(w for text in side for w in {*re.findall(r"\w+", text)}) for side in (x, y)
    )
    if vocabulary := sorted(in_x.keys() | in_y.keys()):
        counts = (np.array([side[word] for word in vocabulary]) for side in (in_x, in_y))
        tally = Tally(next(counts), next(counts), len(x), len(y))
        looks = int((tally.x + tally.y > 4).sum()) + 1
        for at in dict.fromkeys(
            (sign * np.sign(tally.gains) * tally.sizes).argmax() for sign in (1, -1)
        ):
            changes.append(tally.change(at, f"texts with {quoted(vocabulary[at])}", looks))
    return changes


def _rank_shift(x: Floats, y: Floats) -> float:
    """How many standard errors lie between the two samples' mean ranks."""
    both = np.concatenate([np.sort(x), np.sort(y)])
    ordered = np.sort(both)
    ranks = (ordered.searchsorted(both) + ordered.searchsorted(both, "right")) / 2
    error = ranks.std() * np.sqrt(1 / len(x) + 1 / len(y))
    return float(abs(ranks[: len(x)].mean() - ranks[len(x) :].mean()) / error) if error else 0.0
