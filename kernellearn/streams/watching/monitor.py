"""`Monitor`: is today's batch an ordinary one?"""

import threading
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from kernellearn import arguments, plots
from kernellearn.columns.column import Column
from kernellearn.columns.hints import Hints, Missing, Types
from kernellearn.columns.schema import Names, TablePool
from kernellearn.messages import counted, printable, quoted
from kernellearn.streams.watching.batches import Batch, BatchReader, runs
from kernellearn.streams.watching.check import Alarm, Check, Symptom
from kernellearn.streams.watching.ordinary import Ordinary, Recent
from kernellearn.streams.watching.symptoms import Diagnosis, caption, new_labels, traces

# Threads take turns at checking. The lock is not the monitor's own, which must stay plain data.
_TURNS = threading.RLock()
_MOST_PICTURED = 5


@dataclass(frozen=True, eq=False)
class MonitorState:
    """All that a check changes. It is replaced as a whole, so that an interrupt leaves it sound.

    Attributes:
        reference: Its columns, for as long as the batches' length is not known.
        seen: The check that each digest since the last reset belongs to.
        pictured: The channel that shows each column of the alarm.
    """

    notes: tuple[str, ...]
    reference: dict[str, Column] | None = None
    ordinary: Ordinary | None = None
    recent: Recent | None = None
    history: tuple[Check, ...] = ()
    seen: dict[str, int] = field(default_factory=dict)
    alarm: Alarm | None = None
    pictured: dict[str, int] = field(default_factory=dict)


