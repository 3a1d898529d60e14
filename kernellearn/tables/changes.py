"""A few words on how one column changed, and in what share of the rows."""

import re
from typing import Any

import numpy as np
import pandas as pd

from kernellearn.columns.column import Column
from kernellearn.columns.sentinels import without_codes
from kernellearn.inference.wording import apart, beyond, exactly
from kernellearn.messages import listed, quoted
from kernellearn.samples import Floats
from kernellearn.tables.counts import NOTHING, Balance, Change, Contingency
from kernellearn.tables.rounding import precision_change

# A change is clear from this many standard errors on.
_CLEAR = 3.0
# A tail holds at most this share of the pooled rows.
_TAIL = 0.1
_FEW_VALUES, _MOST_TEXTS = 20, 10_000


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


def describe_centre(column: Column, balance: Balance) -> tuple[str, float]:
    """As `describe`, but of a column of finite numbers only the means, which takes no search."""
    if column.kind != "number" or not np.isfinite(without_codes(column.values)[0]).all():
        return describe(column, balance)
    return "mean {} → {}".format(*apart(*balance.means(column.values))), 0.0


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
        return NOTHING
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
    spike = _spike(distinct, tally, abs(shift), are_dates=True).discounted(tally.dispersion())
    median = Change(abs(shift), f"median {before} → {after}")
    return [median, _moved(tally), spike if spike.size >= _CLEAR else NOTHING]


def _of_numbers(column: Column, balance: Balance) -> list[Change]:
    """The centre and the spread, and any change in some rows that those two do not explain."""
    distinct, tally = Contingency.by_value(column.values, balance.weights)
    present = column.values[~column.missing], balance.among(~column.missing)
    broad = _centre_and_spread(*present, distinct, tally)
    plain = max(change.size for change in broad)
    rounding, dispersion = precision_change(distinct, tally), tally.dispersion()
    odd = max(_spike(distinct, tally, plain), _tail(distinct, tally, plain))
    if rounding.size < _CLEAR:
        # Among copies of a few rows, any value or tail may stand out by chance.
        odd, *broad = (change.discounted(dispersion) for change in (odd, *broad))
    moved = _moved(tally, dispersion)
    if (local := max(odd, rounding)).size >= _CLEAR:
        # A few odd rows move the centre and the spread a little too, which is no news.
        return [local, *(c for c in broad if c.size > 0.8 * local.size), moved]
    is_plain = max(broad).size >= _CLEAR
    return [*broad, moved, NOTHING if is_plain else _repetition(*present)]


def _repetition(values: Floats, balance: Balance) -> Change:
    """The share of rows that only repeat a value, if it differs clearly among equally many rows."""
    sides = values[balance.weights > 0], values[balance.weights < 0]
    rows, rng = min(map(len, sides)), np.random.default_rng(0)
    x, y = (rows - len(np.unique(rng.permutation(own)[:rows])) for own in sides)
    change = Contingency(np.array([x]), np.array([y]), rows, rows).change(0, "repeated values")
    return change._replace(share=0.0) if change.size >= _CLEAR + 1 else NOTHING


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


def _spike(distinct: Floats, tally: Contingency, plain: float, are_dates: bool = False) -> Change:
    """The value whose share changed most, if it stands out from its neighbours or from `plain`."""
    if len(distinct) < 3 or not (repeated := int((tally.x + tally.y > 4).sum())):
        return NOTHING
    at = tally.sizes.argmax()
    word = "spike at" if len(distinct) > _FEW_VALUES else "value" if tally.x[at] else "new value"
    change = tally.change(at, f"{word} {exactly(distinct[at], are_dates)}:", repeated)
    counts = tally.y if tally.gains[at] > 0 else tally.x
    neighbours = np.r_[counts[max(at - 5, 0) : at], counts[at + 1 : at + 6]]
    towers = counts[at] > 4 * neighbours.max() and is_concentrated(
        tally.x[at] / tally.m, tally.y[at] / tally.n
    )
    return change if towers or change.size > plain else NOTHING


def _tail(distinct: Floats, tally: Contingency, plain: float) -> Change:
    """The tail whose share changed most, if a `plain` shift or stretch does not explain it."""
    if len(distinct) < 3:
        return NOTHING
    ends = tally.ends()
    at = np.where(ends.x + ends.y <= _TAIL * (tally.m + tally.n), ends.sizes, -1).argmax()
    if ends.sizes[at] < _CLEAR:
        return NOTHING
    is_upper, cut = divmod(at, len(distinct) - 1)
    bound = beyond(distinct[cut], distinct[cut + 1], bool(is_upper))
    change = ends.change(at, f"tail {bound}:", looks=len(distinct))
    is_tail = ends.x[at] + ends.y[at] <= _TAIL * (tally.m + tally.n)
    is_spike = tally.sizes.max() > 0.9 * ends.sizes[at]
    return change if is_tail and not is_spike and change.size > 0.8 * plain else NOTHING


def _moved(tally: Contingency, dispersion: float = 1.0) -> Change:
    """The share that most clearly moved into or out of an end of the range. It has no words."""
    ends = tally.ends()
    clear = (ends.sizes >= (_CLEAR + 1) * dispersion**0.5) & is_concentrated(
        ends.x / ends.m, ends.y / ends.n
    )
    if not clear.any():
        return NOTHING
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
