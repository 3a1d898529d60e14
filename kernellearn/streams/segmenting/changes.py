"""`change_points`: where did a history change?"""

import json
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from kernellearn import arguments, plots
from kernellearn.columns.hints import Hints, Missing, Types
from kernellearn.columns.schema import Names
from kernellearn.errors import InputError
from kernellearn.messages import counted, listed, printable
from kernellearn.runtime.threads import serial_blas
from kernellearn.streams.segmenting.accounts import account, pictured
from kernellearn.streams.segmenting.history import History
from kernellearn.streams.segmenting.scan import SHORTEST
from kernellearn.streams.segmenting.segmentation import Segmentation, segment
from kernellearn.tables.result import SCHEMA_VERSION, Record
from kernellearn.tables.summary import Section, Summary

_MOST_PICTURED = 6


@dataclass(frozen=True, repr=False, eq=False)
class ChangePoints:
    """The changes in a history. `print` it for a report.

    Attributes:
        positions: The first row of each new segment, from 0. Empty means no change.
        alpha: The level that was asked for, or None for a description.
        notes: Every guess and omission.
    """

    positions: list[int]
    alpha: float | None
    notes: list[str]
    _history: History = field(compare=False)
    _found: Segmentation = field(compare=False)

    @cached_property
    def changes(self) -> list[Record]:
        """A record for each change.

        It has the `position`, that `row` in the table as it was given, its `time`, a `pvalue` that
        is adjusted for the search, the `columns` that changed, and a `description`.
        """
        history, bounds, changes = (
            self._history,
            [0, *self.positions, len(self._history.values)],
            [],
        )
        for at, (position, group) in enumerate(
            zip(self.positions, self._found.groups, strict=True)
        ):
            columns, words = account(
                history, self._found, at, (bounds[at], position, bounds[at + 2])
            )
            changes.append(
                Record(
                    position=position,
                    row=position if history.rows is None else int(history.rows[position]),
                    time=history.time_at(position),
                    pvalue=self.alpha
                    and max(float(f"{min(cut.pvalue for cut in group):.2g}"), 1e-12),
                    columns=columns,
                    description=words,
                )
            )
        return changes

    @property
    def is_alarming(self) -> bool:
        """Whether there is any change."""
        return bool(self.positions)

    def __repr__(self) -> str:
        return f"<ChangePoints: {self.positions or 'none'}>"

    def __str__(self) -> str:
        return self.summary().as_text()

    def to_dict(self) -> dict[str, Any]:
        """The attributes, the `rows` and a `schema_version`, as the plain values of the JSON."""
        public = {name: getattr(self, name) for name in ("positions", "changes", "alpha", "notes")}
        public["rows"] = len(self._history.values)
        return dict(schema_version=SCHEMA_VERSION, **json.loads(json.dumps(public)))

    def summary(self) -> Summary:
        """The words and tables of the report."""
        history, is_timed = self._history, self._history.times is not None
        headline = counted(len(self.positions), "change") if self.positions else "No change"
        subject = f"{history.name} ({counted(len(history.values), 'row')})"
        finding = "This is the best description, and no test."
        if self.alpha:
            finding = f"A history without a change shows one with a chance of {self.alpha:g}."
        header = ["row", *["time"] * is_timed, *["p"] * bool(self.alpha), "change"]
        rows = [
            [f"{c.position:,}", *[str(c.time)] * is_timed]
            + ([f"{c.pvalue:.2g}"] if self.alpha else [])
            + [c.description]
            for c in self.changes
        ]
        sections = [Section("Changes", header, rows, shown=50)]
        return Summary(headline, subject, [finding], sections, self.notes)

    def pictures(self) -> list[tuple[plots.Panel, str]]:
        """The columns that changed, or else the first few, each with its caption."""
        history, ranked = self._history, [c.columns for c in self.changes]
        names = [own[rank] for rank in range(3) for own in ranked if rank < len(own)]
        panels: list[tuple[plots.Panel, str]] = []
        for name in [*dict.fromkeys(names or history.columns)][:_MOST_PICTURED]:
            places, values, cuts, what = pictured(history, name, self.positions)
            title = printable(name, 40) + what
            axis = "row" if history.times is None else "time"
            own = [c.description for c in self.changes if c.columns[:1] == [name]]
            caption = "; then ".join(own[:3]) or name
            panels.append((partial(plots.segments, places, values, cuts, title, axis), caption))
        return panels

    def plot(self, *, window: bool = True) -> "plots.Figure":
        """The columns that changed, with a line at each change.

        Args:
            window: Whether pyplot manages the figure, so that `show()` and notebooks display it.
        """
        return plots.stack([panel for panel, _ in self.pictures()], window=window)


def change_points(
    X: Any,
    *,
    alpha: float | None = 0.05,
    time: Any = None,
    ignore: Names = (),
    only: Names | None = None,
    types: Types = None,
    missing: Missing = (),
    dayfirst: bool | None = None,
    rng: arguments.Seed = 0,
) -> ChangePoints:
    """Find where a history changed, with no penalty and no number of changes to choose.

    A change may be in a level, a slope, a spread, a shape, or a relation between columns. A
    straight trend, a steady season and autocorrelated noise are none.

    Args:
        X: One series, or a table of any kind that `compare` takes.
        alpha: The chance of reporting a change in a history that has none. None gives the best
            description instead, without a test.
        time: The column that puts the rows in order, or a date or number for each row. By default
            it is a frame's index of dates, or a column of dates by which the rows are sorted.
        ignore: Columns to leave out.
        only: The columns to search, even if they would otherwise be left out.
        types: As in `compare`.
        missing: As in `compare`.
        dayfirst: As in `compare`.
        rng: A seed or generator. The default is fixed, so that a run can be repeated.

    Returns:
        The positions, and for each change its time, p-value and columns.

    Raises:
        InputError: If the table cannot be read, or has fewer than eight rows.
    """
    alpha = None if alpha is None else arguments.probability("alpha", alpha)
    history = History.of(X, time, ignore, only, Hints.of(types, missing, dayfirst))
    if (count := len(history.values)) < 2 * SHORTEST:
        raise InputError(
            f"{history.name} has {counted(count, 'row')}, and a change needs {SHORTEST} on either "
            "side. Give a longer history, with a row for each time."
        )
    # The products are many and small, so threads would only wait for each other.
    with serial_blas():
        found = segment(history.values, history.moments, alpha, arguments.generator(rng))
    positions = [group[0].position for group in found.groups]
    return ChangePoints(positions, alpha, [*history.notes, *_notes(history, found)], history, found)


def _notes(history: History, found: Segmentation) -> list[str]:
    notes = {
        "Taken as series, in which autocorrelation, a trend and seasons are no change: {}.": (
            found.serial
        ),
        "May wander like a random walk, so that only plain steps and bends count: {}. alpha=None "
        "(--describe) shows all turns.": found.wandering & ~found.described,
        "Wandering, but not as a steady random walk does: {}. The changes are the turns that a "
        "plot shows, and their p-value is that of the series as a whole.": found.described,
    }
    by_time = "Rows of one time or day resemble each other, so together they counted as one."
    return [by_time] * (len(found.edges) <= len(history.values)) + [
        note.format(listed(dict.fromkeys(history.sources[at] for at in found.owners[columns])))
        for note, columns in notes.items()
        if np.any(columns)
    ]
