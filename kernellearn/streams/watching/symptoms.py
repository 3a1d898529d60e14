"""Which columns an alarm is about, and what happened to each, in words."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from kernellearn.arrays import Floats
from kernellearn.columns.column import Column
from kernellearn.inference.wording import apart, exactly, percentages
from kernellearn.messages import listed, printable, quoted
from kernellearn.streams.watching.baseline import WANDERS
from kernellearn.streams.watching.channels import Channel
from kernellearn.streams.watching.check import Symptom
from kernellearn.streams.watching.gauges import NEW, Gauge
from kernellearn.streams.watching.ordinary import Ordinary, Recent

_JOINT = ("relation", "pair")
# A stuck sensor or a new category moves other readings too, and is the better account of them.
_CAUSES = ("blank", "new", "repeats")
_FEWEST_STUCK, _MOST_SUBSETS = 4, 10
_PUBLIC_KINDS = {
    "blank": "missing", "new": "new category", "unfamiliar": "new category", "skew": "shape",
    "peak": "shape", "pair": "relation",
}  # fmt: skip


@dataclass(frozen=True)
class Diagnosis:
    """The channels that have passed their limits.

    Attributes:
        columns: Those of the last batch.
        evidence: Each channel's, as a share of its limit.
    """

    ordinary: Ordinary
    recent: Recent
    columns: Mapping[str, Column]
    evidence: Floats
    alpha: float

    def duration(self, channel: int) -> int:
        """For how many batches a channel has been off."""
        return self.ordinary.baseline.duration(self.recent.evidence, channel)

    def by_column(self) -> dict[str, int]:
        """The channel that tells most of each column, the likeliest culprit first.

        A column that changed by itself comes before one that only lost its tie to others. Among
        those, the culprit is in more broken relations than any of its partners.
        """
        watched, gauges = self.ordinary.channels.watched, self.ordinary.channels.gauges
        own, blame = defaultdict(list), defaultdict[int, float](float)
        for at in self._over():
            channel = watched[at]
            for column in channel.columns[: 1 if channel.kind == "relation" else None]:
                own[column].append(at)
                blame[column] += self.evidence[at] ** 2
        best = {
            column: min(
                ats, key=lambda at: (watched[at].kind in _JOINT, not self._is_cause(at, ats))
            )
            for column, ats in own.items()
        }
        order = sorted(best, key=lambda c: (watched[best[c]].kind in _JOINT, -blame[c]))
        return {gauges[column].name: best[column] for column in order}

    def subsets(self) -> list[Symptom]:
        """The changed relations. That of a pair is told by its correlation, if that shows it."""
        watched = self.ordinary.channels.watched
        joint = [at for at in self._over() if watched[at].kind in _JOINT][: 2 * _MOST_SUBSETS]
        found: dict[frozenset[int], int] = {}
        for at in joint:
            key = frozenset(watched[at].columns)
            if key not in found or (watched[at].kind, watched[found[key]].kind) == _JOINT[::-1]:
                found[key] = at
        return [self.symptom(at) for at in found.values()][:_MOST_SUBSETS]

    def symptom(self, at: int) -> Symptom:
        """A channel's change from what was expected, over the batches for which it has been off."""
        channel, count = self.ordinary.channels.watched[at], self.duration(at)
        gauges = [self.ordinary.channels.gauges[column] for column in channel.columns]
        courses = traces(self.ordinary, self.recent, at)
        (expected, readings), last = (own[-count:] for own in courses), courses[1][-count - 1]
        is_read = ~np.isnan(readings) | np.isnan(readings).all()
        before, after = float(expected[is_read].mean()), float(readings[is_read].mean())
        # What surprises in a channel that wanders may be a jump back to its usual place.
        wanders = self.ordinary.baseline.carries[at] > WANDERS
        if wanders and abs(after - last) > 3 * abs(after - before):
            before = float(last)
        kind, words = _PUBLIC_KINDS.get(channel.kind, channel.kind), None
        column = self.columns[gauges[0].name]
        if channel.kind in _JOINT:
            words = _of_relation(channel, gauges, before, after)
        elif channel.kind in ("new", "unfamiliar"):
            words = _of_new(gauges[0], column, before, after)
        elif stuck := _stuck(channel, gauges[0], column, before, after):
            kind, words = "stuck", stuck
        words = words or _of_column(channel, gauges[0], before, after)
        pvalue = self.alpha * self.ordinary.baseline.rarity(self.evidence)[at]
        return Symptom((*(g.name for g in gauges),), kind, words, float(f"{pvalue:.2g}"))

    def _over(self) -> list[int]:
        over = np.flatnonzero(self.evidence > 1)
        return [int(at) for at in over[np.argsort(-self.evidence[over], kind="stable")]]

    def _is_cause(self, at: int, among: list[int]) -> bool:
        is_clear = self.evidence[at] > 0.6 * self.evidence[among[0]]
        return bool(is_clear and self.ordinary.channels.watched[at].kind in _CAUSES)


