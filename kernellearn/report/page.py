"""The HTML report: one page that needs no network and runs no script."""

import base64
import re
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from string import Template
from typing import Any, Protocol

from kernellearn import __version__, plots
from kernellearn.messages import printable
from kernellearn.plots.canvas import PlotExtraError
from kernellearn.tables import Comparison
from kernellearn.tables.many import PairwiseComparison
from kernellearn.tables.pictures import COLUMNS_KEPT
from kernellearn.tables.summary import Section, Summary

_ROWS_UNFOLDED = 15
_CAPTIONS = (
    "The classifier's score of each held-out row. It is high where the first table is denser.",
    "The test's statistic, and what it does when rows are shuffled between the tables.",
    "Where the line leaves its band, the tables differ at that scale.",
)


class Report(Protocol):
    """The result of any other command than `compare`."""

    @property
    def is_alarming(self) -> bool:
        """Whether its headline is to stand out."""

    def summary(self) -> Summary:
        """Its words and tables."""

    def pictures(self) -> Sequence[tuple[plots.Panel, str]]:
        """Its panels, each with a caption."""

    def to_dict(self) -> dict[str, Any]:
        """Its fields, in types that JSON can hold."""


def as_html(result: Comparison | PairwiseComparison | Report) -> str:
    """The page. Without matplotlib it has everything but the pictures, and says so."""
    if not isinstance(result, Comparison | PairwiseComparison):
        return _page(result.summary(), _panels(result.pictures()), is_alarming=result.is_alarming)
    return _page(result._summary(), _pictures(result), is_alarming=result.different)


def _panels(pictures: Sequence[tuple[plots.Panel, str]]) -> str:
    try:
        figures = "".join(_figure(panel, caption) for panel, caption in pictures)
        body = f'<div class="pictures">{figures}</div>'
    except PlotExtraError as error:
        body = f"<p>{_text(str(error))}</p>"
    return _section("Pictures", body) if pictures else ""


def _page(summary: Summary, pictures: str, *, is_alarming: bool) -> str:
    sections = [pictures]
    sections += [_section(part.title, _folded(part)) for part in summary.sections if part.rows]
    if notes := "".join(f"<li>{_text(note)}</li>" for note in summary.notes):
        sections.append(_section("Notes", f"<ul>{notes}</ul>"))
    template = Template(files(__package__).joinpath("page.html").read_text("utf-8"))
    return template.substitute(
        headline=_text(summary.headline),
        tone="different" if is_alarming else "quiet",
        subject=_text(summary.subject),
        findings="".join(f"<p>{_text(line)}</p>" for line in summary.findings),
        sections="\n".join(sections),
        version=__version__,
    )


def _text(text: str) -> str:
    return escape(printable(text))


def _section(title: str, body: str) -> str:
    return f"<section><h2>{title}</h2>\n{body}</section>"


def _pictures(result: Comparison | PairwiseComparison) -> str:
    """Pictures of what differs, and of nothing else."""
    try:
        if isinstance(result, PairwiseComparison):
            caption = (
                "The colour is the AUC: how well a pair can be told apart, from 0.5 (not at all) "
                "to 1. The figures are adjusted p-values."
            )
            return _section("Pairs", _figure(result.heat_map(), caption, "wide"))
        return (_differences(result) if result.pvalue <= result.alpha else "") + _volcano(result)
    except PlotExtraError as error:
        return _section("Pictures", f"<p>{_text(str(error))}</p>")


def _differences(result: Comparison) -> str:
    pictures = result._pictures
    changed = [c for c in result.columns[:COLUMNS_KEPT] if c.pvalue <= result.alpha]
    figures = [
        _figure(pictures.column_panel(column.name), column.description)
        for column in changed
        if column.name in pictures.columns
    ]
    figures += [_figure(pictures.region_panel(r), r.description) for r in pictures.regions]
    # If neither a column nor a subset explains the difference, the test itself is what is left.
    figures = figures or list(map(_figure, pictures.test_panels()[::-1], _CAPTIONS))
    return _section("What differs", f'<div class="pictures">{"".join(figures)}</div>')


def _volcano(result: Comparison) -> str:
    panel = result._volcano()
    if panel is None or min(result.pvalue, *(c.qvalue for c in result.columns)) > result.alpha:
        return ""
    caption = (
        "Each column's raw p-value against its effect. A point that is high and near the middle "
        "has changed in spread or shape."
    )
    return _section("All columns", _figure(panel, caption, "wide"))


def _figure(panel: plots.Panel, caption: str, style: str = "") -> str:
    """One picture to an image, so that a narrow screen can stack them at a readable size."""
    figure = plots.draw([panel], window=False)
    title = figure.axes[0].get_title()
    svg, words = base64.b64encode(plots.as_svg(figure)).decode(), _text(caption)
    return (
        f'<figure class="{style}"><img src="data:image/svg+xml;base64,{svg}" '
        f'alt="{_text(title)}: {words}"><figcaption>{words}</figcaption></figure>'
    )


def _folded(section: Section) -> str:
    """A table whose later rows stay folded until the reader asks for them."""
    html = _table(section.header, section.rows[:_ROWS_UNFOLDED], section.significant)
    if rest := section.rows[_ROWS_UNFOLDED:]:
        table = _table(section.header, rest, section.significant - _ROWS_UNFOLDED)
        html += f"<details><summary>{len(rest):,} more</summary>{table}</details>"
    return html


def _table(header: list[str], rows: list[list[str]], marked: int) -> str:
    """A table in which the first `marked` rows stand out."""
    head = "".join(f'<th scope="col">{_text(cell)}</th>' for cell in header)
    body = "\n".join(
        ('<tr class="marked">' if at < marked else "<tr>")
        + "".join(_data_cell(cell) for cell in row)
        + "</tr>"
        for at, row in enumerate(rows)
    )
    table = f"<table><thead><tr>{head}</tr></thead><tbody>\n{body}</tbody></table>"
    return f'<div class="scroll">{table}</div>'


def _data_cell(cell: str) -> str:
    # A browser would break such a number as 9.2e-06 after its minus.
    style = ' style="white-space:nowrap"' if re.fullmatch(r"[\d.]+e-\d+", cell) else ""
    return f"<td{style}>{_text(cell)}</td>"
