"""The words and tables of a report, and their layout as plain text. The HTML page shares them."""

from typing import NamedTuple

from kernellearn.inference.printing import aligned
from kernellearn.messages import counted, printable


def pvalue_line(pvalue: float, n_resamples: int) -> str:
    """The p-value, and how many resamples stand behind it."""
    source = "the least possible with" if pvalue <= 1 / (n_resamples + 1) else "from"
    return f"p = {pvalue:.3g}, {source} {counted(n_resamples, 'resample')}"


class Section(NamedTuple):
    """A table under a title.

    Attributes:
        significant: How many rows, from the first on, have a p-value of at most alpha.
        shown: How many rows a terminal gets.
    """

    title: str
    header: list[str]
    rows: list[list[str]]
    significant: int = 0
    shown: int = 8


class Summary(NamedTuple):
    """What a report says, in the order in which it says it.

    Attributes:
        headline: The verdict, in a few words.
        subject: Which tables were compared.
        findings: Sentences that give the p-value and the effect size.
        sections: The tables. One without rows is not shown.
        notes: Every guess and omission.
        alpha: The significance level, if the tables hold p-values.
    """

    headline: str
    subject: str
    findings: list[str]
    sections: list[Section]
    notes: list[str]
    alpha: float | None = None

    def as_text(self) -> str:
        """The report for a terminal."""
        blocks = [[f"{self.headline}: {self.subject}", *self.findings]]
        blocks += [[part.title, *self._lines(part)] for part in self.sections if part.rows]
        if self.notes:
            blocks.append(["Notes", *(f"- {note}" for note in self.notes)])
        return "\n\n".join("\n  ".join(map(printable, block)) for block in blocks)

    def _lines(self, section: Section) -> list[str]:
        """The section's first rows in aligned columns, and a count of the others."""
        lines = aligned([section.header, *section.rows[: section.shown]])
        if hidden := section.rows[section.shown :]:
            significant = max(0, section.significant - section.shown)
            among = f", {significant:,} with p at most {self.alpha:g}" if self.alpha else ""
            lines.append(f"and {len(hidden):,} more{among}")
        return lines
