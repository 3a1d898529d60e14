"""What `compare` returns."""

import json
import math
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any

import pandas as pd

from kernellearn import plots
from kernellearn.messages import counted, listed, printable
from kernellearn.tables.gates import counted_changes
from kernellearn.tables.pictures import Pictures
from kernellearn.tables.summary import Section, Summary, pvalue_line

# This rises when a field of the JSON is removed or changes its meaning, but not when one is added.
SCHEMA_VERSION = 1
_FRAME = [
    "name", "measure", "effect", "effect_low", "effect_high", "raw_pvalue", "qvalue", "pvalue",
    "auc", "description",
]  # fmt: skip
_FEWEST_IN_A_VOLCANO = 3


class Record(dict[str, Any]):
    """A plain dict whose keys can also be read as attributes."""

    def __getattr__(self, key: str) -> Any:
        try:
            return self[key]
        except KeyError:
            raise AttributeError(f"This record has {list(self)}, but no {key!r}.") from None


def plain_fields(result: Any) -> dict[str, Any]:
    """A result's public fields and the `schema_version`, in the types of JSON."""
    public = {f.name: getattr(result, f.name) for f in fields(result) if f.name[0] != "_"}
    return dict(schema_version=SCHEMA_VERSION, **json.loads(json.dumps(public)))