def traces(ordinary: Ordinary, recent: Recent, at: int) -> tuple[Floats, Floats]:
    """A channel's expected and actual readings over the recent batches, in the column's units."""
    channel = ordinary.channels.watched[at]
    both = np.array([ordinary.expected(recent.calendar)[:, at], recent.readings[:, at]])
    if channel.kind == "level":
        both = ordinary.channels.gauges[channel.columns[0]].scales[channel.parts[0]].value_at(both)
    elif channel.kind not in (*_JOINT, "spread", "skew", "peak"):
        both = both.clip(0, 1)
    return both[0], both[1]


def new_labels(gauge: Gauge, column: Column) -> list[str]:
    """A batch's labels that the reference did not have, the commonest first."""
    fresh = column.values[gauge.labels(column) == NEW] if gauge.labels else column.values[:0]
    return [_spelled(gauge, label) for label, _ in Counter(fresh.tolist()).most_common(3)]


def caption(channel: Channel, gauge: Gauge) -> str:
    """What a channel's readings are."""
    if channel.kind == "share" and gauge.labels:
        return f"share of {_spelled(gauge, gauge.labels.common(channel.parts[0]))}"
    if channel.kind == "level" and gauge.kind != "number":
        return "days from the batch's date" if gauge.kind == "date" else "content"
    return {
        "blank": "missing", "level": "typical value", "repeats": "share of equal pairs of rows",
        "new": "share of new categories", "unfamiliar": "share of new categories",
        "relation": "agreement with its prediction", "pair": "correlation", "peak": "peakedness",
    }.get(channel.kind, channel.kind)  # fmt: skip


def _spelled(gauge: Gauge, label: object) -> str:
    if gauge.kind == "boolean":
        return str(bool(label))
    return quoted(label) if isinstance(label, str) else exactly(float(label))  # type: ignore[arg-type]


def _stuck(
    channel: Channel, gauge: Gauge, column: Column, before: float, after: float
) -> str | None:
    """The value at which a column is stuck, in all rows or in some; None if there is none."""
    if channel.kind == "blank" or column.kind in ("embedding", "text", "date"):
        return None
    counts = Counter(column.values[~column.missing].tolist())
    label, rows = max(counts.items(), key=lambda count: count[1], default=(None, 0))
    if rows < _FEWEST_STUCK:
        return None
    share = rows / counts.total()
    if share == 1:
        return f"stuck at {_spelled(gauge, label)}"
    # Rounding also makes rows equal, but not mostly at one value.
    is_spike = channel.kind == "repeats" and after > before and share**2 > after / 2
    return f"stuck at {_spelled(gauge, label)} in {share:.0%} of the rows" if is_spike else None


def _of_column(channel: Channel, gauge: Gauge, before: float, after: float) -> str:
    what, is_more = caption(channel, gauge), after > before
    if channel.kind in ("blank", "share", "repeats"):
        return "{} {} → {}".format(what, *percentages(before, after))
    if gauge.kind == "text" and channel.parts == (0,) and channel.kind == "level":
        return "typical length {} → {} characters".format(
            *apart(*np.expm1([before, after]), digits=2)
        )
    if len(gauge.scales) > 1:
        return "changed wording" if gauge.kind == "text" else "changed values in its lists"
    if channel.kind == "level":
        return "{} {} → {}".format(what, *apart(before, after))
    if channel.kind == "spread":
        return f"spread {after / max(before, 0.01):.2g} times the usual"
    if channel.kind == "skew":
        return f"changed shape: more skewed towards {'low' if is_more else 'high'} values"
    return (
        f"changed shape: {'more peaked, or longer tails' if is_more else 'flatter, or two peaks'}"
    )


def _of_new(gauge: Gauge, column: Column, before: float, after: float) -> str:
    labels = new_labels(gauge, column)
    noun = "category" if gauge.kind == "category" else "value"
    what = f"new {noun} {', '.join(labels)}" if labels else f"a new {noun}"
    return "{}: {} → {} of the rows".format(what, *percentages(before, after))


def _of_relation(channel: Channel, gauges: list[Gauge], before: float, after: float) -> str:
    change = f"{round(before, 2) + 0:.2f} → {round(after, 2) + 0:.2f}"
    if channel.kind == "relation":
        others = listed(gauge.name for gauge in gauges[1:])
        return f"agreement of {quoted(gauges[0].name)} with its prediction from {others} {change}"
    names = [
        printable(gauge.name, 40) + f" = {_spelled(gauge, gauge.labels.common(part))}"
        if gauge.labels and not gauge.scales
        else quoted(gauge.name)
        for gauge, part in zip(gauges, channel.parts, strict=True)
    ]
    return f"correlation of {names[0]} and {names[1]} {change}"
