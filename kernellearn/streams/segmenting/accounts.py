"""Which columns of a history changed at a cut, in words and as a picture."""

from typing import Any

import numpy as np
import pandas as pd

from kernellearn.arrays import Floats, Indices
from kernellearn.inference.wording import apart
from kernellearn.messages import printable, quoted
from kernellearn.resampling.series import critical
from kernellearn.streams.segmenting.cleaning import bridged
from kernellearn.streams.segmenting.history import History
from kernellearn.streams.segmenting.search import block_edges, block_means
from kernellearn.streams.segmenting.segmentation import Segmentation
from kernellearn.tables.changes import describe
from kernellearn.tables.counts import Balance

_MOST_ROWS, _MOST_PAIRED, _MOST_DESCRIBED, _MOST_POINTS = 5000, 200, 2, 1000
_LEVEL = 0.01


def account(
    history: History, found: Segmentation, at: int, bounds: tuple[int, int, int]
) -> tuple[list[str], str]:
    """The columns of one change, clearest first, and its description.

    `bounds` has the first row of the segment before it, of that after it, and of the next.
    """
    start, cut, stop = bounds
    sides = _thinned(start, cut), _thinned(cut, stop)
    before, after = (
        found.ranks[_thinned(*found.edges.searchsorted(b))] for b in (bounds[:2], bounds[1:])
    )
    names = np.array(history.sources, object)[found.owners]
    words: dict[str, str | None] = {}
    for own in found.groups[at]:
        if own.column is None or (name := names[own.column]) in words:
            continue
        words[name], values = None, history.columns[name].values
        if history.columns[name].kind == "number" and own.column == names.tolist().index(name):
            step = own.height and _of_step(values, found.edges, own.height)
            words[name] = step or _of_line(values, *sides)
    singles, pairs = _scores(before, after)
    pairs[names[: len(pairs), None] == names[: len(pairs)]] = 0
    clear = singles > critical(_LEVEL / 4 / len(singles))
    if not words and not clear.any() and pairs.max() > singles.max():
        pair = np.unravel_index(pairs.argmax(), pairs.shape)
        order = np.argsort(-pairs.max(axis=0))
        tied = order[pairs.max(axis=0)[order] > critical(_LEVEL / pairs.size)]
        with np.errstate(invalid="ignore"):
            old, new = (np.nan_to_num(np.corrcoef(own[:, pair].T)[0, 1]) for own in (before, after))
        first, second = (quoted(name) for name in names[[*pair]])
        description = f"correlation of {first} and {second} {old:.2f} → {new:.2f}"
        return [*dict.fromkeys(names[[*pair, *tied]])], description
    order = np.argsort(-singles, kind="stable")
    for name in names[order[: max(clear.sum(), not words)]]:
        words.setdefault(name, None)
    rows = np.concatenate(sides)
    weights = np.repeat([1 / len(sides[0]), -1 / len(sides[1])], [*map(len, sides)])
    balance = Balance(weights, np.zeros(len(rows), np.intp))
    described = [
        f"{_called(name)}: {own or describe(history.columns[name].take(rows), balance)[0]}"
        for name, own in [*words.items()][:_MOST_DESCRIBED]
    ]
    more = len(words) - len(described)
    return [*words], "; ".join(described) + f"; and {more:,} more" * bool(more)


def _called(name: str) -> str:
    return "column " * name.isdecimal() + printable(name, 40)


def _thinned(start: int, stop: int) -> Any:
    return np.arange(start, stop, 1 + (stop - start) // _MOST_ROWS)


def _scores(before: Floats, after: Floats) -> tuple[Floats, Floats]:
    """In standard errors, how far each column's level or spread moved, and each pair's product."""
    both = np.vstack([before, after]).astype(float)
    contrast = np.repeat([-1 / len(before), 1 / len(after)], [len(before), len(after)])
    contrast /= np.linalg.norm(contrast)
    centred = np.vstack([before - before.mean(axis=0), after - after.mean(axis=0)])
    singles = [np.abs(contrast @ own) / (own.std(axis=0) + 1e-6) for own in (both, np.abs(centred))]
    some = centred[:, :_MOST_PAIRED].astype(float)
    spreads = np.sqrt(some.T**2 @ some**2 / len(some)) + 1e-6
    return np.maximum(*singles), np.abs(some.T * contrast @ some) / spreads


def _of_step(values: Floats, edges: Indices, height: float) -> str:
    """A step as it was fitted, which is net of any trend and seasons."""
    size = np.abs(values[np.isfinite(values)]).max()
    step = height * size * block_means(bridged(values), edges).std()
    return f"a step {'up' if step > 0 else 'down'} of {apart(abs(step), digits=2)[0]}"


def _of_line(values: Floats, *sides: Any) -> str | None:
    """The change from the line through one side to that through the other."""
    cut, levels, slopes = sides[1][0], [], []
    for side in sides:
        if len(rows := side[np.isfinite(values[side])]) < 3 or np.abs(values[rows]).max() > 1e150:
            return None
        slope, level = np.polyfit(rows - cut, values[rows], 1)
        # A slope is worth a word only if it accounts for much of its side's spread.
        is_flat = abs(slope) * rows.std() <= 0.5 * values[rows].std() + 1e-12 * abs(level)
        levels.append(values[rows].mean() if is_flat else level)
        slopes.append(0.0 if is_flat else slope)
    jump, turn = abs(np.diff(levels)[0]), abs(np.diff(slopes)[0]) * min(map(np.ptp, sides)) / 2
    parts = ["level {} → {}".format(*apart(*levels))] * bool(jump >= turn / 2)
    parts += ["slope {} → {} a row".format(*apart(*slopes, digits=2))] * bool(turn > jump / 2)
    return ", ".join(parts)


def pictured(
    history: History, name: str, positions: list[int]
) -> tuple[Any, Floats, list[int], str]:
    """A column to draw: places, values, where among them the cuts are, and what they show."""
    column, what = history.columns[name], ""
    if column.kind == "category" and not column.missing.all():
        # The label whose share differs most between the segments.
        segments = np.searchsorted(positions, np.arange(len(column.values)), "right")
        common = pd.Series(column.values).value_counts().index[:24]
        shares = [np.bincount(segments, column.values == c) / np.bincount(segments) for c in common]
        label = common[int(np.ptp(shares, axis=1).argmax())]
        values, what, most = 1.0 * (column.values == label), f", share of {quoted(label)}", 100
    else:
        values, most = history.values[:, history.sources.index(name)], _MOST_POINTS
        values = column.values if column.kind in ("number", "boolean") else values
        what = {"text": ", log of the length", "embedding": ", first entry"}.get(column.kind, "")
    edges = np.union1d(block_edges(len(values), most), positions).astype(int)
    is_known = np.isfinite(values)
    known = block_means(1.0 * is_known, edges)
    means = block_means(np.where(is_known, values, 0), edges) / np.where(known, known, np.nan)
    places = edges[:-1] if history.times is None else history.times.values[edges[:-1]]
    if history.times and history.times.kind == "date":
        places = places.astype("datetime64[s]")
    what += f", by {np.diff(edges).max():,} rows" * (len(means) < len(values))
    return places, means, edges.searchsorted(positions).tolist(), what