class Monitor:
    """Checks batch after batch against a reference, within a budget for false alarms.

    It learns from the reference's own batches how ordinary ones vary, weekdays and seasons
    included, and adds up evidence until a change stands out. `kl.save` stores it.

    Args:
        reference: Ordinary batches, as one table of any kind that `compare` takes.
        batches: The column that says which batch a row is in, or a batch's number of rows. None
            takes runs as long as the first batch that is checked.
        alpha: The chance of any false alarm in `horizon` checks.
        horizon: A number of checks. Later ones go on at the same rate of false alarms.
        time: The column of dates that gives weekdays and seasons. By default it is the one that
            advances with the batches.
        ignore: Columns not to watch.
        only: The columns to watch.
        types: As in `compare`.
        missing: As in `compare`.
        dayfirst: As in `compare`.

    Raises:
        InputError: If the reference cannot be read, or is too short. The message gives the length
            that is needed.
    """

    def __init__(
        self,
        reference: Any,
        *,
        batches: str | int | None = None,
        alpha: float = 0.05,
        horizon: int = 100,
        time: str | int | None = None,
        ignore: Names = (),
        only: Names | None = None,
        types: Types = None,
        missing: Missing = (),
        dayfirst: bool | None = None,
    ) -> None:
        self.alpha = arguments.probability("alpha", alpha)
        self.horizon = arguments.integer("horizon", horizon)
        marker = batches if isinstance(batches, str) else None
        length = None if marker or batches is None else arguments.integer("batches", batches)
        pool = TablePool([("the reference", reference)], Hints.of(types, missing, dayfirst))
        self._reader, columns, notes = BatchReader.of(pool, marker, time, ignore, only)
        self._progress = MonitorState((*notes,), columns)
        if batches is not None:
            self._progress = self._learned(self._progress, length)

    @property
    def history(self) -> list[Check]:
        """The result of every check, in order."""
        return [*self._progress.history]

    @property
    def notes_(self) -> list[str]:
        """What was guessed about the reference, and which columns are watched only for blanks."""
        return [*self._progress.notes]

    @property
    def columns_(self) -> dict[Hashable, str]:
        """Each column's kind: number, category, text, date, id or embedding."""
        return self._reader.schema.kinds

    def __repr__(self) -> str:
        state = "alarm" if self._progress.alarm else "quiet"
        columns, checks = len(self._reader.watched), len(self._progress.history)
        return (
            f"<Monitor of {counted(columns, 'column')}: {state} after {counted(checks, 'check')}>"
        )

    def check(self, batch: Any) -> Check:
        """Add a batch to the evidence, and say whether an alarm is on.

        A batch that was checked before returns its earlier result. A table with several values in
        the column of `batches` is checked one value at a time, and the last result is returned.

        Raises:
            InputError: If the batch cannot be read. The monitor then stays as it was.
        """
        return self._check(self._reader.read(batch))

    def _check(self, parts: list[Batch]) -> Check:
        with _TURNS:
            progress = self._progress
            for part in parts:
                progress, result = self._checked(progress, part)
            self._progress = progress
        if len(parts) > 1:
            note = f"The table held {len(parts):,} batches, which were checked in turn."
            # The last batch may be a repeat, whose old result must not hide what the others did.
            result = progress.history[-1] if progress.alarm else result
            return replace(result, _notes=(*result._notes, note))
        return result

    def reset(self) -> None:
        """End the alarm, and forget the evidence. The reference and the history stay.

        If the change is there to stay, start a new monitor on the new data instead.
        """
        with _TURNS:
            progress, recent = self._progress, self._progress.recent
            if recent:
                # The faulty batches must not foretell the next, and nothing else is known of it.
                recent = recent._replace(checks=0, deviation=np.full_like(recent.deviation, np.nan))
            self._progress = replace(progress, recent=recent, seen={}, alarm=None, pictured={})

    def plot(self, *, window: bool = True) -> "plots.Figure":
        """The evidence at each check, and the recent course of each column of an alarm.

        Args:
            window: Whether pyplot manages the figure, so that `show()` and notebooks display it.
        """
        return plots.stack([panel for panel, _ in self._panels()], window=window)

    def _panels(self) -> list[tuple[plots.Panel, str]]:
        """Each picture, with its caption."""
        progress = self._progress
        checks, ordinary, recent = progress.history, progress.ordinary, progress.recent
        starts = sorted({check.start for check in checks if check.start is not None})
        times = [check.time for check in checks]
        timeline = partial(
            plots.evidence_by_check,
            [check.evidence for check in checks],
            [check.alarm for check in checks],
            starts,
            times,
        )
        panels: list[tuple[plots.Panel, str]] = [
            (timeline, "The strongest sign of a change at each check. Above 1 it is an alarm.")
        ]
        if not (progress.alarm and ordinary and recent):
            return panels
        words = {symptom.columns[0]: symptom.description for symptom in progress.alarm.columns}
        for name, at in [*progress.pictured.items()][:_MOST_PICTURED]:
            channel = ordinary.channels.watched[at]
            what = caption(channel, ordinary.channels.gauges[channel.columns[0]])
            expected, readings = traces(ordinary, recent, at)
            numbers = np.arange(len(checks) - len(readings), len(checks))
            title, start = f"{printable(name, 40)}: {what}", progress.alarm.start
            course = partial(plots.course, numbers, readings, expected, start, times, title)
            panels.append((course, f"{name}: {words[name]}"))
        return panels

    def _learned(self, progress: MonitorState, length: int | None) -> MonitorState:
        """With what the reference teaches in place of its rows."""
        columns = progress.reference or {}
        rows = len(columns[self._reader.watched[0]].values)
        batches = runs(rows, length) if length else self._reader.split(columns)
        ordinary, recent, notes = Ordinary.of(
            self._reader, columns, batches, self.alpha, self.horizon
        )
        notes, gauges = [*progress.notes, *notes], ordinary.channels.gauges
        self._reader = self._reader.knowing({g.name: g.labels.known for g in gauges if g.labels})
        return replace(progress, notes=(*notes,), reference=None, ordinary=ordinary, recent=recent)

    def _checked(self, progress: MonitorState, batch: Batch) -> tuple[MonitorState, Check]:
        number = len(progress.history)
        if batch.digest in progress.seen:
            earlier = progress.history[progress.seen[batch.digest]]
            note = f"This batch was checked before, as check {earlier.number}, and counts once."
            note += " An alarm has been raised since." * (bool(progress.alarm) > earlier.alarm)
            return progress, replace(earlier, _notes=(*earlier._notes, note))
        if batch.size:
            progress = progress if progress.ordinary else self._learned(progress, batch.size)
            progress, check = self._weighed(progress, batch)
        else:
            recent = progress.recent.skipping() if progress.recent else None
            alarm = progress.alarm or Alarm(number, number, None)
            alarm = alarm.including(_broken(batch.faults), [])
            progress = replace(progress, recent=recent, alarm=alarm)
            check = Check(number, None, 0, 1.0, alarm, (*batch.notes,))
        seen = progress.seen | {batch.digest: number}
        return replace(progress, history=(*progress.history, check), seen=seen), check

    def _weighed(self, progress: MonitorState, batch: Batch) -> tuple[MonitorState, Check]:
        ordinary, number = progress.ordinary, len(progress.history)
        assert ordinary
        assert progress.recent
        emptied = "emptied", "emptied: every value is missing"
        faults = dict.fromkeys(ordinary.emptied(batch.columns), emptied) | batch.faults
        recent = ordinary.advance(progress.recent, batch.columns, number, is_whole=not faults)
        evidence = ordinary.evidence(recent, batch.size)
        time = ordinary.dated(recent.time)
        progress = replace(progress, recent=recent)
        if faults or evidence.max() > 1:
            diagnosis = Diagnosis(ordinary, recent, batch.columns, evidence, self.alpha)
            progress = _alarmed(progress, diagnosis, _broken(faults), time)
        notes = (*batch.notes, *_remarks(ordinary, batch, progress.alarm, time))
        strongest = round(max(float(evidence.max()), bool(faults)), 3)
        return progress, Check(number, time, batch.size, strongest, progress.alarm, notes)


