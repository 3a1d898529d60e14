"""What `find_copies` returns."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd

from kernellearn import plots
from kernellearn.messages import counted
from kernellearn.samples import Floats
from kernellearn.tables.pictures import short_names
from kernellearn.tables.result import Record, plain_fields
from kernellearn.tables.summary import Section, Summary, pvalue_line

_MOST_PAIRS_SHOWN = 1000


@dataclass(frozen=True, repr=False, eq=False)
class Copies:
    """Whether a synthetic table copies a real one, and in which rows. `print` it for a report.

    Attributes:
        found: Whether `pvalue` is at most `alpha`.
        pvalue: The chance that fresh rows would lie near real ones in such numbers.
        share: The estimated share of synthetic rows that are copies, beyond chance.
        pairs: A record for each clear copy, nearest first: its row in `real` and in `synthetic`,
            from 0, and their `distance`. A number counts in standard deviations, and another
            category as about 1.
        notes: Every guess and omission.
        names: What the two tables are called.
        sizes: Their numbers of rows.
        alpha: The level that was asked for.
        n_resamples: The number of resamples behind the p-value.
    """

    found: bool
    pvalue: float
    share: float
    pairs: list[Record]
    notes: list[str]
    names: tuple[str, str]
    sizes: tuple[int, int]
    alpha: float
    n_resamples: int
    _ratios: tuple[Floats, Floats] = field(repr=False)

    def __repr__(self) -> str:
        return f"<Copies: {counted(len(self.pairs), 'pair')}, p = {self.pvalue:.3g}>"

    def __str__(self) -> str:
        return self.summary().as_text()

    def to_dict(self) -> dict[str, Any]:
        """The attributes and a `schema_version`, as the plain values that the JSON holds."""
        return plain_fields(self)

    def to_frame(self) -> pd.DataFrame:
        """The `pairs` as a pandas frame."""
        types = {"real": int, "synthetic": int, "distance": float}
        return pd.DataFrame(self.pairs, columns=[*types]).astype(types)

    def plot(self) -> "plots.Figure":
        """Draw how near synthetic and fresh rows lie to real ones. Needs the `plot` extra."""
        return plots.draw([panel for panel, _ in self.pictures()])

    @property
    def is_alarming(self) -> bool:
        """Whether a report's headline is to stand out."""
        return self.found

    def pictures(self) -> list[tuple[plots.Panel, str]]:
        """A report's panels, each with its caption."""
        sides = "fresh rows", short_names(self.names)[1]
        caption = "Copies lift the synthetic table's line above that of fresh rows, on the left."
        return [(partial(plots.nearness, *self._ratios, sides=sides), caption)]

    def summary(self) -> Summary:
        """A report's words and tables."""
        sides = zip(self.names[::-1], self.sizes[::-1], strict=True)
        subject = " against ".join(f"{name} ({counted(size, 'row')})" for name, size in sides)
        findings = [pvalue_line(self.pvalue, self.n_resamples)]
        if self.pairs:
            exact = sum(pair.distance == 0 for pair in self.pairs)
            findings.append(
                f"About {100 * self.share:.3g}% of the synthetic rows are copies. Of "
                f"{counted(len(self.pairs), 'listed pair')}, the rows are equal in {exact:,}."
            )
        rows = [
            [f"{pair.synthetic}", f"{pair.real}", f"{pair.distance:.3g}"]
            for pair in self.pairs[:_MOST_PAIRS_SHOWN]
        ]
        title = "Copies, nearest first" if len(rows) == len(self.pairs) else "The nearest copies"
        section = Section(title, ["synthetic row", "real row", "distance"], rows)
        headline = "Copies found" if self.found else "No copying detected"
        return Summary(headline, subject, findings, [section], self.notes)
