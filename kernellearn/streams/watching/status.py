"""What the command `monitor` reports: a check or the monitor itself, with the timeline."""

from dataclasses import dataclass
from typing import Any

from kernellearn import plots
from kernellearn.messages import counted
from kernellearn.streams.watching.check import Check
from kernellearn.streams.watching.monitor import Monitor
from kernellearn.tables.result import SCHEMA_VERSION
from kernellearn.tables.summary import Summary


@dataclass(frozen=True)
class Status:
    """A monitor after a `check`; or, without one, after its start or a reset."""

    monitor: Monitor
    check: Check | None = None

    @property
    def is_alarming(self) -> bool:
        """Whether the check has an alarm."""
        return bool(self.check and self.check.alarm)

    def summary(self) -> Summary:
        """The words and tables."""
        if self.check:
            return self.check._summary()
        monitor = self.monitor
        subject = f"{counted(len(monitor._reader.watched), 'column')}, with no alarm on"
        budget = (
            f"The chance of any false alarm in {counted(monitor.horizon, 'check')} is "
            f"{monitor.alpha:g}."
        )
        return Summary("Watching", subject, [budget], [], monitor.notes_)

    def pictures(self) -> list[tuple[plots.Panel, str]]:
        """The timeline, and the columns of an alarm."""
        return self.monitor._panels() if self.monitor.history else []

    def to_dict(self) -> dict[str, Any]:
        """The fields of the JSON."""
        if self.check:
            return self.check.to_dict()
        monitor = self.monitor
        return {
            "schema_version": SCHEMA_VERSION,
            "alarm": False,
            "alpha": monitor.alpha,
            "horizon": monitor.horizon,
            "checks": len(monitor.history),
            "kinds": {str(name): kind for name, kind in monitor.columns_.items()},
            "notes": monitor.notes_,
        }

    def __str__(self) -> str:
        return self.summary().as_text()