@dataclass(frozen=True, repr=False)
class Comparison:
    """Whether two tables differ, by how much, and where. `print` it for a report.

    Attributes:
        different: Whether `pvalue` is at most `alpha`, and `auc` at least `min_auc` if given, or
            else `changed_share` at least `min_share`. Also whether there are any `schema_changes`
            that `strict` counts.
        pvalue: The default test's p-value, over all compared columns together.
        auc: How often a classifier ranks a held-out row of x above one of y. 0.5 is chance.
        auc_interval: A 95% confidence interval for `auc`.
        columns: A record for each compared column, strongest first: its `name`; its `pvalue`,
            adjusted for the number of columns; its `raw_pvalue`, which is not; its `qvalue`, which
            bounds the false discovery rate; the `effect`, y's `measure` less x's, and its 95%
            `effect_interval`, or None for all three; a `description` of the change from x to y;
            and the `auc` that it reaches by itself.
        joint_only: Whether the tables differ although no column does by itself.
        typical_rows: If the test rejects, the held-out rows most typical of either table: records
            of `table` ("x" or "y"), `row` (from 0), `line` (in a text file), `witness`, and the
            `cells` of the strongest columns.
        notes: Every guess and omission.
        names: What the two tables are called.
        sizes: Their numbers of rows.
        alpha: The level that was asked for.
        min_auc: The least AUC that counts as a difference, or None.
        n_resamples: The number of resamples behind the p-value.
        fraction_of_pairs: The share of pairs of rows that the test looked at.
        subsets: Where the tables differ, strongest first: records of `columns`, a `pvalue` of at
            most `alpha` that is adjusted for the whole search, a `description` of a region of those
            columns, and the `shares` of x's and of y's rows that lie in it.
        changed_share: The largest share of a table's rows in which a significant change is
            concentrated, such as those that turned to zero; 0 if there is none.
        left_out: A record for each column that was not compared: its `name` and the `reason`.
        schema_changes: A record for each column whose `change` from x to y is "lost", "new",
            "emptied", "filled" or "retyped", with its `name`.
        min_share: The least `changed_share` that counts as a difference, or None.
        strict: Whether all `schema_changes` count as a difference. If None, only lost, emptied and
            retyped columns do.
        block_length: The length of the `blocks`, as given or as chosen, or None.
    """

    different: bool
    pvalue: float
    auc: float
    auc_interval: tuple[float, float]
    columns: list[Record]
    joint_only: bool
    typical_rows: list[Record]
    notes: list[str]
    names: tuple[str, str]
    sizes: tuple[int, int]
    alpha: float
    min_auc: float | None
    n_resamples: int
    fraction_of_pairs: float
    subsets: list[Record]
    changed_share: float
    left_out: list[Record]
    schema_changes: list[Record]
    min_share: float | None
    strict: bool | None
    block_length: int | None
    _pictures: Pictures = field(compare=False)

    def __repr__(self) -> str:
        return (
            f"<Comparison: {self._headline().lower()}, p = {self.pvalue:.3g}, AUC {self.auc:.3f}>"
        )

    def __str__(self) -> str:
        return self._summary().as_text()

    def to_dict(self) -> dict[str, Any]:
        """The attributes and a `schema_version`, as the plain values that the JSON holds."""
        return plain_fields(self)

    def to_frame(self) -> pd.DataFrame:
        """The `columns` as a pandas frame, with each interval as `effect_low` and `effect_high`."""
        rows = [
            (c.name, c.measure, c.effect, *(c.effect_interval or (None, None)), c.raw_pvalue,
             c.qvalue, c.pvalue, c.auc, c.description)
            for c in self.columns
        ]  # fmt: skip
        frame = pd.DataFrame(rows, columns=_FRAME)
        return frame.astype(dict.fromkeys(_FRAME[2:-1], float))

    def _volcano(self) -> plots.Panel | None:
        """Each column's raw p-value against its effect, if several columns have one."""
        drawn = [c for c in self.columns if c.effect is not None and self._pictures.spreads[c.name]]
        effects = [c.effect / self._pictures.spreads[c.name] for c in drawn]
        parts = ([c[key] for c in drawn] for key in ("name", "raw_pvalue", "qvalue"))
        panel = partial(
            plots.volcano, effects, *parts, alpha=self.alpha, sides=self._pictures.sides
        )
        return panel if len(drawn) >= _FEWEST_IN_A_VOLCANO else None

    def plot(self, *, window: bool = True) -> "plots.Figure":
        """The strongest subset and columns, a volcano plot, and what the test saw.

        Args:
            window: Whether pyplot manages the figure, so that `show()` and notebooks display it.
        """
        return self._pictures.draw(self._volcano(), window)

    def _summary(self) -> Summary:
        sides = zip(self.names, self.sizes, strict=True)
        subject = " against ".join(f"{name} ({counted(size, 'row')})" for name, size in sides)
        sections = [self._column_section(), self._subset_section(), self._typical_section()]
        return Summary(
            self._headline(), subject, self._findings(), sections, self.notes, self.alpha
        )

    def _headline(self) -> str:
        if self.different:
            return "Different" if self.pvalue <= self.alpha else "Different in their columns"
        if self.pvalue > self.alpha:
            return "No difference detected"
        return f"Significant, but below the minimum AUC of {self.min_auc:g}"

    def _findings(self) -> list[str]:
        low, high = self.auc_interval
        lines = [
            pvalue_line(self.pvalue, self.n_resamples),
            f"AUC {self.auc:.3f}, 95% interval {low:.3f} to {high:.3f} "
            "(0.5: indistinguishable, 1: fully separable)",
        ]
        if self.changed_share and self.auc < (self.min_auc or 0):
            lines.append(
                f"The AUC is below {self.min_auc:g}, but {100 * self.changed_share:.3g}% of the "
                f"rows changed clearly{self._share_verdict()}."
            )
        found = sum(column.qvalue <= self.alpha for column in self.columns)
        if found > sum(column.pvalue <= self.alpha for column in self.columns):
            lines.append(
                f"At a false discovery rate of {self.alpha:g} (q), {found:,} of "
                f"{counted(len(self.columns), 'column')} differ{'s' * (found == 1)}."
            )
        elif self.joint_only:
            how = (
                ", in the columns named below"
                if self.subsets
                else (": in how the columns vary together, or spread thinly over many")
            )
            lines.append(
                f"No column differs by itself. The difference is in the joint distribution{how}."
            )
        for change in counted_changes(self.strict):
            if names := [record.name for record in self.schema_changes if record.change == change]:
                lines.append(
                    f"{change.capitalize()}, which --no-strict lets pass: {listed(names)}."
                )
        return lines

    def _share_verdict(self) -> str:
        if self.min_share is None:
            return "; --min-share can make that count"
        verb = "reaches" if self.changed_share >= self.min_share else "is under"
        return f", which {verb} the minimum share of {100 * self.min_share:.3g}%"

    def _column_section(self) -> Section:
        rows = [
            [printable(c.name, 60), f"{c.pvalue:.3g}", f"{c.qvalue:.2g}", f"{c.auc:.2f}",
             _effect(c), c.description]
            for c in self.columns
        ]  # fmt: skip
        significant = sum(column.pvalue <= self.alpha for column in self.columns)
        header = ["column", "adjusted p", "q", "AUC", "effect [95%]", "change"]
        return Section("Columns, strongest first", header, rows, significant)

    def _subset_section(self) -> Section:
        rows = [
            [", ".join(printable(name, 24) for name in s.columns), f"{s.pvalue:.3g}", s.description]
            for s in self.subsets
        ]
        return Section("Where they differ", ["columns", "adjusted p", "rows"], rows, len(rows), 5)

    def _typical_section(self) -> Section:
        shown = [printable(name, 24) for row in self.typical_rows[:1] for name in row.cells]
        rows = [
            [
                self.names[row.table == "y"],
                f"row {row.row}" if row.line is None else f"line {row.line}",
                *map(_cell, row.cells.values()),
            ]
            for row in self.typical_rows
        ]
        return Section("Rows most typical of the difference", ["typical of", "at", *shown], rows)


def _effect(column: Record) -> str:
    """The effect and its interval, to two digits of the interval's width."""
    if column.effect_interval is None:
        return "" if column.effect is None else f"{column.effect:+.3g}"
    (low, high), unit = column.effect_interval, column.measure.partition(" ")[2]
    size = max(abs(low), abs(high))
    width = max(high - low, 1e-10 * size) if high > low else size / 10
    step = math.floor(math.log10(width)) - 1 if width else 0
    effect, low, high = (round(value, -step) + 0 for value in (column.effect, low, high))
    return f"{effect:+,.12g} [{low:,.12g}, {high:,.12g}] {printable(unit, 20)}".rstrip()


def _cell(value: Any) -> str:
    if value is None:
        return "(missing)"
    return f"{value:.6g}" if isinstance(value, float) else printable(value, 24)
