"""What `Monitor.check` returns."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

from kernellearn.messages import counted, printable
from kernellearn.tables.result import SCHEMA_VERSION, Record
from kernellearn.tables.summary import Section, Summary

_FIELDS = ("alarm", "start", "start_time", "columns", "subsets", "notes")
_OF_BATCH = ("number", "time", "rows", "evidence")


class Symptom(NamedTuple):
    """What is wrong with one column, or with the relation of several."""

    columns: tuple[str, ...]
    kind: str
    description: str
    pvalue: float


class Alarm(NamedTuple):
    """An alarm, as it stood at one check.

    Attributes:
        raised: The check that raised it.
        start: The check at which the change began.
        time: The date of that check's batch.
    """

    raised: int
    start: int
    time: str | None
    columns: tuple[Symptom, ...] = ()
    subsets: tuple[Symptom, ...] = ()

    def including(self, columns: list[Symptom], subsets: list[Symptom]) -> "Alarm":
        """With these accounts of columns, and with those of the `subsets` that are new."""
        by_name = {each.columns: each for each in (*self.columns, *columns)}
        known = [{*each.columns} for each in self.subsets]
        fresh = (each for each in subsets if {*each.columns} not in known)
        latest = self._replace(columns=(*by_name.values(),), subsets=(*self.subsets, *fresh))
        # Checks share one alarm for as long as it stays the same, and so it is stored only once.
        return self if latest == self else latest


@dataclass(frozen=True, repr=False)
class Check:
    """The monitor's verdict after one batch. `print` it for a report.

    Attributes:
        number: Its place in the monitor's history, from 0.
        time: The batch's date, or None.
        rows: The batch's size.
        evidence: The strongest sign of a change, as a share of what raises an alarm.
    """

    number: int
    time: str | None
    rows: int
    evidence: float
    _alarm: Alarm | None
    _notes: tuple[str, ...]

    @property
    def alarm(self) -> bool:
        """Whether an alarm is on. It stays on until the monitor is reset."""
        return self._alarm is not None

    @property
    def start(self) -> int | None:
        """The `number` of the check at which the change began, or None without an alarm."""
        return self._alarm.start if self._alarm else None

    @property
    def start_time(self) -> str | None:
        """The date of that check's batch, if it has one."""
        return self._alarm.time if self._alarm else None

    @property
    def columns(self) -> list[Record]:
        """The columns that changed, clearest first: `name`, `kind`, `description` and `pvalue`."""
        found = self._alarm.columns if self._alarm else ()
        return [Record(name=each.columns[0], **_details(each)) for each in found]

    @property
    def subsets(self) -> list[Record]:
        """The relations that changed, each with its `columns` in place of a name."""
        found = self._alarm.subsets if self._alarm else ()
        return [Record(columns=[*each.columns], **_details(each)) for each in found]

    @property
    def notes(self) -> list[str]:
        """Every guess, and all that is odd about the batch without being an alarm."""
        return [*self._notes]

    def __repr__(self) -> str:
        return f"<Check {self.number}: {self._headline().lower()}>"

    def __str__(self) -> str:
        return self._summary().as_text()

    def to_dict(self) -> dict[str, Any]:
        """The attributes and a `schema_version`, as the plain values that the JSON holds."""
        public = {name: getattr(self, name) for name in (*_FIELDS, *_OF_BATCH)}
        return dict(schema_version=SCHEMA_VERSION, **json.loads(json.dumps(public)))

    def _headline(self) -> str:
        return "Alarm" if self.alarm else "Quiet"

    def _summary(self) -> Summary:
        subject = (
            f"check {self.number} ({f'{self.time}, ' * bool(self.time)}{counted(self.rows, 'row')})"
        )
        findings = [f"The evidence of a change is at {self.evidence:.0%} of the limit."]
        if alarm := self._alarm:
            findings = [
                f"The change began at check {alarm.start}{f' ({alarm.time})' * bool(alarm.time)}."
            ]
            if alarm.raised < self.number:
                findings.append(f"The alarm has been on since check {alarm.raised}, until a reset.")
                findings += ["That batch was empty."] * (not alarm.columns)
        columns = [[printable(c.name, 60), c.description] for c in self.columns]
        subsets = [
            [", ".join(printable(name, 24) for name in s.columns), s.description]
            for s in self.subsets
        ]
        sections = [
            Section("Columns, clearest first", ["column", "change"], columns, len(columns)),
            Section("Relations", ["columns", "change"], subsets, len(subsets), 5),
        ]
        return Summary(self._headline(), subject, findings, sections, self.notes, None)


def _details(symptom: Symptom) -> dict[str, Any]:
    return {"kind": symptom.kind, "description": symptom.description, "pvalue": symptom.pvalue}