def _broken(faults: Mapping[str, tuple[str, str]]) -> list[Symptom]:
    return [Symptom((name,), kind, words, 0.0) for name, (kind, words) in faults.items()]


def _alarmed(
    progress: MonitorState, diagnosis: Diagnosis, broken: list[Symptom], time: str | None
) -> MonitorState:
    """With an alarm raised, or with further symptoms added to the one that is on."""
    number, channels = len(progress.history), diagnosis.by_column()
    if not (alarm := progress.alarm):
        start = number if broken else number + 1 - diagnosis.duration(next(iter(channels.values())))
        alarm = Alarm(number, start, time if start == number else progress.history[start].time)
    # A column keeps its first account, unless it has since been lost, emptied or retyped.
    named = {symptom.columns[0] for symptom in (*alarm.columns, *broken)}
    channels = {name: at for name, at in channels.items() if name not in named}
    fresh = [diagnosis.symptom(at)._replace(columns=(name,)) for name, at in channels.items()]
    alarm = alarm.including(broken + fresh, diagnosis.subsets())
    return replace(progress, alarm=alarm, pictured=progress.pictured | channels)


def _remarks(
    ordinary: Ordinary, batch: Batch, alarm: Alarm | None, time: str | None
) -> Iterable[str]:
    """What is odd about a batch, but no alarm."""
    fewest, most = ordinary.sizes
    if not fewest / 2 <= batch.size <= 2 * most:
        span = f"{fewest:,} to " * (fewest < most) + f"{most:,}"
        yield f"The batch has {counted(batch.size, 'row')}, and those of the reference had {span}."
    if ordinary.clock and batch.columns[ordinary.clock].missing.all():
        yield f"The batch has no dates in {quoted(ordinary.clock)}, and was taken for {time}."
    named = {symptom.columns[0] for symptom in alarm.columns} if alarm else set()
    for gauge in ordinary.channels.gauges:
        is_closed = gauge.labels and not gauge.labels.is_open and gauge.name not in named
        if is_closed and (labels := new_labels(gauge, batch.columns[gauge.name])):
            yield f"Column {quoted(gauge.name)} has a new category: {', '.join(labels)}."
