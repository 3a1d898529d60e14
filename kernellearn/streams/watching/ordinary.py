"""All that the monitor learns from its reference, and the little that it keeps of later batches."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kernellearn.arrays import Floats, Indices
from kernellearn.columns.column import Column
from kernellearn.columns.dates import DAY
from kernellearn.columns.omissions import IDS, omission
from kernellearn.errors import InputError
from kernellearn.inference.wording import exactly
from kernellearn.messages import counted, listed, option
from kernellearn.streams.serials import are_serial
from kernellearn.streams.watching.baseline import WINDOWS, Baseline, Regression, Roles
from kernellearn.streams.watching.batches import BatchReader, relative, taken
from kernellearn.streams.watching.channels import FEWEST_FOR_BOUNDS, Channels
from kernellearn.streams.watching.cycles import Cycles
from kernellearn.streams.watching.gauges import is_discrete

_FEWEST_BATCHES, _SHOWN = 8, 96
# In the budget for false alarms a level counts as this many readings, since most faults move one.
# Pairs of columns are many, so together they count as a fixed part of the number of the others.
_LEVEL_WEIGHT, _PAIRS_SHARE = 6, 0.2
_GROSS, _BY_CHANCE = 1.01, 1e-5
_COUNTER, _OF_BATCH = "they only count up", "they label whole batches"


class Recent(NamedTuple):
    """The last batches, oldest first. At first they are the reference's, so the size is fixed.

    Attributes:
        readings: Batches by channels.
        calendar: Their regressors.
        scores: Their normal scores, of which the last `checks` are evidence.
        deviation: Where each channel stood last, against the calendar.
        time: That of the last batch, in seconds.
    """

    readings: Floats
    calendar: Floats
    scores: Floats
    deviation: Floats
    time: float
    checks: int = 0

    @property
    def evidence(self) -> Floats:
        """The scores of the batches since the start or the last reset."""
        return self.scores[len(self.scores) - self.checks :]

    def then(
        self,
        readings: ArrayLike,
        calendar: Floats,
        scores: ArrayLike,
        deviation: Floats,
        time: float,
    ) -> "Recent":
        """With one more batch, and without the oldest."""

        def moved(table: Floats, latest: ArrayLike) -> Floats:
            table = np.roll(table, -1, axis=0)
            table[-1] = latest
            return table

        tables = moved(self.readings, readings), moved(self.calendar, calendar)
        checks = min(self.checks + 1, len(self.scores))
        return Recent(*tables, moved(self.scores, scores), deviation, time, checks)

    def skipping(self) -> "Recent":
        """With an empty batch, which is evidence of nothing."""
        return self.then(np.nan, self.calendar[-1], 0, self.deviation, self.time)


@dataclass(frozen=True, eq=False)
class Ordinary:
    """What ordinary batches are like.

    Attributes:
        clock: The column that dates the batches, if any does.
        expected: Gives the readings for a batch's calendar, to say what a change is from.
        sizes: The fewest and the most rows in a batch.
    """

    channels: Channels
    baseline: Baseline
    clock: str | None
    cycles: Cycles
    expected: Regression
    sizes: tuple[int, int]

    @classmethod
    def of(
        cls,
        reader: BatchReader,
        columns: Mapping[str, Column],
        batches: Sequence[Indices],
        alpha: float,
        horizon: int,
    ) -> "tuple[Ordinary, Recent, list[str]]":
        """Learn it from the reference, in which each of the `batches` has these rows."""
        _require_length(batches, alpha, horizon)
        sizes = [len(rows) for rows in batches]
        columns, edges = taken(columns, np.concatenate(batches)), np.cumsum([0, *sizes])
        clock, cycles, times = _clock(reader, columns, edges), Cycles(), np.full(len(sizes), np.nan)
        calendar = np.empty((len(sizes), 0))
        if clock:
            stamps = np.split(columns[clock].values, edges[1:-1])
            cycles = Cycles.of(times := np.array([_middle(own) for own in stamps]))
            calendar = np.array([cycles(own) for own in stamps])
            columns = relative(columns, clock, np.repeat(times, sizes))
        columns = {name: columns[name] for name in reader.watched}
        reasons = {name: _opaque(reader, name, columns[name], clock, edges) for name in columns}
        opaque = [name for name, reason in reasons.items() if reason]

        channels, readings, rows = Channels.of(columns, opaque, edges)
        values, roles = channels.steadied(readings, rows, is_own=True), _roles(channels, alpha)
        baseline, scores, deviation = Baseline.of(*values, calendar, roles, horizon)
        expected, _ = Regression.of(
            readings, calendar, np.minimum(np.divide(sizes, np.median(sizes)), 1)
        )
        self = cls(channels, baseline, clock, cycles, expected, (min(sizes), max(sizes)))

        scores = np.resize(scores, (WINDOWS[-1], scores.shape[1])).astype(np.float32)
        readings = np.vstack(
            [np.full((_SHOWN, len(deviation)), np.nan), readings], dtype=np.float32
        )
        calendar = np.vstack([np.zeros((_SHOWN, calendar.shape[1])), calendar])[-_SHOWN:]
        recent = Recent(readings[-_SHOWN:], calendar, scores, deviation, float(times[-1]))
        return self, recent, self._notes(sizes, reasons)

    def _notes(self, sizes: list[int], reasons: Mapping[str, str | None]) -> list[str]:
        fewest, most = self.sizes
        rows = f"{fewest:,} to " * (fewest < most) + counted(most, "row")
        notes = [f"The reference has {len(sizes):,} batches of {rows}."]
        if self.cycles.names:
            cycles = " and the ".join(self.cycles.names)
            notes.append(
                f"The {cycles} will be allowed for, by the dates in {listed([self.clock])}."
            )
        for reason in dict.fromkeys(filter(None, reasons.values())):
            names = listed(name for name, own in reasons.items() if own == reason)
            notes.append(f"Watched only for blanks, as {reason}: {names}.")
        return notes

    def advance(
        self, recent: Recent, columns: Mapping[str, Column], turn: int, *, is_whole: bool
    ) -> Recent:
        """Add a batch to the `recent` ones. Unless it `is_whole`, its relations mean nothing."""
        time, calendar = math.nan, np.empty(0)
        if self.clock:
            stamps = columns[self.clock].values
            if not np.isfinite(stamps).any():
                stamps = np.array([recent.time + self.cycles.step])
            time, calendar = _middle(stamps), self.cycles(stamps)
            columns = relative(columns, self.clock, time)
        readings, rows = self.channels.read(columns, turn)
        if not is_whole:
            readings[[channel.kind == "relation" for channel in self.channels.watched]] = np.nan
        values, rows = self.channels.steadied(readings, rows, is_own=False)
        values[self.channels.distorted(readings)] = np.nan
        scores, deviation = self.baseline.score(values, rows, calendar, recent.deviation)
        return recent.then(readings, calendar, scores, deviation, time)

    def evidence(self, recent: Recent, rows: int) -> Floats:
        """Each channel's evidence, as a share of its limit."""
        evidence, latest = self.baseline.evidence(recent.evidence), recent.readings[-1]
        # Heavy tails excuse almost any single batch, but not one that is out of all bounds.
        if rows >= max(self.sizes[0] / 2, FEWEST_FOR_BOUNDS):
            gross = self.channels.in_other_units(latest)
            evidence[gross] = np.maximum(evidence[gross], _GROSS)
        return evidence

    def emptied(self, columns: Mapping[str, Column]) -> list[str]:
        """The columns that are blank throughout, where that cannot be chance."""
        # The first channels are the columns' blanks.
        shares = zip(self.channels.gauges, self.channels.extremes[1].tolist(), strict=False)
        return [
            gauge.name
            for gauge, share in shares
            if (blanks := columns[gauge.name].missing).all()
            and (0.1 + 0.9 * share) ** len(blanks) < _BY_CHANCE
        ]

    def dated(self, seconds: float) -> str | None:
        """A batch's time in words. That of a daily batch is its day."""
        if math.isnan(seconds):
            return None
        return exactly(seconds // DAY * DAY if self.cycles.step > 0.75 * DAY else seconds, True)


def needed_batches(alpha: float, horizon: int) -> int:
    """The shortest reference for a budget of false alarms.

    Two batches running that lie beyond all of the reference should be about as rare as the budget
    asks. With fewer batches, the promise would rest on the fitted tails alone.
    """
    return max(_FEWEST_BATCHES, min(horizon, math.ceil(math.sqrt(horizon / alpha))))


def _roles(channels: Channels, alpha: float) -> Roles:
    kinds = np.array([channel.kind for channel in channels.watched])
    is_level, is_pair = kinds == "level", kinds == "pair"
    weights = np.where(is_level, _LEVEL_WEIGHT, 1.0)
    weights[is_pair] = min(1, _PAIRS_SHARE * np.sum(~is_pair) / max(is_pair.sum(), 1))
    # If some labels of a column have had a day of their own, such as a worker's shift, any may.
    columns = [channel.columns[0] for channel in channels.watched]
    families = np.where(kinds == "share", columns, len(channels.gauges) + np.arange(len(kinds)))
    codes = np.unique(kinds, return_inverse=True)[1]
    return Roles(codes, families, is_level, alpha * weights / weights.sum())


def _require_length(batches: Sequence[Indices], alpha: float, horizon: int) -> None:
    if len(batches) < (needed := needed_batches(alpha, horizon)):
        size = round(float(np.median([len(rows) for rows in batches])))
        raise InputError(
            f"The reference is too short: a chance of {alpha:g} of a false alarm in {horizon:,} "
            f"checks needs {needed:,} batches, or {needed * size:,} rows in batches of {size:,}, "
            f"and it has {len(batches):,}. Give a longer reference or smaller batches, or lower "
            f"{option('horizon')}."
        )


def _middle(seconds: Floats) -> float:
    known = np.sort(seconds[np.isfinite(seconds)])
    return float(known[len(known) // 2]) if len(known) else math.nan


def _clock(reader: BatchReader, columns: Mapping[str, Column], edges: Indices) -> str | None:
    """The column whose dates advance most tightly with the batches."""
    spreads = {}
    for name in [reader.time] if reader.time else columns:
        if columns[name].kind != "date":
            continue
        parts = [columns[name].values[start:stop] for start, stop in pairwise(edges)]
        middles = np.array([_middle(part) for part in parts])
        spread = np.median([_middle(np.abs(p - m)) for p, m in zip(parts, middles, strict=True)])
        if (np.diff(middles) >= 0).all() and np.ptp(middles) > 0:
            spreads[name] = -1 if name == reader.marker else spread
        elif reader.time:
            raise InputError(
                f"The dates in {listed([name])} do not advance from one batch of the reference to "
                f"the next. Sort it by them, fill them in, or leave {option('time')} out."
            )
    return min(spreads, key=spreads.__getitem__, default=None)


def _opaque(
    reader: BatchReader, name: str, column: Column, clock: str | None, edges: Indices
) -> str | None:
    """Why a column's values are not watched, if they are not. They would all be new by nature."""
    field, values = reader.schema.fields[name], column.values
    if column.kind == "date":
        return "they are dates" if clock in (None, name) else None
    if column.missing.all():
        return "they are empty"
    why = IDS if field.is_id else omission(field, column, [np.arange(len(values))])
    if why and why.reason != "constant":
        return f"they are {why.reason}"
    if are_serial(column):
        return _COUNTER
    if column.kind in ("embedding", "text"):
        return None
    if is_discrete(column) and len(values) >= 5 * len(edges):
        changes = np.flatnonzero(values[1:] != values[:-1]) + 1
        if len(changes) and np.isin(changes, edges).all():
            return _OF_BATCH
    if column.kind == "number":
        lows, highs = (ends.reduceat(values, edges[:-1]) for ends in (np.fmin, np.fmax))
        if (lows[1:] >= highs[:-1]).all() and lows[-1] > lows[0]:
            return _COUNTER
    return None
